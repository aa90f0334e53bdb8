"""OccNet's multiresolution extraction at 128³ against the dense grid, with the same network.

python benchmarks/extraction.py DATASET
"""

import argparse
import functools

import numpy as np
import trimesh
from scipy.spatial import cKDTree
from timing import time_side_by_side, write_results

from sketchzoo import datasets, geometry, zoo


def shared_share(mesh: trimesh.Trimesh, other: trimesh.Trimesh) -> float:
    """The share of one mesh's vertices that the other has too."""
    return float(np.mean(cKDTree(other.vertices).query(mesh.vertices)[0] < 1e-4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--model", default="occnet.chairs")
    parser.add_argument("--shapes", type=int, default=10)
    args = parser.parse_args()

    model, dataset, rows = zoo.load(args.model), datasets.Dataset(args.dataset), []
    for shape in dataset.shapes("test")[: args.shapes]:
        batch = model.batch(dataset.test_sketch(shape, "stylized"))
        field = model.module.field(
            model.variables, model.module.apply(model.variables, batch)["embedding"][0]
        )
        extract = functools.partial(geometry.extract_surface, field)
        ours, dense = time_side_by_side(
            {"ours": functools.partial(extract, 32, 2), "dense": functools.partial(extract, 128, 0)}, rounds=2
        ).values()
        rows.append(
            {
                "shape": shape.id,
                "ours_s": ours.seconds,
                "dense_s": dense.seconds,
                "ratio": dense.seconds / ours.seconds,
                "our_vertices_in_dense": shared_share(ours.answer, dense.answer),
                "dense_vertices_in_ours": shared_share(dense.answer, ours.answer),
            }
        )
        assert rows[-1]["our_vertices_in_dense"] > 0.999, rows[-1]
    print(write_results("extraction", rows).read_text())


if __name__ == "__main__":
    main()
