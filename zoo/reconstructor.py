"""A trained model, ready for drawings."""

import dataclasses
import functools
import itertools
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import jax
import numpy as np

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.framing import frame
from sketchzoo.sketches.reading import read_drawing
from sketchzoo.zoo.cards import Card
from sketchzoo.zoo.contract import Model, Shape, Variables

BATCH_SIZE = 16


@functools.partial(jax.jit, static_argnums=0)
def _predict(module: Model, variables: Variables, sketch: jax.Array) -> Any:
    return module.apply(variables, {"sketch": sketch})


@dataclasses.dataclass(frozen=True, eq=False)
class Reconstructor:
    """A drawing is a path, a PIL image or an array. A list of drawings is several views of one object."""

    module: Model
    variables: Variables = dataclasses.field(repr=False)
    name: str = "model"
    card: Card | None = dataclasses.field(default=None, repr=False)
    trained_on: frozenset[str] = dataclasses.field(default=frozenset(), repr=False)  # see `shape_tag`

    def reconstruct(
        self,
        sketch: Any,
        *,
        view: tuple[float, float] | None = None,
        inside: Sequence[tuple[float, float]] = (),
        outside: Sequence[tuple[float, float]] = (),
    ) -> Shape:
        """A `trimesh.Trimesh` or `PointCloud` in the canonical frame, which is empty if none was found."""
        self.warn_of_unused(view=view is not None, hints=bool(len(inside) or len(outside)))
        return next(self.shapes([self.prepare(sketch)], batch_size=1))

    def reconstruct_many(self, sketches: Iterable[Any], batch_size: int = BATCH_SIZE) -> list[Shape]:
        """One shape for each object, in order."""
        if isinstance(sketches, str):
            raise InputError(f"{sketches}: reconstruct_many takes a list of drawings")
        return list(self.shapes(map(self.prepare, sketches), batch_size))

    def prepare(self, sketch: Any) -> np.ndarray:
        """uint8 [views, size, size]: what the model sees of one object."""
        drawings = sketch if isinstance(sketch, list | tuple) else [sketch]
        if not drawings:
            raise InputError("no drawing was given")
        return np.stack(
            [frame(read_drawing(drawing), self.module.needs().sketch_size)[0] for drawing in drawings]
        )

    def shapes(self, prepared: Iterable[np.ndarray], batch_size: int = BATCH_SIZE) -> Iterator[Shape]:
        """Streams shapes for prepared sketches. Short batches are padded, so one compilation serves all."""
        for _, same_size in itertools.groupby(prepared, key=len):
            while objects := list(itertools.islice(same_size, batch_size)):
                batch = np.stack(objects + objects[:1] * (batch_size - len(objects)))
                predictions = jax.device_get(_predict(self.module, self.variables, batch))
                for row in range(len(objects)):
                    yield self.module.to_shape(self.variables, {k: v[row] for k, v in predictions.items()})

    def warn_of_unused(self, *, view: bool, hints: bool) -> None:
        needs = self.module.needs()
        if view and not needs.view:
            warnings.warn(f"{self.name} needs no view, and ignores the one given", stacklevel=3)
        if hints and not needs.mask:
            warnings.warn(f"{self.name} reads no mask, and ignores inside and outside points", stacklevel=3)
