"""Ray casting against a triangle soup, on Embree."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

_ENDLESS = 1e30


def _packed(vectors: np.ndarray, count: int) -> np.ndarray:
    """[3] or [count, 3] -> float32 [count, 3], laid out as Embree reads it."""
    if vectors.ndim == 1:
        return vectors.astype(np.float32)[None].repeat(count, axis=0)
    return np.require(vectors, np.float32, ["C", "W"])


class RayCaster:
    """Origins and directions are [n, 3], or [3] for one shared by all rays. Faces have two sides.

    Embree works in float32, so the mesh should be about unit size and near the origin.
    """

    def __init__(self, vertices: np.ndarray, faces: np.ndarray):
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(
            scene=self._scene, vertices=np.asarray(vertices, np.float32), indices=np.asarray(faces, np.int32)
        )

    def first_face(
        self, origins: np.ndarray, directions: np.ndarray, reach: float | np.ndarray = _ENDLESS
    ) -> np.ndarray:
        """[n]: the first face between each origin and `origin + reach * direction`, or −1."""
        return self._cast("INTERSECT", origins, directions, reach)

    def is_blocked(
        self, origins: np.ndarray, directions: np.ndarray, reach: float | np.ndarray = _ENDLESS
    ) -> np.ndarray:
        """[n]: whether a face lies between each origin and `origin + reach * direction`."""
        return self._cast("OCCLUDED", origins, directions, reach) != -1

    def _cast(
        self, query: str, origins: np.ndarray, directions: np.ndarray, reach: float | np.ndarray
    ) -> np.ndarray:
        count = len(directions if origins.ndim == 1 else origins)
        return self._scene.run(
            _packed(origins, count), _packed(directions, count), np.full(count, reach, np.float32), query
        )
