"""The pixels that a mesh covers, found with one ray for each run of pixels between its outlines."""

import numpy as np

from sketchzoo.geometry.cameras import Camera
from sketchzoo.geometry.rays import RayCaster
from sketchzoo.sketches.ragged import enumerate_groups, run_sizes


def foreground_mask(rays: RayCaster, camera: Camera, outlines: np.ndarray, size: int) -> np.ndarray:
    """bool [size, size]: whether the ray through each pixel's centre meets the mesh.

    `outlines`, complex [e, 2], are all the silhouettes and borders in the picture, hidden or not.
    """
    start, end = outlines.T - (0.5 + 0.5j)  # whole numbers are now pixel centres
    start_row, end_row = np.ceil(start.imag).clip(0, size), np.ceil(end.imag).clip(0, size)
    outline, rank = enumerate_groups(np.abs(end_row - start_row).astype(int))
    rows = np.minimum(start_row, end_row)[outline] + rank.astype(np.float32)
    start, step = start[outline], (end - start)[outline]
    columns = np.ceil(start.real + (rows - start.imag) / step.imag * step.real).clip(0, size)

    opens = np.zeros(size * size + 1, bool)
    opens[::size] = True
    opens[(rows * size + columns).astype(int)] = True
    sizes = run_sizes(opens[:-1])
    # A run's middle is the pixel least likely to be on the wrong side of a rounding error.
    rows, columns = np.divmod(np.cumsum(sizes) - 1 - sizes // 2, size)
    directions = camera.ray_directions(np.stack([columns + 0.5, rows + 0.5], axis=1), size)
    return np.repeat(rays.is_blocked(camera.eye, directions), sizes).reshape(size, size)
