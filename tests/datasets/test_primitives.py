"""Primitives have the volumes that geometry gives, and round ones show no creases."""

import math

import numpy as np
import pytest

from sketchzoo.datasets.procedural.curves import X, Y, Z, bent, points
from sketchzoo.datasets.procedural.primitives import (
    SQUARE,
    assemble,
    ball,
    block,
    ellipse,
    lathe,
    mirror,
    sheet,
    tube,
    turned,
)

ARC = np.linspace(0, math.pi, 60)
FLAT = points([0, 2], 0, [[0], [3]])


@pytest.mark.parametrize(
    ("part", "volume"),
    [
        (block((0, 0, 0), (1, 2, 3)), 6),
        (mirror(block((0, 0, 0), (1, 2, 3))), 6),
        (lathe([1, 0.5], [0, 3], ellipse(100)), math.pi * (1 + 0.5 + 0.25)),
        (lathe([2, 2, 1, 1, 2], [0, 1, 1, 0, 0], ellipse(100)), 3 * math.pi),
        (tube([(0, 0, 0), (2, 0, 0), (2, 3, 0), (2, 3, 4)], 0.1, SQUARE), 9 * 0.04),
        (ball((5, 0, 0), (1, 2, 3), 100), 8 * math.pi),
        (sheet(FLAT, 0.1), 0.6),
        (sheet(points(np.cos(ARC), [[0], [2]], np.sin(ARC)), 0.1), 0.2 * math.pi),
    ],
)
def test_volumes(part, volume):
    mesh = assemble([part])
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(volume, rel=0.005)


def test_the_ends_of_a_curved_sheet_follow_its_curve():
    half_pipe = assemble([sheet(points(np.cos(ARC), [[0], [2]], np.sin(ARC)), 0.1)])
    assert half_pipe.area == pytest.approx(4 * math.pi + 0.2 * math.pi + 0.4, rel=0.005)


@pytest.mark.parametrize(
    "part",
    [ball((0, 0, 0), 1), block((0, 0, 0), (1, 2, 3), 0.2), tube(bent([X, 0 * X, Y, Y + Z], 0.3), 0.05)],
)
def test_round_parts_have_no_creases_but_at_their_ends(part):
    mesh = assemble([part])
    rings = mesh.face_adjacency_edges // part.shape[1]
    is_on_an_end = (rings == 0).all(axis=1) | (rings == len(part) - 1).all(axis=1)
    assert np.degrees(mesh.face_adjacency_angles[~is_on_an_end]).max() < 180 - 134


def test_turns_are_right_handed():
    np.testing.assert_allclose(turned(Z, Y, math.pi / 2), X, atol=1e-12)
