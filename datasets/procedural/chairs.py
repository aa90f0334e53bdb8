"""Families of chairs. Each chooses its proportions, then a base, a back and arms that suit it."""

import dataclasses
import math

import numpy as np

from sketchzoo.datasets.procedural import chair_arms as arms
from sketchzoo.datasets.procedural import chair_backs as backs
from sketchzoo.datasets.procedural import chair_bases as bases
from sketchzoo.datasets.procedural.armchairs import armchair
from sketchzoo.datasets.procedural.chair_surfaces import Back, Seat, Stock, Surround
from sketchzoo.datasets.procedural.curves import Y, Z, bent, crowded_at_ends, mix, points
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.primitives import SQUARE, Part, both_sides, mirror, sheet, tube


def chair(dice: Dice) -> list[Part]:
    families = {
        _wooden: 24,
        _office: 16,
        _tubular: 12,
        _padded: 10,
        armchair: 9,
        _tub: 8,
        _shell: 7,
        _lounger: 6,
        _folding: 5,
        _stool: 3,
    }
    return dice.pick(families)(dice)


def _seat(dice: Dice, thickness: float, rounded: float, tall: float = 0.08) -> Seat:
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


def _back(dice: Dice, seat: Seat, height: float, rounded: float) -> Back:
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


def _timber(dice: Dice) -> Stock:
    return Stock(dice.near(0.014, 0.019, 0.029), is_round=dice.chance(0.25))


def _tubing(dice: Dice) -> Stock:
    return Stock(dice.near(0.007, 0.011, 0.016), is_round=dice.chance(0.8))


def _slatted(dice: Dice, seat: Seat) -> list[Part]:
    """The seat as boards across two rails."""
    edges = np.linspace(-1, 1, dice.count(5, 9) + 1)
    across = np.array([-1, 1])
    boards = [sheet(seat.at(across, np.array([[v], [v + 0.85 * (edges[1] + 1)]])), 0.018) for v in edges[:-1]]
    rails = both_sides(tube(seat.joint(1, across) - 0.015 * Y, 0.02, SQUARE))
    return [*boards, *rails]


def _wooden(dice: Dice) -> list[Part]:
    stock = _timber(dice)
    seat = _seat(dice, dice.near(0.018, 0.03, 0.07), rounded=0.25)
    seat = dataclasses.replace(seat, inset=stock.radius + dice.maybe(0.6, 0.003, 0.018))
    if dice.chance(0.03):
        seat = dataclasses.replace(seat, width=seat.width * dice.between(1.5, 2.6), narrowing=0)  # a bench
    back = _back(dice, seat, dice.near(0.3, 0.49, 0.68), rounded=0.6 if seat.squareness < 4 else 0.08)
    base = dice.pick({bases.upright_legs: 10, bases.splayed_legs: 1, bases.slab_sides: 0.25})
    parts = [seat.solid(), *base(dice, seat, stock), *backs.framed(dice, back, stock)]
    if base is bases.upright_legs and dice.chance(0.7):
        parts += _apron(dice, seat)
    if dice.chance(0.25):
        parts += dice.pick({arms.on_posts: 3, arms.bent_bar: 1})(dice, back, stock)
    return parts


def _apron(dice: Dice, seat: Seat) -> list[Part]:
    """Rails under the seat, from leg to leg."""
    drop = (seat.thickness / 2 + dice.between(0.03, 0.065)) * Y
    run = crowded_at_ends(2 if seat.squareness == math.inf else 7)
    side, front, rear = (
        sheet(np.stack([top, top - drop]), 0.02)
        for top in (seat.joint(1, run), seat.joint(run, 1), seat.joint(run, -1))
    )
    return [*both_sides(side), front, rear]


