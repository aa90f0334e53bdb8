"""Airliners, fighters, propeller planes, gliders and flying wings. The nose points to +Z."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from sketchzoo.datasets.procedural.curves import X, Y, Z, mix, points
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.primitives import (
    SQUARE,
    Part,
    around,
    ball,
    both_sides,
    ellipse,
    mirror,
    tube,
)


@dataclasses.dataclass(frozen=True)
class _Fuselage:
    """Of length 1. A station runs from 0 at the nose, which is at the origin, to 1 at the tail."""

    radius: float
    nose: float  # the station at which it reaches full girth
    tail: float  # the station at which it starts to taper
    bluntness: float  # of the nose: 0.5 is round and 1 pointed
    end: float  # the tail's radius, as a share
    upsweep: float  # 1 keeps the roof level to the tail
    breadth: float = 1.0  # width over height

    def girth(self, station: ArrayLike) -> np.ndarray:
        fore = np.clip(1 - np.divide(station, self.nose), 0, 1)
        aft = np.clip(np.subtract(station, self.tail) / (1 - self.tail), 0, 1)
        return (
            self.radius * np.maximum(0.06, (1 - fore**2) ** self.bluntness) * (1 - (1 - self.end) * aft**1.5)
        )

    def at(self, station: ArrayLike, level: float = 0.0) -> np.ndarray:
        """[...] -> [..., 3]. Level −1 is the belly and 1 the roof."""
        girth = self.girth(station)
        rise = self.upsweep * (self.radius - girth) * np.greater(station, self.tail)
        return points(0, rise + level * girth, np.negative(station))

    def solid(self) -> Part:
        stations = np.concatenate([self.nose * np.linspace(0, 1, 7) ** 1.7, np.linspace(self.tail, 1, 6)])
        x, y = ellipse(14).T
        return self.at(stations)[:, None] + self.girth(stations)[:, None, None] * points(
            self.breadth * x, y, 0
        )


@dataclasses.dataclass(frozen=True)
class _Wing:
    """A right wing, a tailplane or a fin."""

    root: np.ndarray  # [3]: the middle of the root chord
    span: float
    chord: float
    taper: float  # the tip's chord, as a share
    sweep: float  # of the mid-chord line: backward for each unit of span
    angle: float = 0.0  # up from level, in radians: π/2 is a fin
    elliptical: bool = False

    def at(self, share: ArrayLike) -> np.ndarray:
        """[...] shares of the span -> [..., 3] on the mid-chord line."""
        tip = self.root + self.span * points(np.cos(self.angle), np.sin(self.angle), -self.sweep)
        return mix(self.root, tip, share)

    def chord_at(self, share: ArrayLike) -> np.ndarray:
        rounding = np.sqrt(1 - 0.93 * np.power(share, 6)) if self.elliptical else 1
        return self.chord * (1 + (self.taper - 1) * np.asarray(share)) * rounding

    def solid(self) -> Part:
        shares = np.array([0, 0.5, 0.75, 0.88, 0.96, 1] if self.elliptical else [0, 1])
        ahead, above = ellipse(10).T
        normal = points(-np.sin(self.angle), np.cos(self.angle), 0)
        chords = self.chord_at(shares)[:, None, None]
        thickness = np.clip(0.055 * chords, 0.003, 0.016)
        foil = chords / 2 * ahead[:, None] * Z + thickness * (above * (1 + 0.4 * ahead))[:, None] * normal
        return self.at(shares)[:, None] + foil


def airplane(dice: Dice) -> list[Part]:
    return dice.pick(
        {_airliner: 40, _fighter: 25, _single_propeller: 22, _twin_boom: 5, _glider: 4, _flying_wing: 4}
    )(dice)


def _pod(nose: np.ndarray, length: float, radius: float, is_open: bool = False) -> Part:
    """A nacelle, tank, boom or float that runs backward from `nose` [3]. A jet's is open at the front."""
    shares = np.array([0, 0.04, 0.14, 0.35, 0.7, 1])
    radii = [0.85, 0.93, 1, 1, 0.85, 0.5] if is_open else [0.15, 0.5, 0.85, 1, 0.75, 0.2]
    return tube(nose - length * shares[:, None] * Z, radius * np.array(radii), ellipse(12))


