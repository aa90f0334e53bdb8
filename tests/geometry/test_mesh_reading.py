import contextlib
import io
import struct
import tracemalloc

import numpy as np
import pytest
import trimesh
from mesh_files import (
    L_SHAPE,
    WEDGE,
    WEDGE_BUFFER,
    WEDGE_FACES,
    binary_stl,
    glb,
    gltf,
    obj,
    off,
    ply,
    text_stl,
    write,
)
from scipy.spatial.transform import Rotation

from sketchzoo.geometry import number_rows
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.reading import load_mesh, load_shape

WEDGE_TRIANGLES = WEDGE[WEDGE_FACES]
POLYGON_FORMATS = {
    "a.obj": obj,
    "a.off": off,
    "text.ply": ply,
    "little.ply": lambda *mesh: ply(*mesh, order="<"),
    "big.ply": lambda *mesh: ply(*mesh, order=">"),
}
WEDGE_FILES = {
    **{name: writer() for name, writer in POLYGON_FORMATS.items()},
    "binary.stl": binary_stl(),
    "text.stl": text_stl(),
    "a.gltf": gltf(),
    "a.glb": glb(),
}
QUIRKY_FILES = {
    "Chaise pliée.OBJ": obj(),
    "bom and crlf.obj": b"\xef\xbb\xbf" + obj().replace(b"\n", b"\r\n"),
    "old mac.obj": obj().replace(b"\n", b"\r"),
    "missing mtl.obj": b"mtllib ../gone.mtl\n" + obj().replace(b"f ", b"usemtl caf\xe9\ng part\nf "),
    "paths.obj": b"# C:\\models\\\nmtllib C:\\models\\\n" + obj(),
    "continued.obj": obj().replace(b"f 1 ", b"f 1 \\\r\n "),
    "stray vertex and line.obj": obj() + b"v 99 99 99 1 0 0 # red\nvn 0 0 1\nl 1 5\nf 1 5",
    "slashes.obj": obj().replace(b"f 1 3 2", b"\tf\t1/1/1 3//2 2/"),
    "glued.off": off().replace(b"OFF\n", b"OFF"),
    "comments.off": b"# made\n" + off().replace(b"\n", b" # so\n\n"),
    "colours.off": off()
    .replace(b"OFF", b"COFF")
    .replace(b".0\n", b".0 1 0 0 1\n")
    .replace(b"3\n", b"3 .5\n"),
    "crlf.ply": ply().replace(b"\n", b"\r\n"),
    "undeclared columns.ply": ply().replace(b"0.5\n", b"0.5 1 1\n"),
    "padded.stl": binary_stl() + bytes(300),
    "bom.gltf": b"\xef\xbb\xbf" + gltf(),
}


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def npz(**arrays):
    np.savez_compressed(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


@pytest.mark.parametrize("name", WEDGE_FILES | QUIRKY_FILES)
def test_every_format_gives_the_same_mesh(tmp_path, name):
    mesh = load_mesh(write(tmp_path / name, (WEDGE_FILES | QUIRKY_FILES)[name]))
    np.testing.assert_array_equal(mesh.triangles, WEDGE_TRIANGLES)
    assert len(mesh.vertices) == 4


@pytest.mark.parametrize("name", POLYGON_FORMATS)
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e11)])
def test_concave_polygon_among_triangles_at_any_unit_and_offset(tmp_path, name, unit, offset):
    content = POLYGON_FORMATS[name](L_SHAPE * unit + offset, [[3, 4, 5], [0, 1, 2, 3, 4, 5]])
    triangles = (load_mesh(write(tmp_path / name, content)).triangles - offset) / unit
    assert trimesh.triangles.area(triangles).sum() == pytest.approx(2 + 3)