def _padded(dice: Dice) -> list[Part]:
    stock = _timber(dice)
    seat = _seat(dice, dice.near(0.05, 0.09, 0.15), rounded=0.2)
    seat = dataclasses.replace(seat, inset=stock.radius + 0.008)
    back = _back(dice, seat, dice.near(0.28, 0.52, 0.68), rounded=0.2)
    base = dice.pick({bases.upright_legs: 10, bases.splayed_legs: 1, bases.sled: 0.5, bases.cantilever: 0.7})
    filling = dice.pick({backs.solid: 3, backs.pad_on_posts: 1})
    parts = [seat.solid(), *base(dice, seat, stock), *filling(dice, back, stock)]
    if dice.chance(0.3):
        parts += dice.pick({arms.on_posts: 2, arms.closed: 2, arms.bent_bar: 1})(dice, back, stock)
    return parts


def _tubular(dice: Dice) -> list[Part]:
    stock = _tubing(dice)
    seat = _seat(dice, dice.near(0.012, 0.03, 0.08), rounded=0.45, tall=0.12)
    seat = dataclasses.replace(seat, inset=stock.radius + 0.004)
    back = _back(dice, seat, dice.near(0.28, 0.39, 0.58), rounded=0.4)
    base = dice.pick({bases.upright_legs: 5, bases.cantilever: 3, bases.sled: 1.5, bases.splayed_legs: 1})
    filling = dice.pick({backs.pad_on_posts: 6, backs.framed: 2, backs.solid: 1})
    parts = [seat.solid(), *base(dice, seat, stock), *filling(dice, back, stock)]
    if dice.chance(0.45):
        parts += dice.pick({arms.bent_bar: 5, arms.on_posts: 1, arms.loops: 1})(dice, back, stock)
    return parts


def _office(dice: Dice) -> list[Part]:
    stock = _tubing(dice)
    seat = _seat(dice, dice.near(0.035, 0.07, 0.13), rounded=0.8, tall=0.05)
    seat = dataclasses.replace(
        seat, width=seat.width + 0.03, height=seat.height + 0.02, soft=dice.chance(0.75), inset=0.02
    )
    back = _back(dice, seat, dice.near(0.36, 0.55, 0.82), rounded=0.7)
    back = dataclasses.replace(back, flare=back.flare - dice.maybe(0.5, 0.05, 0.25))
    base = dice.pick({bases.swivel: 9, bases.pedestal: 1})
    parts = [seat.solid(), *base(dice, seat, stock), *backs.office(dice, back, stock)]
    if dice.chance(0.72):
        parts += dice.pick({arms.on_stalks: 1, arms.loops: 1})(dice, back, stock)
    return parts


def _modern_base(dice: Dice, seat: Seat) -> list[Part]:
    base = dice.pick({bases.splayed_legs: 5, bases.swivel: 2, bases.pedestal: 2, bases.sled: 1})
    is_wooden = base is bases.splayed_legs and dice.chance(0.35)
    return base(dice, seat, Stock(dice.between(0.015, 0.021), True) if is_wooden else _tubing(dice))


def _shell(dice: Dice) -> list[Part]:
    is_ribbon = dice.chance(0.14)
    seat = _seat(dice, dice.near(0.01, 0.014, 0.055), rounded=0.0 if is_ribbon else 0.75, tall=0.12)
    seat = dataclasses.replace(seat, dish=dice.maybe(0.7, 0.01, 0.06), squareness=seat.squareness + 1.5)
    back = _back(dice, seat, dice.near(0.3, 0.4, 0.62), rounded=0.75)
    back = dataclasses.replace(back, lean=back.lean + 0.07, flare=back.flare - dice.maybe(0.5, 0.05, 0.25))
    if is_ribbon:
        return [backs.shell(dice, back, reaches_floor=True)]
    # The shell leaves the seat's plane toward the rear, so the base holds on further forward.
    return [backs.shell(dice, back), *_modern_base(dice, dataclasses.replace(seat, inset=0.115))]


