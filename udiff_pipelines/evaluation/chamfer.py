"""Chamfer distance (CD): the mean squared distance to the nearest point one way, plus that the other way."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import ArrayLike

from ..jit import compiled
from .clouds import Clouds, arrange
from .lanes import (
    WIDTH,
    Lanes,
    count_from,
    greatest,
    least,
    less_bits,
    load,
    maximum,
    minimum,
    pick_least,
    splat,
    store,
    total,
    where_less,
)
from .neighbours import Measure, full_matrix

# The points, leaf boxes and point count of a set of clouds.
_Set = tuple[np.ndarray, np.ndarray, int]


def chamfer_matrix(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The (A, B) Chamfer distances between (A, N, 3) clouds and (B, M, 3) clouds."""
    rows, columns = arrange(a=a, b=b)
    return full_matrix(chamfer_measure(rows, columns), len(rows), len(columns))


def chamfer_measure(a: Clouds, b: Clouds) -> Measure:
    """Chamfer distance between two sets that were arranged together."""
    first, second, unit = (a.points, _leaf_boxes(a), a.count), (b.points, _leaf_boxes(b), b.count), a.scale**2
    return lambda rows, columns, limit: _chamfer_pairs(first, second, rows, columns, limit / unit) * unit


def _leaf_boxes(clouds: Clouds) -> np.ndarray:
    """(S, 6, L) the low and high corners of the leaves. The last is repeated to fill the lanes."""
    leaves = clouds.points.reshape(len(clouds), 3, -1, WIDTH)
    boxes = np.concatenate([leaves.min(axis=3), leaves.max(axis=3)], axis=1)
    return np.pad(boxes, ((0, 0), (0, 0), (0, -boxes.shape[2] % WIDTH)), mode="edge")


@compiled()
def _chamfer_pairs(first: _Set, second: _Set, rows: np.ndarray, columns: np.ndarray, limit: float) -> np.ndarray:
    """Start from what the gaps between boxes prove, and put in one direction's true value at a time."""
    distances = np.empty(len(rows))
    for index in range(len(rows)):
        a, a_boxes, a_count = first[0][rows[index]], first[1][rows[index]], first[2]
        b, b_boxes, b_count = second[0][columns[index]], second[1][columns[index]], second[2]
        back = _floor(b_boxes, b_count, a_boxes)
        there = _floor(a_boxes, a_count, b_boxes)
        if there + back <= limit:
            there = _one_way(a, a_boxes, a_count, b, b_boxes, limit - back)
        if there + back <= limit:
            back = _one_way(b, b_boxes, b_count, a, a_boxes, limit - there)
        distances[index] = there + back
    return distances


@compiled()
def _floor(boxes: np.ndarray, count: int, targets: np.ndarray) -> float:
    """A lower bound on the mean squared nearest distance: no point is nearer to a box than its own box is."""
    summed = 0.0
    for leaf in range(count // WIDTH):
        nearest = splat(np.inf)
        for first in range(0, targets.shape[1], WIDTH):
            nearest = minimum(nearest, _box_gaps(boxes, leaf, targets, first))
        summed += least(nearest)
    return 0.9999 * summed * WIDTH / count  # Rounding must not lift it over the true value.


@compiled()
def _one_way(
    points: np.ndarray, boxes: np.ndarray, count: int, targets: np.ndarray, target_boxes: np.ndarray, limit: float
) -> float:
    """The mean squared distance from points to their nearest targets, or a part of it that is over the limit.

    A leaf of points is one vector. It searches the leaf of targets with the nearest box first, and then only those
    whose boxes are nearer than the farthest of its points has had to go.
    """
    stride, leaf_count, summed = points.shape[1], targets.shape[1] // WIDTH, 0.0
    gaps = np.empty(target_boxes.shape[1], np.float32)
    for leaf in range(stride // WIDTH):
        x, y = load(points, leaf * WIDTH), load(points, stride + leaf * WIDTH)
        z = load(points, 2 * stride + leaf * WIDTH)
        least_gap, its_leaf = splat(np.inf), splat(0)
        for first in range(0, len(gaps), WIDTH):
            gap = _box_gaps(boxes, leaf, target_boxes, first)
            store(gaps, first, gap)
            least_gap, its_leaf = minimum(gap, least_gap), where_less(gap, least_gap, count_from(first), its_leaf)
        closest = min(int(pick_least(least_gap, its_leaf)), leaf_count - 1)
        nearest = _search_leaf(x, y, z, targets, closest, splat(np.inf))
        gaps[closest] = np.inf
        for first in range(0, leaf_count, WIDTH):
            near_boxes = less_bits(load(gaps, first), splat(greatest(nearest)))
            while near_boxes:
                other = min(first + trailing_zeros(near_boxes), leaf_count - 1)
                near_boxes &= near_boxes - 1
                nearest = _search_leaf(x, y, z, targets, other, nearest)
        summed += total(where_less(count_from(leaf * WIDTH), splat(count), nearest, splat(0)))
        if summed / count > limit:
            break
    return summed / count


@compiled(forceinline=True)
def _box_gaps(boxes: np.ndarray, leaf: int, others: np.ndarray, first: int) -> Lanes:
    """The squared distances from one box to WIDTH others."""
    squared, stride = splat(0), others.shape[1]
    for axis in range(3):
        above = load(others, axis * stride + first) - splat(boxes[axis + 3, leaf])
        below = splat(boxes[axis, leaf]) - load(others, (axis + 3) * stride + first)
        gap = maximum(maximum(above, below), splat(0))
        squared = squared + gap * gap
    return squared


@compiled(forceinline=True)
def _search_leaf(x: Lanes, y: Lanes, z: Lanes, targets: np.ndarray, leaf: int, nearest: Lanes) -> Lanes:
    """Lower the points' squared nearest distances by what one leaf of targets offers."""
    for lane in range(WIDTH):
        target = np.uintp(leaf * WIDTH + lane)  # Unsigned, to spare the test for an index from the end.
        dx, dy, dz = x - splat(targets[0, target]), y - splat(targets[1, target]), z - splat(targets[2, target])
        nearest = minimum(nearest, dx * dx + dy * dy + dz * dz)
    return nearest
