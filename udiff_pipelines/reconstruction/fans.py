"""Triangles that span a cloud. They overlap and disagree, which does no harm to a distance field."""

import numpy as np

from ..jit import compiled
from .patches import Neighbourhoods, Patches

# In spacings. Random points leave an empty disc of radius r about once in exp(pi r^2), so a wider one is an opening.
VOID_RADIUS = 2.5
_STRETCH = 2.0  # Distance from a patch counts this many times over, which keeps close sheets apart.


def span(near: Neighbourhoods, patches: Patches) -> np.ndarray:
    """(F, 3) the Delaunay triangles round each point in its own tangent plane, but for those across an opening."""
    apart = _STRETCH * (patches.misses - patches.misses[:, :1])
    flat = np.ascontiguousarray(patches.flat)
    following = np.zeros(near.indices.shape, np.int64)
    _find_fans(flat, (np.vecdot(flat, flat) + apart**2) / 2, VOID_RADIUS, following)
    point, neighbour = np.nonzero(following)
    faces = np.column_stack([point, near.indices[point, neighbour], near.indices[point, following[point, neighbour]]])
    faces.sort(axis=1)
    return faces[np.unique(np.ravel_multi_index(tuple(faces.T), (len(flat),) * 3), return_index=True)[1]]


@compiled(error_model="numpy")
def _find_fans(flat: np.ndarray, limits: np.ndarray, radius: float, following: np.ndarray) -> None:
    """A point's Voronoi cell is where `flat @ x <= limits`. Each of its corners within the radius is a triangle.

    Each neighbour's side of the cell is a line, which the other neighbours cut down to a segment or to nothing.
    """
    for point in range(len(flat)):
        for side in range(1, flat.shape[1]):
            u, v = flat[point, side, 0], flat[point, side, 1]
            square = u * u + v * v
            foot = limits[point, side] / square
            end_squared = radius * radius / square - foot * foot
            if not end_squared > 0:
                continue
            start, end, last = -np.inf, np.inf, 0
            for other in range(1, flat.shape[1]):
                if other == side:
                    continue
                other_u, other_v = flat[point, other, 0], flat[point, other, 1]
                rate = u * other_v - v * other_u
                meeting = (limits[point, other] - foot * (u * other_u + v * other_v)) / rate
                if rate >= 0 and meeting < end:
                    end, last = meeting, other
                elif rate < 0 and meeting > start:
                    start = meeting
                if start > end:
                    break
            if start <= end and end * end < end_squared:
                following[point, side] = last
