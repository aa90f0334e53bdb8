"""Upholstered armchairs, built from blocks: club, wing and slipper chairs, and small sofas."""

import numpy as np

from sketchzoo.datasets.procedural import chair_bases as bases
from sketchzoo.datasets.procedural.chair_surfaces import Back, Seat, Stock
from sketchzoo.datasets.procedural.curves import X, Y, Z, points
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.primitives import Part, block, both_sides, ellipse, sheet, tube


def armchair(dice: Dice) -> list[Part]:
    places = dice.pick({1: 12, 2: 1, 3: 0.5})
    arm = dice.near(0.05, 0.1, 0.22) if dice.chance(0.88) else 0.0
    inner = places * dice.between(0.46, 0.6) / 2
    half_width, half_depth = inner + arm, dice.near(0.27, 0.36, 0.44)
    clearance = dice.pick(
        {dice.between(0.01, 0.06): 4, dice.between(0.06, 0.16): 3, dice.between(0.16, 0.27): 3}
    )
    deck, top = max(clearance + 0.06, dice.between(0.27, 0.35)), dice.between(0.4, 0.48)
    radius = dice.maybe(0.6, 0.015, 0.06)
    thickness = dice.near(0.08, 0.13, 0.22)

    body = Seat(2 * half_width, 2 * half_depth, (clearance + deck) / 2, deck - clearance, inset=0.035)
    parts = [
        block(
            (-half_width + arm / 2, clearance, -half_depth + 0.01), (half_width - arm / 2, deck, half_depth)
        )
    ]
    base = bases.feet if clearance < 0.16 else dice.pick({bases.feet: 6, bases.sled: 1, bases.pedestal: 0.7})
    parts += base(dice, body, Stock(dice.between(0.016, 0.032), dice.chance(0.5)))

    has_wings = places == 1 and arm > 0 and dice.chance(0.2)
    back = Back(
        Seat(
            2 * (inner + dice.between(0.6, 1) * arm) + thickness,
            2 * half_depth,
            clearance,
            0,
            inset=thickness / 2,
        ),
        height=(dice.between(0.95, 1.15) if has_wings else dice.near(0.64, 0.85, 1.08)) - clearance,
        lean=dice.near(0, 0.12, 0.25),
        sweep=dice.maybe(0.5, 0.01, 0.04),
        arch=dice.maybe(0.45, 0.02, 0.2),
    )
    parts.append(back.panel(0, 1, thickness, soft=radius > 0))

    lip, has_pillows = dice.between(0, 0.03), dice.chance(0.4)
    for left in np.linspace(-inner, inner, places + 1)[:-1]:
        right = left + 2 * inner / places
        parts.append(
            block((left, deck - 0.01, -half_depth + thickness / 2), (right, top, half_depth + lip), radius)
        )
        if has_pillows:
            centre_line = (
                back.at(0, np.linspace((top - clearance) / back.height, 0.97, 3)) + 0.7 * thickness * Z
            )
            parts.append(sheet(centre_line[:, None] + points([left, right], 0, 0), 0.12, soft=True))
    if arm:
        arm_top = min(top + dice.near(0.1, 0.18, 0.27), clearance + 0.97 * back.height)
        parts += _arms(
            dice, points(inner, clearance, -half_depth), points(half_width, arm_top, half_depth), radius
        )
        if has_wings:
            edge = back.at(0.93, np.linspace((arm_top - clearance - 0.04) / back.height, 0.97, 6))
            reach = dice.between(0.16, 0.28) * np.array([0.8, 0.75, 0.9, 1, 0.95, 0.65])[:, None]
            parts += both_sides(sheet(np.stack([edge, edge + reach * (Z + 0.2 * X)]), 0.07, soft=radius > 0))
    return parts


def _arms(dice: Dice, low: np.ndarray, high: np.ndarray, radius: float) -> list[Part]:
    """Square, sloping or rolled arms. The right one fills the box between two corners [3]."""
    arm = block(low, high, radius)
    style = dice.pick({"square": 5, "sloping": 2, "rolled": 3})
    if style == "sloping":
        height, forward = ((arm[..., axis] - low[axis]) / (high[axis] - low[axis]) for axis in (1, 2))
        arm = arm + (height * (0.5 - forward) * dice.between(0.05, 0.16))[..., None] * Y
    if style != "rolled":
        return both_sides(arm)
    roll = max(0.05, 0.62 * (high[0] - low[0]))
    ends = points(low[0] + roll - 0.005, high[1] - 0.6 * roll, [low[2], high[2] + 0.01])
    return both_sides(arm, tube(ends, roll, ellipse(14)))
