"""SQLite files with a schema version, which several processes can write."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from sketchzoo.geometry.errors import InputError

_WAIT_SECONDS = 60


@contextlib.contextmanager
def transaction(
    path: Path, schema: Sequence[str], version: int, writes: bool = False
) -> Iterator[sqlite3.Connection]:
    """All or nothing, even under a kill. The first writer makes the tables; until then, readers find none."""
    try:
        target = path if writes or path.exists() else ":memory:"
        with contextlib.closing(sqlite3.connect(target, _WAIT_SECONDS, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > version:
                raise InputError(f"{path}: has format {found}, which needs a newer sketchzoo")
            if not found:
                for table in schema:
                    database.execute(f"CREATE {'' if writes else 'TEMPORARY'} TABLE {table}")
                if writes:
                    database.execute(f"PRAGMA user_version = {version}")
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from None
