"""One revision of an index in memory, with what has been worked out from it."""

import dataclasses
import functools
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.files import folded
from sketchzoo.geometry.reading import mesh_digest
from sketchzoo.retrieval.catalogue import Catalogue, Entry, entries, on_disk, setting, stamp_of, unpack
from sketchzoo.retrieval.clusters import Clusters, cluster
from sketchzoo.retrieval.content import Gallery, as_row
from sketchzoo.retrieval.descriptors import open_descriptor
from sketchzoo.retrieval.feedback import Choice, Feedback
from sketchzoo.retrieval.history import History

if TYPE_CHECKING:
    from sketchzoo.retrieval.tensor import StyleTensor

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Hit:
    path: str  # of the mesh
    score: float  # higher is better
    thumbnail: str  # the path of a PNG


class Revision:
    def __init__(self, catalogue: Catalogue):
        self._catalogue = catalogue
        with catalogue.transaction() as database:
            self.id, self._checksum = setting(database, "revision"), setting(database, "descriptor")
            self._packed = dict(database.execute("SELECT shape, features FROM shapes"))
            self._roots = catalogue.roots(database)
            self.entries = [entry for entry in entries(database) if entry.shape in self._packed]
        if not self.entries:
            raise InputError(f"{catalogue.folder}: holds no meshes yet; run `sketchzoo index` again")
        self._away = {root for root, folder in self._roots.items() if not folder.exists()}
        for root in self._away:
            _log.warning(
                "%s is not there; if its meshes have moved, index their new folder", self._roots[root]
            )
        self._rows: dict[int, np.ndarray] = {}  # by choice
        self._fitted: tuple[list[Choice], StyleTensor] | None = None

    @functools.cached_property
    def gallery(self) -> Gallery:
        descriptor = open_descriptor(self._catalogue.descriptor_folder(self._checksum))
        return Gallery.of(descriptor, [unpack(self._packed[entry.shape]) for entry in self.entries])

    def path(self, entry: Entry) -> Path:
        return self._roots[entry.root] / entry.name

    def hits(self, scores: np.ndarray) -> Iterator[Hit]:
        for place in np.argsort(-scores, kind="stable"):
            path = self.path(entry := self.entries[place])
            if entry.root not in self._away:
                if not (file := on_disk(path)):
                    _log.warning("%s is gone, and is left out; run `sketchzoo index` again", path)
                    continue
                if stamp_of(file) != entry.stamp and mesh_digest(file) != entry.content:
                    _log.warning("%s has changed since it was indexed; run `sketchzoo index` again", path)
            yield Hit(str(path), float(scores[place]), str(self._catalogue.thumbnail(entry.shape)))

    def find(self, mesh: str | Path) -> Entry:
        whole, ending = Path(mesh).expanduser(), folded(f"/{Path(mesh).as_posix()}")
        whole = whole.parent.resolve() / whole.name
        alike = [entry for entry in self.entries if folded(entry.name).endswith(folded(whole.name))]
        found = [entry for entry in alike if self.path(entry).parent.resolve() / whole.name == whole]
        found = found or [entry for entry in alike if folded(self.path(entry).as_posix()).endswith(ending)]
        found = [entry for entry in found if folded(self.path(entry).name) == folded(whole.name)]
        if len(found) != 1:
            cause = f"could be {' or '.join(e.name for e in found[:2])}" if found else "is not in the index"
            raise InputError(f"{mesh}: {cause}")
        return found[0]

    def history(self, feedback: Feedback, choices: Sequence[Choice]) -> History | None:
        """Of those choices whose mesh is in the index, under the same name or with the same content."""
        places = [
            next((self._places[key] for key in _keys(choice) if key in self._places), None)
            for choice in choices
        ]
        kept = [(choice, place) for choice, place in zip(choices, places, strict=True) if place is not None]
        if new := [choice.id for choice, _ in kept if choice.id not in self._rows]:
            self._rows |= {id: as_row(self.gallery.query(d)) for id, d in feedback.drawings(new).items()}
        rows = [(choice.user, place, self._rows[choice.id]) for choice, place in kept]
        return History(*map(np.array, zip(*rows, strict=True))) if rows else None

    def tensor(self, feedback: Feedback) -> "StyleTensor":
        from sketchzoo.retrieval.tensor import fit_tensor  # only this fusion needs optax

        choices = feedback.choices()
        if not self._fitted or self._fitted[0] != choices:
            history = self.history(feedback, choices)
            assert history
            self._fitted = choices, fit_tensor(history, self.gallery.summaries, self._clusters)
        return self._fitted[1]

    @functools.cached_property
    def _clusters(self) -> Clusters:
        return cluster(self.gallery.summaries)

    @functools.cached_property
    def _places(self) -> Mapping[tuple[str, str], int]:
        return {key: place for place, entry in enumerate(self.entries) for key in _keys(entry)}


def _keys(mesh: Entry | Choice) -> list[tuple[str, str]]:
    """From the surest way of finding a mesh again to the least sure."""
    return [(mesh.content, mesh.name), (mesh.content, ""), ("", mesh.name)]
