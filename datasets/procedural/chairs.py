"""Families of chairs. Each chooses its proportions, then a base, a back and arms that suit it."""

import dataclasses
import math

import numpy as np

from sketchzoo.datasets.procedural import chair_arms as arms
from sketchzoo.datasets.procedural import chair_backs as backs
from sketchzoo.datasets.procedural import chair_bases as bases
from sketchzoo.datasets.procedural.armchairs import armchair
from sketchzoo.datasets.procedural.chair_proportions import timber, tubing, usual_back, usual_seat
from sketchzoo.datasets.procedural.chair_surfaces import Seat
from sketchzoo.datasets.procedural.curves import Y, Z, crowded_at_ends, points
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.moulded_chairs import bowl, shell, tub
from sketchzoo.datasets.procedural.outdoor_chairs import deck_chair, folding, lounger
from sketchzoo.datasets.procedural.primitives import Part, both_sides, sheet, tube


def chair(dice: Dice) -> list[Part]:
    families = {
        _wooden: 24,
        _office: 16,
        _tubular: 12,
        _padded: 10,
        armchair: 9,
        tub: 8,
        shell: 7,
        lounger: 6,
        folding: 5,
        _stool: 2.5,
        bowl: 2,
        deck_chair: 1,
    }
    stretch = np.array([dice.near(0.92, 1.03, 1.16), 1, dice.near(0.9, 0.98, 1.1)])
    return [part * stretch for part in dice.pick(families)(dice)]


def _wooden(dice: Dice) -> list[Part]:
    stock = timber(dice)
    seat = usual_seat(dice, dice.near(0.018, 0.03, 0.07), rounded=0.25)
    seat = dataclasses.replace(seat, inset=stock.radius + dice.maybe(0.6, 0.003, 0.018))
    if dice.chance(0.03):
        seat = dataclasses.replace(seat, width=seat.width * dice.between(1.5, 2.6), narrowing=0)  # a bench
    back = usual_back(dice, seat, dice.near(0.3, 0.49, 0.68), rounded=0.6 if seat.squareness < 4 else 0.08)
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
    stock = timber(dice)
    seat = usual_seat(dice, dice.near(0.05, 0.09, 0.15), rounded=0.2)
    seat = dataclasses.replace(seat, inset=stock.radius + 0.008)
    back = usual_back(dice, seat, dice.near(0.28, 0.52, 0.68), rounded=0.2)
    base = dice.pick({bases.upright_legs: 10, bases.splayed_legs: 1, bases.sled: 0.5, bases.cantilever: 0.7})
    filling = dice.pick({backs.solid: 3, backs.pad_on_posts: 1})
    parts = [seat.solid(), *base(dice, seat, stock), *filling(dice, back, stock)]
    if dice.chance(0.3):
        parts += dice.pick({arms.on_posts: 2, arms.closed: 2, arms.bent_bar: 1})(dice, back, stock)
    return parts


def _tubular(dice: Dice) -> list[Part]:
    stock = tubing(dice)
    seat = usual_seat(dice, dice.near(0.012, 0.03, 0.08), rounded=0.45, tall=0.12)
    seat = dataclasses.replace(seat, inset=stock.radius + 0.004)
    back = usual_back(dice, seat, dice.near(0.28, 0.39, 0.58), rounded=0.4)
    base = dice.pick({bases.upright_legs: 5, bases.cantilever: 3, bases.sled: 1.5, bases.splayed_legs: 1})
    filling = dice.pick({backs.pad_on_posts: 6, backs.framed: 2, backs.solid: 1})
    parts = [seat.solid(), *base(dice, seat, stock), *filling(dice, back, stock)]
    if dice.chance(0.45):
        parts += dice.pick({arms.bent_bar: 5, arms.on_posts: 1, arms.loops: 1})(dice, back, stock)
    return parts


def _office(dice: Dice) -> list[Part]:
    stock = tubing(dice)
    seat = usual_seat(dice, dice.near(0.035, 0.07, 0.13), rounded=0.8, tall=0.05)
    seat = dataclasses.replace(
        seat, width=seat.width + 0.03, height=seat.height + 0.02, soft=dice.chance(0.75), inset=0.02
    )
    back = usual_back(dice, seat, dice.near(0.36, 0.55, 0.82), rounded=0.7)
    back = dataclasses.replace(back, flare=back.flare - dice.maybe(0.5, 0.05, 0.25))
    base = dice.pick({bases.swivel: 9, bases.pedestal: 1})
    parts = [seat.solid(), *base(dice, seat, stock), *backs.office(dice, back, stock)]
    if dice.chance(0.72):
        parts += dice.pick({arms.on_stalks: 1, arms.loops: 1})(dice, back, stock)
    if base is bases.pedestal and dice.chance(0.4):
        parts += _footrest(dice, seat)
    return parts


def _footrest(dice: Dice, seat: Seat) -> list[Part]:
    """Hangs from the front edge, as on a barber's chair."""
    knee = seat.joint(0.4, 0.9)
    heel = knee * (1, dice.between(0.25, 0.45), 1) + dice.between(0.08, 0.2) * Z
    toe = heel + points(0, 0.03, dice.between(0.08, 0.16))
    return [
        *both_sides(tube([knee, heel], 0.012)),
        sheet(np.stack([heel, toe])[:, None] * points([-1.5, 1.5], 1, 1), 0.02),
    ]


def _stool(dice: Dice) -> list[Part]:
    seat = usual_seat(dice, dice.near(0.02, 0.04, 0.14), rounded=0.55, tall=0.45)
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
    return [seat.solid(), *base(dice, seat, timber(dice) if dice.chance(0.7) else tubing(dice))]