def _propeller(dice: Dice, hub: np.ndarray, radius: float) -> list[Part]:
    blade = tube(radius * np.array([0, 0.55, 1])[:, None] * Y, [0.6, 1, 0.5], SQUARE * (0.09 * radius, 0.002))
    blades = around([blade], dice.count(2, 4), dice.between(0, 1), axis=Z)
    return [part + hub for part in (*blades, ball((0, 0, 0), np.array([0.13, 0.13, 0.25]) * radius))]


def _tail(dice: Dice, body: _Fuselage, size: float, sweep: float, layout: str) -> list[Part]:
    """`size` is the fin's height."""
    chord = size * dice.between(0.85, 1.25)
    root = body.at(0.99 - chord / 2)
    is_round = sweep < 0.25 and dice.chance(0.5)
    fin = _Wing(
        root, size + float(body.girth(-root[2])), chord, dice.between(0.3, 0.6), sweep, np.pi / 2, is_round
    )
    plane = _Wing(
        root, size * dice.between(1.05, 1.45), 0.8 * chord, dice.between(0.35, 0.7), 0.8 * sweep, 0, is_round
    )
    if layout == "V":
        return both_sides(
            dataclasses.replace(fin, angle=dice.between(0.55, 0.85), span=1.2 * fin.span).solid()
        )
    if layout == "canted":
        return both_sides(dataclasses.replace(fin, angle=dice.between(1, 1.35)).solid(), plane.solid())
    if layout == "H":
        plate = dataclasses.replace(
            fin, root=plane.at(0.95) - 0.25 * size * Y, span=0.85 * size, chord=0.65 * chord
        )
        return both_sides(plane.solid(), plate.solid())
    if layout == "T":
        plane = dataclasses.replace(plane, root=fin.at(0.96), chord=0.6 * chord)
    return [fin.solid()] + ([] if layout == "fin" else both_sides(plane.solid()))


def _wheels(dice: Dice, body: _Fuselage, wing: _Wing, radius: float) -> list[Part]:
    floor = -body.radius - radius * dice.between(1.5, 3)

    def leg(top: np.ndarray) -> list[Part]:
        axle = top * (1, 0, 1) + floor * Y
        return [
            tube([top, axle], 0.25 * radius, SQUARE),
            tube([axle - 0.5 * radius * X, axle + 0.5 * radius * X], radius),
        ]

    return both_sides(*leg(wing.at(dice.between(0.15, 0.28)))) + leg(body.at(dice.between(0.1, 0.16)))


def _canopy(dice: Dice, body: _Fuselage, station: float) -> Part:
    return ball(body.at(station, 0.75), (0.55 * body.radius, 0.7 * body.radius, dice.between(0.08, 0.14)), 12)


def _airliner(dice: Dice) -> list[Part]:
    """With jets under the wings or at the tail, or with propellers."""
    engines = dice.pick({"wings": 6, "tail": 2, "propellers": 2})
    has_jets = engines != "propellers"
    body = _Fuselage(
        dice.between(0.04, 0.066), dice.between(0.1, 0.17), dice.between(0.62, 0.75), 0.6, 0.2, 0.7
    )
    is_high = dice.chance(0.12 if has_jets else 0.6) and engines != "tail"
    wing = _Wing(
        body.at(dice.between(0.4, 0.48) + 0.06 * (engines == "tail"), 0.8 if is_high else -0.5),
        span=dice.between(0.4, 0.55) if has_jets else dice.between(0.5, 0.7),
        chord=dice.between(0.16, 0.25) if has_jets else dice.between(0.12, 0.17),
        taper=dice.between(0.15, 0.3) if has_jets else dice.between(0.35, 0.6),
        sweep=dice.between(0.25, 0.6) if has_jets else dice.between(-0.03, 0.08),
        angle=dice.between(-0.05, 0.02) if is_high else dice.between(0.04, 0.12),
    )
    right = [wing.solid()]
    if has_jets and dice.chance(0.35):
        right.append(
            _Wing(wing.at(0.995), dice.between(0.025, 0.05), wing.chord * wing.taper, 0.4, 0.7, 1.25).solid()
        )
    radius, length = dice.between(0.019, 0.031), dice.between(0.09, 0.13)
    if engines == "tail":
        right.append(
            _pod(body.at(0.7, 0.4) + (float(body.girth(0.75)) + 0.6 * radius) * X, length, radius, True)
        )
    else:
        for share in dice.pick({(0.33,): 2, (0.3, 0.58): 1}):
            nose = wing.at(share) + (wing.chord_at(share) / 2 + 0.6 * length) * Z
            if has_jets:
                nose = nose - 1.25 * radius * Y
                pylon = tube([nose - 0.45 * length * Z, wing.at(share) + 0.01 * Z], 0.004, SQUARE * (1, 2))
                right += [_pod(nose, length, radius, True), pylon]
            else:
                right += [_pod(nose, 1.7 * length, 0.8 * radius), *_propeller(dice, nose, 0.07)]
    layout = "T" if engines == "tail" else dice.pick({"plain": 8, "T": 1 + 6 * is_high, "H": 0.6})
    parts = [
        body.solid(),
        *both_sides(*right),
        *_tail(dice, body, dice.between(0.11, 0.16), wing.sweep + 0.15, layout),
    ]
    return parts + (_wheels(dice, body, wing, 0.013) if not is_high and dice.chance(0.3) else [])


