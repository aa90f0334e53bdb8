"""Ray casting against a triangle soup, on Embree."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene


def _packed(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.require(np.broadcast_to(array, shape), np.float32, ["C", "W"])


class RayCaster:
    """Origins and directions are [n, 3], or [3] for one shared by all rays. Faces have two sides.

    Embree works in float32, so the mesh should be about unit size and near the origin.
    """

    def __init__(self, vertices: np.ndarray, faces: np.ndarray):
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(
            scene=self._scene, vertices=np.asarray(vertices, np.float32), indices=np.asarray(faces, np.int32)
        )

    def first_face(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """[n]: the first face that each ray meets, or −1."""
        shape = np.broadcast_shapes(origins.shape, directions.shape)
        return self._scene.run(_packed(origins, shape), _packed(directions, shape))

    def is_blocked(
        self, origins: np.ndarray, directions: np.ndarray, reach: float | np.ndarray = 1e30
    ) -> np.ndarray:
        """[n]: whether a face lies between each origin and `origin + reach * direction`."""
        shape = np.broadcast_shapes(origins.shape, directions.shape)
        hits = self._scene.run(
            _packed(origins, shape),
            _packed(directions, shape),
            dists=_packed(np.asarray(reach), shape[:1]),
            query="OCCLUDED",
        )
        return hits != -1
