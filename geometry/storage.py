"""Folders that may be local or in a bucket (`gs://`), for libraries that only handle local ones."""

import contextlib
import hashlib
import json
import os
import pathlib
import tempfile
import uuid
from collections.abc import Iterator
from typing import Any

from etils import epath

PathLike = str | os.PathLike[str]


def is_remote(path: PathLike) -> bool:
    return "://" in os.fspath(path)


def cache_folder() -> pathlib.Path:
    """Where things that can be made again are kept: `$SKETCHZOO_CACHE`, or `~/.cache/sketchzoo`."""
    caches = os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache"
    return pathlib.Path(os.environ.get("SKETCHZOO_CACHE") or pathlib.Path(caches) / "sketchzoo")


def files_under(folder: epath.Path) -> list[str]:
    """The path of every file below the folder, relative to it and sorted."""
    names = []
    for child in folder.iterdir():
        names += [f"{child.name}/{name}" for name in files_under(child)] if child.is_dir() else [child.name]
    return sorted(names)


def checksums(folder: epath.Path) -> dict[str, str]:
    """The SHA-256 of every file below the folder."""

    def checksum(name: str) -> str:
        with (folder / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]

    return {name: checksum(name) for name in files_under(folder)}


@contextlib.contextmanager
def atomic(path: epath.Path) -> Iterator[epath.Path]:
    """Yields a path to write, which then becomes `path`: a reader sees the whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if is_remote(path):  # an object appears only once it is whole
        yield path
        return
    partial = path.parent / f".{path.name}.{uuid.uuid4().hex}.partial"
    try:
        yield partial
        with pathlib.Path(partial).open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: epath.Path, value: Any) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, indent=1) + "\n")


def fingerprint(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def copy_file(source: epath.Path, destination: epath.Path) -> None:
    with atomic(destination) as partial:
        source.copy(partial, overwrite=True)


def move_file(source: epath.Path, destination: epath.Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if is_remote(destination):  # renaming needs the folder, which a bucket has only once a file is in it
        copy_file(source, destination)
        source.unlink()
    else:
        source.replace(destination)


def copy_folder(source: epath.Path, destination: epath.Path) -> None:
    for name in files_under(source):
        copy_file(source / name, destination / name)


@contextlib.contextmanager
def read_locally(folder: epath.Path) -> Iterator[epath.Path]:
    """Yields the folder itself, or a temporary local copy of a remote one."""
    if not is_remote(folder):
        yield folder.resolve()
        return
    with tempfile.TemporaryDirectory() as temporary:
        copy_folder(folder, epath.Path(temporary))
        yield epath.Path(temporary)


@contextlib.contextmanager
def write_locally(folder: epath.Path) -> Iterator[epath.Path]:
    """Yields the folder itself, or a temporary local one that is uploaded at the end."""
    if not is_remote(folder):
        folder.mkdir(parents=True, exist_ok=True)
        yield folder.resolve()
        return
    with tempfile.TemporaryDirectory() as temporary:
        yield epath.Path(temporary)
        copy_folder(epath.Path(temporary), folder)
