"""Sweet Home 3D furniture libraries: `.sh3f` zips of models, described by a catalogue."""

import dataclasses
import re

import javaproperties
import numpy as np
import trimesh

from sketchzoo.datasets.sources import MeshFile
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.files import StoredFile
from sketchzoo.geometry.reading import load_mesh

CATALOGUE = "PluginFurnitureCatalog.properties"
_NO_ROTATION = "1 0 0 0 1 0 0 0 1"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Furniture(MeshFile):
    """A model as Sweet Home 3D shows it: turned by the catalogue's rotation, then stretched to its size."""

    rotation: tuple[float, ...]  # 3×3, row by row
    size: tuple[float, ...]  # width, height and depth

    def _mesh(self) -> trimesh.Trimesh:
        mesh = load_mesh(self.file)
        vertices = mesh.vertices @ np.reshape(self.rotation, (3, 3)).T
        extents = np.ptp(vertices, axis=0)
        stretch = np.divide(self.size, extents, out=np.zeros(3), where=extents > 1e-9 * extents.max())
        return trimesh.Trimesh(vertices * stretch, mesh.faces, process=False)

    def _placement(self) -> str:
        return f"{super()._placement()} {self.rotation} {self.size}"


def read_catalogue(catalogue: StoredFile) -> list[Furniture]:
    """The furniture that a library's catalogue lists."""
    try:
        properties = javaproperties.loads(catalogue.read())
        numbers = [key.removeprefix("model#") for key in properties if key.startswith("model#")]
        return [_furniture(catalogue, properties, number) for number in numbers]
    except KeyError as error:
        raise InputError(f"{catalogue}: has no entry {error}") from error
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{catalogue}: {error}") from error


def _furniture(catalogue: StoredFile, properties: dict[str, str], number: str) -> Furniture:
    model = properties[f"model#{number}"].strip().lstrip("/")
    shape_id = properties.get(f"id#{number}", model).strip()
    rotation = tuple(map(float, properties.get(f"modelRotation#{number}", _NO_ROTATION).split()))
    if len(rotation) != 9:
        raise ValueError(f"modelRotation#{number} must have nine numbers")
    return Furniture(
        id=shape_id,
        category=_kind(properties[f"name#{number}"]),
        file=catalogue.beside(model),
        public_name=f"sweethome3d/{shape_id}",
        rotation=rotation,
        size=tuple(float(properties[f"{side}#{number}"]) for side in ("width", "height", "depth")),
    )


def _kind(name: str) -> str:
    """The noun in a piece's name, since the catalogue's own categories are rooms.

    >>> _kind("Desk lamp 2"), _kind("Armchair with cushion")
    ('lamp', 'chair')
    """
    words = re.findall(r"[^\W\d_]{2,}", re.split(r" (?:with|without|for|of|on|in) |\(", name.lower())[0])
    noun = words[-1] if words else "furniture"
    return "chair" if noun == "armchair" else noun
