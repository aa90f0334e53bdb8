"""Draws meshes with Blender Freestyle. `freestyle_drawings.py` runs this in a Python that has `bpy`.

For each NAME.npz in the folder it writes NAME-K.png for camera K, and their seconds in NAME.json.
A picture's colour is the sketch and its alpha is the mask, so one render gives both.
"""

import json
import math
import sys
import time
from pathlib import Path

import bpy  # isort: skip  (bmesh and mathutils exist only once bpy is loaded)
import bmesh
import mathutils
import numpy as np


def set_up(settings: dict[str, float]) -> None:
    """The cheapest scene that gives black lines on a white shape: no light, no bounces, no filters."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples = settings["samples"]
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = scene.cycles.use_light_tree = False
    scene.cycles.max_bounces = 0
    scene.cycles.pixel_filter_type = "BOX"
    scene.render.use_persistent_data = True
    scene.render.use_compositing = scene.render.use_sequencer = False
    scene.render.resolution_x = scene.render.resolution_y = settings["size"]
    scene.render.film_transparent = True
    scene.render.dither_intensity = 0
    scene.view_settings.view_transform = "Raw"  # so that grey is the share of a pixel that ink covers

    scene.render.use_freestyle = True
    freestyle = bpy.context.view_layer.freestyle_settings
    freestyle.crease_angle = math.radians(settings["crease_angle"])
    lines = freestyle.linesets[0] if freestyle.linesets else freestyle.linesets.new("lines")
    lines.select_silhouette = lines.select_crease = lines.select_border = True
    lines.linestyle = bpy.data.linestyles.new("ink")
    lines.linestyle.thickness = settings["width"]

    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.camera.data.angle = math.radians(settings["field_of_view"])
    scene.collection.objects.link(scene.camera)

    white = bpy.data.materials.new("white")
    white.use_nodes = True
    white.cycles.emission_sampling = "NONE"
    nodes = white.node_tree.nodes
    white.node_tree.links.new(nodes.new("ShaderNodeEmission").outputs[0], nodes["Material Output"].inputs[0])
    shape = bpy.data.objects.new("shape", bpy.data.meshes.new("shape"))
    shape.data.materials.append(white)
    scene.collection.objects.link(shape)


def load(vertices: np.ndarray, faces: np.ndarray) -> None:
    """Welds the mesh and winds it outward, without which Freestyle draws lines across smooth faces."""
    mesh = bpy.data.meshes["shape"]
    mesh.clear_geometry()
    mesh.from_pydata(vertices.tolist(), [], faces.tolist())
    mesh.validate()
    editable = bmesh.new()
    editable.from_mesh(mesh)
    bmesh.ops.remove_doubles(editable, verts=editable.verts, dist=1e-6)
    bmesh.ops.recalc_face_normals(editable, faces=editable.faces)
    editable.to_mesh(mesh)
    editable.free()
    mesh.update()


def draw(pose: np.ndarray, path: Path) -> float:
    """Renders from a [4, 4] camera pose. Returns the seconds that took, without saving the file."""
    bpy.context.scene.camera.matrix_world = mathutils.Matrix(pose.tolist())
    start = time.perf_counter()
    bpy.ops.render.render()
    seconds = time.perf_counter() - start
    bpy.data.images["Render Result"].save_render(str(path))
    return seconds


def main(folder: Path) -> None:
    set_up(json.loads((folder / "settings.json").read_text()))
    for index, path in enumerate(sorted(folder.glob("*.npz"))):
        job = np.load(path)
        load(job["vertices"], job["faces"])
        if index == 0:
            draw(job["poses"][0], folder / "warm-up.png")
        seconds = [draw(pose, folder / f"{path.stem}-{k}.png") for k, pose in enumerate(job["poses"])]
        path.with_suffix(".json").write_text(json.dumps(seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
