"""Files in folders and zip archives, listed and read alike. Nothing is ever unpacked to disk."""

import dataclasses
import functools
import hashlib
import os
import zipfile
from pathlib import Path, PurePosixPath

from sketchzoo.geometry.errors import InputError

MAX_FILE_BYTES = 256 * 2**20


@dataclasses.dataclass(frozen=True)
class StoredFile:
    """A file on disk, or the `member` of the zip archive at `path`."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.path}/{self.member}"

    @property
    def name(self) -> str:
        """The file's name without its folders."""
        return PurePosixPath(str(self)).name

    @property
    def suffix(self) -> str:
        """The extension in lower case, with its dot."""
        return PurePosixPath(self.name).suffix.lower()

    def read(self) -> bytes:
        try:
            if self.member is None:
                return self.path.read_bytes()
            return _archive(self.path).read(self.member)
        except OSError as error:
            raise InputError(f"{self}: {error.strerror}") from error

    def digest(self) -> str:
        """A hash of the content alone."""
        return hashlib.sha256(self.read()).hexdigest()


def _archive(path: Path) -> zipfile.ZipFile:
    return _open_archive(path, os.getpid(), path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=8)
def _open_archive(path: Path, *cache_key: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def list_files(path: Path) -> dict[PurePosixPath, StoredFile]:
    """Every file below a folder or in a zip, by relative path and in its order."""
    if path.is_dir():
        found = {PurePosixPath(f.relative_to(path)): StoredFile(f) for f in path.rglob("*") if f.is_file()}
    else:
        found = {PurePosixPath(n): StoredFile(path, n) for n in _archive(path).namelist() if n[-1] != "/"}
    return dict(sorted(found.items()))
