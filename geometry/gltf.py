"""glTF and GLB. trimesh decodes them, once the header shows that it can, and within the limits."""

import io
import json
import struct
import urllib.parse
from typing import Any

import numpy as np
from trimesh.exchange.gltf import load_gltf

from sketchzoo.geometry.files import StoredFile, check_size
from sketchzoo.geometry.limits import check_counts

MAX_PARTS = 50_000  # nodes, and primitives as often as the nodes place them
_MAX_JSON_ITEMS = 2_000_000
_COMPONENTS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
_COMPONENT_BYTES = {5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4}
_POINTS, _TRIANGLES, _FAN = 0, 4, 6
# trimesh would return a wrong shape for these, with at most a warning.
_GEOMETRY_EXTENSIONS = ("draco", "meshopt", "mesh_quantization", "gpu_instancing")

Header = dict[str, Any]


def buffer_files(file: StoredFile, data: bytes) -> list[StoredFile]:
    """The other files that hold a scene's buffers. Each lies in or below the scene's folder."""
    files = (_buffer_file(file, buffer) for buffer in _header(data).get("buffers", []))
    return list(dict.fromkeys(filter(None, files)))


def parse_gltf(file: StoredFile, data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Vertices [v, 3] and triangles [f, 3] of the default scene, with its transforms applied."""
    header = _header(data)
    _check_supported(header)
    _check_sizes(file, header)
    for node in header.get("nodes", []):
        node.pop("camera", None)  # trimesh would lose the node's mesh and children
    # Given only these buffers to resolve names in, trimesh can open nothing itself.
    buffers = _read_buffers(file, data, header)
    scene = load_gltf(io.BytesIO(json.dumps(header).encode()), resolver=buffers, skip_materials=True)

    poses = {scene["base_frame"]: np.eye(4)}
    vertices, faces = [np.empty((0, 3))], [np.empty((0, 3), int)]
    vertex_count = 0
    for edge in scene["graph"]:  # parents come before their children
        pose = poses[edge["frame_to"]] = poses[edge["frame_from"]] @ edge["matrix"]
        part = scene["geometry"].get(edge.get("geometry"))
        if part is None or "entities" in part:  # a group, or lines
            continue
        triangles = np.asarray(part.get("faces", ()), int).reshape(-1, 3)
        if not ((triangles >= 0) & (triangles < len(part["vertices"]))).all():
            raise ValueError("a face refers to a vertex that is not there")
        is_mirrored = np.linalg.det(pose[:3, :3]) < 0
        faces.append(triangles[:, :: -1 if is_mirrored else 1] + vertex_count)
        vertices.append(part["vertices"] @ pose[:3, :3].T + pose[:3, 3])
        vertex_count += len(part["vertices"])
    return np.concatenate(vertices), np.concatenate(faces)


def _chunks(data: bytes) -> tuple[bytes, bytes]:
    """The JSON text, and the buffer that a GLB holds after it."""
    if not data.startswith(b"glTF"):
        return data, b""
    size, text_size = struct.unpack_from("<II", data, 8)
    if size > len(data):
        raise ValueError(f"is cut short: it states {size:,} bytes and holds {len(data):,}")
    return data[20 : 20 + text_size], data[28 + text_size :]


def _header(data: bytes) -> Header:
    data = _chunks(data)[0]
    if sum(map(data.count, (b",", b"[", b"{"))) > _MAX_JSON_ITEMS:
        raise ValueError(f"its description has more than the limit of {_MAX_JSON_ITEMS:,} items")
    return json.loads(data)


def _buffer_file(file: StoredFile, buffer: Header) -> StoredFile | None:
    uri = buffer.get("uri", "data:")
    return None if uri.startswith("data:") else file.beside(urllib.parse.unquote(uri))


def _read_buffers(file: StoredFile, data: bytes, header: Header) -> dict[str, bytes]:
    """The buffers that are not written out in the header, under names that replace their URIs there."""
    buffers, size = {}, 0
    for index, buffer in enumerate(header.get("buffers", [])):
        if (other := _buffer_file(file, buffer)) or "uri" not in buffer:
            buffer["uri"] = name = str(index)
            buffers[name] = other.read() if other else _chunks(data)[1]
            size += len(buffers[name])
            check_size(file, size)
    return buffers


def _check_supported(header: Header) -> None:
    for extension in header.get("extensionsRequired", []):
        if any(word in extension for word in _GEOMETRY_EXTENSIONS):
            raise ValueError(f"needs {extension}, which is not supported; export it without")
    if any("EXT_mesh_gpu_instancing" in node.get("extensions", {}) for node in header.get("nodes", [])):
        raise ValueError("needs EXT_mesh_gpu_instancing, which is not supported; export it without")
    for mesh in header.get("meshes", []):
        for primitive in mesh["primitives"]:
            if (
                primitive.get("mode") == _FAN
                or "sparse" in header["accessors"][primitive["attributes"]["POSITION"]]
            ):
                raise ValueError("uses triangle fans or sparse positions; export it with plain triangles")


def _check_sizes(file: StoredFile, header: Header) -> None:
    """Views, accessors and nodes can each use the same data many times over, so a small file can be huge."""
    accessors, nodes = header.get("accessors", []), header.get("nodes", [])
    check_size(file, sum(abs(view["byteLength"]) for view in header.get("bufferViews", [])))
    sizes = [
        abs(a["count"]) * _COMPONENTS[a["type"]] * _COMPONENT_BYTES[a["componentType"]] for a in accessors
    ]
    check_size(file, sum(sizes))

    children = [child for node in nodes for child in node.get("children", [])]
    roots = header["scenes"][header.get("scene", 0)].get("nodes", []) if "scenes" in header else []
    placed = [*roots, *children]
    if len(set(placed)) < len(placed) or min(placed, default=0) < 0:
        raise ValueError("its nodes do not form a tree")

    meshes = []  # the primitives, vertices and faces of each
    for mesh in header.get("meshes", []):
        vertices = faces = 0
        for primitive in mesh["primitives"]:
            positions = primitive["attributes"]["POSITION"]
            corners = abs(accessors[primitive.get("indices", positions)]["count"])
            vertices += abs(accessors[positions]["count"])
            faces += {_POINTS: 0, _TRIANGLES: corners // 3}.get(primitive.get("mode", _TRIANGLES), corners)
        meshes.append((len(mesh["primitives"]), vertices, faces))
    for counts in (meshes, [meshes[node["mesh"]] for node in nodes if "mesh" in node]):
        primitives, vertices, faces = map(sum, zip((0, 0, 0), *counts, strict=True))
        check_counts(vertices, faces)
        if max(primitives, len(nodes)) > MAX_PARTS:
            raise ValueError(f"has more than the limit of {MAX_PARTS:,} parts; join them first")
