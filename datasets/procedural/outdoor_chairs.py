"""Loungers, deck chairs and folding chairs."""

import dataclasses

import numpy as np

from sketchzoo.datasets.procedural import chair_arms as arms
from sketchzoo.datasets.procedural import chair_backs as backs
from sketchzoo.datasets.procedural import chair_bases as bases
from sketchzoo.datasets.procedural.chair_proportions import timber, tubing, usual_back, usual_seat
from sketchzoo.datasets.procedural.chair_surfaces import Seat, Stock
from sketchzoo.datasets.procedural.curves import Y, Z, bent, bow, mix, points
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.primitives import (
    SQUARE,
    Part,
    both_sides,
    mirror,
    sheet,
    tube,
)


def lounger(dice: Dice) -> list[Part]:
    """Low and leaning: garden, deck and easy chairs, some with a leg rest."""
    is_garden = dice.chance(0.35)
    stock = timber(dice) if is_garden or dice.chance(0.5) else tubing(dice)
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
    back = usual_back(dice, seat, dice.near(0.4, 0.6, 0.78), rounded=0.6 if is_garden else 0.2)
    back = dataclasses.replace(back, lean=dice.near(0.2, 0.38, 0.8))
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
    heel = rear * (1, 0, 1) + (0, stock.radius, -dice.between(0.08, 0.35))
    board = stock.section * (0.8, 1 if stock.is_round else dice.between(1.2, 2.4))
    rail = np.stack([front - 0.02 * Y, rear - 0.03 * Y, heel])
    return both_sides(tube([front, front * (1, 0, 1)], stock.radius, board), tube(rail, stock.radius, board))


def folding(dice: Dice) -> list[Part]:
    is_wooden = dice.chance(0.4)
    stock = Stock(dice.between(0.012, 0.017), False) if is_wooden else Stock(dice.between(0.009, 0.013), True)
    seat = usual_seat(dice, dice.near(0.012, 0.02, 0.04), rounded=0)
    seat = dataclasses.replace(
        seat, width=0.92 * seat.width, depth=0.86 * seat.depth, narrowing=0, inset=0.008
    )
    top = _slatted(dice, seat) if is_wooden and dice.chance(0.6) else [seat.solid()]
    if dice.chance(0.35):  # a director's or a camping chair
        back = usual_back(dice, seat, dice.between(0.35, 0.5), rounded=0)
        parts = [*top, *bases.crossed_legs(dice, seat, stock), *backs.pad_on_posts(dice, back, stock)]
        return parts + (arms.on_posts(dice, back, stock) if dice.chance(0.7) else [])

    # One straight bar on each side is both front leg and back post. A prop behind holds it up.
    seat_hinge = seat.joint(1, dice.between(-0.55, 0.05))
    toe = points(seat_hinge[0], stock.radius, seat.depth * dice.between(0.42, 0.66))
    crown = mix(toe, seat_hinge, 1 + dice.between(0.33, 0.44) / seat.height)
    prop_top = mix(seat_hinge, crown, dice.between(0.15, 0.35)) if dice.chance(0.5) else seat.joint(1, 0.6)
    heel = points(toe[0], stock.radius, min(prop_top[2] - 0.12, -seat.depth * dice.between(0.55, 0.85)))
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


def _slatted(dice: Dice, seat: Seat) -> list[Part]:
    """The seat as boards across two rails."""
    edges = np.linspace(-1, 1, dice.count(5, 9) + 1)
    across = np.array([-1, 1])
    boards = [sheet(seat.at(across, np.array([[v], [v + 0.85 * (edges[1] + 1)]])), 0.018) for v in edges[:-1]]
    rails = both_sides(tube(seat.joint(1, across) - 0.015 * Y, 0.02, SQUARE))
    return [*boards, *rails]


def deck_chair(dice: Dice) -> list[Part]:
    """A sling between the tips of two crossed frames."""
    stock = Stock(dice.between(0.012, 0.02), dice.chance(0.3))
    side = dice.between(0.25, 0.32)
    head = points(side, dice.between(0.72, 0.98), -dice.between(0.35, 0.55))
    knee = points(side, dice.between(0.3, 0.42), dice.between(0.35, 0.48))
    toe = points(side, stock.radius, knee[2] - dice.between(0, 0.15))
    heel = points(side, stock.radius, head[2] - dice.between(-0.05, 0.15))
    parts = both_sides(stock.bar([head, toe]), stock.bar([knee, heel]))
    if dice.chance(0.7):
        parts += both_sides(stock.bar([mix(head, toe, dice.between(0.25, 0.4)), mix(heel, knee, 0.15)], 0.8))
    parts += [stock.bar([end, mirror(end)], 0.85) for end in (head, knee, toe, heel)]
    edge = bow(knee, points(side, dice.between(0, 0.2), -dice.between(0, 0.2)), head, 10)
    return [*parts, sheet(edge[:, None] * points([-0.88, 0.88], 1, 1), 0.008)]
