"""Seeded shapes by category and index, and the sources that a dataset is built from."""

import dataclasses
import hashlib
from collections.abc import Callable

import numpy as np
import trimesh

from sketchzoo.datasets.procedural.airplanes import airplane
from sketchzoo.datasets.procedural.chairs import chair
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.lamps import lamp
from sketchzoo.datasets.procedural.primitives import Part, assemble
from sketchzoo.datasets.sources import ShapeSource
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.orientation import normalize
from sketchzoo.geometry.seeds import random_stream

_GENERATORS: dict[str, Callable[[Dice], list[Part]]] = {"chair": chair, "lamp": lamp, "airplane": airplane}
CATEGORIES = tuple(_GENERATORS)


def generate_parts(category: str, index: int, seed: int = 0) -> list[Part]:
    """The solids of one shape, before it is scaled and centred."""
    _check(category)
    return _GENERATORS[category](Dice(random_stream(seed, "procedural", category, index)))


def generate(category: str, index: int, seed: int = 0) -> trimesh.Trimesh:
    """One shape in the canonical frame. The same arguments always give the same mesh."""
    return normalize(assemble(generate_parts(category, index, seed)))


@dataclasses.dataclass(frozen=True)
class ProceduralShape(ShapeSource):
    index: int
    seed: int

    def load(self) -> trimesh.Trimesh:
        return generate(self.category, self.index, self.seed)

    def digest(self) -> str:
        """Of the mesh itself, so that any change to a generator is noticed."""
        mesh = self.load()
        # Rounded, because the last bits of a sine differ between machines.
        content = np.concatenate([np.rint(mesh.vertices * 1e5), mesh.faces]).astype("<i4")
        return hashlib.sha256(content.tobytes()).hexdigest()

    def identity(self) -> str:
        return f"procedural/{self.category}/{self.seed}/{self.index}"


def procedural_sources(category: str, count: int, seed: int = 0) -> list[ShapeSource]:
    """The first `count` shapes of a category. A larger count only adds shapes."""
    _check(category)
    if count < 0:
        raise InputError(f"cannot make {count} procedural shapes")
    return [
        ProceduralShape(f"procedural-{category}-{seed}-{index:06d}", category, index, seed)
        for index in range(count)
    ]


def _check(category: str) -> None:
    if category not in CATEGORIES:
        raise InputError(f"no procedural category {category!r}: choose from {', '.join(CATEGORIES)}")
