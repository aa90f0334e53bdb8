"""Table, floor, desk, hanging and wall lamps, in metres. A lamp that leans reaches toward +Z."""

import numpy as np

from sketchzoo.datasets.procedural.curves import X, Y, Z, along, bent, bow, circle, mix, points
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.primitives import (
    ROUND,
    SQUARE,
    Part,
    around,
    ball,
    block,
    both_sides,
    ellipse,
    lathe,
    tube,
    turned,
)


def lamp(dice: Dice) -> list[Part]:
    return dice.pick({_table: 30, _floor: 18, _reaching: 17, _pendant: 15, _chandelier: 10, _sconce: 10})(
        dice
    )


def _fabric_shade(dice: Dice, radius: float, height: float, hangs: bool = False) -> list[Part]:
    """Open at both ends, on spokes that meet at the origin."""
    shares = np.linspace(0, 1, 6)
    top = dice.pick({1.0: 3, dice.between(0.4, 0.85): 6, dice.between(1.1, 1.35): 0.6})
    radii = radius * (1 + (top - 1) * shares - dice.maybe(0.3, -0.2, 0.16) * np.sin(np.pi * shares))
    section = dice.pick({"round": 7, "square": 2, "hexagonal": 0.7})
    outline = {"round": ellipse(20), "square": 0.85 * SQUARE, "hexagonal": ellipse(6)}[section]
    hub = 4 if hangs else 1
    heights = height * (shares - shares[hub])
    # The wall goes up the outside and down the inside, and its two end rings meet.
    wall = lathe([*radii, *(radii[::-1] - 0.004), radii[0]], [*heights, *heights[::-1], heights[0]], outline)
    corners = lathe([radii[hub] - 0.003], [0], outline)[0]
    spokes = [
        tube([corner, -corner], 0.0015, SQUARE)
        for corner in corners[: len(corners) // 2 : 1 + len(corners) // 4]
    ]
    return [wall, *spokes, ball((-0.03 if hangs else 0.03) * Y, (0.028, 0.04, 0.028))]


def _metal_shade(dice: Dice, radius: float) -> list[Part]:
    """A dome, cone or bell that hangs from the origin, with its bulb."""
    shares = np.linspace(0, 1, 7)
    depth = radius * dice.near(0.4, 1, 2)
    spread, drop = {
        "dome": (np.sin(shares * np.pi / 2), 1 - np.cos(shares * np.pi / 2)),
        "cone": (shares, shares),
        "bell": (shares**2, shares),
        "can": (np.minimum(1, 6 * shares), np.maximum(0, 1.2 * shares - 0.2)),
    }[dice.pick({"dome": 4, "cone": 3, "bell": 1.5, "can": 1.5})]
    radii, heights = 0.018 + (radius - 0.018) * spread, -0.02 - depth * drop
    wall = lathe([*radii, *(radii[::-1] - 0.004)], [*heights, *(heights[::-1] - 0.004)])
    return [wall, tube([0.005 * Y, -0.04 * Y], 0.02), ball(-0.06 * Y, min(0.03, 0.4 * radius))]


def _upright_head(dice: Dice, radius: float, socket: np.ndarray) -> list[Part]:
    """What tops a stem that ends at `socket` [3]."""
    kind = dice.pick({"fabric": 7, "globe": 1.2, "mushroom": 1, "uplight": 1})
    if kind == "fabric":
        parts = _fabric_shade(dice, radius, radius * dice.near(0.8, 1.3, 2.2))
    elif kind == "globe":
        parts = [ball(0.7 * radius * Y, 0.75 * radius, 16)]
    else:
        parts = [part * (1, -1 if kind == "uplight" else 1, 1) for part in _metal_shade(dice, radius)]
    return [part + socket for part in parts]


def _hanging_head(dice: Dice, radius: float) -> list[Part]:
    """What hangs from the origin."""
    kind = dice.pick({"metal": 5, "fabric": 3, "globe": 2})
    if kind == "metal":
        return _metal_shade(dice, radius)
    if kind == "globe":
        half_height = radius * dice.near(0.6, 0.9, 1.5)
        return [ball(-0.9 * half_height * Y, (0.85 * radius, half_height, 0.85 * radius), 16)]
    return _fabric_shade(dice, radius, radius * dice.between(0.6, 2), hangs=True)


def _foot(dice: Dice, radius: float) -> Part:
    """Stands on y = 0, and is at least 0.012 high."""
    rim = dice.between(0.012, 0.035)
    kind = dice.pick({"disc": 4, "square": 2, "trumpet": 2, "dome": 1.5, "stepped": 1})
    shares = np.linspace(0, 1, 6)
    if kind == "trumpet":
        return lathe(
            [radius, *(0.01 + (radius - 0.01) * (1 - shares) ** 2)], [0, *(0.012 + radius * shares**2)]
        )
    if kind == "dome":
        return lathe(radius * np.cos(1.45 * shares), 0.45 * radius * np.sin(1.45 * shares))
    if kind == "stepped":
        return lathe(radius * np.array([1, 1, 0.65, 0.65]), rim * np.array([0, 1, 1, 2]))
    return lathe([radius, radius], [0, rim], 0.85 * SQUARE if kind == "square" else None)


def _stand(dice: Dice, height: float, radius: float, vase_chance: float) -> list[Part]:
    """From the floor up to (0, height, 0)."""
    kind = (
        "vase"
        if dice.chance(vase_chance)
        else dice.pick({"rod": 5, "turned": 2, "tripod": 1.3, "balls": 0.7, "column": 1})
    )
    rod = dice.between(0.007, 0.016)
    if kind == "tripod":
        hub = height * dice.between(0.4, 0.92) * Y
        leg = tube([hub, (1.2 * radius + 0.08 * height) * Z], rod)
        return [*around([leg], 3), tube([hub - 0.02 * Y, height * Y], 1.3 * rod)]
    parts = [tube([0.005 * Y, height * Y], rod)]
    shares = np.linspace(0, 1, 14)
    if kind == "vase":
        swell = np.exp(-(((shares - dice.between(0.15, 0.7)) / dice.between(0.22, 0.5)) ** 2))
        parts.append(
            lathe(radius * (0.25 + dice.between(0.5, 1) * swell), 0.8 * height * shares, ellipse(16))
        )
        return parts if swell[0] > 0.3 else [*parts, _foot(dice, 0.8 * radius)]
    if kind == "turned":
        beads = rod * (2.2 + np.sin(shares * dice.between(9, 20)))
        parts.append(lathe(beads, 0.85 * height * shares, ROUND))
    elif kind == "balls":
        count = dice.count(2, 4)
        size = min(0.055, 0.4 * height / count)
        parts += [ball((0.02 + size * (1 + 1.9 * step)) * Y, size, 12) for step in range(count)]
    elif kind == "column":
        half = radius * dice.between(0.2, 0.55)
        parts.append(lathe([half, half * dice.between(0.5, 1)], [0, 0.8 * height], SQUARE))
    return [*parts, _foot(dice, radius)]


def _table(dice: Dice) -> list[Part]:
    height, radius = dice.between(0.22, 0.5), dice.between(0.1, 0.21)
    stand = _stand(dice, height, radius * dice.between(0.45, 0.7), vase_chance=0.4)
    return stand + _upright_head(dice, radius, height * Y)


def _floor(dice: Dice) -> list[Part]:
    height = dice.between(1.1, 1.6)
    parts = _stand(dice, height, dice.between(0.11, 0.19), vase_chance=0.04)
    if dice.chance(0.78):
        return parts + _upright_head(dice, dice.between(0.13, 0.27), height * Y)
    fork = (height - 0.02) * Y
    socket = fork + points(0, dice.between(0.05, 0.2), dice.between(0.18, 0.3))
    branch = [
        tube(bow(fork, socket * Z + fork, socket), 0.008),
        *_upright_head(dice, dice.between(0.07, 0.11), socket),
    ]
    return parts + around(branch, dice.count(2, 4), 0.5)


def _reaching(dice: Dice) -> list[Part]:
    """A jointed, goosenecked or arching arm, on a desk or on the floor."""
    size = dice.between(0.35, 0.55) if dice.chance(0.65) else dice.between(1.2, 1.8)
    root, tip = 0.008 * Y, size * points(0, dice.between(0.85, 1), dice.between(0.25, 0.75))
    rod = dice.between(0.006, 0.01) * (1 + size / 3)
    kind = dice.pick({"jointed": 4, "arching": 4, "gallows": 2})
    elbow = size * points(0, dice.between(0.45, 0.7), -dice.between(0, 0.3))
    if kind == "jointed":
        parts = [tube([root, elbow, tip], rod, SQUARE), tube([elbow - 0.02 * X, elbow + 0.02 * X], 2.2 * rod)]
        if dice.chance(0.5):
            parts.append(
                tube([mix(root, elbow, 0.1), elbow - 0.04 * Z, mix(elbow, tip, 0.85)], 0.6 * rod, SQUARE)
            )
    elif kind == "arching":
        parts = [tube(bow(root, elbow * Z / 2 + dice.between(1.1, 1.5) * size * Y, tip, 14), rod)]
    else:
        parts = [
            tube(bent([root, (tip[1] + 0.06) * Y, tip + 0.06 * Y, tip], dice.maybe(0.6, 0.04, 0.2)), rod)
        ]
    if dice.chance(0.15):
        half = dice.between(0.03, 0.15)
        head = [block((-half, -0.02, -0.02), (half, 0.005, 0.12))]
    else:
        head = _hanging_head(dice, dice.between(0.05, 0.09) * (0.7 + size))
    aim = dice.maybe(0.6, 0.2, 0.9) * (kind != "gallows")
    return [_foot(dice, 0.06 + 0.07 * size), *parts, *(turned(part, X, -aim) + tip for part in head)]


def _pendant(dice: Dice) -> list[Part]:
    """One shade on a cord, or several from a bar or a disc."""
    count = dice.pick({1: 7, 2: 0.6, 3: 2, 5: 0.6})
    radius = dice.between(0.1, 0.28) if count == 1 else dice.between(0.06, 0.11)
    drop, stagger = dice.near(0.12, 0.5, 1), dice.maybe(0.5, 0.1, 0.35)
    if count == 1:
        hooks, canopy = np.zeros((1, 3)), lathe([0.04, 0.06], [-0.03, 0.005])
    elif dice.chance(0.6):
        hooks = points(2.5 * radius * (np.arange(count) - (count - 1) / 2), 0, 0)
        canopy = block(hooks[0] - (0.06, 0.025, 0.04), hooks[-1] + (0.06, 0.005, 0.04))
    else:
        spread = 0.45 * count * radius
        hooks, canopy = circle(spread, 0, count)[:-1], lathe([spread + 0.04] * 2, [-0.025, 0.005])
    head = _hanging_head(dice, radius)
    parts = [canopy]
    for hook in hooks:
        socket = hook - (drop + stagger * dice.between(0, 1)) * Y
        parts += [tube([hook, socket - 0.01 * Y], 0.005), *(part + socket for part in head)]
    return parts


def _candle_or_shade(dice: Dice, socket: np.ndarray) -> list[Part]:
    """A small light on an arm that ends at `socket` [3]."""
    if dice.chance(0.4):
        cup = lathe([0.012, 0.04, 0.012, 0.012], [-0.01, 0.012, 0.012, 0.1], ROUND)
        return [cup + socket, ball(socket + 0.12 * Y, (0.016, 0.03, 0.016))]
    return _upright_head(dice, dice.between(0.055, 0.085), socket)


def _chandelier(dice: Dice) -> list[Part]:
    drop, reach = dice.between(0.3, 0.8), dice.between(0.2, 0.42)
    socket = points(0, dice.between(0.02, 0.18), reach)
    if dice.chance(0.65):
        arm = bow(np.zeros(3), points(0, -dice.between(0.1, 0.3), 0.9 * reach), socket, 8)
    else:
        arm = np.stack([np.zeros(3), reach * Z, socket])
    shares = np.linspace(0, 1, 10)
    body = lathe(0.03 + 0.018 * np.sin(shares * dice.between(6, 14)), 0.3 * shares - 0.08, ROUND)
    parts = [body, tube([np.zeros(3), drop * Y], 0.007), lathe([0.03, 0.065], [drop - 0.03, drop + 0.005])]
    if dice.chance(0.3):
        _, height, radius = along(arm, 0.6)
        parts.append(tube(circle(radius, height, 24), 0.008))
    return parts + around([tube(arm, 0.007), *_candle_or_shade(dice, socket)], dice.count(3, 6))


def _sconce(dice: Dice) -> list[Part]:
    """On a wall at z = 0."""
    half = dice.between(0.04, 0.07)
    plate = tube(
        [-0.01 * Z, 0.012 * Z], half, (SQUARE if dice.chance(0.5) else ellipse(16)) * (1, dice.between(1, 2))
    )
    side, reach, rise = dice.maybe(0.3, 0.11, 0.17), dice.between(0.14, 0.3), dice.between(0.05, 0.14)
    hangs = dice.chance(0.4)
    socket = points(side, -rise / 2 if hangs else rise, reach)
    corner = points(side, (1 if hangs else -1) * dice.maybe(0.5, 0.04, 0.15), reach)
    arm = tube(bent([np.zeros(3), corner, socket], dice.maybe(0.75, 0.04, 0.15)), 0.008)
    if hangs:
        light = [part + socket for part in _hanging_head(dice, dice.between(0.06, 0.1))]
    else:
        light = _candle_or_shade(dice, socket)
    return [plate, *(both_sides(arm, *light) if side else [arm, *light])]