def _fighter(dice: Dice) -> list[Part]:
    body = _Fuselage(
        dice.between(0.036, 0.055), dice.between(0.3, 0.42), 0.75, 0.95, 0.65, 0, dice.between(1, 1.7)
    )
    is_delta = dice.chance(0.35)
    span, taper = dice.between(0.27, 0.4), dice.between(0.05, 0.12) if is_delta else dice.between(0.18, 0.4)
    chord = dice.between(0.48, 0.62) if is_delta else dice.between(0.26, 0.42)
    sweep = chord * (1 - taper) / 2 / span + (0 if is_delta else dice.near(-0.3, 0.05, 0.45))
    root = body.at(0.95 - chord / 2 if is_delta else dice.between(0.53, 0.6), dice.between(-0.4, 0.4))
    wing = _Wing(root, span, chord, taper, sweep, dice.between(-0.08, 0.04))
    right = [wing.solid()]
    if dice.chance(0.55 if is_delta else 0.1):
        right.append(_Wing(body.at(0.3), dice.between(0.11, 0.16), 0.13, 0.25, 0.6).solid())  # a canard
    if dice.chance(0.6):
        intake = body.at(dice.between(0.36, 0.46), -0.3) + 0.85 * body.radius * body.breadth * X
        right.append(_pod(intake, 1 + intake[2], 0.7 * body.radius, True))
    for share in dice.pick({(): 4, (1.0,): 2, (0.55,): 2, (0.45, 0.7): 2}):
        right.append(_pod(wing.at(share) + points(0, -0.009 * (share < 1), 0.12), 0.2, 0.01))
    layout = "fin" if is_delta else dice.pick({"plain": 5, "canted": 4, "V": 1})
    tail = _tail(dice, body, dice.between(0.13, 0.18), dice.between(0.4, 0.75), layout)
    parts = [body.solid(), _canopy(dice, body, dice.between(0.23, 0.3)), *both_sides(*right), *tail]
    return parts + (_wheels(dice, body, wing, 0.018) if dice.chance(0.25) else [])


def _straight_wing(dice: Dice, root: np.ndarray, span: float, chord: float) -> _Wing:
    taper = 1 - dice.maybe(0.7, 0.2, 0.55)
    return _Wing(root, span, chord, taper, dice.between(-0.03, 0.06), dice.between(0, 0.1), dice.chance(0.55))


