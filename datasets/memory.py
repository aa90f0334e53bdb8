"""Keeps arrays that took time to make, which pays when many runs share a small dataset."""

from collections.abc import Callable, Hashable

import numpy as np

Arrays = dict[str, np.ndarray]


class Memory:
    """Once it holds more than `size` bytes, it forgets everything."""

    def __init__(self, size: int):
        self._size, self._used, self._kept = size, 0, dict[Hashable, Arrays]()

    def get(self, key: Hashable) -> Arrays | None:
        return self._kept.get(key)

    def keep(self, key: Hashable, arrays: Arrays) -> Arrays:
        self._kept[key] = arrays
        self._used += sum(array.nbytes for array in arrays.values())
        if self._used > self._size:
            self._used, self._kept = 0, {}
        return arrays

    def recall(self, key: Hashable, make: Callable[[], Arrays]) -> Arrays:
        return self.get(key) or self.keep(key, make())
