"""Makes an index, or brings it up to date. Only new and changed meshes are drawn, and a kill loses none."""

import dataclasses
import logging
import shutil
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
from sketchzoo.retrieval.catalogue import Catalogue, Entry, Root, pack, setting, stamp_of
from sketchzoo.retrieval.changes import replaced_by, with_old_ids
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
    path, catalogue = Path(meshes).expanduser().resolve(), Catalogue.at(index, must_exist=False)
    _check_room(catalogue, index)
    with catalogue.transaction() as database:
        root = _root(path, up, front, catalogue.entries(database))
    sources = [s for s in open_collection(path, up=root.up, front=root.front) if isinstance(s, MeshFile)]
    chosen = None if descriptor is None else open_descriptor(descriptor)
    with exclusive(epath.Path(catalogue.folder), "indexing"):
        with catalogue.transaction(writes=True) as database:
            known, current = catalogue.entries(database), setting(database, "descriptor")
            in_use = chosen or open_descriptor(
                catalogue.descriptor_folder(current) if current else DEFAULT_DESCRIPTOR
            )
            select = "SELECT shape FROM shapes WHERE descriptor = ?"
            described = {shape for (shape,) in database.execute(select, (in_use.checksum,))}

        found, skipped, by_path = {}, [], {entry.path: entry for entry in known}
        for source in filter(only, sources):
            try:
                found[_entry(root, source, by_path)] = source
            except InputError as error:
                skipped.append(str(error))
        replaced = replaced_by(path, list(found), known)
        kept = [entry for entry in known if entry not in replaced]
        if in_use.checksum != current:
            if kept:
                raise InputError(
                    f"{index}: also covers {kept[0].root.path}, so its descriptor cannot change; "
                    f"copy {feedback.FILE_NAME} into a new folder, and index everything there"
                )
            in_use.save(catalogue.descriptor_folder(in_use.checksum))

        new = {entry.shape: source for entry, source in found.items() if entry.shape not in described}
        problems = dict(_describe(catalogue, in_use, new, workers))
        skipped += problems.values()
        for problem in skipped:
            _log.warning("Skipped %s", problem)
        if not (readable := with_old_ids([e for e in found if e.shape not in problems], replaced)):
            raise InputError(f"{meshes}: no mesh could be read")
        _publish(catalogue, kept + readable, in_use.checksum)
    removed = len({entry.id for entry in replaced} - {entry.id for entry in readable})
    return Update(len(kept) + len(readable), len(new) - len(problems), removed, skipped)


def remove_from_index(meshes: str | Path, index: str | Path) -> Update:
    """Drops the meshes at or below a path, which need not exist any more. No file of theirs is touched."""
    path, catalogue = Path(meshes).expanduser().resolve(), Catalogue.at(index)
    with exclusive(epath.Path(catalogue.folder), "indexing"):
        with catalogue.transaction() as database:
            known, descriptor = catalogue.entries(database), setting(database, "descriptor")
        if (kept := [entry for entry in known if not entry.path.is_relative_to(path)]) == known:
            raise InputError(f"{meshes}: is not in the index")
        _publish(catalogue, kept, descriptor)
    return Update(len(kept), 0, len(known) - len(kept), [])


def _check_room(catalogue: Catalogue, name: str | Path) -> None:
    folder = catalogue.folder
    is_vacant = folder.is_dir() and {child.name for child in folder.iterdir()} <= {
        LOCK_NAME,
        feedback.FILE_NAME,
    }
    if folder.exists() and not (is_vacant or catalogue.exists()):
        raise InputError(f"{name}: already exists and is not an index; name a new folder")


def _root(path: Path, up: str | None, front: str | None, known: Sequence[Entry]) -> Root:
    """With no axes named, they are those last named for the path or a folder above it."""
    above = [root for root in {entry.root for entry in known} if path.is_relative_to(root.path)]
    if up or front or not above:
        return Root(path, up, front)
    return max(above, key=lambda root: len(root.path.parts))._replace(path=path)


def _entry(root: Root, source: MeshFile, known: Mapping[Path, Entry]) -> Entry:
    if not source.file.path.is_file():
        raise InputError(f"{source.file}: is a broken link, or not an ordinary file")
    path, stamp = Path(str(source.file)), stamp_of(source.file)
    old = known.get(path) if source.file.suffix != ".gltf" else None  # whose buffers lie apart
    content = old.content if old and old.stamp == stamp else mesh_digest(source.file)
    name = path.relative_to(root.path).as_posix()
    return Entry(uuid.uuid4().hex, root, name, stamp, content, source.placed_digest(content)[:32])


def _describe(
    catalogue: Catalogue, descriptor: Descriptor, sources: Mapping[str, MeshFile], workers: int | None
) -> Iterator[tuple[str, str]]:
    """Stores each shape's features and thumbnail, and yields those that fail with the cause."""
    count = min(workers or joblib.cpu_count(), 1 + len(sources) // _MESHES_FOR_A_WORKER)
    pool = joblib.Parallel(count, return_as="generator", batch_size=1)
    results = pool(joblib.delayed(_draw)(source, descriptor.prepare) for source in sources.values())
    for shape, result in zip(
        sources, tqdm.tqdm(results, total=len(sources), unit="mesh", disable=None), strict=True
    ):
        if isinstance(result, str):
            yield shape, result
            continue
        with atomic(epath.Path(catalogue.thumbnail(shape))) as partial:
            Image.fromarray(result[1]).save(partial, "PNG")
        row = (descriptor.checksum, shape, pack(descriptor.features(result[0])))
        with catalogue.transaction(writes=True) as database:
            database.execute("REPLACE INTO shapes VALUES (?, ?, ?)", row)


def _draw(source: MeshFile, prepare: Callable) -> tuple[np.ndarray, np.ndarray] | str:
    try:
        mesh = squared_up(source.load())
        return prepare(draw_views(mesh)), shade(mesh, size=_THUMBNAIL_SIZE)
    except InputError as error:
        return str(error) if str(source.file) in str(error) else f"{source.file}: {error}"


def _publish(catalogue: Catalogue, entries: Sequence[Entry], descriptor: str) -> None:
    catalogue.publish(entries, descriptor)
    shapes = {entry.shape for entry in entries}
    for thumbnail in catalogue.thumbnail("").parent.glob("*.png"):
        if thumbnail.stem not in shapes:
            thumbnail.unlink()
    for folder in catalogue.folder.glob(catalogue.descriptor_folder("*").name):
        if folder != catalogue.descriptor_folder(descriptor):
            shutil.rmtree(folder)
