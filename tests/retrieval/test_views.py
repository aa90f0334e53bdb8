"""Poses, views and Gabor features."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from sketchzoo import datasets, geometry, sketches
from sketchzoo.retrieval import gabor
from sketchzoo.retrieval.poses import squared_up
from sketchzoo.retrieval.views import TURNS, draw_views, named_view, view_camera
from sketchzoo.sketches.amateur import Hand


def turned(mesh, rotation):
    return geometry.normalize(trimesh.Trimesh(mesh.vertices @ rotation.T, mesh.faces, process=False))


def box(extents, centre):
    return trimesh.creation.box(extents).apply_translation(centre)


@pytest.fixture(scope="module")
def corner():
    """Three arms from one corner: 1 long toward +X, 0.7 toward +Y and 0.4 toward +Z."""
    arms = [
        box(np.where(axis, length, 0.1), axis * (length - 0.1) / 2)
        for axis, length in zip(np.eye(3), (1, 0.7, 0.4), strict=True)
    ]
    return geometry.normalize(trimesh.util.concatenate(arms))


@pytest.mark.parametrize(
    ("name", "aspect", "empty_corner"),
    [("front", 0.7, (0, -1)), ("side", 0.7 / 0.4, (0, 0)), ("top", 0.4, (-1, -1))],
)
def test_the_named_views_are_orthographic_and_face_as_the_conventions_say(corner, name, aspect, empty_corner):
    ink = draw_views(corner)[named_view(name)[0]] < 128
    rows, columns = np.nonzero(ink)
    assert np.ptp(rows) / np.ptp(columns) == pytest.approx(aspect, rel=0.03)
    for row, column in ((0, 0), (0, -1), (-1, 0), (-1, -1)):
        y, x = (rows.min(), rows.max())[row], (columns.min(), columns.max())[column]
        assert ink[y - 4 : y + 5, x - 4 : x + 5].any() == ((row, column) != empty_corner)


def test_each_view_is_that_of_the_turned_mesh(corner):
    views = draw_views(corner).astype(int)
    for index in (5, 10, 15, 23):
        own = draw_views(turned(corner, TURNS[index])).astype(int)
        for ours, theirs in ((named_view("top")[index], named_view("top")[0]), (index, 0), (24 + index, 24)):
            assert np.abs(views[ours] - own[theirs]).mean() < 1


@pytest.mark.parametrize("seed", range(6))
def test_a_mesh_in_any_pose_is_squared_up(corner, seed):
    egg = geometry.normalize(trimesh.creation.icosphere(3).apply_scale((1, 0.93, 0.85)))
    house = trimesh.convex.convex_hull(
        [*box((1, 0.3, 0.8), (0, 0, 0)).vertices, (0.5, 0.4, 0), (-0.5, 0.4, 0)]
    )
    for mesh in (corner, egg, geometry.normalize(house)):
        assert squared_up(mesh) is mesh
        result = squared_up(turned(mesh, Rotation.random(rng=seed).as_matrix()))
        np.testing.assert_allclose(sorted(result.extents), sorted(mesh.extents), atol=0.03)
        assert result.volume > 0  # not mirrored


def test_gabor_features_tell_the_direction_of_a_line():
    drawing = np.full((200, 200), 255, np.uint8)
    drawing[20:180, 99:101] = 0
    for picture, orientation in ((drawing, 0), (drawing.T, 2)):
        features = gabor.local_features(picture)
        np.testing.assert_allclose(np.linalg.norm(features, axis=1), 1, rtol=1e-5)
        assert 100 < len(features) < 500  # patches far from the line are left out
        assert (features.reshape(-1, 4, 16) ** 2).sum(axis=2).mean(axis=0)[orientation] > 0.55  # of four


def test_every_patch_counts_for_its_nearest_word(corner):
    drawings = draw_views(corner)[::6]
    vocabulary = gabor.learn_vocabulary(drawings, 20).astype(np.float32)
    nearest = np.linalg.norm(gabor.local_features(drawings[0])[:, None] - vocabulary, axis=2).argmin(axis=1)
    assert gabor.word_counts(vocabulary, drawings)[0].tolist() == np.bincount(nearest, minlength=20).tolist()


def test_a_hand_keeps_its_habits_and_leaves_out_short_strokes():
    mesh = datasets.procedural_sources("chair", 1)[0].load()
    strokes = sketches.render_views(mesh, [view_camera(mesh, TURNS[0], (35, 20), False)])[0].strokes
    hand, rng = Hand(np.diag([1, 0.5]), np.zeros((2, 2)), 1, 0, 2), np.random.default_rng(0)
    before, after = (np.divide(*np.ptp(s.points, axis=0)) for s in (strokes, hand.draw(strokes, rng)))
    assert after == pytest.approx(2 * before, rel=0.01)
    hasty = Hand(np.eye(2), np.zeros((2, 2)), 0.6, 0, 2).draw(strokes, rng)
    assert len(hasty.lengths) < 0.55 * len(strokes.lengths)
