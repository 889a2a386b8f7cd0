"""Sets of point clouds, checked and laid out for the distance kernels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ..geometry.threads import thread_map
from .lanes import WIDTH

MAX_SHAPES = 10_000


@dataclass(frozen=True)
class Clouds:
    """S clouds of N points each.

    Attributes:
        points: (S, 3, P) float32, in the order of a k-d tree, so that each run of WIDTH points, a leaf, is compact.
            The last point is repeated to fill the last leaf.
        count: N.
        scale: The length in the caller's units of one unit here.
    """

    points: np.ndarray
    count: int
    scale: float

    def __len__(self) -> int:
        return len(self.points)


def checked_clouds(clouds: ArrayLike, name: str) -> np.ndarray:
    """The clouds as an (S, N, 3) float64 array, or a ValueError that calls them `name`."""
    clouds = np.asarray(clouds, dtype=np.float64)
    if clouds.ndim != 3 or clouds.shape[2] != 3 or clouds.size == 0:
        raise ValueError(f"`{name}` must have shape (shapes, points, 3), and not be empty, but has {clouds.shape}.")
    if len(clouds) > MAX_SHAPES:
        raise ValueError(f"`{name}` has {len(clouds):,} shapes, and the limit is {MAX_SHAPES:,}.")
    broken = np.flatnonzero(~np.isfinite(clouds).all(axis=(1, 2)))
    if len(broken):
        raise ValueError(f"Shape {broken[0]} of `{name}` has a coordinate that is not finite.")
    return clouds


def arrange(**sets: ArrayLike) -> list[Clouds]:
    """Check and lay out (S, N, 3) sets. All are moved and scaled alike, so that float32 is enough in any units."""
    arrays = [checked_clouds(clouds, name) for name, clouds in sets.items()]
    centre = np.median(np.concatenate([clouds[:, 0] for clouds in arrays]), axis=0)
    scale = max(float(np.abs(cloud - centre).max()) for clouds in arrays for cloud in clouds) or 1.0

    def leaves(cloud: np.ndarray) -> np.ndarray:
        order = np.pad(KDTree(cloud, leafsize=WIDTH).indices, (0, -len(cloud) % WIDTH), mode="edge")
        return np.ascontiguousarray((cloud[order] - centre).T / scale, dtype=np.float32)

    return [Clouds(np.stack(thread_map(leaves, clouds)), clouds.shape[1], scale) for clouds in arrays]
