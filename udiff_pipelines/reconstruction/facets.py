"""Flat facets in exact points, such as those sampled from a CAD model or a coarse mesh."""

from itertools import combinations

import numpy as np
import trimesh
from scipy.spatial import KDTree

from ..geometry.threads import thread_count
from .patches import Neighbourhoods

_NEIGHBOURS = 14
_SPANNING = 8  # Planes are tried through pairs of so many of the nearest.
_LEAST_SUPPORT = 5
_CANDIDATES = 8
_LEAST_COSINE = 0.7  # Rows of points can also share a plane that stands across the surface.

# In spacings.
_FLAT = 1e-4
_FARTHEST = 0.2


def snap_to_facets(mesh: trimesh.Trimesh, near: Neighbourhoods) -> trimesh.Trimesh:
    """Move vertices onto the planes that several points lie on exactly. A smooth fit rounds their creases off."""
    facets, vertices = _facet_normals(near.offsets[:, :_NEIGHBOURS]), np.asarray(mesh.vertices)
    gaps, nearest = KDTree(near.points).query(vertices, _CANDIDATES, workers=thread_count())
    normals, spacing = facets[nearest], near.spacing[nearest[:, :1]]
    heights = np.vecdot(near.points[nearest] - vertices[:, None], normals)
    is_along = np.abs(np.vecdot(normals, mesh.vertex_normals[:, None])) > _LEAST_COSINE
    # The likeliest plane passes close to the vertex, and belongs to a point that is near it.
    costs = (np.abs(heights) / spacing + 0.015) * (gaps / spacing + 0.3) ** 2
    best = np.arange(len(vertices)), np.where(is_along, costs, np.inf).argmin(axis=1)
    moves = heights[best] * (is_along[:, 0] & (np.abs(heights[best]) < _FARTHEST * spacing[:, 0]))
    return trimesh.Trimesh(vertices + moves[:, None] * normals[best], mesh.faces, process=False)


def _facet_normals(offsets: np.ndarray) -> np.ndarray:
    """(N, 3) the normal of the plane that each point shares with most of its (N, K, 3) neighbours, or else zero."""
    best, most = np.zeros((len(offsets), 3)), np.full(len(offsets), _LEAST_SUPPORT - 1)
    for first, second in combinations(range(1, _SPANNING), 2):
        normals = np.cross(offsets[:, first], offsets[:, second])
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        support = (np.abs(offsets @ normals[..., None])[..., 0] < _FLAT * lengths).sum(axis=1) * (lengths[:, 0] > 0.01)
        better = support > most
        best[better], most[better] = normals[better] / lengths[better], support[better]
    return best
