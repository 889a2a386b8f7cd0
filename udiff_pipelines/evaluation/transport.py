"""Earth mover's distance (EMD): the mean distance under the best one-to-one matching of two clouds.

The points of one cloud bid for those of the other in an auction (Bertsekas, 1988). Any prices at all prove a lower
bound, and any matching is an upper bound, so bidding goes on, in ever smaller steps, until the two agree to within
TOLERANCE. Auctions between coarse copies of the clouds come first. They give the next auction its opening prices, and
their bounds dismiss most pairs that are not nearest neighbours at a small share of the cost.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..jit import compiled
from .clouds import Clouds, arrange
from .lanes import WIDTH, Lanes, count_from, least, load, maximum, minimum, pick_least, splat, sqrt, store, where_less
from .neighbours import Measure, full_matrix

TOLERANCE = 0.01
MAX_POINTS = 16_384

# How many points make one, at each level.
_GROUPS = (16, 4, 1)
# The step of a level's opening bids, as a share of the distance. Each further auction divides it by three.
_FIRST_STEP = 0.2
# The least step that a float32 price is sure to register, as a share of the largest coordinate.
_LEAST_STEP = 2e-6

# The (S, 3, P) points of a set of clouds at each level.
_Pyramid = tuple[np.ndarray, ...]


def emd_matrix(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The (A, B) distances between (A, N, 3) clouds and (B, N, 3) clouds, each at most 1% over the exact one."""
    rows, columns = arrange(a=a, b=b)
    return full_matrix(emd_measure(rows, columns), len(rows), len(columns))


def emd_measure(a: Clouds, b: Clouds) -> Measure:
    """EMD between two sets that were arranged together."""
    if a.count != b.count:
        raise ValueError(f"EMD matches points one to one, but the clouds have {a.count:,} and {b.count:,} points.")
    if a.count > MAX_POINTS:
        raise ValueError(f"EMD takes at most {MAX_POINTS:,} points a cloud, not {a.count:,}. The usual count is 2,048.")
    first, second = _pyramid(a), _pyramid(b)
    a_reach, b_reach = (np.abs(clouds.points).max(axis=(1, 2)).astype(float) for clouds in (a, b))

    def measure(rows: np.ndarray, columns: np.ndarray, limit: float) -> np.ndarray:
        reaches = np.maximum(a_reach[rows], b_reach[columns]) + 1e-15
        return _emd_pairs(first, second, a.count, rows, columns, reaches, limit / a.scale) * a.scale

    return measure


def _pyramid(clouds: Clouds) -> _Pyramid:
    """Each coarse point is the mean of a run of neighbours. Zeros fill the last vector."""
    levels = []
    for group in _GROUPS:
        count = clouds.count // group
        means = clouds.points[:, :, : count * group].reshape(len(clouds), 3, count, group).mean(axis=3)
        levels.append(np.ascontiguousarray(np.pad(means, ((0, 0), (0, 0), (0, -count % WIDTH)))))
    return tuple(levels)


@compiled()
def _emd_pairs(
    first: _Pyramid,
    second: _Pyramid,
    count: int,
    rows: np.ndarray,
    columns: np.ndarray,
    reaches: np.ndarray,
    limit: float,
) -> np.ndarray:
    distances = np.empty(len(rows))
    for index in range(len(rows)):
        distances[index] = _emd(first, second, count, rows[index], columns[index], reaches[index], limit)
    return distances


