"""Our Poisson meshing beside Open3D's screened Poisson, on clouds fused from validation shapes' true maps.

pip install open3d-cpu    # it needs the system's libusb
python benchmarks/poisson.py DATASET
"""

import argparse

import numpy as np
import open3d
import trimesh
from scipy.spatial import cKDTree
from timing import write_results

from sketchzoo import datasets, geometry
from sketchzoo.geometry.extraction import HALF_SIDE
from sketchzoo.geometry.fusion import fuse_maps
from sketchzoo.geometry.poisson import poisson_surface
from sketchzoo.geometry.view_maps import render_maps

MAP_SIZE, DEPTH, SAMPLES = 128, 7, 50_000


def open3d_surface(points: np.ndarray, normals: np.ndarray) -> trimesh.Trimesh:
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))
    cloud.normals = open3d.utility.Vector3dVector(normals.astype(float))
    mesh, _ = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(cloud, DEPTH, scale=2 * HALF_SIDE)
    return trimesh.Trimesh(np.array(mesh.vertices), np.array(mesh.triangles), process=False)


def chamfer_x1000(a: np.ndarray, b: np.ndarray) -> float:
    return 1000 * sum(float(np.mean(cKDTree(x).query(y)[0] ** 2)) for x, y in ((a, b), (b, a)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--shapes", type=int, default=4)
    args = parser.parse_args()

    dataset, rng, rows = datasets.Dataset(args.dataset), np.random.default_rng(0), []
    for shape in dataset.shapes("validation")[: args.shapes]:
        mesh = dataset.mesh(shape)
        cloud = fuse_maps(render_maps(mesh, MAP_SIZE))
        surfaces = mesh, poisson_surface(*cloud, 2**DEPTH), open3d_surface(*cloud)
        truth, ours, theirs = (geometry.sample_surface(surface, SAMPLES, rng)[0] for surface in surfaces)
        rows.append(
            {
                "shape": shape.id,
                "points": len(cloud[0]),
                "ours_to_open3d_chamfer_x1000": chamfer_x1000(ours, theirs),
                "ours_to_truth_chamfer_x1000": chamfer_x1000(ours, truth),
                "open3d_to_truth_chamfer_x1000": chamfer_x1000(theirs, truth),
            }
        )
    print(write_results("poisson", rows).read_text())


if __name__ == "__main__":
    main()
