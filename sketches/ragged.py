"""Groups of unequal size, laid end to end in one array so that NumPy handles them all at once."""

import numpy as np


def group_starts(sizes: np.ndarray) -> np.ndarray:
    """[g] sizes -> [g]: where each group begins."""
    return np.cumsum(sizes) - sizes


def enumerate_groups(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[g] sizes -> each member's group, and its rank there. [2, 1] gives [0, 0, 1] and [0, 1, 0]."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return groups, np.arange(len(groups)) - group_starts(sizes)[groups]


def opens_run(labels: np.ndarray) -> np.ndarray:
    """[n] -> bool [n]: whether each label differs from the one before. The first always does."""
    opens = np.ones(len(labels), bool)
    opens[1:] = labels[1:] != labels[:-1]
    return opens


def run_sizes(opens: np.ndarray) -> np.ndarray:
    """bool [n], true where a run begins -> [runs]: the size of each."""
    return np.diff(np.flatnonzero(opens), append=len(opens))


def first_largest(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """[n] values in groups of [g] sizes, none empty -> [g]: the index of each group's largest."""
    starts = group_starts(sizes)
    largest = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, starts), sizes))
    return largest[np.searchsorted(largest, starts)]
