"""A feed in which each true mask is replaced by its estimate from the sketch and random labels."""

import contextlib
import hashlib
from collections.abc import Generator, Sequence

import numpy as np

from sketchzoo.datasets.feed import Feed
from sketchzoo.datasets.memory import Memory
from sketchzoo.zoo.batch import Batch
from sketchzoo.zoo.reconstructor import Reconstructor

_BLOCK = 4  # sketches estimated at once; one size needs one compilation


class PredictedMasks:
    """The labels follow from the sketch's pixels, so a sketch that comes again has the same mask."""

    def __init__(self, feed: Feed, reader: Reconstructor, memory: Memory):
        self._feed, self._reader, self._memory = feed, reader, memory
        self._network, self._reference = reader.helpers["mask"], reader.helpers["mask"].reference
        self.trained_on, self.validation_size = feed.trained_on, feed.validation_size
        helpers = feed.sources[0].get("helpers", {}) | {"mask": self._reference}
        self.sources = [feed.sources[0] | {"helpers": helpers}, *feed.sources[1:]]

    def batches(self, first_step: int, batch_size: int, rows: Sequence[int]) -> Generator[Batch]:
        with contextlib.closing(self._feed.batches(first_step, batch_size, rows)) as batches:
            yield from map(self._predicted, batches)

    def validation_examples(self, indices: Sequence[int]) -> Batch:
        return self._predicted(self._feed.validation_examples(indices))

    def _predicted(self, batch: Batch) -> Batch:
        pictures = {
            field: batch[field].reshape(-1, 1, *batch[field].shape[2:]) for field in ("sketch", "mask")
        }
        digests = [hashlib.sha256(sketch.tobytes()).digest() for sketch in pictures["sketch"]]
        seeds = np.array([int.from_bytes(digest[:4]) for digest in digests], np.uint32)
        keys = [(self._reference["checksum"], digest) for digest in digests]
        masks = {row: mask for row, key in enumerate(keys) if (mask := self._memory.get(key))}
        missing = [row for row in range(len(keys)) if row not in masks]
        for start in range(0, len(missing), _BLOCK):
            rows = np.resize(missing[start : start + _BLOCK], _BLOCK)
            block = self._network.labelled({field: x[rows] for field, x in pictures.items()}, seeds[rows])
            for row, mask in zip(
                rows, self._network.predict(self._network.complete(block))["mask"], strict=True
            ):
                masks[row] = self._memory.keep(keys[row], {"bits": np.packbits(mask, axis=-1)})
        bits = np.stack([masks[row]["bits"] for row in range(len(keys))])
        estimates = np.unpackbits(bits, axis=-1, count=bits.shape[-2]).view(bool)
        return self._reader.complete(
            batch | {"mask": estimates.reshape(*batch["mask"].shape[:2], *estimates.shape[2:])}
        )
