"""Ways to fill a chair's back."""

import dataclasses
import math

import numpy as np

from sketchzoo.datasets.procedural.chair_surfaces import Back, Stock, Surround
from sketchzoo.datasets.procedural.curves import Y, Z, bent, bow, crowded_at_ends
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.primitives import SQUARE, Part, block, both_sides, sheet, tube

_ACROSS = crowded_at_ends(9)


def framed(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    """Two posts and a top rail, or one hoop, round slats, spindles, rungs, a cross, a splat or a panel."""
    is_hoop = back.squareness < math.inf
    top = 1.0 if is_hoop else 1 - dice.maybe(0.35, 0.03, 0.09)
    board = dice.between(0.9, 1.5) * stock.radius
    rail = dice.near(0.035, 0.06, 0.14) / back.height
    parts = _hoop(back, stock) if is_hoop else [*posts(back, stock), back.panel(top - rail, top, board)]
    top -= 0 if is_hoop else rail / 2

    filling = dice.pick(
        {"slats": 5, "spindles": 3, "ladder": 4, "cross": 1.2, "splat": 2, "panel": 4, "grid": 0.6, "open": 1}
    )
    bottom = dice.maybe(0.6, 0.15, 0.35)
    if filling == "open":
        return parts
    if filling == "panel":
        return [*parts, back.panel(bottom, top, board * dice.between(0.6, 2))]
    if filling in ("ladder", "grid"):
        rungs = dice.count(1, 4) if filling == "ladder" else dice.count(3, 5)
        levels = np.linspace(dice.between(0.05, 0.3), top, rungs + 2)[1:-1]
        half = (top - levels[-1]) * (dice.between(0.12, 0.35) if filling == "ladder" else 0.1)
        parts += [back.panel(level - half, level + half, 0.7 * board) for level in levels]
        if filling == "ladder":
            return parts
    if bottom:
        parts.append(back.panel(bottom - 0.035, bottom + 0.035, board))
    return parts + _uprights(dice, back, filling, np.linspace(bottom, top, 7), 0.6 * board)


def _uprights(dice: Dice, back: Back, filling: str, t: np.ndarray, thickness: float) -> list[Part]:
    """Members that climb the levels `t` [n], from one rail to another."""
    if filling == "cross":
        return both_sides(tube(back.at(np.linspace(-1, 1, len(t)), t), 0.011, SQUARE))
    if filling == "splat":
        wave = dice.maybe(0.6, 0.2, 0.45) * np.sin(np.linspace(0, dice.between(4, 8), len(t)))
        halves = dice.between(0.22, 0.5) * (1 + wave)
        return [sheet(back.at(halves[:, None] * [-1, 0, 1], t[:, None]), thickness)]
    count = dice.count(3, 8) if filling == "spindles" else dice.count(2, 6)
    fan = np.linspace(1 - dice.maybe(0.3, 0.15, 0.4), 1, len(t))
    places = np.linspace(-1, 1, count + 2)[1:-1, None] * fan
    if filling == "spindles":
        radius = dice.between(0.005, 0.01)
        return [tube(back.at(u, t)[::2], radius) for u in places]
    half = (0.12 if filling == "grid" else dice.between(0.2, 0.65)) / (count + 1)
    return [sheet(back.at(u[:, None] + [-half, half], t[:, None]), thickness) for u in places]


def posts(back: Back, stock: Stock, top: float = 1.0) -> list[Part]:
    return both_sides(stock.bar(back.at(1, np.linspace(0, top, 7)), 0.92))


def _hoop(back: Back, stock: Stock) -> list[Part]:
    climb = np.array([0, 0.25, 0.5, 0.65, 0.8, 0.92])
    outline = np.concatenate([back.at(-1, climb), back.at(_ACROSS, 1), back.at(1, climb[::-1])])
    return [stock.bar(outline, 0.85)]


def solid(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    """One upholstered slab."""
    return [back.panel(0, 1, dice.near(0.03, 0.055, 0.1), back.seat.soft)]


def pad_on_posts(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    bottom = dice.near(0.1, 0.45, 0.7)
    thickness = dice.near(0.012, 0.025, 0.06)
    frame = _hoop(back, stock) if back.squareness < math.inf else posts(back, stock, 0.95)
    return [*frame, back.panel(bottom, 1, thickness, thickness > 0.03 and back.seat.soft)]


def planks(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    """Boards side by side, as on a garden chair."""
    edges = np.linspace(-1, 1, dice.count(4, 7) + 1)
    t = np.linspace(0, 1, 6)[:, None]
    boards = [sheet(back.at([u, u + 0.88 * (edges[1] + 1)], t), 0.02) for u in edges[:-1]]
    return [*boards, *(back.panel(level, level + 0.07, 0.035) - 0.015 * Z for level in (0.3, 0.62))]


def office(dice: Dice, back: Back, stock: Stock) -> list[Part]:
    """A cushion that meets the seat or hangs on a spine, perhaps with a headrest."""
    seat = back.seat
    thickness = dice.near(0.025, 0.055, 0.11)
    bottom = dice.maybe(0.6, 0.08, 0.22) / back.height
    squareness = math.inf
    if bottom:  # A hanging cushion is rounded at all four corners, in place of the top two.
        squareness, back = dice.near(2.2, 4.5, 10), dataclasses.replace(back, squareness=math.inf)
    parts = [back.panel(bottom, 1, thickness, seat.soft, squareness)]
    if bottom:
        under = seat.at(0, -0.2) - seat.thickness / 2 * Y
        holder = back.at(0, (1 + bottom) / 2)
        behind = (thickness / 2 + 0.015) * Z
        elbow = back.at(0, 0) * Z + under * Y - behind - (0.02 + back.hollow) * Z
        spine = bent(
            [under, elbow, holder - behind, back.at(0, (1.15 + bottom) / 2) - 0.25 * thickness * Z], 0.05
        )
        parts.append(tube(spine, 0.009, SQUARE * (dice.between(2, 5), 1)))
    if back.height > 0.5 and dice.chance(0.3):
        head = back.at(0, 1) + dice.between(0.07, 0.12) * Y
        half = np.array([dice.between(0.1, 0.16), dice.between(0.05, 0.075), 0.03])
        parts += [
            block(head - half, head + half, 0.03),
            tube([back.at(0, 0.9), head], 0.008, SQUARE * (3, 1)),
        ]
    return parts


def shell(dice: Dice, back: Back, reaches_floor: bool = False) -> Part:
    """Seat and back bent from one sheet, which may go on over the front edge to make its own base."""
    seat = back.seat
    bend = dice.between(0.2, 0.4)
    front = seat.at(_ACROSS, np.array([1, 0.92, 0.7, 0.35, 0, -0.3])[:, None])
    rows = [
        front,
        bow(seat.at(_ACROSS, -0.5), back.at(_ACROSS, 0), back.at(_ACROSS, bend), 6),
        back.at(_ACROSS, np.array([0.52, 0.68, 0.82, 0.93, 1])[:, None]),
    ]
    if reaches_floor:
        lip = front[0] + 0.07 * Z
        toe = front[0] * (1, 0, 0) + seat.thickness / 2 * Y + dice.between(-0.35, 0.5) * seat.depth * Z
        heel = toe * (1, 1, 0) - dice.between(0.55, 0.7) * seat.depth * Z
        corners = np.stack([heel, toe, lip, front[0]], axis=1)
        if toe[0, 2] < 0:  # A slanting leg needs its foot in front.
            corners[:, 0, 2] = 0.45 * seat.depth
        rows.insert(0, np.stack([bent(column, 0.09)[:-1] for column in corners], axis=1))
    return sheet(np.concatenate(rows), seat.thickness, seat.soft)


def horseshoe(dice: Dice, surround: Surround, stock: Stock) -> list[Part]:
    """A rail or a band round the sitter, on spindles."""
    if dice.chance(0.45):
        rail = surround.wall(dice.between(0.5, 0.8), 1.6 * stock.radius, soft=False)
    else:
        rail = stock.bar(surround.at(np.linspace(-1, 1, 25), 1))
    # Each spindle stands on one of the rail's 25 stations.
    step = dice.pick({2: 3, 3: 2, 4: 2, 8: 3})
    return [rail] + [
        stock.bar(surround.at(u, np.linspace(0, 1, 4)), 0.9 if step == 8 or abs(u) == 1 else 0.5)
        for u in np.linspace(-1, 1, 25)[::step]
    ]
