"""Times naive sketches and masks against Blender Freestyle, and checks that their ink agrees.

    python benchmarks/rendering.py ModelNet10/chair BLENDER_PYTHON [--sheet sheet.png]

Our time runs from a loaded mesh to every picture and mask. Freestyle's counts its renders alone: not
starting Blender, loading or repairing the mesh, or saving pictures.
"""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import trimesh
from freestyle_drawings import argument_parser, draw_with_freestyle, find_meshes, load_with_cameras
from scipy import ndimage
from timing import RESULTS, time_side_by_side, write_results

from sketchzoo import sketches
from sketchzoo.geometry.cameras import VIEW_COUNT, Camera
from sketchzoo.sketches.sheets import contact_sheet

INK_TOLERANCE = 2  # pixels


def spread_by_size(paths: Sequence[Path], count: int) -> list[Path]:
    """The middle file from each of `count` equal bands of file size."""
    ranked = sorted(paths, key=lambda path: path.stat().st_size)
    count = min(count, len(ranked))
    return [ranked[int((band + 0.5) * len(ranked) / count)] for band in range(count)]


def is_clean(mesh: trimesh.Trimesh) -> bool:
    """Whether every edge has just two faces, once vertices are welded and doubled faces dropped."""
    welded = trimesh.Trimesh(mesh.vertices, mesh.faces)
    welded.update_faces(welded.unique_faces())
    return bool(welded.is_watertight)


def draw(mesh: trimesh.Trimesh, cameras: Sequence[Camera]) -> list[np.ndarray]:
    return [sketches.rasterize(view.strokes) for view in sketches.render_views(mesh, cameras)]


def share_near(pictures: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> float:
    """The share of the ink in `pictures` that has ink nearby in the matching one of `others`."""
    distances = [
        ndimage.distance_transform_edt(b >= 128)[a < 128] for a, b in zip(pictures, others, strict=True)
    ]
    return float(np.mean(np.concatenate(distances) <= INK_TOLERANCE))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--ids", type=Path, help="choose among these shapes, one ID a line")
    parser.add_argument("--shapes", type=int, default=10)
    parser.add_argument(
        "--views", type=int, default=VIEW_COUNT, choices=range(1, VIEW_COUNT + 1), metavar="N"
    )
    parser.add_argument("--sheet", type=Path, help="write one view of each shape beside Freestyle's")
    parser.add_argument("--results", type=Path, default=RESULTS, help="the folder for rendering.csv")
    arguments = parser.parse_args()

    rows, pictures, captions = [], [], []
    for path in spread_by_size(find_meshes(arguments.meshes, arguments.ids), arguments.shapes):
        mesh, cameras = load_with_cameras(path)
        cameras = np.roll(cameras, -6)[: arguments.views].tolist()  # a three-quarter view first
        (drawings,) = draw_with_freestyle(arguments.blender_python, [(mesh, cameras)], samples=1)
        theirs, their_seconds = [d.sketch for d in drawings], sum(d.seconds for d in drawings)
        ours = time_side_by_side({"ours": functools.partial(draw, mesh, cameras)})["ours"]
        rows.append(
            {
                "shape": path.stem,
                "faces": len(mesh.faces),
                "clean": is_clean(mesh),
                "views": len(cameras),
                "seconds": ours.seconds,
                "freestyle_seconds": their_seconds,
                "speedup": their_seconds / ours.seconds,
                "ink_near_freestyle": share_near(ours.answer, theirs),
                "freestyle_ink_near": share_near(theirs, ours.answer),
            }
        )
        pictures += [ours.answer[0], theirs[0]]
        captions += [path.stem, "Freestyle"]
        print(f"{path.stem}: {rows[-1]['speedup']:.0f}×", flush=True)

    total = {key: sum(row[key] for row in rows) for key in ("faces", "views", "seconds", "freestyle_seconds")}
    total["speedup"] = total["freestyle_seconds"] / total["seconds"]
    total |= {
        key: np.mean([row[key] for row in rows]) for key in ("ink_near_freestyle", "freestyle_ink_near")
    }
    print(write_results("rendering", [*rows, {"shape": "all", **total}], arguments.results).read_text())
    if arguments.sheet:
        contact_sheet(pictures, 10, captions, cell=256).save(arguments.sheet)


if __name__ == "__main__":
    main()
