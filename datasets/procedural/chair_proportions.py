"""The sizes that most families of chairs start from, in metres."""

import math

from sketchzoo.datasets.procedural.chair_surfaces import Back, Seat, Stock
from sketchzoo.datasets.procedural.dice import Dice


def usual_seat(dice: Dice, thickness: float, rounded: float, tall: float = 0.08) -> Seat:
    """Of dining size. `rounded` and `tall` are the chances of round corners and of bar height."""
    width = dice.near(0.38, 0.46, 0.58)
    top = dice.between(0.6, 0.8) if dice.chance(tall) else dice.near(0.36, 0.455, 0.51)
    return Seat(
        width=width,
        depth=width * dice.near(0.84, 0.98, 1.14),
        height=top - thickness / 2,
        thickness=thickness,
        squareness=dice.near(2, 3, 9) if dice.chance(rounded) else math.inf,
        narrowing=dice.maybe(0.45, 0.05, 0.2),
        slope=dice.maybe(0.35, 0.01, 0.08),
        soft=thickness > 0.035 and dice.chance(0.55),
    )


def usual_back(dice: Dice, seat: Seat, height: float, rounded: float) -> Back:
    if seat.height > 0.56:  # Bar chairs have low backs.
        height *= dice.between(0.5, 0.9)
    # On a round seat the back starts narrow, and has to widen.
    widening = 2 ** (1 / seat.squareness) - 1
    return Back(
        seat,
        height=height + seat.thickness / 2,
        lean=dice.near(0, 0.15, 0.3),
        hollow=dice.maybe(0.6, 0.01, 0.05),
        flare=dice.maybe(0.45, -0.12, 0.18) + 0.5 * widening,
        waist=dice.maybe(0.25, -0.06, 0.1) + 0.3 * widening,
        sweep=dice.maybe(0.45, 0.005, 0.035),
        arch=dice.maybe(0.35, 0.02, 0.1),
        squareness=dice.near(2, 2.5, 7) if dice.chance(rounded) else math.inf,
    )


def timber(dice: Dice) -> Stock:
    return Stock(dice.near(0.014, 0.019, 0.029), is_round=dice.chance(0.25))


def tubing(dice: Dice) -> Stock:
    return Stock(dice.near(0.007, 0.011, 0.016), is_round=dice.chance(0.8))
