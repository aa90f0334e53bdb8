"""Users' choices. They keep the sketches themselves, so another descriptor loses none."""

import dataclasses
import functools
import io
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.files import folded
from sketchzoo.retrieval.database import transaction

FORMAT_VERSION = 1
FILE_NAME = "feedback.sqlite"
_SCHEMA = (
    "choices (id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, mesh TEXT NOT NULL,"
    " content TEXT NOT NULL, time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
    "sketches (choice INTEGER NOT NULL REFERENCES choices, slot TEXT NOT NULL, png BLOB NOT NULL,"
    " PRIMARY KEY (choice, slot))",
)
_LONGEST_NAME = 200


class Choice(NamedTuple):
    id: int
    user: str
    mesh: str  # its ID in the index
    content: str  # its hash, which finds it again after a time away, or in another index


def user_key(user: str) -> str:
    """Letter case and surrounding spaces make no new user."""
    if not 0 < len(key := folded(user.strip())) <= _LONGEST_NAME or not key.isprintable():
        raise InputError(f"user: a name has 1 to {_LONGEST_NAME} printable characters")
    return key


@dataclasses.dataclass(frozen=True)
class Feedback:
    folder: Path

    @property
    def _transaction(self) -> functools.partial:
        return functools.partial(transaction, self.folder / FILE_NAME, _SCHEMA, FORMAT_VERSION)

    def add(self, user: str, mesh: str, content: str, drawings: Mapping[str, np.ndarray]) -> None:
        with self._transaction(writes=True) as database:
            insert = "INSERT INTO choices (user, mesh, content) VALUES (?, ?, ?)"
            choice = database.execute(insert, (user_key(user), mesh, content)).lastrowid
            for slot, drawing in drawings.items():
                Image.fromarray(drawing).save(png := io.BytesIO(), "PNG")
                database.execute("INSERT INTO sketches VALUES (?, ?, ?)", (choice, slot, png.getvalue()))

    def choices(self, user: str | None = None) -> list[Choice]:
        """One user's or everyone's, oldest first."""
        select = "SELECT id, user, mesh, content FROM choices WHERE coalesce(user = ?, true) ORDER BY id"
        with self._transaction() as database:
            return [Choice(*row) for row in database.execute(select, (user and user_key(user),))]

    def drawings(self, choices: Collection[int]) -> dict[int, dict[str, np.ndarray]]:
        """uint8 [h, w], by choice and slot."""
        found: dict[int, dict[str, np.ndarray]] = {choice: {} for choice in choices}
        select = "SELECT choice, slot, png FROM sketches WHERE choice IN (SELECT value FROM json_each(?))"
        with self._transaction() as database:
            for choice, slot, png in database.execute(select, (json.dumps(list(choices)),)):
                found[choice][slot] = np.asarray(Image.open(io.BytesIO(png)))
        return found
