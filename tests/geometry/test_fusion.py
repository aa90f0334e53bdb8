"""Rendering maps, fusing them, and Poisson meshing."""

import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

from sketchzoo import datasets
from sketchzoo.geometry import fusion
from sketchzoo.geometry.fusion import fuse_maps
from sketchzoo.geometry.poisson import poisson_surface
from sketchzoo.geometry.view_maps import HALF_WIDTH, VIEW_AXES, mirrored_maps, render_maps

CENTRE, RADIUS = np.array([0.11, -0.07, 0.05]), 0.3


@pytest.fixture
def ball_maps():
    return render_maps(trimesh.creation.icosphere(4, RADIUS).apply_translation(CENTRE), 48)


def off_the_ball(points):
    return np.abs(np.linalg.norm(points - CENTRE, axis=1) - RADIUS)


def test_the_views_are_an_icosahedrons_corners_and_hold_the_unit_cube():
    corners = trimesh.creation.icosahedron().vertices
    np.testing.assert_allclose(
        np.sort(VIEW_AXES[:, 2] @ VIEW_AXES[:, 2].T), np.sort(corners @ corners.T), atol=1e-9
    )
    assert np.abs(VIEW_AXES @ trimesh.creation.box().vertices.T).max() < HALF_WIDTH


def test_a_balls_maps_follow_its_equation(ball_maps):
    y, x = (np.indices((48, 48)) - 23.5) * 2 * HALF_WIDTH / 48 * np.array([-1, 1])[:, None, None]
    for maps, centre in zip(ball_maps, VIEW_AXES @ CENTRE, strict=True):
        across = np.stack([x - centre[0], y - centre[1]]) / RADIUS
        squared = (across**2).sum(axis=0)
        inner, facing = squared < 0.9, np.sqrt(np.maximum(1 - squared, 0))
        assert maps[4, inner].all() and not maps[:, squared > 1].any()
        np.testing.assert_allclose(
            HALF_WIDTH * maps[3, inner], centre[2] + RADIUS * facing[inner], atol=0.002
        )
        np.testing.assert_allclose(maps[:3, inner], [*across[:, inner], facing[inner]], atol=0.06)


def test_mirrored_maps_are_the_mirrored_shapes_and_winding_does_not_matter():
    mesh = trimesh.creation.box((0.7, 0.3, 0.2), trimesh.transformations.euler_matrix(0.3, 0.5, 0.7))
    mesh.apply_translation(CENTRE)
    inside_out = trimesh.Trimesh(mesh.vertices * (-1, 1, 1), mesh.faces, process=False)
    np.testing.assert_allclose(mirrored_maps(render_maps(mesh, 29)), render_maps(inside_out, 29), atol=1e-5)


@pytest.mark.parametrize("index", range(3))
def test_fusing_true_maps_gives_back_the_shape(index):
    mesh = datasets.procedural_sources("chair", 3, seed=77)[index].load()
    points, normals = fuse_maps(render_maps(mesh, 96))
    surface = poisson_surface(points, normals, 96)
    assert surface.is_watertight and surface.volume > 0
    np.testing.assert_allclose(surface.bounds, mesh.bounds, atol=0.025)
    truth, found = (trimesh.sample.sample_surface(x, 40_000, seed=0)[0] for x in (mesh, surface))
    assert cKDTree(truth).query(points)[0].mean() < 0.006 and cKDTree(truth).query(found)[0].mean() < 0.009
    assert np.quantile(cKDTree(found).query(truth)[0], 0.95) < 0.03  # the rest is hidden where parts meet


def test_fusion_leaves_a_curved_surface_where_it_is(ball_maps):
    assert off_the_ball(fuse_maps(ball_maps)[0]).mean() < 0.0005


def test_normals_smooth_noisy_depths(ball_maps):
    ball_maps[:, 3] += np.random.default_rng(0).normal(0, 0.01, ball_maps[:, 3].shape) / HALF_WIDTH
    points, normals = fuse_maps(ball_maps)
    assert off_the_ball(points).mean() < 0.002  # the noise alone puts them 0.005 off
    assert np.sum(normals * (points - CENTRE), axis=1).min() > 0.98 * RADIUS - 0.02


def test_a_view_that_is_out_of_place_is_aligned(ball_maps, monkeypatch):
    monkeypatch.setattr(fusion, "optimize_depth", lambda view, _: view)
    ball_maps[0, 3] += 0.03 / HALF_WIDTH
    assert off_the_ball(fuse_maps(ball_maps)[0]).max() < 0.01


def test_a_patch_that_one_view_invents_is_outvoted(ball_maps):
    ball_maps[0, 2:, :8, :8] = np.array([1, 0, 1])[:, None, None]
    assert off_the_ball(fuse_maps(ball_maps, mask_tolerance=1)[0]).max() < 0.01
    assert off_the_ball(fuse_maps(ball_maps, mask_tolerance=48)[0]).max() > 0.2


def test_a_stray_point_inside_every_mask_is_dropped(ball_maps):
    ball_maps[0, 3, 24, 24] = 0
    assert off_the_ball(fuse_maps(ball_maps)[0]).max() < 0.01


@pytest.mark.parametrize("value", [0, np.nan])
def test_maps_of_nothing_give_an_empty_mesh(value):
    assert poisson_surface(*fuse_maps(np.full((12, 5, 8, 8), value))).is_empty


def test_poisson_finds_a_torus_from_uneven_samples():
    rng = np.random.default_rng(0)
    around, across = 2 * np.pi * rng.random(12_000) ** 2, 2 * np.pi * rng.random(12_000)
    spokes = np.stack([np.cos(around), 0 * around, np.sin(around)], axis=1)
    normals = spokes * np.cos(across)[:, None] + np.outer(np.sin(across), (0, 1, 0))
    mesh = poisson_surface(0.33 * spokes + 0.12 * normals, normals, 64)
    x, y, z = mesh.vertices.T
    assert mesh.is_watertight and mesh.euler_number == 0
    assert np.abs(np.hypot(np.hypot(x, z) - 0.33, y) - 0.12).max() < 0.005
    assert mesh.volume == pytest.approx(2 * np.pi**2 * 0.33 * 0.12**2, rel=0.03)


def test_poisson_keeps_a_sheet_that_has_no_thickness():
    x, z = np.mgrid[-0.4:0.4:60j, -0.3:0.3:45j].reshape(2, -1)
    points = np.tile(np.stack([x, 0 * x, z], axis=1), (2, 1))
    mesh = poisson_surface(points, np.repeat([[0.0, 1, 0], [0, -1, 0]], len(x), axis=0), 64)
    assert mesh.is_watertight and mesh.euler_number == 2
    np.testing.assert_allclose(mesh.bounds, [[-0.4, 0, -0.3], [0.4, 0, 0.3]], atol=0.03)