def _tub(dice: Dice) -> list[Part]:
    build = dice.pick({"bucket": 4, "horseshoe": 3, "upholstered": 3})
    thickness = {"bucket": 0.025, "horseshoe": 0.035, "upholstered": 0.14}[build] * dice.between(0.6, 1.5)
    seat = _seat(dice, thickness, rounded=1, tall=0.08 * (build != "upholstered"))
    seat = dataclasses.replace(seat, squareness=dice.near(2, 2.6, 5), narrowing=0, inset=0.015)
    arm_height = thickness / 2 + dice.between(0.08 if build == "bucket" else 0.17, 0.26)
    is_tall = build != "horseshoe" and dice.chance(0.25)
    surround = Surround(
        seat,
        reach=dice.between(1.75, 2.3),
        back_height=arm_height + (dice.between(0.3, 0.5) if is_tall else dice.near(0, 0.15, 0.28)),
        arm_height=arm_height,
        shoulder=dice.between(0.4, 0.65),
        softness=dice.between(0.14, 0.4),
        lean=dice.between(0.05, 0.28),
        belly=dice.between(0.02, 0.08) if build == "bucket" else dice.maybe(0.4, 0, 0.03),
    )
    if build == "horseshoe":
        stock = Stock(dice.between(0.011, 0.02), dice.chance(0.8))
        base = dice.pick({bases.upright_legs: 6, bases.splayed_legs: 2, bases.swivel: 1})
        return [seat.solid(), *backs.horseshoe(dice, surround, stock), *base(dice, seat, stock)]
    if build == "bucket":
        return [seat.solid(), surround.wall(0, thickness, seat.soft), *_modern_base(dice, seat)]
    seat = dataclasses.replace(seat, width=seat.width + 0.12, depth=seat.depth + 0.1, inset=0.03)
    wall = dataclasses.replace(surround, seat=seat).wall(0, dice.between(0.05, 0.11), seat.soft)
    if dice.chance(0.45):
        return [seat.solid(), wall, *_modern_base(dice, seat)]
    clearance = dice.between(0.02, 0.16)
    drum = dataclasses.replace(
        seat, height=(seat.height + clearance) / 2, thickness=seat.height - clearance, slope=0, soft=False
    )
    return [seat.solid(), wall, drum.solid(), *bases.feet(dice, drum, _timber(dice))]


def _lounger(dice: Dice) -> list[Part]:
    """Low and leaning: garden, deck and easy chairs, some with a leg rest."""
    is_garden = dice.chance(0.35)
    stock = _timber(dice) if is_garden or dice.chance(0.5) else _tubing(dice)
    thickness = 0.02 if is_garden else dice.near(0.012, 0.05, 0.14)
    seat = Seat(
        width=dice.between(0.5, 0.66),
        depth=dice.between(0.48, 0.64),
        height=dice.between(0.26, 0.38),
        thickness=thickness,
        slope=dice.between(0.08, 0.3),
        soft=thickness > 0.04 and dice.chance(0.7),
        inset=stock.radius,
    )
    back = _back(dice, seat, dice.near(0.4, 0.6, 0.78), rounded=0.6 if is_garden else 0.2)
    back = dataclasses.replace(back, lean=dice.near(0.25, 0.42, 0.85))
    if is_garden:
        parts = [*_slatted(dice, seat), *backs.planks(dice, back, stock), *_raked_legs(dice, seat, stock)]
        return parts + arms.on_posts(dice, back, stock)
    base = dice.pick(
        {bases.upright_legs: 3, _raked_legs: 2, bases.sled: 2, bases.cantilever: 2}
        | {bases.crossed_legs: 1.5, bases.swivel: 1, bases.pedestal: 0.7}
    )
    parts = [seat.solid(), back.panel(0, 1, thickness, seat.soft), *base(dice, seat, stock)]
    if dice.chance(0.6):
        parts += backs.posts(back, stock)
    if dice.chance(0.65):
        parts += dice.pick({arms.on_posts: 1, arms.bent_bar: 1})(dice, back, stock)
    if dice.chance(0.2):
        knee = seat.at(np.array([-1, 1]), 0.92)
        toe = knee * (1, dice.between(0.35, 0.9), 1) + dice.between(0.35, 0.6) * Z
        prop = mix(knee[1], toe[1], 0.75) * (0.92, 1, 1)
        parts += [sheet(np.stack([knee, toe]), thickness, seat.soft)]
        parts += both_sides(stock.bar([prop, prop * (1, 0, 1)]))
    return parts


