"""Nearest shapes under a costly distance, found without working most of the distances out."""

from collections.abc import Callable

import numpy as np

from ..geometry.threads import thread_map

# measure(rows, columns, limit) gives the distances of the pairs that two index arrays name. Where a distance is over
# the limit it may stop early, and give any lower bound on it that is over the limit too.
Measure = Callable[[np.ndarray, np.ndarray, float], np.ndarray]

# A measure's rounding, when it changes units, must not make a bound look like a distance.
_SLACK = 1 + 1e-9


def full_matrix(measure: Measure, rows: int, columns: int) -> np.ndarray:
    """Every one of the (rows, columns) distances."""
    return np.stack(thread_map(lambda row: measure(np.full(columns, row), np.arange(columns), np.inf), range(rows)))


class Search:
    """What is known of the distances between two sets: a lower bound on each, raised only where it matters.

    With `within`, the two sets are the same, and a shape is not its own neighbour. `tick` is called after each
    pass over one shape. Passes run in several threads at once: at worst they repeat each other's work.
    """

    def __init__(
        self, measure: Measure, rows: int, columns: int, within: bool = False, tick: Callable[[], object] = lambda: None
    ) -> None:
        self._measure, self._within, self._tick = measure, within, tick
        self._distances: dict[tuple[int, int], float] = {}
        self._bounds = np.full((rows, columns), np.inf)

        def bound(row: int) -> None:
            others = np.arange(row + 1 if within else 0, columns)
            self._bounds[row, others] = measure(np.full(len(others), row), others, -1.0)
            tick()

        thread_map(bound, range(rows))
        if within:
            self._bounds = np.minimum(self._bounds, self._bounds.T)

    def nearest(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """The `argmin` and `min` of the distances along an axis of their matrix. Ties go to the first."""
        found = thread_map(lambda shape: self._find(shape, axis, np.inf), range(self._bounds.shape[1 - axis]))
        distances, indices = zip(*found, strict=True)
        return np.array(indices), np.array(distances)

    def has_nearer(self, limits: np.ndarray) -> np.ndarray:
        """For each row, whether any column is nearer than its limit."""
        found = thread_map(lambda row: self._find(row, 1, limits[row], any_will_do=True), range(len(limits)))
        return np.array([index >= 0 for _, index in found])

    def _find(self, shape: int, axis: int, limit: float, any_will_do: bool = False) -> tuple[float, int]:
        """The least distance under the limit and its index, or -1. The best so far limits the work on the next."""
        bounds = self._bounds.take(shape, 1 - axis)
        best = (limit, -1)
        for other in bounds.argsort().tolist():
            if bounds[other] > best[0] or bounds[other] == np.inf or (any_will_do and best[1] >= 0):
                break
            best = min(best, (self._refine((shape, other) if axis else (other, shape), best[0]), other))
        self._tick()
        return best

    def _refine(self, pair: tuple[int, int], limit: float) -> float:
        """The pair's distance, or a bound on it that is over the limit."""
        row, column = pair = (min(pair), max(pair)) if self._within else pair
        if pair in self._distances:
            return self._distances[pair]
        value = float(self._measure(np.array([row]), np.array([column]), limit * _SLACK)[0])
        if value <= limit:
            self._distances[pair] = value
        self._bounds[row, column] = max(value, self._bounds[row, column])
        if self._within:
            self._bounds[column, row] = self._bounds[row, column]
        return value