@pytest.mark.parametrize("seed", range(10))
def test_random_polygons_keep_their_area_and_winding(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(number_rows, "_BLOCK_BYTES", 200)  # so that files span many blocks
    rng = np.random.default_rng(seed)
    turn = Rotation.random(rng=rng).as_matrix()
    vertices, faces, area = [], [], 0
    for size in rng.integers(4, 20, 6):
        angles = 2 * np.pi * (np.arange(size) + rng.uniform(0, 0.9, size)) / size
        star = rng.uniform(0.1, 1, size) * np.exp(1j * angles)
        area += (star.conj() * np.roll(star, -1)).imag.sum() / 2  # the shoelace formula
        faces.append(list(range(len(vertices), len(vertices) + size)))
        vertices += list(np.stack([star.real, star.imag, np.zeros(size)], axis=1) @ turn)
    for name, writer in POLYGON_FORMATS.items():
        mesh = load_mesh(write(tmp_path / name, writer(vertices, faces)))
        assert mesh.area == pytest.approx(area)
        np.testing.assert_allclose(mesh.face_normals @ turn[2], 1)


def test_negative_indices_count_back_from_their_own_line(tmp_path, monkeypatch):
    monkeypatch.setattr(number_rows, "_BLOCK_BYTES", 100)
    triangles = np.random.default_rng(0).integers(-99, 99, (30, 3, 3))
    content = b"".join(obj(corners, []) + b"f -3 -2/1 -1\n" for corners in triangles)
    np.testing.assert_array_equal(load_mesh(write(tmp_path / "a.obj", content)).triangles, triangles)


def test_scene_transforms_nest_repeat_and_mirror(tmp_path):
    nodes = [
        {"children": [1, 2], "translation": [1e9, 0, 0], "camera": 0},
        {"mesh": 0, "rotation": [0, 0.5**0.5, 0, 0.5**0.5]},
        {"mesh": 0, "scale": [-2, 1, 1]},
        {"mesh": 0},  # in no scene
    ]
    cameras = [{"type": "perspective", "perspective": {"yfov": 1, "znear": 1, "aspectRatio": 1}}]
    mesh = load_mesh(write(tmp_path / "a.glb", glb(nodes=nodes, cameras=cameras)))
    mesh.vertices -= [1e9, 0, 0]
    np.testing.assert_allclose(mesh.bounds, [[-2, 0, -1], [2, 3, 2]], atol=1e-6)
    assert mesh.volume == pytest.approx(1 + 2)


def test_buffers_are_read_from_the_scenes_folder_only(tmp_path):
    outside = write(tmp_path / "outside.bin", WEDGE_BUFFER)
    write(tmp_path / "scene/parts/a b.bin", WEDGE_BUFFER)
    (tmp_path / "scene/link.bin").symlink_to(outside)
    assert load_mesh(write(tmp_path / "scene/a.gltf", gltf("parts/a%20b.bin"))).volume == pytest.approx(1)
    escapes = ("../outside.bin", "%2E%2E/outside.bin", "..\\outside.bin", str(outside), outside.as_uri())
    for uri in (*escapes, "link.bin"):
        with pytest.raises(InputError, match="outside its folder"):
            load_mesh(write(tmp_path / "scene/a.gltf", gltf(uri)))
    with pytest.raises(InputError, match=r"gone\.bin: no such file"):
        load_mesh(write(tmp_path / "scene/a.gltf", gltf("gone.bin")))


def _accessors(vertices, corners):
    return [
        {"componentType": 5126, "count": vertices, "type": "VEC3"},
        {"componentType": 5125, "count": corners, "type": "SCALAR"},
    ]


BAD_FILES = {
    "a.fbx": (b"", "extension must be"),
    "empty.obj": (b"", "no faces"),
    "points.ply": (ply(WEDGE, []), "points but no faces"),
    "nan.obj": (obj(WEDGE * np.nan), "NaN"),
    "windows nan.obj": (obj().replace(b"2.0", b"1.#QNAN"), "QNAN"),
    "line.obj": (obj(WEDGE * [1, 0, 0]), "no area"),
    "commas.obj": (obj().replace(b".", b","), "'0,0' where a number"),
    "utf16.obj": (obj().decode().encode("utf-16"), "UTF-16"),
    "index 0.obj": (obj() + b"f 0 1 2", "not among its 4"),
    "index.off": (off(WEDGE, [[0, 1, 4]]), "not among its 4"),
    "page.off": (b"<html>", "does not begin with OFF"),
    "short.off": (off()[:-9], "cut short"),
    "long.off": (off().replace(b"4 4 0", b"4 3 0"), "holds more"),
    "short.ply": (ply(order="<")[:-9], "cut short"),
    "short text.ply": (ply()[:-9], "fewer numbers"),
    "short.stl": (binary_stl()[:-9], "cut short"),
    "short text.stl": (text_stl()[:-9], "cut short"),
    "short.glb": (glb()[:-9], "cut short"),
    "draco.glb": (glb(extensionsRequired=["KHR_draco_mesh_compression"]), "draco"),
    "loop.glb": (glb(nodes=[{"children": [1]}, {"children": [0], "mesh": 0}]), "tree"),
    "lying.off": (b"OFF 3 4000000000 0\n", "limit"),
    "lying.ply": (ply(order="<").replace(b"vertex 4", b"vertex 4000000000"), "limit"),
    "lying.stl": (bytes(80) + struct.pack("<I", 2**30), "limit"),
    "lying.glb": (glb(accessors=_accessors(2**31, 3)), "limit"),
    "one line.obj": (b"f" + b" 1" * 1_200_000, "limit"),
    "instances.glb": (
        glb(accessors=_accessors(3, 30_000), nodes=[{"mesh": 0}] * 300, scenes=[{"nodes": list(range(300))}]),
        "limit of 2,000,000 faces",
    ),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file_is_refused_in_one_line_and_little_memory(tmp_path, name):
    content, cause = BAD_FILES[name]
    path = write(tmp_path / name, content)
    tracemalloc.start()
    with pytest.raises(InputError, match=cause) as refusal:
        load_mesh(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
    assert str(refusal.value).startswith(f"{path}: ") and "\n" not in str(refusal.value)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_mesh(tmp_path / "gone.obj")
    with pytest.raises(InputError, match="is a folder"):
        load_mesh(tmp_path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", WEDGE_FILES)
def test_damage_gives_a_sound_mesh_or_an_input_error(tmp_path, name):
    rng = np.random.default_rng(0)
    for _ in range(150):
        content = bytearray(WEDGE_FILES[name])
        for place in rng.integers(len(content), size=rng.integers(1, 4)):
            filler = rng.choice(list(b"0123456789-.e \n/\\#\0\xff"), rng.integers(3)).tolist()
            content[place : place + rng.integers(3)] = filler
        with contextlib.suppress(InputError):
            assert np.isfinite(load_mesh(write(tmp_path / name, content)).triangles).all()


NORMALS = np.eye(3)[[0, 1, 2, 0]]
BOTH = np.hstack([WEDGE, NORMALS])
POINT_PLY = "ply\nformat ascii 1.0\nelement vertex 4\n{}end_header\n".format(
    "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
)


def table(rows, separator=" "):
    return "\n".join(separator.join(map(str, row)) for row in rows).encode()


CLOUDS = {
    "a.xyz": (table(WEDGE), False),
    "commas.xyz": (table(WEDGE, ", "), False),
    "normals.xyz": (table(BOTH, "\t"), True),
    "colours.xyz": (table(np.hstack([WEDGE, 255 * NORMALS])), False),
    "a.ply": (POINT_PLY.encode() + table(BOTH), True),
    "a.obj": (obj(WEDGE, []), False),
    "batch.npy": (npy(WEDGE[None].astype(np.float16)), False),
    "normals.NPY": (npy(BOTH), True),
    "a.npz": (npz(points=WEDGE, normals=NORMALS, scale=2), True),
    "one array.npz": (npz(prediction=WEDGE), False),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_point_clouds(tmp_path, name):
    content, has_normals = CLOUDS[name]
    cloud = load_shape(write(tmp_path / name, content))
    assert isinstance(cloud, trimesh.PointCloud)
    np.testing.assert_array_equal(cloud.vertices, WEDGE)
    np.testing.assert_array_equal(cloud.metadata.get("normals"), NORMALS if has_normals else None)


def test_npz_with_faces_is_a_mesh(tmp_path):
    mesh = load_shape(write(tmp_path / "a.npz", npz(vertices=WEDGE, faces=WEDGE_FACES)))
    np.testing.assert_array_equal(mesh.triangles, WEDGE_TRIANGLES)


def test_failed_predictions_are_returned_as_they_are(tmp_path):
    empty = {"a.obj": b"", "a.xyz": b"", "a.off": off([], []), "a.ply": ply([], [], "<"), "a.npy": npy([])}
    for name, content in (empty | {"a.stl": bytes(84), "a.glb": glb(scenes=[{}])}).items():
        assert len(load_shape(write(tmp_path / name, content)).vertices) == 0
    for name, content in {"a.obj": obj(WEDGE * np.nan), "a.npy": npy(WEDGE * np.nan)}.items():
        assert np.isnan(load_shape(write(tmp_path / name, content)).vertices).all()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("pickle.npy", npy(np.array([{}])), "allow_pickle"),
        ("voxels.npy", npy(np.zeros((4, 4, 4))), r"\[4, 4, 4\]"),
        ("names.npz", npz(a=WEDGE, b=WEDGE), "only a, b"),
        ("decimal commas.xyz", table(WEDGE).replace(b".", b","), "where a number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_arrays_that_are_no_points(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        load_shape(write(tmp_path / name, content))
