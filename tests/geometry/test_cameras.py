import math

import numpy as np
import pytest

from sketchzoo.geometry import Camera, viewpoints


@pytest.mark.parametrize(
    ("azimuth", "elevation", "eye"), [(0, 0, (0, 0, 2)), (90, 0, (2, 0, 0)), (0, 90, (0, 2, 0))]
)
def test_the_eye_starts_in_front_and_moves_toward_x(azimuth, elevation, eye):
    np.testing.assert_allclose(Camera(azimuth, elevation, 2).eye, eye, atol=1e-12)


def test_the_field_of_view_spans_the_picture():
    reach = 2 * math.tan(math.radians(49.13 / 2))
    points = np.array([(0, 0, 0), (reach, reach, 0)])
    np.testing.assert_allclose(Camera(0, 0, 2).project(points, 256), [(128, 128), (256, 0)], atol=1e-9)


def test_a_pixels_ray_projects_back_to_it():
    camera, pixels = Camera(123, -37, 3), np.random.default_rng(0).uniform(0, 99, (17, 2))
    np.testing.assert_allclose(camera.project(camera.eye + 2 * camera.ray_directions(pixels, 99), 99), pixels)


def test_viewpoints_follow_the_paper_and_the_shapes_id():
    cameras = viewpoints("a", diagonal=2)
    views = np.array([(c.azimuth, c.elevation, c.distance) for c in cameras]).reshape(8, 6, 3)
    assert views[:, 0].tolist() == [[azimuth, 10, 3] for azimuth in range(0, 360, 45)]
    offsets = np.abs((views[:, 1:] - views[:, :1] + 180) % 360 - 180)
    assert offsets[..., :2].min() >= 5 and offsets[..., :2].max() <= 15 and offsets[..., 2].max() <= 0.2
    assert cameras == viewpoints("a", 2)
    assert cameras not in (viewpoints("b", 2), viewpoints("a", 2, seed=1))
