"""Where a dataset's shapes come from: small handles that a worker process can load on its own."""

import abc
import dataclasses
import hashlib

import numpy as np
import trimesh

from sketchzoo.geometry.files import StoredFile
from sketchzoo.geometry.orientation import canonical_rotation, normalize
from sketchzoo.geometry.reading import load_mesh


@dataclasses.dataclass(frozen=True)
class ShapeSource(abc.ABC):
    """One shape of a collection. Subclasses are frozen dataclasses that pickle."""

    id: str  # unique within the collection, and spelled as in ID lists
    category: str

    @abc.abstractmethod
    def load(self) -> trimesh.Trimesh:
        """The mesh in the canonical frame. A bad file raises an InputError that names it."""

    @abc.abstractmethod
    def digest(self) -> str:
        """Changes with the content or the axes, and not when the collection is moved."""

    def identity(self) -> str:
        """Recognises this shape in another dataset, so that test shapes can be kept out of training."""
        return self.digest()


@dataclasses.dataclass(frozen=True)
class MeshFile(ShapeSource):
    """A mesh in a folder or an archive."""

    file: StoredFile
    up: str = "+y"
    front: str = "+z"
    public_name: str | None = None  # such as "shapenet/<id>", in a published collection

    def load(self) -> trimesh.Trimesh:
        return normalize(load_mesh(self.file), self.up, self.front)

    def digest(self) -> str:
        rotation = np.rint(canonical_rotation(self.up, self.front)).astype(int).tolist()
        return hashlib.sha256(f"{self.file.digest()} {rotation}".encode()).hexdigest()

    def identity(self) -> str:
        return self.public_name or f"sha256/{self.file.digest()}"
