"""What a seat stands on. Every base reaches from the seat down to the floor at y = 0."""

import itertools

import numpy as np

from sketchzoo.datasets.procedural.chair_surfaces import Seat, Stock
from sketchzoo.datasets.procedural.curves import X, Y, Z, along, bent, bow, circle, mix, points
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.primitives import (
    ROUND,
    SQUARE,
    Part,
    around,
    block,
    both_sides,
    lathe,
    mirror,
    sheet,
    tube,
)

_ON_FLOOR = np.array([1.0, 0.0, 1.0])
_BAR_HEIGHT = 0.56  # a seat above this needs somewhere to put the feet


def upright_legs(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    """Legs at the corners: straight, tapered, turned or curved, perhaps with stretchers or rockers."""
    splay = dice.maybe(0.35, 0.02, 0.11) * seat.height
    kick = dice.maybe(0.65, 0.05, 0.22) * seat.height
    front_top, rear_top = seat.joint(1, 1), seat.joint(1, -1)
    front_foot = front_top * _ON_FLOOR + (splay, 0, splay)
    rear_foot = rear_top * _ON_FLOOR + (splay, 0, -max(splay, kick))
    front = np.stack([front_top, front_foot])
    rear = np.stack([rear_top, rear_foot])
    if dice.chance(0.5):
        rear = bow(rear_top, mix(rear_top, rear_top * _ON_FLOOR, 0.55), rear_foot, 5)

    taper = 1 - dice.maybe(0.5, 0.2, 0.5) if stock.radius > 0.014 else 1.0
    style = dice.pick({"plain": 8, "turned": 1, "cabriole": 1}) if stock.radius > 0.016 else "plain"
    if style == "turned":
        shares = np.linspace(0, 1, 15)
        beads = 1.1 - 0.3 * shares + 0.25 * np.sin(shares * dice.between(12, 22))
        front_leg = tube(along(front, shares), stock.radius * beads)
    elif style == "cabriole":
        shares = np.linspace(0, 1, 9)
        knee = dice.between(0.012, 0.025) * np.sin(2 * np.pi * shares)[:, None] * (X + Z)
        front = along(front, shares) + knee
        front_leg = stock.bar(front, np.interp(shares, [0, 0.25, 0.85, 1], [1, 1.3, 0.6, 0.8]))
    else:
        front_leg = stock.bar(front, [1, taper])
    parts = both_sides(front_leg, stock.bar(rear, np.linspace(1, taper, len(rear))))
    if seat.height > _BAR_HEIGHT or (
        seat.height > 0.25 and dice.chance(0.5 if stock.radius > 0.014 else 0.2)
    ):
        parts += _stretchers(dice, front, rear, stock)
    if seat.height < _BAR_HEIGHT and dice.chance(0.045):
        parts += _rockers(dice, front_foot, rear_foot)
    return parts


def splayed_legs(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    """Legs that start well under the seat and spread, straight or bent at a knee."""
    gather, spread = dice.between(0.55, 0.95), dice.between(0.95, 1.2)
    has_knee = stock.radius < 0.014 and dice.chance(0.5)
    legs = []
    for v in (1, -1):
        top = seat.joint(gather, gather * v) - 0.2 * seat.thickness * Y
        foot = points(spread * seat.width * 0.46, 0, v * spread * seat.depth * 0.5 - 0.015)
        knee = points(0.85 * foot[0], top[1] - seat.thickness / 2 - 0.03, 0.8 * foot[2])
        legs.append(bent([top, knee, foot], 0.04) if has_knee else np.stack([top, foot]))
    taper = dice.between(0.55, 0.9) if stock.radius > 0.013 else 1.0
    parts = both_sides(*(stock.bar(leg, np.linspace(1, taper, len(leg))) for leg in legs))
    straights = [leg[-2:] for leg in legs]
    bracing = dice.pick({"none": 5 * (seat.height < _BAR_HEIGHT), "stretchers": 3, "wires": 2})
    if bracing == "stretchers":
        parts += _stretchers(dice, straights[0], straights[1], stock)
    elif bracing == "wires":
        low = dice.between(0.45, 0.65)
        for one, other in itertools.permutations(straights):
            parts += both_sides(
                tube([along(one, 0.1), along(other, low)], 0.004),
                tube([along(one, 0.1), mirror(along(one, low))], 0.004),
            )
    if seat.height < _BAR_HEIGHT and dice.chance(0.06):
        parts += _rockers(dice, legs[0][-1], legs[1][-1])
    return parts


def _stretchers(dice: Dice, front: np.ndarray, rear: np.ndarray, stock: Stock) -> list[Part]:
    """Bars between the right-hand legs, each a path [n, 3] from top to foot, and their mirror images."""
    scale, low = dice.between(0.5, 0.8), dice.between(0.5, 0.82)
    layout = dice.pick({"box": 5, "H": 3, "sides": 2, "double": 2, "cross": 0.7})
    ahead, behind = along(front, low), along(rear, low)
    if layout == "cross":
        return both_sides(stock.bar([ahead, mirror(behind)], scale))
    sides, spans = [[ahead, behind]], []
    if layout == "H":
        spans = [mix(ahead, behind, dice.between(0.4, 0.6))]
    elif layout != "sides":
        step = dice.maybe(0.6, 0.05, 0.2)
        spans = [along(front, low - step), along(rear, low - step)]
    if layout == "double":
        sides.append([along(front, low - 0.27), along(rear, low - 0.27)])
    return both_sides(*(stock.bar(side, scale) for side in sides)) + [
        stock.bar([end, mirror(end)], scale) for end in spans
    ]


def _rockers(dice: Dice, front_foot: np.ndarray, rear_foot: np.ndarray) -> list[Part]:
    shares = np.linspace(-dice.between(0.15, 0.3), dice.between(1.35, 1.7), 10)
    runner = mix(front_foot, rear_foot, shares) + (0.09 * shares * (shares - 1))[:, None] * Y
    return both_sides(tube(runner, 0.016, SQUARE))


def sled(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    front, rear = seat.joint(1, 1), seat.joint(1, -dice.between(0.6, 1))
    splay = dice.maybe(0.6, 0.01, 0.04)
    toe = points(front[0] + splay, stock.radius, front[2] + dice.between(0, 0.05))
    heel = points(rear[0] + splay, stock.radius, -seat.depth / 2 - dice.between(0, 0.08))
    parts = both_sides(stock.bar(bent([front, toe, heel, rear], _bend_radius(dice, stock))))
    if seat.height > _BAR_HEIGHT or dice.chance(0.4):
        brace = mix(front, toe, dice.between(0.25, 0.6))
        parts.append(stock.bar([brace, mirror(brace)], 0.9))
    return parts


def cantilever(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    """One bent bar, with no rear legs."""
    drop = seat.thickness * (0.15 if seat.soft else 0.5) * Y
    front, rear = seat.joint(1, 1) - drop, seat.joint(1, -1) - drop
    toe = points(front[0], stock.radius, front[2] + dice.between(-0.02, 0.04))
    heel = points(front[0], stock.radius, -seat.depth / 2 - dice.between(0, 0.08))
    side = np.stack([rear, front, toe, heel])
    return [stock.bar(bent(np.concatenate([side, mirror(side[::-1])]), 1.6 * _bend_radius(dice, stock)))]


def _bend_radius(dice: Dice, stock: Stock) -> float:
    return dice.between(0.035, 0.08) if stock.is_round else dice.maybe(0.4, 0.05, 0.09)


def crossed_legs(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    """Folds flat: an X seen from the front, from the side, or from both."""
    front, rear = seat.joint(1, 1), seat.joint(1, -1)
    toe, heel = front * _ON_FLOOR + stock.radius * Y, rear * _ON_FLOOR + stock.radius * Y
    from_front = both_sides(stock.bar([front, mirror(toe)]), stock.bar([rear, mirror(heel)]))
    from_side = both_sides(stock.bar([front, heel]), stock.bar([rear, toe]))
    layout = dice.pick({"front": 4, "side": 3, "both": 2})
    if layout == "front":
        return from_front + both_sides(stock.bar([toe + 0.03 * Z, heel - 0.03 * Z]))
    if layout == "side":
        return [*from_side, stock.bar([toe, mirror(toe)]), stock.bar([heel, mirror(heel)])]
    return from_front + from_side


def slab_sides(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    """Two boards in place of four legs."""
    top = seat.joint(1, np.linspace(-1, 1, 5))
    spread = dice.between(1, 1.2)
    return both_sides(sheet(np.stack([top, top * (1, 0, spread)]), 1.5 * stock.radius))


def swivel(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    """A column on a star of four or five spokes, with casters or without."""
    spokes = dice.pick({5: 7, 4: 3})
    reach = dice.near(0.25, 0.31, 0.37)
    wheel = dice.between(0.022, 0.032) if dice.chance(0.88 if spokes == 5 else 0.25) else 0.0
    girth = dice.between(0.011, 0.021)
    tip = points(0, 2 * wheel + 0.7 * girth, reach)
    hub = points(0, min(tip[1] + dice.near(0, 0.04, 0.14), 0.6 * seat.height), 0)
    spine = bow(hub, mix(hub, tip, 0.6) + dice.maybe(0.5, 0.01, 0.035) * Y, tip, 4)
    spoke = [tube(spine, girth * np.linspace(1.25, 0.8, 4), ROUND if dice.chance(0.4) else SQUARE)]
    if wheel:
        axle = points(0, wheel, reach - 0.012)
        spoke += [tube([axle - 0.7 * wheel * X, axle + 0.7 * wheel * X], wheel)]
        spoke += [tube([axle, along(spine, 0.97)], 0.007, SQUARE)]
    parts = around(spoke, spokes, dice.pick({0.0: 2, 0.5: 2, dice.between(0, 1): 1}))
    return parts + _column(dice, seat, max(0.0, hub[1] - 0.035))


def pedestal(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    """A column on a disc, a square plate or a trumpet."""
    radius = dice.between(0.38, 0.55) * min(seat.width, 0.62)
    foot = dice.pick({"disc": 4, "trumpet": 4, "plate": 2})
    if foot == "trumpet":
        shares = np.linspace(0, 1, 8)
        heights = 0.01 + dice.between(0.2, 0.6) * seat.height * shares**2.5
        base = lathe([radius, *(0.025 + (radius - 0.025) * (1 - shares) ** 2)], [0, *heights])
    else:
        rim = dice.between(0.01, 0.03)
        base = lathe([radius] * 2, [0, rim], 0.9 * SQUARE if foot == "plate" else None)
    return [base, *_column(dice, seat, 0.005)]


def _column(dice: Dice, seat: Seat, bottom: float) -> list[Part]:
    radius = dice.between(0.018, 0.032)
    underside = seat.height - seat.thickness / 2
    step = bottom + dice.between(0.4, 0.7) * (underside - bottom)
    piston = radius * (1 - dice.maybe(0.6, 0.2, 0.4))
    parts = [lathe([radius, radius, piston, piston], [bottom, step, step + 0.004, seat.height], ROUND)]
    if dice.chance(0.7):
        corner = points(dice.between(0.06, 0.11), seat.height, dice.between(0.08, 0.14))
        parts.append(block(corner, corner * (-1, 0, -1) + (underside - dice.between(0.02, 0.05)) * Y))
    if seat.height > _BAR_HEIGHT:
        ring = circle(dice.between(0.15, 0.22), seat.height * dice.between(0.38, 0.5), 18)
        parts += [tube(ring, 0.009), *around([tube([ring[0] * Y, ring[0]], 0.008)], 3)]
    return parts


def feet(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    """Short stubs under upholstery."""
    splay, taper = dice.maybe(0.3, 0.05, 0.25), dice.between(0.55, 1)
    stubs = []
    for v in (1, -1):
        corner = seat.joint(0.95, 0.95 * v)
        top = corner - 0.3 * seat.thickness * Y
        stubs.append(stock.bar([top, corner * _ON_FLOOR + splay * top[1] * (X + v * Z) / 2], [1, taper]))
    return both_sides(*stubs)
