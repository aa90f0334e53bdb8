"""Seeded generators of chairs, lamps and airplanes."""

from sketchzoo.datasets.procedural.generation import CATEGORIES, generate, procedural_sources

__all__ = ["CATEGORIES", "generate", "procedural_sources"]
