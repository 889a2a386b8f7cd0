"""A small quadric patch round each point of a cloud, which tells its normal, its noise and its outliers."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from ..geometry.threads import thread_count

NEIGHBOURS = 48

_NOISE_NEIGHBOURS = 18
_REWEIGHTINGS = 3
_FIT = (10, 115)  # Neighbours in a patch, and more for each unit of noise over spacing.
_SLACK = 0.1  # In spacings: how far from a patch even an exact point may lie. A plane is allowed twice as much.
_PLANE_NEIGHBOURS = 7
_STRAY = 2.6  # In spacings: the mean distance to its four nearest neighbours that makes a point an outlier.


@dataclass(frozen=True)
class Neighbourhoods:
    """The K nearest points to each of N, nearest first. The first is the point itself.

    Attributes:
        points: (N, 3).
        indices: (N, K).
        offsets: (N, K, 3) float32, from each point to its neighbours, in units of its spacing.
        spacing: (N,) the side of the square that one point has to itself, averaged over its neighbours.
    """

    points: np.ndarray
    indices: np.ndarray
    offsets: np.ndarray
    spacing: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> Self:
        distances, indices = KDTree(points).query(points, NEIGHBOURS, workers=thread_count())
        spacing = np.median(distances[indices, -1], axis=1) * np.sqrt(np.pi / NEIGHBOURS)
        offsets = (points[indices] - points[:, None]) / spacing[:, None, None]
        return cls(points, indices, offsets.astype(np.float32), spacing)

    def noise(self) -> float:
        """The deviation of the noise, from the smoothest parts of the cloud, where little else is left by a fit."""
        some = slice(None, None, 1 + len(self.points) // 4000)
        offsets = self.offsets[some, :_NOISE_NEIGHBOURS]
        weights = np.ones(offsets.shape[:2], np.float32)
        misses = _misses(offsets @ _principal_axes(offsets, weights), weights)
        deviations = np.sqrt((misses**2).sum(axis=1) / (_NOISE_NEIGHBOURS - 6)) * self.spacing[some]
        first_decile_of_unit_noise = 0.72
        return float(np.quantile(deviations, 0.1)) / first_decile_of_unit_noise

    def disorder(self) -> float:
        """How unevenly the points are spread: 0 on a lattice, and 1 if each is placed at random."""
        gaps = np.linalg.norm(self.offsets[:, 1], axis=1)
        variation_at_random = 0.52
        return min(float(gaps.std() / gaps.mean()) / variation_at_random, 1)


@dataclass(frozen=True)
class Patches:
    """Each point's neighbours, as its patch sees them.

    Attributes:
        normals: (N, 3), with no side preferred.
        flat: (N, K, 2) positions in the tangent plane, in spacings.
        misses: (N, K) heights above the patch, in spacings.
    """

    normals: np.ndarray
    flat: np.ndarray
    misses: np.ndarray


def fit_patches(near: Neighbourhoods, noise: float) -> Patches:
    """Fit by reweighted least squares, so that a patch lets go of outliers and of any other sheet close by.

    Patches widen with the noise.
    """
    relative_noise = (noise / near.spacing[:, None]).astype(np.float32)
    squares = np.vecdot(near.offsets, near.offsets)
    count = np.minimum(_FIT[0] + _FIT[1] * relative_noise, NEIGHBOURS - 1).astype(int)
    closeness = np.exp(-2 * squares / np.take_along_axis(squares, count, axis=1))
    tolerance = 2.5 * relative_noise + _SLACK
    weights = closeness * _trust(_best_plane(near.offsets, closeness, tolerance + _SLACK), tolerance + _SLACK)
    for _ in range(_REWEIGHTINGS):
        axes = _principal_axes(near.offsets, weights)
        local = near.offsets @ axes
        misses = _misses(local, weights)
        weights = closeness * _trust(misses, tolerance)
    return Patches(axes[:, :, 0], local[:, :, 1:], misses)


def find_outliers(near: Neighbourhoods) -> np.ndarray:
    """(N,) which points stand well off the surface that their neighbours make, or lie in a thin haze of others."""
    gaps = np.linalg.norm(near.offsets[:, 1:5], axis=2).mean(axis=1)
    offsets = near.offsets[:, 1:_NOISE_NEIGHBOURS]
    centred = offsets - offsets.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(centred.mT @ centred / offsets.shape[1])
    height = np.abs(np.vecdot(offsets.mean(axis=1), axes[:, :, 0]))
    thickness = np.sqrt(np.abs(spreads[:, 0]))
    is_haze = (near.spacing > 3 * np.median(near.spacing)) & (spreads[:, 0] > 0.1 * spreads[:, 1])
    return (gaps > _STRAY) | (height > 4 * thickness + 0.3) | is_haze


def _trust(misses: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    return 1 / np.square(1 + np.square(misses / tolerance))


def _best_plane(offsets: np.ndarray, closeness: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """(N, K) heights above the plane, through the point and two of its nearest, that most neighbours agree with."""
    best, most = np.zeros_like(closeness), np.zeros(len(offsets))
    for first, second in combinations(range(1, _PLANE_NEIGHBOURS), 2):
        normals = np.cross(offsets[:, first], offsets[:, second])
        lengths = np.linalg.norm(normals, axis=1)
        heights = (offsets @ normals[..., None])[..., 0] / (lengths[:, None] + 1e-12)
        support = np.vecdot(closeness, _trust(heights, tolerance)) * (lengths > 1e-6)
        best[support > most] = heights[support > most]
        most = np.maximum(most, support)
    return best


def _principal_axes(offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(N, 3, 3) whose columns run from the direction of least weighted spread to that of most."""
    centred = offsets - weights[:, None] @ offsets / weights.sum(axis=1)[:, None, None]
    return np.linalg.eigh((centred * weights[..., None]).mT @ centred)[1]


def _misses(local: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(N, K) what is left of the first of (N, K, 3) coordinates by the best quadric in the other two."""
    height, u, v = np.moveaxis(local, 2, 0)
    terms = np.stack([np.ones_like(u), u, v, u * u, u * v, v * v], axis=1)
    weighted = terms * weights[:, None]
    ridge = 1e-3 * np.diag([1e-3, 1, 1, 1, 1, 1])  # Settles patches whose points lie along a line.
    coefficients = np.linalg.solve(weighted @ terms.mT + ridge, weighted @ height[..., None]).astype(np.float32)
    return height - (coefficients.mT @ terms)[:, 0]
