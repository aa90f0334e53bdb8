"""The surfaces of a chair, in metres above the floor. Every part starts on one of them, so none floats."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchzoo.datasets.procedural.curves import crowded_at_ends, points, rounding, unit
from sketchzoo.datasets.procedural.primitives import ROUND, SQUARE, Part, sheet, tube


class Stock(NamedTuple):
    """The timber or tubing that a frame is made of."""

    radius: float
    is_round: bool

    @property
    def section(self) -> np.ndarray:
        return ROUND if self.is_round else SQUARE

    def bar(self, path: ArrayLike, scale: ArrayLike = 1.0) -> Part:
        """Along a path [n, 3], thickened by one factor or [n]."""
        return tube(path, self.radius * np.asarray(scale), self.section)


@dataclasses.dataclass(frozen=True)
class Seat:
    """u runs from −1 to 1 across the seat, and v from −1 at the rear to 1 at the front."""

    width: float
    depth: float
    height: float  # of the middle of its thickness
    thickness: float
    squareness: float = math.inf
    narrowing: float = 0.0  # toward the rear, as a share of the width
    slope: float = 0.0  # up toward the front
    dish: float = 0.0  # how far the sides rise
    soft: bool = False
    inset: float = 0.025  # of legs and posts from the edge

    def at(self, u: ArrayLike, v: ArrayLike) -> np.ndarray:
        """[...], [...] -> [..., 3]"""
        pull = rounding(u, v, self.squareness)
        x, z = pull * np.asarray(u), pull * np.asarray(v)
        return points(
            x * self.width / 2 * (1 - self.narrowing * (1 - z) / 2),
            self.height + self.slope * z * self.depth / 2 + self.dish * x**2,
            z * self.depth / 2,
        )

    def joint(self, u: ArrayLike, v: ArrayLike) -> np.ndarray:
        """Like `at`, but set in from the edge."""
        return self.at(
            np.multiply(u, 1 - 2 * self.inset / self.width), np.multiply(v, 1 - 2 * self.inset / self.depth)
        )

    def solid(self) -> Part:
        is_plain = self.squareness == math.inf and not self.dish
        steps = crowded_at_ends(2 if is_plain else 9)
        return sheet(self.at(steps, steps[:, None]), self.thickness, self.soft)


@dataclasses.dataclass(frozen=True)
class Back:
    """Rises from the seat's rear edge. u runs from −1 to 1 across it, and t from 0 to 1 up it."""

    seat: Seat
    height: float
    lean: float  # backward, for each metre of height
    hollow: float = 0.0  # how far the middle lies behind the sides
    flare: float = 0.0  # the top's extra width, as a share
    waist: float = 0.0  # the middle's extra width, as a share
    sweep: float = 0.0  # how far the top curls backward
    arch: float = 0.0  # how far the top corners drop, as a share of the height
    squareness: float = math.inf  # of the top corners

    def at(self, u: ArrayLike, t: ArrayLike) -> np.ndarray:
        """[...], [...] -> [..., 3]"""
        upper = np.maximum(0, 2 * np.asarray(t) - 1)
        pull = rounding(u, upper, self.squareness)
        across, up = pull * np.asarray(u), t - upper * (1 - pull) / 2
        foot = self.seat.joint(across, -1)
        rise = self.height * up * (1 - self.arch * across**2)
        behind = self.lean * rise + self.sweep * up * (2 * up - 1)
        behind += self.hollow * (1 - across**2) * np.minimum(1, 3 * up)
        widening = self.flare * up + self.waist * 4 * up * (1 - up)
        return foot + points(foot[..., 0] * widening, rise, -behind)

    def level(self, height: float) -> float:
        """The t that lies about this far above the seat."""
        return min(0.95, height / self.height)

    def panel(
        self, bottom: float, top: float, thickness: float, soft: bool = False, squareness: float = math.inf
    ) -> Part:
        """Fills the back's width between two levels. `squareness` rounds all four corners."""
        u = crowded_at_ends(9)
        v = crowded_at_ends(9 if top - bottom > 0.3 or squareness < math.inf else 2)[:, None]
        pull = rounding(u, v, squareness)
        return sheet(self.at(pull * u, bottom + (top - bottom) * (1 + pull * v) / 2), thickness, soft)


@dataclasses.dataclass(frozen=True)
class Surround:
    """A back that wraps round the seat into arms. u runs from −1 to 1 round it, and t from 0 to 1 up it."""

    seat: Seat
    reach: float  # the angle from the middle of the back to the end of an arm, in radians
    back_height: float
    arm_height: float
    shoulder: float  # the u at which the back drops to the arms
    softness: float  # the range of u over which it drops
    lean: float  # outward, for each metre of height
    belly: float = 0.0  # how far it swells outward just above the seat

    def at(self, u: ArrayLike, t: ArrayLike) -> np.ndarray:
        """[...], [...] -> [..., 3]"""
        angle, up = np.multiply(u, self.reach), np.asarray(t)
        x, z = np.sin(angle), -np.cos(angle)
        to_edge = np.maximum(abs(x), abs(z))
        foot = self.seat.joint(x / to_edge, z / to_edge)
        is_back = (1 - np.tanh((np.abs(u) - self.shoulder) / self.softness)) / 2
        rise = up * (self.arm_height + (self.back_height - self.arm_height) * is_back)
        outward = unit(points(x, 0, np.minimum(z, 0)))
        spread = self.lean * rise * (0.7 - 0.3 * z) + self.belly * (1 - (1 - up) ** 3)
        return foot + outward * spread[..., None] + points(0, rise, 0)

    def wall(self, bottom: float, thickness: float, soft: bool) -> Part:
        return sheet(self.at(np.linspace(-1, 1, 25), np.linspace(bottom, 1, 6)[:, None]), thickness, soft)
