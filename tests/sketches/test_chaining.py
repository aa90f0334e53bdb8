import itertools

import numpy as np
import pytest

from sketchzoo.sketches.chaining import chain


def chains_of(segments, views=None):
    segments = np.array(segments, np.complex64)
    points, lengths, views = chain(
        segments, np.zeros(len(segments), int) if views is None else np.array(views)
    )
    return [part.tolist() for part in np.split(points, np.cumsum(lengths))[:-1]], views.tolist()


def test_lines_carry_straight_on_through_a_crossing():
    chains, _ = chains_of([(0, 9), (0, 9j), (-9, 0), (1 - 9j, 0)])
    assert {frozenset(points) for points in chains} == {frozenset([-9, 0, 9]), frozenset([9j, 0, 1 - 9j])}


def test_a_loop_opens_at_its_sharpest_corner():
    (loop,), _ = chains_of(list(itertools.pairwise([0, 5, 50 + 5j, 10j, 0])))
    assert len(loop) == 5 and loop[0] == loop[-1] == 50 + 5j


def test_views_stay_apart():
    chains, views = chains_of([(0, 9), (9, 20)], views=[3, 1])
    assert [set(points) for points in chains] == [{9, 20}, {0, 9}] and views == [1, 3]


@pytest.mark.parametrize("seed", range(10))
def test_every_segment_is_drawn_exactly_once(seed):
    segments = np.random.default_rng(seed).integers(0, 4, (10 + 30 * seed, 2, 2)) @ [1, 1j]
    drawn = [frozenset(pair) for points in chains_of(segments)[0] for pair in itertools.pairwise(points)]
    assert len(drawn) == len(set(drawn))
    assert set(drawn) == {frozenset(pair) for pair in segments.tolist() if pair[0] != pair[1]}
