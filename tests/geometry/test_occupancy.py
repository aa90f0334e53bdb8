import numpy as np
import pytest
import trimesh

from sketchzoo.geometry.occupancy import is_inside

POINTS = np.random.default_rng(0).uniform(-0.6, 0.6, (8000, 3))
CUBE = trimesh.creation.box()


def assert_matches(inside, distance):
    """`distance` is negative inside. The shell's outer edge may be found a little short."""
    clear = (distance < 0.004) | (distance > 0.0051)
    np.testing.assert_array_equal(inside[clear], distance[clear] < 0.005)


def box_distance(centre, half):
    excess = np.abs(POINTS - centre) - half
    return np.linalg.norm(excess.clip(0), axis=1) + excess.max(axis=1).clip(max=0)


@pytest.mark.parametrize(
    "faces",
    [
        CUBE.faces,
        CUBE.faces[:, ::-1],
        np.vstack([CUBE.faces, CUBE.faces[:, ::-1]]),
        np.vstack([CUBE.faces[:5], CUBE.faces[5:, ::-1]]),
        CUBE.faces[1:],
        np.vstack([CUBE.faces[:-1], CUBE.faces[:-1, ::-1]]),
    ],
    ids=["sound", "flipped", "doubled", "mixed", "triangle missing", "doubled, triangle missing"],
)
def test_damaged_cube_of_unwelded_faces(faces):
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(CUBE.vertices[faces]), process=False)
    assert_matches(is_inside(mesh, POINTS), box_distance(0, 0.5))


def test_overlapping_parts_give_their_union():
    boxes = [trimesh.creation.box([0.7] * 3).apply_translation([shift] * 3) for shift in (-0.15, 0.15)]
    distance = np.minimum(box_distance(-0.15, 0.35), box_distance(0.15, 0.35))
    assert_matches(is_inside(boxes[0] + boxes[1], POINTS), distance)


def test_small_hole_does_not_drain_a_solid():
    fine = CUBE.subdivide().subdivide()
    inside = is_inside(
        trimesh.Trimesh(
            fine.vertices, fine.faces[np.linalg.norm(fine.triangles_center - 0.5, axis=1) > 0.25]
        ),
        POINTS,
    )
    assert inside[box_distance(0, 0.5) < 0].mean() > 0.93
    assert not inside[box_distance(0, 0.5) > 0.0051].any()


def test_hole_of_a_torus_is_outside_at_any_unit_and_offset():
    torus = trimesh.creation.torus(0.35, 0.15, 128, 64)
    distance = np.hypot(np.hypot(POINTS[:, 0], POINTS[:, 1]) - 0.35, POINTS[:, 2]) - 0.15
    torus.vertices = torus.vertices * 1000 + 1e9
    assert_matches(is_inside(torus, POINTS * 1000 + 1e9), distance)


def test_open_sheet_is_a_thin_shell():
    sheet = trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])
    heights = np.linspace(-0.02, 0.02, 201)
    assert_matches(is_inside(sheet, np.c_[np.full((201, 2), 0.3), heights]), np.abs(heights))


def test_nothing_in_or_nothing_near():
    assert is_inside(CUBE, np.empty((0, 3))).shape == (0,)
    assert not is_inside(CUBE, POINTS + 9).any()
    assert not is_inside(trimesh.Trimesh(), POINTS).any()
