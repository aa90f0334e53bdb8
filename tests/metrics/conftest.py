"""Pairs of clouds that break careless distance code."""

import numpy as np
import pytest

CASES = {
    "plain": lambda a, b: (a, b),
    "ties": lambda a, b: (np.round(a * 2), np.round(b * 2) + 0.5),
    "near ties": lambda a, b: (a * 1e-5, b / np.linalg.norm(b, axis=1, keepdims=True)),
    "duplicates": lambda a, b: (a[np.arange(len(a)) % 3], b[np.arange(len(b)) % 5]),
    "collapsed": lambda a, b: (0 * a, b),
    "all one point": lambda a, b: (0 * a + 1, 0 * b + 1),
    "on a line": lambda a, b: (a * (1, 0, 0), b * (1, 0, 0)),
    "apart": lambda a, b: (a, b + 50),
    "an outlier": lambda a, b: (np.vstack([a[1:], [1e4, 0, 0]]), b),
    "far from the origin": lambda a, b: (a + 1e5, b + 1e5),
    "huge": lambda a, b: (a * 1e15, b * 1e15),
    "tiny": lambda a, b: (a * 1e-15, b * 1e-15),
}


@pytest.fixture(params=CASES)
def hard_pair(request):
    """(n, m) -> two float32 clouds."""

    def make(n, m):
        rng = np.random.default_rng(0)
        clouds = CASES[request.param](rng.normal(size=(n, 3)), rng.normal(size=(m, 3)))
        return [cloud.astype(np.float32) for cloud in clouds]

    return make