@compiled()
def _emd(first: _Pyramid, second: _Pyramid, count: int, row: int, column: int, reach: float, limit: float) -> float:
    """The distance of one pair, or a lower bound that is over the limit.

    The cheapest offer, price plus distance, changes no faster than the place where it is asked for. So by Kantorovich's
    duality its mean over one cloud, less its mean over the other, is a lower bound, whatever the goods and prices.
    """
    a, b = first[-1][row], second[-1][column]
    lower, estimate, least_step = 0.0, reach / 2, _LEAST_STEP * reach
    goods, prices = b, np.zeros(0, np.float32)
    for level in range(len(_GROUPS)):
        size = count // _GROUPS[level]
        if size == 0:
            continue
        prices = _cheapest_offers(second[level][column], goods, prices, size)
        goods, step = second[level][column], _FIRST_STEP * estimate
        while True:
            estimate = _auction(first[level][row], goods, prices, size, max(step, least_step), reach)
            if size == count or step <= 1.5 * _FIRST_STEP * estimate or step <= least_step:
                offers = _cheapest_offers(a, goods, prices, count)
                own = prices if size == count else _cheapest_offers(b, goods, prices, count)
                gain = 0.0
                for point in range(count):
                    gain += offers[point] - own[point]
                lower = max(lower, gain / count - least_step)
                if lower > limit:
                    return lower
                if size < count or step <= least_step or estimate <= (1 + TOLERANCE) * lower:
                    break
            step /= 3
    return estimate


@compiled()
def _auction(
    bidders: np.ndarray, goods: np.ndarray, prices: np.ndarray, count: int, step: float, reach: float
) -> float:
    """Match every bidder to a good, raising the prices in place, and return the mean distance of the matches.

    A bidder takes the good that is cheapest with its distance, and raises the price until it is `step` dearer than the
    next best. Whoever held that good must bid again.
    """
    owners, waiting, base = np.empty(count, np.int64), np.empty(count, np.int64), prices[0]
    for index in range(count):
        prices[index] -= base  # Only differences matter, and small numbers keep more digits.
        owners[index], waiting[index] = -1, index * 65_537 % count  # Shuffled, as neighbours want the same goods.
    head, left = 0, count
    while left:
        bidder = waiting[head]
        best, next_best, choice, indices = splat(np.inf), splat(np.inf), splat(0), count_from(0)
        for start in range(0, len(prices), WIDTH):
            offer = _distances(goods, start, bidders, bidder) + load(prices, start)
            next_best = minimum(next_best, maximum(best, offer))
            choice = where_less(offer, best, indices, choice)
            best, indices = minimum(offer, best), indices + splat(WIDTH)
        good = int(pick_least(best, choice))
        lane = count_from(-(good % WIDTH))
        margin = least(where_less(lane * lane, splat(0.5), next_best, best)) - least(best)
        prices[good] += min(margin, reach) + step
        if owners[good] < 0:
            left -= 1
        else:
            waiting[(head + left) % count] = owners[good]
        owners[good], head = bidder, (head + 1) % count
    summed = 0.0
    for good in range(count):
        squared = 0.0
        for axis in range(3):
            offset = np.float64(bidders[axis, owners[good]]) - goods[axis, good]
            squared += offset * offset
        summed += np.sqrt(squared)
    return summed / count


@compiled()
def _cheapest_offers(points: np.ndarray, goods: np.ndarray, prices: np.ndarray, count: int) -> np.ndarray:
    """At each of `count` points, the least price plus distance of any good, or zero if none has a price yet.

    The padding after them gets infinity, so that as prices these keep bidders off it.
    """
    offers = np.empty(points.shape[1], np.float32)
    for start in range(0, len(offers), WIDTH):
        best = splat(np.inf if len(prices) else 0.0)
        for good in range(len(prices)):
            best = minimum(_distances(points, start, goods, good) + splat(prices[good]), best)
        store(offers, start, where_less(count_from(start), splat(count), best, splat(np.inf)))
    return offers


@compiled(forceinline=True)
def _distances(points: np.ndarray, start: int, others: np.ndarray, other: int) -> Lanes:
    """From WIDTH points of one (3, P) cloud to one point of another."""
    stride = points.shape[1]
    x = load(points, start) - splat(others[0, other])
    y = load(points, stride + start) - splat(others[1, other])
    z = load(points, 2 * stride + start) - splat(others[2, other])
    return sqrt(x * x + y * y + z * z)
