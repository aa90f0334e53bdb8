"""QuickDraw doodles and PSB models: which classes go together, and which examples are held out."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from sketchzoo.datasets.sources import ShapeSource
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.sketches.quickdraw import quickdraw_strokes
from sketchzoo.sketches.strokes import Strokes

# For each QuickDraw word, the mesh categories that it means beside its own. The pairing is model-labelled.
SYNONYMS = {
    "airplane": ("F117", "biplane", "commercial", "fighter_jet", "multi_fuselage"),
    "bird": ("duck",),
    "chair": ("dining_chair",),
    "couch": ("sofa",),
    "fish": ("shark",),
    "flower": ("flower_with_stem", "flowers"),
    "guitar": ("acoustic_guitar",),
    "house": ("two_story_home",),
    "table": ("rectangular", "round"),
    "television": ("tv", "monitor"),
    "tree": ("barren", "palm"),
}
_LINES = {"train": slice(0, 8), "validation": slice(8, 10), "test": slice(10, 15)}


def word_for(category: str) -> str:
    return next((word for word, categories in SYNONYMS.items() if category in categories), category)


def read_doodles(folder: str | Path, split: str) -> dict[str, list[Strokes]]:
    """By word: its file's first 8 lines are for training, 2 for validation, and the next 5 for testing."""
    if not (files := sorted(Path(folder).glob("*.ndjson"))):
        raise InputError(f"{folder}: holds no .ndjson files")
    return {
        file.stem: [quickdraw_strokes(line) for line in file.read_bytes().splitlines()[_LINES[split]]]
        for file in files
    }


def held_out(sources: Sequence[ShapeSource]) -> set[str]:
    """The IDs of a random half of each category, rounded up. `sources` are sorted by category."""
    categories = itertools.groupby(sources, lambda source: source.category)
    return {
        str(id)
        for category, members in categories
        for id in random_stream("held out", category).permutation([source.id for source in members])[::2]
    }
