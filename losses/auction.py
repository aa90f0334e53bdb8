"""Bertsekas's auction for the assignment between two clouds, in memory that grows linearly.

Points of one cloud bid for those of the other, the items. A bidder takes the item with the least distance
plus price, and raises that price until its second choice is better by `step`. Once everybody holds an item,
the mean distance is within `step` of the optimum. Each stage keeps the prices and shrinks the step.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from sketchzoo.losses.clouds import sum_of_squares
from sketchzoo.losses.serial import (
    LANES,
    from_bits,
    least,
    least_of,
    least_position,
    loop_state,
    read,
    serial_kernel,
    to_bits,
    write,
)

# Lengths assume coordinates within ±2, the largest at least 1.
FIRST_STEP = 0.1
LAST_STEP = 2.0**-21  # float32 prices resolve no less
STEP_DIVISOR = 5
LARGEST_RAISE = 8.0  # above any distance; a lone item has no second choice to set its price

ROWS = 16  # items lie in this many rows, so that one vector lane scans each column
BIDDERS_AT_ONCE = 256
NOBODY = -1


class Market(NamedTuple):
    """Only the first `active` bidders and items take part. The other items cost infinity."""

    bidders: Array  # [n, 3]
    items: Array  # [3, ROWS, columns]
    active: Array  # []


Stage = Callable[[Market, Array, Array], tuple[Array, Array]]  # prices, step -> prices, each item's owner


def run_stage(market: Market, prices: Array, step: Array) -> tuple[Array, Array]:
    return lax.platform_dependent(market, prices, step, cpu=bid_in_turn, default=bid_together)


def solve(
    a: Array, b: Array, count: Array, tolerance: Array, stage: Stage = run_stage
) -> tuple[Array, Array]:
    """[n, 3], [n, 3] -> each point of a's partner in b [n], and a lower bound on the mean distance [].

    Only the first `count` points of each cloud are matched.
    """
    items = jnp.pad(b, ((0, -len(b) % (ROWS * LANES)), (0, 0)))
    market = Market(a, items.T.reshape(3, ROWS, -1), count)
    for_sale = jnp.arange(len(items)) < count
    free = jnp.where(for_sale, jnp.float32(0), jnp.inf)

    def shrink(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        prices, _, step = state
        prices, owners = stage(market, prices - prices.min(), step)
        distance = jnp.sqrt(sum_of_squares((a[owners] - items).T)).mean(where=for_sale)
        sufficient = distance * tolerance / (1 + tolerance)
        # Aim a little below the sufficient step, because the next stage shortens the distance too.
        smaller = jnp.maximum(jnp.maximum(step / STEP_DIVISOR, 0.9 * sufficient), LAST_STEP)
        return prices, owners, jnp.where((step > sufficient) & (smaller < step), smaller, 0)

    start = loop_state((free, jnp.zeros(len(items), int), jnp.array(FIRST_STEP)), like=a + b)
    prices, owners, _ = lax.while_loop(lambda state: state[2] > 0, shrink, start)
    partners = jnp.zeros(len(a), jnp.int32).at[jnp.where(for_sale, owners, len(a))]
    # Any prices give a bound. Zero prices give the tighter one for clouds that nearly coincide.
    bound = jnp.maximum(_dual_bound(market, prices), _dual_bound(market, free))
    return partners.set(jnp.arange(len(items), dtype=jnp.int32), mode="drop"), bound


def _outlay(bidder: Array, items: Array, prices: Array) -> Array:
    """[3], [3, ...], [...] -> [...]: distance plus price."""
    return jnp.sqrt(sum_of_squares(bidder[axis] - items[axis] for axis in range(3))) + prices


def _column_minima(bidder: Array, items: Array, prices: Array) -> Array:
    """[columns]: the bits of the least outlay in each column."""
    grid = prices.reshape(ROWS, -1)
    return least_of([to_bits(_outlay(bidder, items[:, row], grid[row])) for row in range(ROWS)])


def _dual_bound(market: Market, prices: Array) -> Array:
    """No bijection can beat everybody paying their least outlay, less the prices that it must pay."""

    def least_outlay(bidder: Array) -> Array:
        return from_bits(least(_column_minima(bidder, market.items, prices)))

    outlays = lax.map(least_outlay, market.bidders, batch_size=BIDDERS_AT_ONCE)
    return (outlays - prices[: len(outlays)]).mean(where=jnp.arange(len(outlays)) < market.active)


def _raised(price: Array, first: Array, second: Array, step: Array) -> Array:
    """The bid for an item. It always exceeds the old price, even after rounding, so the auction ends."""
    bid = price + jnp.clip(second - first, 0, LARGEST_RAISE) + step
    return from_bits(jnp.maximum(to_bits(bid), to_bits(price) + 1))


class Bid(NamedTuple):
    bidder: Array
    item: Array
    price: Array
    outbid: Array  # the item's owner until now


@serial_kernel
def bid_in_turn(market: Market, prices: Array, step: Array) -> tuple[Array, Array]:
    """A stage for the CPU: one bid at a time, and whoever is outbid goes next."""
    State = tuple[Array, Array, Array, Bid]  # prices, owners, bidders called so far, the bid to enter

    def best_two(bidder: Array, prices: Array) -> tuple[Array, Array, Array]:
        minima = _column_minima(bidder, market.items, prices)
        column = least_position(minima)
        grid = prices.reshape(ROWS, -1)
        outlays = to_bits(_outlay(bidder, read(market.items, column, 2), read(grid, column, 1)))
        row = least_position(outlays)
        second = jnp.minimum(_least_except(minima, column), _least_except(outlays, row))
        return row * len(minima) + column, from_bits(least(outlays)), from_bits(second)

    def turn(state: State) -> State:
        # A bid is entered on the turn after it is made, so that both writes precede all reads.
        prices, owners, called, last = state
        prices, owners = write(prices, last.item, last.price), write(owners, last.item, last.bidder)
        bidder = jnp.where(last.outbid == NOBODY, called, last.outbid)
        item, first, second = best_two(read(market.bidders, bidder), prices)
        bid = Bid(bidder, item, _raised(read(prices, item), first, second, step), read(owners, item))
        return prices, owners, called + (last.outbid == NOBODY), bid

    no_bid = Bid(jnp.array(NOBODY), jnp.array(0), prices[0], jnp.array(NOBODY))
    start = loop_state((prices, jnp.full(len(prices), NOBODY), jnp.array(0), no_bid), like=prices)
    return lax.while_loop(lambda state: state[2] <= market.active, turn, start)[:2]


def _least_except(bits: Array, position: Array) -> Array:
    return least(jnp.where(jnp.arange(len(bits)) == position, to_bits(jnp.float32(jnp.inf)), bits))


def bid_together(market: Market, prices: Array, step: Array) -> tuple[Array, Array]:
    """A stage for accelerators: many bidders without an item bid at once, and each item's highest wins."""
    n, size = len(market.bidders), len(prices)
    items = market.items.reshape(3, size)

    def bid(bidder: Array, prices: Array) -> tuple[Array, Array]:
        outlays = _outlay(bidder, items, prices)
        item = outlays.argmin()
        second = jnp.where(jnp.arange(size) == item, jnp.inf, outlays).min()
        return item, _raised(prices[item], outlays.min(), second, step)

    def one_round(state: tuple[Array, Array]) -> tuple[Array, Array]:
        prices, owners = state
        waiting = (
            (jnp.arange(n) < market.active).at[jnp.where(owners == NOBODY, n, owners)].set(False, mode="drop")
        )
        # Spare places repeat the first bidder, whose bid is then merely made twice.
        bidders = jnp.flatnonzero(waiting, size=min(n, BIDDERS_AT_ONCE), fill_value=waiting.argmax())
        wanted, bids = jax.vmap(bid, in_axes=(0, None))(market.bidders[bidders], prices)
        prices = prices.at[wanted].max(bids)
        winners = jnp.where(bids == prices[wanted], bidders, NOBODY).astype(jnp.int32)
        return prices, owners.at[wanted].set(NOBODY).at[wanted].max(winners)

    start = loop_state((prices, jnp.full(size, NOBODY)), like=prices)
    return lax.while_loop(lambda state: (state[1] != NOBODY).sum() < market.active, one_round, start)
