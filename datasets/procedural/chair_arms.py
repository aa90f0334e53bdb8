"""Pairs of arms."""

import numpy as np

from sketchzoo.datasets.procedural.chair_surfaces import Back, Stock
from sketchzoo.datasets.procedural.curves import X, Y, Z, along, bent, bow, mix, points
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.primitives import SQUARE, Part, block, both_sides, sheet, tube


def _corners(dice: Dice, back: Back) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where the right arm leaves the back, where it ends, and the point of the seat below that end."""
    seat = back.seat
    elbow = back.at(1, back.level(seat.thickness / 2 + dice.between(0.17, 0.25)))
    root = seat.joint(1, dice.near(0.4, 0.95, 1))
    return elbow, points(root[0] + dice.between(0, 0.035), elbow[1] - dice.maybe(0.4, 0, 0.03), root[2]), root


def on_posts(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    """A board from the back to a post, perhaps over a row of slats."""
    elbow, hand, root = _corners(dice, back)
    rest = bow(elbow, mix(elbow, hand, 0.5) + dice.maybe(0.4, -0.04, 0.03) * Y, hand, 5)
    overhang = mix(rest[-2], hand, 1 + dice.between(0.15, 0.45))
    board = SQUARE * (dice.near(0.018, 0.024, 0.055), dice.between(0.009, 0.016))
    parts = [tube([*rest, overhang], 1, board), stock.bar([root, hand], 0.9)]
    if dice.chance(0.25):
        for share in np.linspace(0, 1, dice.count(4, 6))[1:-1]:
            below = back.seat.joint(1, (2 * root[2] / back.seat.depth + 1) * share - 1)
            parts.append(stock.bar([below, along(rest, share)], 0.55))
    return both_sides(*parts)


def bent_bar(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    """One bar from the back, over and down to the seat."""
    elbow, hand, root = _corners(dice, back)
    radius = dice.near(0.04, 0.07, 0.2) if stock.is_round or dice.chance(0.5) else 0.0
    parts = [stock.bar(bent([elbow, hand, root], radius), 0.9)]
    if radius < 0.1 and dice.chance(0.4):
        pad = mix(elbow, hand, np.array([0.2, 0.8])) + stock.radius * Y
        parts.append(tube(pad, 1, SQUARE * (0.024, 0.01)))
    return both_sides(*parts)


def closed(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    """Upholstered sides."""
    elbow, hand, root = _corners(dice, back)
    side = np.stack([[back.at(1, 0), root], [elbow, hand - dice.maybe(0.4, 0.02, 0.1) * Y]])
    return both_sides(sheet(side, dice.between(0.035, 0.07), back.seat.soft))


def on_stalks(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    """An office chair's T: a pad on one upright."""
    seat = back.seat
    root = seat.at(0.7, dice.between(-0.4, 0.1)) - 0.4 * seat.thickness * Y
    corner = points(seat.width / 2 + dice.between(0.02, 0.05), root[1] - 0.01, root[2])
    top = corner + (seat.thickness + dice.between(0.16, 0.23)) * Y
    half = np.array([dice.between(0.025, 0.045), 0.014, dice.between(0.1, 0.15)])
    centre = top + dice.between(0, 0.07) * Z
    stalk = tube(bent([root, corner, top], 0.05), 0.01, SQUARE * (1, dice.between(1.2, 2.6)))
    return both_sides(stalk, block(centre - half, centre + half, dice.maybe(0.6, 0.01, 0.014)))


def loops(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    """A ring that starts and ends on the seat's side."""
    seat = back.seat
    spread = dice.between(0.1, 0.6)
    front, rear = seat.joint(1, spread - 0.1), seat.joint(1, -spread - 0.1)
    top = (seat.width / 2 + dice.between(0.01, 0.05)) * X + (seat.height + dice.between(0.2, 0.27)) * Y
    hand, elbow = (
        top + dice.between(0.2, 0.4) * seat.depth * Z,
        top - dice.between(0.3, 0.45) * seat.depth * Z,
    )
    path = bent([front, hand, elbow, rear], dice.between(0.05, 0.12))
    return both_sides(tube(path, dice.between(0.009, 0.014), stock.section * (dice.between(1, 2.2), 1)))