def _single_propeller(dice: Dice) -> list[Part]:
    """A monoplane with a low or a braced high wing, or a biplane."""
    body = _Fuselage(
        dice.between(0.06, 0.085), dice.between(0.1, 0.25), dice.between(0.32, 0.45), 0.45, 0.18, 0.4
    )
    layout = dice.pick({"low": 5, "high": 3, "biplane": 2.5})
    station = dice.between(0.28, 0.36)
    root = body.at(station, 0.9 if layout == "high" else -0.65)
    wing = _straight_wing(dice, root, dice.between(0.52, 0.72), dice.between(0.18, 0.26))
    right = [wing.solid()]
    parts = [body.solid(), *_propeller(dice, -0.005 * Z, dice.between(0.12, 0.17))]
    if layout == "biplane":
        upper = dataclasses.replace(
            wing, root=root + points(0, dice.between(0.17, 0.23), dice.between(0, 0.05))
        )
        right.append(upper.solid())
        for share in (0.08, 0.65):
            strut = np.stack([wing.at(share), upper.at(share)])
            right += [tube(strut + shift * Z, 0.004, SQUARE) for shift in (-0.035, 0.035)]
    elif layout == "high":
        right.append(tube([body.at(station, -0.7), wing.at(0.5)], 0.004, SQUARE))
    else:
        parts.append(_canopy(dice, body, station + 0.06))
    gear = dice.pick({"none": 4, "wheels": 5, "floats": 1})
    if gear == "wheels":
        low_wing = dataclasses.replace(wing, root=body.at(station, -0.6), angle=-0.3, span=0.5)
        parts += _wheels(dice, body, low_wing if layout == "high" else wing, 0.03)
        right += [tube([low_wing.root, low_wing.at(0.29)], 0.007, SQUARE)] * (layout == "high")
    elif gear == "floats":
        nose = points(0.14, -body.radius - 0.11, 0)
        right += [
            _pod(nose, 0.7, 0.035),
            *(tube([body.at(s), nose - s * Z], 0.005, SQUARE) for s in (0.2, 0.4)),
        ]
    tail = _tail(
        dice,
        body,
        dice.between(0.12, 0.17),
        dice.between(0.05, 0.4),
        dice.pick({"plain": 9, "V": 0.6, "H": 0.6}),
    )
    return [*parts, *both_sides(*right), *tail]


def _twin_boom(dice: Dice) -> list[Part]:
    wing = _straight_wing(dice, -0.33 * Z, dice.between(0.6, 0.8), dice.between(0.17, 0.24))
    joint = wing.at(dice.between(0.24, 0.33))
    nose, end = joint + 0.24 * Z, joint * (1, 1, 0) - 0.95 * Z
    fin = _Wing(
        end - 0.03 * Y, dice.between(0.14, 0.2), 0.13, 0.7, dice.between(0, 0.4), np.pi / 2, dice.chance(0.5)
    )
    right = [wing.solid(), _pod(nose, nose[2] + 1, dice.between(0.028, 0.04)), fin.solid()]
    if dice.chance(0.7):
        right += _propeller(dice, nose, 0.11)
    tailplane = tube([end, mirror(end)], 0.005, SQUARE * (1, 9))
    cabin = _pod(np.zeros(3), dice.between(0.5, 0.65), dice.between(0.045, 0.07))
    return [cabin, tailplane, *both_sides(*right)]


def _glider(dice: Dice) -> list[Part]:
    body = _Fuselage(dice.between(0.04, 0.055), 0.2, 0.25, 0.65, 0.2, 0.3)
    wing = _straight_wing(dice, body.at(0.33, 0.6), dice.between(0.8, 1.2), dice.between(0.1, 0.14))
    tail = _tail(dice, body, dice.between(0.11, 0.15), 0.2, dice.pick({"T": 3, "V": 2, "plain": 1}))
    return [body.solid(), _canopy(dice, body, 0.18), *both_sides(wing.solid()), *tail]


def _flying_wing(dice: Dice) -> list[Part]:
    inner = _Wing(
        np.zeros(3),
        dice.between(0.2, 0.3),
        dice.between(0.55, 0.7),
        dice.between(0.35, 0.5),
        dice.between(0, 0.3),
    )
    outer = _Wing(
        inner.at(0.99),
        dice.between(0.3, 0.55),
        inner.chord * inner.taper,
        dice.between(0.25, 0.7),
        dice.between(0.5, 0.8),
    )
    right = [inner.solid(), outer.solid(), _pod(inner.at(0.45) + 0.015 * Y + 0.13 * Z, 0.28, 0.025, True)]
    if dice.chance(0.5):
        right.append(
            _Wing(
                outer.at(dice.pick({0.05: 1, 0.98: 1})), 0.09, outer.chord * outer.taper, 0.5, 0.5, 1.3
            ).solid()
        )
    cabin = _pod(inner.chord / 2 * Z + 0.008 * Y, 0.9 * inner.chord, dice.between(0.035, 0.06))
    return [cabin, *both_sides(*right)]
