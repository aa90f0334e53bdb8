"""Makes an index, or brings it up to date. Only new and changed meshes are drawn, and a kill loses none."""

import dataclasses
import logging
import os
import shutil
import sqlite3
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import joblib
import numpy as np
import tqdm
from etils import epath
from PIL import Image

from sketchzoo.datasets.collections import open_collection
from sketchzoo.datasets.sources import MeshFile
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.locks import LOCK_NAME, exclusive
from sketchzoo.geometry.reading import mesh_digest
from sketchzoo.geometry.shading import shade
from sketchzoo.geometry.storage import atomic
from sketchzoo.retrieval import feedback
from sketchzoo.retrieval.catalogue import Catalogue, Entry, entries, on_disk, pack, setting, stamp_of
from sketchzoo.retrieval.descriptors import DEFAULT_DESCRIPTOR, Descriptor, open_descriptor
from sketchzoo.retrieval.poses import squared_up
from sketchzoo.retrieval.views import draw_views

_THUMBNAIL_SIZE = 128
_MESHES_FOR_A_WORKER = 8  # fewer take less time than starting it
_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Update:
    meshes: int  # in the whole index
    drawn: int
    removed: int
    skipped: list[str]  # a line for each file that could not be read

    def __str__(self) -> str:
        changes = f"{self.drawn} new or changed, {self.removed} removed, {len(self.skipped)} skipped"
        return f"{self.meshes} meshes: {changes}"


def update_index(
    meshes: str | Path,
    index: str | Path,
    *,
    descriptor: str | Path | None = None,
    up: str | None = None,
    front: str | None = None,
    workers: int | None = None,
    only: Callable[[MeshFile], bool] = lambda source: True,
) -> Update:
    """Indexes a folder, a zip or one mesh. Those of earlier calls stay, and feedback is never touched.

    `descriptor` is `gabor` or a checkpoint (default: the index's own, or the shipped one).
    """
    path, catalogue = Path(meshes).expanduser().resolve(), Catalogue(Path(index).expanduser().resolve())
    sources = [s for s in open_collection(path, up=up, front=front) if isinstance(s, MeshFile) and only(s)]
    _check_room(catalogue, index)
    chosen = None if descriptor is None else open_descriptor(descriptor)
    with exclusive(epath.Path(catalogue.folder), "indexing"):
        with catalogue.transaction(writes=True) as database:
            in_use = _adopt(catalogue, database, chosen)
            root, folder = _root(catalogue, database, path)
            known = {entry.name: entry for entry in entries(database) if entry.root == root}
            described = {shape for (shape,) in database.execute("SELECT shape FROM shapes")}

        found, skipped = {}, []
        for source in sources:
            try:
                name = Path(str(source.file)).relative_to(folder).as_posix()
                found[_entry(root, name, source, known.get(name))] = source
            except InputError as error:
                skipped.append(str(error))
        new = {entry.shape: source for entry, source in found.items() if entry.shape not in described}
        for shape, problem in _describe(catalogue, in_use, new, workers):
            if problem:
                skipped.append(problem)
            else:
                described.add(shape)
        for problem in skipped:
            _log.warning("Skipped %s", problem)
        if not (readable := [entry for entry in found if entry.shape in described]):
            raise InputError(f"{meshes}: no mesh could be read")

        with catalogue.transaction(writes=True) as database:
            covered = [entry for entry in known.values() if (folder / entry.name).is_relative_to(path)]
            removed = _replace(catalogue, database, covered, readable)
            listed = entries(database)
        _sweep(catalogue, in_use, {entry.shape for entry in listed})
    return Update(len(listed), len(new.keys() & described), removed, skipped)


def _check_room(catalogue: Catalogue, name: str | Path) -> None:
    folder = catalogue.folder
    is_vacant = folder.is_dir() and {child.name for child in folder.iterdir()} <= {
        LOCK_NAME,
        feedback.FILE_NAME,
    }
    if folder.exists() and not (is_vacant or catalogue.exists()):
        raise InputError(f"{name}: already exists and is not an index; name a new folder")


def _adopt(catalogue: Catalogue, database: sqlite3.Connection, chosen: Descriptor | None) -> Descriptor:
    """Another descriptor empties the index of features."""
    current = setting(database, "descriptor")
    descriptor = chosen or open_descriptor(
        catalogue.descriptor_folder(current) if current else DEFAULT_DESCRIPTOR
    )
    if descriptor.checksum != current:
        descriptor.save(catalogue.descriptor_folder(descriptor.checksum))
        database.execute("DELETE FROM shapes")
        database.execute("REPLACE INTO settings VALUES ('descriptor', ?)", (descriptor.checksum,))
    return descriptor


