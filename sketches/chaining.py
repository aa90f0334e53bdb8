"""Joins loose line segments into chains, carrying on as straight as possible where several meet."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sketchzoo.sketches.ragged import enumerate_groups, first_largest, group_starts, opens_run, run_sizes
from sketchzoo.sketches.strokes import unit

_CELLS_PER_PIXEL = 2  # ends meet if they share a cell, so parts join even where the mesh does not
_CELL_RANGE = 2**15
_MOST_BRANCHES = 8  # that an end is compared with, which bounds the work at the hub of a fan


def chain(segments: np.ndarray, views: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """complex [m, 2] segments, and the view [m] of each -> points complex [n], lengths [c], views [c].

    Segment i has the ends 2i and 2i + 1. The chains come in the order of their views.
    """
    positions, node_views, nodes = _merge_ends(segments.ravel(), np.repeat(views, 2))
    low, high = np.minimum(nodes[::2], nodes[1::2]), np.maximum(nodes[::2], nodes[1::2])
    pairs = np.sort((low * len(positions) + high)[low != high])
    if not len(pairs):
        return positions[:0], pairs, pairs
    nodes = np.stack(np.divmod(pairs[opens_run(pairs)], len(positions)), axis=1).ravel()

    ends = np.arange(len(nodes))
    headings = unit(positions[nodes[ends ^ 1]] - positions[nodes])
    walk, opens = _walk(_pair_ends(nodes, headings), headings)
    # A walk enters and leaves each segment. A chain is its first entry and then every exit.
    kept = opens | (ends % 2 == 1)
    return positions[nodes[walk[kept]]], run_sizes(opens[kept]), node_views[nodes[walk[opens]]]


def _merge_ends(points: np.ndarray, views: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[n] ends -> each node's position and view, and the node [n] of each end."""
    keys = views.astype(np.int64)
    for coordinates in (points.real, points.imag):
        cells = np.floor(coordinates * _CELLS_PER_PIXEL).clip(-_CELL_RANGE, _CELL_RANGE - 1)
        keys = keys * (2 * _CELL_RANGE) + cells.astype(np.int64)
    _, nodes, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    positions = (np.bincount(nodes, points.real) + 1j * np.bincount(nodes, points.imag)) / sizes
    node_views = np.empty(len(sizes), int)
    node_views[nodes] = views
    return positions.astype(np.complex64), node_views, nodes


def _bend(headings: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For unit headings out of one node: −1 if one carries straight on from the other, up to 1."""
    return headings.real * others.real + headings.imag * others.imag


def _pair_ends(nodes: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """[n]: the end that each end joins, or itself."""
    order = np.argsort(nodes, kind="stable")
    degrees = run_sizes(opens_run(nodes[order]))
    later_ends = np.repeat(np.cumsum(degrees), degrees) - 1 - np.arange(len(order))
    place, rank = enumerate_groups(np.minimum(later_ends, _MOST_BRANCHES))
    a, b = order[place], order[place + 1 + rank]
    bends = _bend(headings[a], headings[b])

    ends = np.arange(len(nodes))
    partners = ends.copy()
    while len(a):  # each round joins the straightest free pair at every node
        best = first_largest(-bends, run_sizes(opens_run(nodes[a])))
        partners[a[best]], partners[b[best]] = b[best], a[best]
        free = (partners[a] == a) & (partners[b] == b)
        a, b, bends = a[free], b[free], bends[free]
    return partners


def _walk(partners: np.ndarray, headings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[n] ends in the order that a pen passes them, and bool [n], true where a new chain begins."""
    count = len(partners)
    ends = np.arange(count)
    links = np.stack([ends ^ 1, partners], axis=1).ravel()
    _, labels = csgraph.connected_components(_graph(links, 2 * np.arange(count + 1)), directed=False)

    # A loose end is paired with itself, the sharpest bend of all. A loop opens at its sharpest corner.
    by_chain, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    sharpness = _bend(headings, headings[partners]) + (partners == ends)
    heads = by_chain[first_largest(sharpness[by_chain], sizes)]
    links[2 * heads + 1] = heads

    # One search from an extra node, linked to every head, walks all the chains side by side.
    graph = _graph(np.append(links, heads), np.append(2 * np.arange(count + 1), len(links) + len(heads)))
    walk = csgraph.breadth_first_order(graph, count, return_predecessors=False)[1:]
    opens = np.zeros(count, bool)
    opens[group_starts(sizes)] = True
    return walk[np.argsort(labels[walk], kind="stable")], opens


def _graph(links: np.ndarray, row_starts: np.ndarray) -> sparse.csr_array:
    shape = (len(row_starts) - 1,) * 2
    return sparse.csr_array((np.ones(len(links)), links.astype(np.int32), row_starts.astype(np.int32)), shape)
