"""The points that several depth maps agree on."""

import numpy as np
from scipy.spatial import KDTree

from ...geometry.threads import thread_count, thread_map
from ...jit import compiled
from .capture import Capture, project
from .hull import MISMATCH, Hull
from .stereo import DepthMap

# In pixels.
_TOLERANCE = 0.7
_OVERSHOOT = 0.5  # How far a point may lie outside a mask.

_LEAST_VOTES = 4
_LEAST_AGREED = 0.3
_MOST_OBJECTIONS = 0.5  # For each vote.
_LEAST_WITNESSES = 3  # That must see through a point, for it to be empty.
_RIVALS = 32
_RIVAL_SHARE = 0.4  # A point with less than this share of a neighbour's votes is a ghost of the true surface.
_CHUNK = 20_000


class Consensus:
    """The depths that enough views agree on, and what they say of any other point."""

    def __init__(self, capture: Capture, hull: Hull, maps: list[DepthMap], stride: int) -> None:
        self._capture, self._hull, self._stride = capture, hull, stride
        self._points = np.stack([each.points for each in maps])
        self._normals = np.stack([each.normals for each in maps])
        found = self._normals.any(axis=3)
        is_agreed = self._poll(self._points[found], self._normals[found])[0] >= _LEAST_VOTES
        if is_agreed.mean() < _LEAST_AGREED:
            raise ValueError(MISMATCH.format(f"the views agree on only {is_agreed.mean():.0%} of their pixels"))
        self._normals[found] *= is_agreed[:, None]

    def points(self) -> np.ndarray:
        """(N, 3) points, evenly spread, that many views have found and few have seen through."""
        found = self._normals.any(axis=3)
        points, normals = self._points[found], self._normals[found]
        votes, objections, heights = self._poll(points, normals)
        points -= (heights / np.maximum(votes, 1))[:, None] * normals
        kept = (
            (votes >= _LEAST_VOTES) & (objections < _MOST_OBJECTIONS * votes) & ~self._misses_a_mask(points, _OVERSHOOT)
        )
        points, votes = points[kept], votes[kept]

        cells = ((points + 2) / (self._stride * self._capture.pixel)).astype(np.int64) @ (1 << 40, 1 << 20, 1)
        _, cell, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        weights = np.bincount(cell, votes)
        points = np.column_stack([np.bincount(cell, votes * axis) for axis in points.T]) / weights[:, None]
        votes = weights / sizes
        rivals = KDTree(points).query(points, min(_RIVALS, len(points)), workers=thread_count())[1]
        return points[votes > _RIVAL_SHARE * votes[rivals].max(axis=1)]

    def is_empty(self, points: np.ndarray) -> np.ndarray:
        """(N,) which of (N, 3) points the views have seen through."""
        return (self._poll(points, np.zeros_like(points))[1] >= _LEAST_WITNESSES) | self._misses_a_mask(points, 2)

    def _misses_a_mask(self, points: np.ndarray, pixels: float) -> np.ndarray:
        limit = pixels * self._capture.pixel
        return self._hull.distance(points, limit) >= limit

    def _poll(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        tally = np.zeros((len(points), 3))
        maps = self._capture.cameras, self._points, self._normals, self._stride, _TOLERANCE * self._capture.pixel
        parts = (slice(start, start + _CHUNK) for start in range(0, len(points), _CHUNK))
        thread_map(lambda part: _poll(points[part], normals[part], *maps, tally[part]), parts)
        return tally.T


@compiled(error_model="numpy")
def _poll(
    points: np.ndarray,
    normals: np.ndarray,
    cameras: np.ndarray,
    map_points: np.ndarray,
    map_normals: np.ndarray,
    stride: int,
    tolerance: float,
    tally: np.ndarray,
) -> None:
    """Count the maps that have each point on their plane, and those that see past it. Sum its heights too."""
    count, height, width, _ = map_points.shape
    for view in range(count):
        camera = cameras[view]
        for index in range(len(points)):
            column, row, depth = project(camera, points[index, 0], points[index, 1], points[index, 2])
            column, row = (column - 0.5) / stride + 0.5, (row - 0.5) / stride + 0.5
            if not (depth > 0 and 0 <= column < width and 0 <= row < height):
                continue
            over_theirs = over_ours = cosine = 0.0
            for axis in range(3):
                normal = map_normals[view, int(row), int(column), axis]
                gap = points[index, axis] - map_points[view, int(row), int(column), axis]
                over_theirs += gap * normal
                over_ours += gap * normals[index, axis]
                cosine += normal * normals[index, axis]
            if max(abs(over_theirs), abs(over_ours)) < tolerance and abs(cosine) > 0.8:
                tally[index, 0] += 1
                tally[index, 2] += over_ours
            elif over_theirs > 3 * tolerance:
                tally[index, 1] += 1
