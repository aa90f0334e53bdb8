"""PLY, parsed here because trimesh cannot read binary files that mix triangles with other polygons."""

import contextlib
import dataclasses
import functools
import re

import numpy as np

from sketchzoo.geometry.limits import check_counts
from sketchzoo.geometry.number_rows import read_rows, text_blocks
from sketchzoo.geometry.polygons import runs, triangle_count, triangulate

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?ply\s(.{0,65536}?)\bend_header[ \t]*(?:\r\n|\n|\r|\Z)", re.DOTALL)
_BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
_C_TYPES = {"char": "i1", "short": "i2", "int": "i4", "uchar": "u1", "ushort": "u2", "uint": "u4"}
_TYPES = {
    spelling: np.dtype(code)
    for name, code in {**_C_TYPES, "long": "i8", "ulong": "u8", "float": "f4", "double": "f8"}.items()
    for spelling in (name, np.dtype(code).name)
}


@dataclasses.dataclass(frozen=True)
class _Property:
    name: str
    type: np.dtype
    length_type: np.dtype | None = None  # for a list


@dataclasses.dataclass(frozen=True)
class _Element:
    name: str
    count: int
    properties: list[_Property]


class _TextBody:
    """What follows the header. Its cells are numbers, and each line is a row."""

    def __init__(self, data: bytes):
        self._rows = read_rows(text_blocks(data))
        self._taken = 0

    def width(self, kind: np.dtype) -> int:
        return 1

    def view(self, kind: np.dtype) -> np.ndarray:
        return self._rows.values

    def next_rows(self, element: _Element) -> tuple[np.ndarray, np.ndarray]:
        rows = self._rows.take(self._taken, element.count, f"of '{element.name}'")
        self._taken += element.count
        return rows.starts, rows.starts + rows.lengths


class _BinaryBody:
    """What follows the header. Its cells are bytes."""

    def __init__(self, data: memoryview, byte_order: str):
        self._data, self._byte_order = data, byte_order
        self._position = 0

    def width(self, kind: np.dtype) -> int:
        """How many cells a value takes."""
        return kind.itemsize

    def view(self, kind: np.dtype) -> np.ndarray:
        """[cells]: the value that would start at each cell."""
        count = max(0, len(self._data) - kind.itemsize + 1)
        return np.ndarray(count, self._byte_order + kind.str[1:], self._data, strides=(1,))

    def next_rows(self, element: _Element) -> tuple[np.ndarray, np.ndarray]:
        """The cells at which the element's rows start and end, [count] each."""
        with contextlib.suppress(IndexError, OverflowError):
            bounds = self._row_bounds(element)
            if bounds[-1] <= len(self._data):
                self._position = int(bounds[-1])
                return bounds[:-1], bounds[1:]
        raise ValueError(f"is cut short: it states {element.count:,} of '{element.name}'")

    def _row_bounds(self, element: _Element) -> np.ndarray:
        lists, trailing = [], 0  # for each list: the bytes before it, its lengths, and its items' width
        for field in element.properties:
            if field.length_type is None:
                trailing += field.type.itemsize
            else:
                unsigned = np.dtype(f"u{field.length_type.itemsize}")
                lists.append((trailing, self.view(unsigned), field.type.itemsize))
                trailing = 0

        def row_end(cell: int) -> int:
            for before, lengths, width in lists:
                cell += before + lengths.itemsize + lengths.item(cell + before) * width
            return cell + trailing

        # Nearly always the rows are all alike, and then they need not be walked one by one.
        cell = self._position
        bounds = cell + (element.count and row_end(cell) - cell) * np.arange(element.count + 1)
        if bounds[-1] <= len(self._data):
            cells = bounds[:-1]
            for before, lengths, width in lists:
                cells = cells + before
                if (lengths[cells] != lengths[cells[:1]]).any():
                    break
                cells = cells + lengths.itemsize + lengths[cells].astype(int) * width
            else:
                return bounds
        for row in range(element.count):
            bounds[row + 1] = cell = row_end(cell)
        return bounds


def parse_ply(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Vertices, [v, 3] or with normals [v, 6], and triangles [f, 3]."""
    if not (header := _HEADER.match(data)):
        raise ValueError("has no PLY header")
    byte_order, elements = _parse_header(header[1].decode("latin-1"))
    rest = header.end()
    body = _BinaryBody(memoryview(data)[rest:], byte_order) if byte_order else _TextBody(data[rest:])
    vertices, corners, sizes = np.empty((0, 3)), np.empty(0), np.empty(0, int)
    for element in filter(lambda element: element.count, elements):
        starts, ends = body.next_rows(element)
        read = functools.partial(_read, body, element, starts, ends)
        if element.name == "vertex":
            has_normals = {"nx", "ny", "nz"} <= {field.name for field in element.properties}
            names = ["x", "y", "z", "nx", "ny", "nz"][: 6 if has_normals else 3]
            vertices = np.stack([read(name)[0] for name in names], axis=1, dtype=float)
        elif element.name == "face":
            corners, sizes = read("vertex_indices")
        elif element.name == "tristrips":
            raise ValueError("holds triangle strips, which are not supported; export it with plain faces")
    return vertices, triangulate(vertices[:, :3], corners, sizes)


def _parse_header(text: str) -> tuple[str | None, list[_Element]]:
    byte_order, elements = None, []
    for line in re.split("[\r\n]", text):
        match line.split():
            case [] | ["comment" | "obj_info" | "Created", *_]:
                pass
            case ["format", encoding, _] if encoding in _BYTE_ORDERS:
                byte_order = _BYTE_ORDERS[encoding]
            case ["element", name, count] if count.isdecimal():
                check_counts(**{"faces" if name == "face" else "vertices": int(count)})
                elements.append(_Element(name, int(count), []))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(_Property(name, _TYPES[kind]))
            case ["property", "list", length, kind, name] if elements and {length, kind} <= _TYPES.keys():
                name = "vertex_indices" if name == "vertex_index" else name
                elements[-1].properties.append(_Property(name, _TYPES[kind], _TYPES[length]))
            case _:
                raise ValueError(f"has the header line {line[:60]!r}, which is not PLY")
    # Nothing after the vertices and faces is needed.
    needed = [
        index + 1 for index, element in enumerate(elements) if element.name in ("vertex", "face", "tristrips")
    ]
    elements = elements[: max(needed, default=0)]
    check_counts(numbers=sum(element.count * max(1, len(element.properties)) for element in elements))
    return byte_order, elements


def _read(
    body: _TextBody | _BinaryBody, element: _Element, starts: np.ndarray, ends: np.ndarray, name: str
) -> tuple[np.ndarray, np.ndarray]:
    """One property's values in all rows, end to end, and how many each row has, [count]."""
    for field in element.properties:
        lengths, width = np.ones(len(starts), int), body.width(field.type)
        if field.length_type is not None:
            lengths = body.view(field.length_type)[np.minimum(starts, ends - 1)].astype(int)
            starts = starts + body.width(field.length_type)
        if ((lengths < 0) | (lengths > (ends - starts) // width)).any():
            raise ValueError(f"has a '{element.name}' with fewer numbers than it should have")
        if field.name == name and (field.length_type is None) == (element.name == "vertex"):
            check_counts(faces=triangle_count(lengths))
            cells = np.repeat(starts, lengths) + width * runs(np.zeros_like(starts), lengths)
            return body.view(field.type)[cells], lengths
        starts = starts + lengths * width
    raise ValueError(f"its '{element.name}' has no property '{name}'")
