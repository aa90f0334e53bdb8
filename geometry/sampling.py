"""Points on a mesh's surface."""

import numpy as np
import trimesh


def sample_surface(
    mesh: trimesh.Trimesh, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points and unit normals, float32 [count, 3] each, uniform by area and in random order."""
    points, faces = trimesh.sample.sample_surface(mesh, count, seed=int(rng.integers(2**31)))[:2]
    return points.astype(np.float32), mesh.face_normals[faces].astype(np.float32)
