"""A trained model, ready for drawings."""

import dataclasses
import functools
import itertools
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from PIL import Image

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.framing import frame
from sketchzoo.sketches.reading import read_drawing
from sketchzoo.zoo.batch import Batch
from sketchzoo.zoo.cards import Card
from sketchzoo.zoo.contract import Model, Shape, Variables

BATCH_SIZE = 16


@functools.partial(jax.jit, static_argnums=0)
def _predict(module: Model, variables: Variables, batch: Batch) -> Any:
    return module.apply(variables, batch)


def _resized(sketch: np.ndarray, size: int) -> np.ndarray:
    """uint8 [b, views, s, s] -> [b, views, size, size]. Framing is relative, so it holds at any size."""
    pictures = map(Image.fromarray, sketch.reshape(-1, *sketch.shape[2:]))
    resized = [np.asarray(picture.resize((size, size), Image.Resampling.BILINEAR)) for picture in pictures]
    return np.reshape(resized, (*sketch.shape[:2], size, size))


@dataclasses.dataclass(frozen=True, eq=False)
class Reconstructor:
    """A drawing is a path, a PIL image or an array. A list of drawings is several views of one object."""

    module: Model
    variables: Variables = dataclasses.field(repr=False)
    name: str = "model"
    card: Card | None = dataclasses.field(default=None, repr=False)
    trained_on: frozenset[str] = dataclasses.field(default=frozenset(), repr=False)  # see `shape_tag`
    helpers: Mapping[str, "Reconstructor"] = dataclasses.field(default_factory=dict, repr=False)  # by field

    def reconstruct(
        self,
        sketch: Any,
        *,
        view: tuple[float, float] | None = None,
        inside: Sequence[tuple[float, float]] = (),
        outside: Sequence[tuple[float, float]] = (),
    ) -> Shape:
        """A `trimesh.Trimesh` or `PointCloud` in the canonical frame, which is empty if none was found.

        `view` is the azimuth and elevation of the first drawing, in degrees, in place of their estimates.
        """
        self.warn_of_unused(view=view is not None, hints=bool(len(inside) or len(outside)))
        return next(self.shapes([self.prepare(sketch)], batch_size=1, view=view))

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

    def shapes(
        self,
        prepared: Iterable[np.ndarray],
        batch_size: int = BATCH_SIZE,
        view: tuple[float, float] | None = None,
    ) -> Iterator[Shape]:
        """Streams shapes for prepared sketches. Short batches are padded, so one compilation serves all."""
        for _, same_size in itertools.groupby(prepared, key=len):
            while objects := list(itertools.islice(same_size, batch_size)):
                batch = np.stack(objects + objects[:1] * (batch_size - len(objects)))
                yield from itertools.islice(self.shapes_of(self.complete(batch, view)), len(objects))

    def complete(self, sketch: np.ndarray, view: tuple[float, float] | None = None) -> Batch:
        """uint8 [b, views, size, size] -> the batch that the module reads, with its helpers' estimates."""
        batch = {"sketch": sketch}
        for field, helper in self.helpers.items():
            seen = batch | {"sketch": _resized(batch["sketch"], helper.module.needs().sketch_size)}
            batch[field] = np.array(helper.predict(seen)[field])
        if view is not None and "view" in batch:
            if np.shape(view) != (2,) or not np.isfinite(view).all() or abs(view[1]) > 90:
                raise InputError(f"view: must be an azimuth and an elevation from -90 to 90, not {view}")
            batch["view"][:, 0, :2] = view
        return batch

    def predict(self, batch: Batch) -> dict[str, np.ndarray]:
        """The module's own outputs for a complete batch."""
        read = {field: batch[field] for field in ("sketch", *self.module.helpers())}
        return jax.device_get(_predict(self.module, self.variables, read))

    def shapes_of(self, batch: Batch) -> Iterator[Shape]:
        """One shape for each example of a complete batch."""
        if provided := self.module.provides():
            raise InputError(f"{self.name}: estimates the {provided[0]} for other models, and makes no shape")
        predictions = self.predict(batch)
        for row in range(len(batch["sketch"])):
            yield self.module.to_shape(self.variables, {k: v[row] for k, v in predictions.items()})

    def warn_of_unused(self, *, view: bool, hints: bool) -> None:
        needs = self.module.needs()
        if view and not needs.view:
            warnings.warn(f"{self.name} needs no view, and ignores the one given", stacklevel=3)
        if hints and not needs.mask:
            warnings.warn(f"{self.name} reads no mask, and ignores inside and outside points", stacklevel=3)
