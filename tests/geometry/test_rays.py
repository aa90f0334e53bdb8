import numpy as np

from sketchzoo.geometry.rays import RayCaster

TRIANGLE = np.array([(-1, -1, 0), (1, -1, 0), (0, 1, 0)])
TWO_WALLS = RayCaster(np.vstack([TRIANGLE, np.add(TRIANGLE, (0, 0, 1))]), np.array([[0, 1, 2], [5, 4, 3]]))
FORWARD = np.array([0, 0, 1])


def test_rays_meet_the_nearest_face_from_either_side():
    origins = np.array([(0, 0, -1), (0, 0, 0.5), (0, 0, 2), (3, 0, -1)])
    assert TWO_WALLS.first_face(origins, FORWARD).tolist() == [0, 1, -1, -1]
    assert TWO_WALLS.first_face(origins, -FORWARD).tolist() == [-1, 0, 1, -1]
    assert TWO_WALLS.is_blocked(origins, FORWARD).tolist() == [True, True, False, False]


def test_reach_counts_in_lengths_of_the_direction():
    directions = np.outer([0.9, 1.1], FORWARD)
    assert TWO_WALLS.first_face(-FORWARD, directions, 1).tolist() == [-1, 0]
    assert TWO_WALLS.is_blocked(-FORWARD, directions, np.array([1.2, 0.8])).tolist() == [True, False]


def test_no_rays_give_no_answers():
    assert TWO_WALLS.is_blocked(FORWARD, np.zeros((0, 3))).shape == (0,)
