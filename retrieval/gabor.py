"""Gabor local line features (Eitz et al. 2012), and their bag of visual words."""

import functools
from collections.abc import Sequence

import numpy as np
from scipy import fft

from sketchzoo.sketches.framing import frame

WORDS = 1000
# The reference code's filters are for 256 pixels. These are the same ones at half that size.
_SIZE, _FREQUENCY, _DEVIATION, _ASPECT = 128, 0.2, 2.56, 0.3
_ORIENTATIONS, _GRID, _TILES = 4, 25, 4
_PATCH = _SIZE * 0.2**0.5  # a fifth of the picture's area
_INKLESS = 0.02  # of the strongest patch's response


def local_features(drawing: np.ndarray) -> np.ndarray:
    """uint8 [h, w] -> float32 [patches with ink, 64], each of length 1."""
    ink = (255 - frame(drawing, _SIZE)[0]).astype(np.float32)
    responses = np.abs(fft.ifft2(fft.fft2(ink) * _filters()))
    tiles = (_tile_weights() @ responses @ _tile_weights().T).reshape(-1, _GRID, _TILES, _GRID, _TILES)
    features = tiles.transpose(1, 3, 0, 2, 4).reshape(_GRID**2, -1)
    lengths = np.linalg.norm(features, axis=1, keepdims=True)
    has_ink = lengths[:, 0] > _INKLESS * lengths.max()
    return features[has_ink] / lengths[has_ink]


def word_counts(vocabulary: np.ndarray, drawings: Sequence[np.ndarray]) -> np.ndarray:
    """[words, 64] and n drawings -> int [n, words]: how many patches lie nearest to each word."""
    offsets = (vocabulary**2).sum(axis=1) / 2
    nearest = ((local_features(drawing) @ vocabulary.T - offsets).argmax(axis=1) for drawing in drawings)
    return np.stack([np.bincount(words, minlength=len(vocabulary)) for words in nearest])


def learn_vocabulary(drawings: Sequence[np.ndarray], words: int = WORDS) -> np.ndarray:
    """float16 [words, 64], by k-means on every eighth patch."""
    from sklearn.cluster import KMeans  # searching does without its slow import

    features = np.concatenate(
        [local_features(drawing)[index % 8 :: 8] for index, drawing in enumerate(drawings)]
    )
    return (
        KMeans(words, init="random", n_init=1, max_iter=30, random_state=0)
        .fit(features)
        .cluster_centers_.astype(np.float16)
    )


@functools.cache
def _filters() -> np.ndarray:
    """float32 [orientations, size, size], in the frequency domain."""
    v, u = np.meshgrid(*[fft.fftfreq(_SIZE)] * 2, indexing="ij")
    angles = np.linspace(0, np.pi, _ORIENTATIONS, endpoint=False)[:, None, None]
    across, along = u * np.cos(angles) + v * np.sin(angles), v * np.cos(angles) - u * np.sin(angles)
    filters = np.exp(-2 * (np.pi * _DEVIATION) ** 2 * ((across - _FREQUENCY) ** 2 + (_ASPECT * along) ** 2))
    filters[:, 0, 0] = 0
    return filters.astype(np.float32)


@functools.cache
def _tile_weights() -> np.ndarray:
    """float32 [grid × tiles, size]: along one axis, a blur read at the middle of each patch's tiles."""
    tile = _PATCH / _TILES
    middles = np.linspace(0, _SIZE, _GRID + 2)[1:-1, None] + tile * (np.arange(_TILES) - (_TILES - 1) / 2)
    weights = np.exp(-(((np.arange(_SIZE) + 0.5 - middles.reshape(-1, 1)) / (tile / 3)) ** 2) / 2)
    return np.where(weights > 1e-4, weights, 0).astype(np.float32)  # tiny numbers make a CPU slow
