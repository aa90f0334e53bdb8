"""Where a dataset's shapes come from: small handles that a worker process can load on its own."""

import abc
import dataclasses
import hashlib

import trimesh

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.files import StoredFile
from sketchzoo.geometry.orientation import canonical_rotation, normalize
from sketchzoo.geometry.reading import load_mesh, mesh_digest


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
    """A mesh in a folder or archive. Only `load` complains about a bad file, so a build can skip it."""

    file: StoredFile
    up: str = "+y"
    front: str = "+z"
    public_name: str | None = None  # such as "shapenet/<id>", in a published collection

    def load(self) -> trimesh.Trimesh:
        return normalize(self._mesh(), self.up, self.front)

    def digest(self) -> str:
        return self.placed_digest(self._content())

    def placed_digest(self, content: str) -> str:
        """`digest`, from a hash of the file that is known already."""
        return hashlib.sha256(f"{content} {self._placement()}".encode()).hexdigest()

    def identity(self) -> str:
        return self.public_name or self._content()

    def _mesh(self) -> trimesh.Trimesh:
        return load_mesh(self.file)

    def _placement(self) -> str:
        return str(canonical_rotation(self.up, self.front).astype(int).tolist())

    def _content(self) -> str:
        try:
            return f"sha256/{mesh_digest(self.file)}"
        except InputError:
            return f"unreadable/{self.id}"
