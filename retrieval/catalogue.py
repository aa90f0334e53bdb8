"""An index's folder: which files it covers, their features, and where those files are now."""

import contextlib
import dataclasses
import os
import sqlite3
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sketchzoo.geometry.files import StoredFile
from sketchzoo.retrieval.database import transaction
from sketchzoo.retrieval.views import VIEW_COUNT

FORMAT_VERSION = 1
FILE_NAME = "index.sqlite"
_SCHEMA = (
    "settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "roots (id INTEGER PRIMARY KEY, absolute BLOB NOT NULL, relative BLOB NOT NULL)",
    "files (root INTEGER NOT NULL REFERENCES roots, name BLOB NOT NULL, stamp TEXT NOT NULL,"
    " content TEXT NOT NULL, shape TEXT NOT NULL, PRIMARY KEY (root, name))",
    "shapes (shape TEXT PRIMARY KEY, features BLOB NOT NULL)",
)


class Entry(NamedTuple):
    root: int
    name: str  # below the root, and perhaps going on into a zip
    stamp: str  # its size and time, which spare reading it again
    content: str  # a hash of its bytes
    shape: str  # a hash of those and its axes, which names its features and thumbnail


@dataclasses.dataclass(frozen=True)
class Catalogue:
    folder: Path

    def exists(self) -> bool:
        return (self.folder / FILE_NAME).is_file()

    def transaction(self, writes: bool = False) -> contextlib.AbstractContextManager[sqlite3.Connection]:
        return transaction(self.folder / FILE_NAME, _SCHEMA, FORMAT_VERSION, writes)

    def thumbnail(self, shape: str) -> Path:
        return self.folder / "thumbnails" / f"{shape}.png"

    def descriptor_folder(self, checksum: str) -> Path:
        """The index has its own copy, so that no later release or moved checkpoint changes its features."""
        return self.folder / f"descriptor-{checksum}"

    def roots(self, database: sqlite3.Connection) -> dict[int, Path]:
        """Each is where it was relative to the index, if the two moved together, or else where it was."""
        roots = {}
        for root, absolute, relative in database.execute(
            "SELECT id, absolute, relative FROM roots"
        ).fetchall():
            beside = (self.folder / os.fsdecode(relative)).resolve()
            names = database.execute("SELECT name FROM files WHERE root = ? LIMIT 20", (root,))
            is_beside = any(on_disk(beside / os.fsdecode(name)) for (name,) in names)
            roots[root] = beside if is_beside else Path(os.fsdecode(absolute))
        return roots


def setting(database: sqlite3.Connection, key: str) -> str:
    return database.execute("SELECT max(value) FROM settings WHERE key = ?", (key,)).fetchone()[0] or ""


def entries(database: sqlite3.Connection) -> list[Entry]:
    rows = database.execute("SELECT root, name, stamp, content, shape FROM files ORDER BY name, root")
    return [Entry(root, os.fsdecode(name), *rest) for root, name, *rest in rows]


def on_disk(path: Path) -> StoredFile | None:
    """The file at that path, which may lead through a zip."""
    holder = next((part for part in (path, *path.parents) if part.is_file()), None)
    if holder is None:
        return None
    return StoredFile(holder, None if holder == path else path.relative_to(holder).as_posix())


def stamp_of(file: StoredFile) -> str:
    status = file.path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def pack(features: np.ndarray) -> bytes:
    return zlib.compress(features.astype("<f2").tobytes(), 1)


def unpack(data: bytes) -> np.ndarray:
    """float16 [48, d]"""
    return np.frombuffer(zlib.decompress(data), "<f2").reshape(VIEW_COUNT, -1)
