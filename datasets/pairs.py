"""Matching people's drawings to the shapes that they show, by file name."""

import collections
import dataclasses
import re
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.files import StoredFile, folded, list_files

# Where one view is saved in several formats, the first of these is used.
_FORMATS = (".png", ".svg", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".jpg", ".jpeg", ".jfif")


@dataclasses.dataclass(frozen=True)
class Pairs:
    """Drawings have a `name`, and `read()` and `digest()` methods. All is sorted."""

    drawings: dict[str, tuple[StoredFile, ...]]  # for each ID that has any
    unmatched: tuple[StoredFile, ...]  # drawings that have no mesh


def find_drawings(path: str | Path, shape_ids: Iterable[str]) -> Pairs:
    """Searches a folder or zip for pictures named `<id>`, `<id>-<view>`, `<id>_<view>` or `<id>/<any>`.

    Any picture format and letter case will do, at any depth. Where several IDs fit a name, the longest wins.
    """
    ids = {folded(shape_id): shape_id for shape_id in shape_ids}
    views: dict[tuple[str | None, str], list[StoredFile]] = collections.defaultdict(list)
    for relative, file in list_files(path).items():
        if file.suffix in _FORMATS and relative.parent.name != "masks":  # which `render` writes
            name = PurePosixPath(folded(str(relative.with_suffix(""))))
            views[ids.get(_shape_of(name, ids)), name.name].append(file)
    if not views:
        raise InputError(f"{path}: found no drawings ({', '.join(_FORMATS)})")

    drawings: dict[str | None, list[StoredFile]] = collections.defaultdict(list)
    for (shape_id, _), files in sorted(views.items(), key=lambda view: view[0][1]):
        best = min((file.suffix for file in files), key=_FORMATS.index)
        drawings[shape_id] += [file for file in files if file.suffix == best]
    matched = {shape_id: tuple(files) for shape_id, files in drawings.items() if shape_id is not None}
    return Pairs(dict(sorted(matched.items())), tuple(drawings[None]))


def _shape_of(name: PurePosixPath, ids: Collection[str]) -> str:
    """The ID that a drawing's path (without extension) names, or ""."""
    cuts = [len(name.name), *(mark.start() for mark in reversed(list(re.finditer("[-_]", name.name))))]
    by_name = _first_id((name.parent / name.name[:cut] for cut in cuts if cut), ids)
    by_folder = _first_id(name.parents, ids)
    # "7/1.png" is a view of shape 7 even if there is a shape 1, but "chair/chair_2.png" shows chair_2.
    return by_folder if by_folder and (by_name.isdecimal() or not by_name.startswith(by_folder)) else by_name


def _first_id(paths: Iterable[PurePosixPath], ids: Collection[str]) -> str:
    """An ID can hold folders itself, so every ending of each path is tried."""
    endings = ("/".join(path.parts[start:]) for path in paths for start in range(len(path.parts)))
    return next((ending for ending in endings if ending in ids), "")
