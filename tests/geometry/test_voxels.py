import numpy as np
import trimesh

from sketchzoo.geometry.voxels import voxel_surface, voxelize


def test_a_solid_is_filled_and_a_thin_leg_survives():
    seat = trimesh.creation.box(bounds=[[-0.45, 0.05, -0.25], [0.25, 0.45, 0.35]])
    leg = trimesh.creation.box(bounds=[[0.13, -0.45, 0.22], [0.135, 0.05, 0.225]])
    points = np.vstack([trimesh.sample.sample_surface(part, 20_000, seed=0)[0] for part in (seat, leg)])
    expected = np.zeros((11, 11, 11), bool)  # voxels of 0.1, from −0.55
    expected[1:9, 6:11, 3:10] = expected[6, 1:7, 7] = True
    np.testing.assert_array_equal(voxelize(points + np.array([0.01, 0.01, 0.01]), 11), expected)


def test_the_surface_lies_on_the_full_voxels_walls_even_at_the_cubes():
    grid = np.zeros((11, 11, 11), np.float32)
    grid[0:4, 5:11, 7] = 1
    mesh = voxel_surface(grid, 0.5)
    np.testing.assert_allclose(mesh.bounds, [[-0.55, -0.05, 0.15], [-0.15, 0.55, 0.25]], atol=1e-6)
    assert mesh.is_watertight and mesh.volume > 0
    assert voxel_surface(grid * 0.4, 0.5).is_empty


def test_a_peak_share_thins_a_blurred_slab_and_keeps_a_faint_one():
    grid = np.zeros((11, 11, 11), np.float32)
    grid[:, 1:4] = np.array([0.4, 1.0, 0.4])[:, None]
    grid[:, 8] = 0.3
    certain, faint = sorted(voxel_surface(grid, 0.2, 0.7).split(), key=lambda part: part.bounds[0, 1])
    np.testing.assert_allclose(certain.bounds[:, 1], [-0.35, -0.25], atol=1e-6)  # where 0.7 is crossed
    np.testing.assert_allclose(faint.bounds[:, 1], [0.27, 0.33], atol=1e-6)  # and 0.21
    assert voxel_surface(grid, 0.2).bounds[0, 1] < -0.44
