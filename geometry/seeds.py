"""Random streams that follow from names, so that order and parallelism never change a result."""

import hashlib

import numpy as np


def random_stream(*names: str | int) -> np.random.Generator:
    """A generator fixed by its names, such as a seed, a purpose and a shape's ID."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode(errors="surrogateescape")).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "little"))
