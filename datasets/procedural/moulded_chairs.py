"""Chairs whose seat and back are one curved form: shells, tubs and bowls."""

import dataclasses
import math

import numpy as np

from sketchzoo.datasets.procedural import chair_backs as backs
from sketchzoo.datasets.procedural import chair_bases as bases
from sketchzoo.datasets.procedural.chair_proportions import timber, tubing, usual_back, usual_seat
from sketchzoo.datasets.procedural.chair_surfaces import Seat, Stock, Surround
from sketchzoo.datasets.procedural.curves import X, Y
from sketchzoo.datasets.procedural.dice import Dice
from sketchzoo.datasets.procedural.primitives import (
    Part,
    lathe,
    turned,
)


def shell(dice: Dice) -> list[Part]:
    is_ribbon = dice.chance(0.14)
    seat = usual_seat(dice, dice.near(0.01, 0.014, 0.055), rounded=0.0 if is_ribbon else 0.75, tall=0.12)
    seat = dataclasses.replace(seat, dish=dice.maybe(0.7, 0.01, 0.06), squareness=seat.squareness + 1.5)
    seat = _perhaps_for_lounging(dice, seat)
    back = usual_back(dice, seat, dice.near(0.3, 0.4, 0.62), rounded=0.75)
    back = dataclasses.replace(back, lean=back.lean + 0.07, flare=back.flare - dice.maybe(0.5, 0.05, 0.25))
    if is_ribbon:
        return [backs.shell(dice, back, reaches_floor=True)]
    # The shell leaves the seat's plane toward the rear, so the base holds on further forward.
    return [backs.shell(dice, back), *_modern_base(dice, dataclasses.replace(seat, inset=0.115))]


def tub(dice: Dice) -> list[Part]:
    build = dice.pick({"bucket": 4, "horseshoe": 3, "upholstered": 3})
    thickness = {"bucket": 0.025, "horseshoe": 0.035, "upholstered": 0.14}[build] * dice.between(0.6, 1.5)
    seat = usual_seat(dice, thickness, rounded=1, tall=0.08 * (build != "upholstered"))
    seat = dataclasses.replace(seat, squareness=dice.near(2, 2.6, 5), narrowing=0, inset=0.015)
    seat = _perhaps_for_lounging(dice, seat)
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
    return [seat.solid(), wall, drum.solid(), *bases.feet(dice, drum, timber(dice))]


def bowl(dice: Dice) -> list[Part]:
    """Part of a hollow ball or egg, tipped forward, with a cushion in it."""
    radius, thickness = dice.between(0.33, 0.44), dice.near(0.012, 0.03, 0.08)
    tilt = math.radians(dice.between(18, 48))
    angles = np.linspace(0.06, tilt + math.radians(dice.between(48, 62)), 8)
    radii = np.repeat([radius, radius - thickness], len(angles))
    angles = np.concatenate([angles, angles[::-1]])
    cup = turned(lathe(radii * np.sin(angles), -radii * np.cos(angles)), X, tilt)
    stretch, bottom = dice.near(0.8, 1, 1.45), dice.between(0.16, 0.3)
    cup = (cup + radius * Y) * (1, stretch, 1) + bottom * Y
    diameter = 1.4 * (radius - thickness / 2)
    seat = Seat(
        diameter, diameter, bottom + stretch * (0.286 * radius + 0.36 * thickness), 0.012, squareness=2
    )
    return [cup, seat.solid(), *_modern_base(dice, seat)]


def _modern_base(dice: Dice, seat: Seat) -> list[Part]:
    base = dice.pick({bases.splayed_legs: 5, bases.swivel: 2, bases.pedestal: 2, bases.sled: 1})
    is_wooden = base is bases.splayed_legs and dice.chance(0.35)
    return base(dice, seat, Stock(dice.between(0.015, 0.021), True) if is_wooden else tubing(dice))


def _perhaps_for_lounging(dice: Dice, seat: Seat) -> Seat:
    if seat.height > 0.5 or dice.chance(0.7):
        return seat
    growth = dice.between(1.1, 1.4)
    return dataclasses.replace(
        seat,
        width=growth * seat.width,
        depth=growth * seat.depth * 0.95,
        height=seat.height * dice.between(0.68, 0.9),
        slope=dice.between(0.04, 0.2),
    )