def _root(catalogue: Catalogue, database: sqlite3.Connection, path: Path) -> tuple[int, Path]:
    """The known folder that holds the path, or a new one."""
    holders = (
        (root, folder) for root, folder in catalogue.roots(database).items() if path.is_relative_to(folder)
    )
    root, folder = next(holders, (None, path if path.is_dir() else path.parent))
    places = os.fsencode(folder), os.fsencode(os.path.relpath(folder, catalogue.folder))
    return database.execute("REPLACE INTO roots VALUES (?, ?, ?)", (root, *places)).lastrowid or 0, folder


def _entry(root: int, name: str, source: MeshFile, known: Entry | None) -> Entry:
    if not source.file.path.is_file():
        raise InputError(f"{source.file}: is a broken link, or not an ordinary file")
    stamp = stamp_of(source.file)
    is_unchanged = known and known.stamp == stamp and source.file.suffix != ".gltf"  # whose buffers lie apart
    content = known.content if known and is_unchanged else mesh_digest(source.file)
    return Entry(root, name, stamp, content, source.placed_digest(content)[:32])


def _describe(
    catalogue: Catalogue, descriptor: Descriptor, sources: Mapping[str, MeshFile], workers: int | None
) -> Iterator[tuple[str, str]]:
    """Stores each shape's features and thumbnail, and yields its name with its problem, if any."""
    count = min(workers or joblib.cpu_count(), 1 + len(sources) // _MESHES_FOR_A_WORKER)
    pool = joblib.Parallel(count, return_as="generator", batch_size=1)
    results = pool(joblib.delayed(_draw)(source, descriptor.prepare) for source in sources.values())
    for shape, result in zip(
        sources, tqdm.tqdm(results, total=len(sources), unit="mesh", disable=None), strict=True
    ):
        if not isinstance(result, str):
            with atomic(epath.Path(catalogue.thumbnail(shape))) as partial:
                Image.fromarray(result[1]).save(partial, "PNG")
            features = pack(descriptor.features(result[0]))
            with catalogue.transaction(writes=True) as database:
                database.execute("REPLACE INTO shapes VALUES (?, ?)", (shape, features))
        yield shape, result if isinstance(result, str) else ""


def _draw(source: MeshFile, prepare: Callable) -> tuple[np.ndarray, np.ndarray] | str:
    try:
        mesh = squared_up(source.load())
        return prepare(draw_views(mesh)), shade(mesh, size=_THUMBNAIL_SIZE)
    except InputError as error:
        return str(error) if str(source.file) in str(error) else f"{source.file}: {error}"


def _replace(
    catalogue: Catalogue, database: sqlite3.Connection, old: Sequence[Entry], new: Sequence[Entry]
) -> int:
    """Returns the number of files that are gone."""
    roots, contents = catalogue.roots(database), {entry.content for entry in new}
    paths = {roots[entry.root] / entry.name for entry in new}
    # Another root's file goes if it is now listed twice or has moved here, and not if its drive is away.
    superseded = [
        entry
        for entry in entries(database)
        if entry.root != new[0].root and entry.content in contents
        if (path := roots[entry.root] / entry.name) in paths or not on_disk(path)
    ]
    keys = ((entry.root, os.fsencode(entry.name)) for entry in (*old, *superseded))
    database.executemany("DELETE FROM files WHERE root = ? AND name = ?", keys)
    rows = ((entry.root, os.fsencode(entry.name), *entry[2:]) for entry in new)
    database.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", rows)
    database.execute("DELETE FROM shapes WHERE shape NOT IN (SELECT shape FROM files)")
    database.execute("DELETE FROM roots WHERE id NOT IN (SELECT root FROM files)")
    database.execute("REPLACE INTO settings VALUES ('revision', ?)", (uuid.uuid4().hex,))
    unlisted = database.execute(
        "SELECT DISTINCT root FROM files WHERE shape NOT IN (SELECT shape FROM shapes)"
    )
    for (root,) in unlisted:
        _log.warning("%s: index it again too, since the descriptor has changed", roots[root])
    return len({entry.name for entry in old} - {entry.name for entry in new})


def _sweep(catalogue: Catalogue, descriptor: Descriptor, shapes: set[str]) -> None:
    for thumbnail in catalogue.thumbnail("").parent.glob("*.png"):
        if thumbnail.stem not in shapes:
            thumbnail.unlink()
    for folder in catalogue.folder.glob(catalogue.descriptor_folder("*").name):
        if folder != catalogue.descriptor_folder(descriptor.checksum):
            shutil.rmtree(folder)