def _raked_legs(dice: Dice, seat: Seat, stock: Stock) -> list[Part]:
    """Upright front legs, and side rails that run on down to the floor behind."""
    front, rear = seat.joint(1, 0.85), seat.joint(1, -1)
    heel = rear * (1, 0, 1) + (0, stock.radius, -dice.between(0.15, 0.4))
    board = stock.section * (0.8, 1 if stock.is_round else dice.between(1.2, 2.4))
    rail = np.stack([front - 0.02 * Y, rear - 0.03 * Y, heel])
    return both_sides(tube([front, front * (1, 0, 1)], stock.radius, board), tube(rail, stock.radius, board))


def _folding(dice: Dice) -> list[Part]:
    is_wooden = dice.chance(0.4)
    stock = Stock(dice.between(0.012, 0.017), False) if is_wooden else Stock(dice.between(0.009, 0.013), True)
    seat = _seat(dice, dice.near(0.012, 0.02, 0.04), rounded=0)
    seat = dataclasses.replace(seat, narrowing=0, inset=0.008)
    top = _slatted(dice, seat) if is_wooden and dice.chance(0.6) else [seat.solid()]
    if dice.chance(0.35):  # a director's or a camping chair
        back = _back(dice, seat, dice.between(0.35, 0.5), rounded=0)
        parts = [*top, *bases.crossed_legs(dice, seat, stock), *backs.pad_on_posts(dice, back, stock)]
        return parts + (arms.on_posts(dice, back, stock) if dice.chance(0.7) else [])

    # One straight bar on each side is both front leg and back post. A prop behind holds it up.
    seat_hinge = seat.joint(1, dice.between(-0.75, -0.35))
    toe = points(seat_hinge[0], stock.radius, seat.depth * dice.between(0.35, 0.58))
    crown = mix(toe, seat_hinge, 1 + dice.between(0.33, 0.44) / seat.height)
    prop_top = mix(seat_hinge, crown, dice.between(0.15, 0.35)) if dice.chance(0.5) else seat.joint(1, 0.6)
    heel = points(toe[0], stock.radius, min(prop_top[2] - 0.12, -seat.depth * dice.between(0.5, 0.7)))
    if is_wooden:
        parts = both_sides(stock.bar([toe, crown]))
    else:
        parts = [stock.bar(bent([toe, crown, mirror(crown), mirror(toe)], dice.between(0.04, 0.13)))]
    parts += both_sides(stock.bar([prop_top, heel]))
    for upper, foot in ((seat_hinge, toe), (prop_top, heel)):
        if dice.chance(0.8):
            brace = mix(foot, upper, dice.maybe(0.7, 0.1, 0.3))
            parts.append(stock.bar([brace, mirror(brace)], 0.85))
    edge = mix(seat_hinge, crown, np.array([dice.between(0.4, 0.7), 0.95]))
    u = np.linspace(-1, 1, 7)
    rest = edge[:, None] * points(u, 1, 1) - points(0, 0, dice.between(0, 0.03) * (1 - u**2))
    return [*top, *parts, sheet(rest, 0.014)]


def _stool(dice: Dice) -> list[Part]:
    seat = _seat(dice, dice.near(0.02, 0.04, 0.14), rounded=0.55, tall=0.45)
    width = dice.between(0.3, 0.42)
    seat = dataclasses.replace(
        seat,
        width=width * (1 + dice.maybe(0.25, 0.2, 1.6) * (seat.height < 0.5)),
        depth=width,
        squareness=2 if seat.squareness < 5 else seat.squareness,
        narrowing=0,
        slope=0,
        inset=0.035,
    )
    base = dice.pick(
        {bases.upright_legs: 5, bases.splayed_legs: 4, bases.pedestal: 1.5, bases.swivel: 0.7}
        | {bases.crossed_legs: 0.7, bases.slab_sides: 0.5}
    )
    return [seat.solid(), *base(dice, seat, _timber(dice) if dice.chance(0.7) else _tubing(dice))]
