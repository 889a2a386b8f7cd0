"""Moving a mesh's vertices: to the middle of the valley, and into smooth borders."""

import numpy as np
from scipy import ndimage

from ..topology import directed_edges
from .kernel import kernel
from .valley import Valley

_WALL_DISTANCES = (1.0, 2.0)  # In voxels, for a valley with no rounding.
_WALL_TOLERANCE = 0.25
_BORDER_PASSES = 4


def centre(vertices: np.ndarray, faces: np.ndarray, valley: Valley, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """(V, 3) vertices moved along their normals to halfway between the valley's walls.

    Blur and aliasing displace the bottom of a valley more than its walls. A wall that is lower than usual is close to
    another sheet, and is trusted less.
    """
    normals = vertex_normals(vertices, faces)
    shift = np.zeros(len(vertices))
    for distance in _WALL_DISTANCES:
        offsets = normals * (distance + valley.rounding / 2)
        front, back = sample(valley, vertices + offsets), sample(valley, vertices - offsets)
        shortfall = np.maximum(np.median((front + back)[::8]) - front - back, 0)
        shift += (back - front) / 2 / (1 + (shortfall / _WALL_TOLERANCE) ** 2)
    return vertices + (np.clip(shift / len(_WALL_DISTANCES), -0.5, 0.5) * weights)[:, None] * normals


def smooth_borders(vertices: np.ndarray, faces: np.ndarray) -> None:
    """Smooth each border along its length, in place."""
    on_rim = rim_mask(faces, len(vertices))
    edges = directed_edges(faces[on_rim[faces[:, 0]] | on_rim[faces[:, 1]]]).astype(np.int64)
    edges = np.sort(edges[on_rim[edges].all(axis=1)], axis=1)
    _, first, uses = np.unique(edges[:, 0] << 32 | edges[:, 1], return_index=True, return_counts=True)
    edges = edges[first[uses == 1]]
    rim, ends = np.unique(edges, return_inverse=True)
    points, degree = vertices[rim], np.bincount(ends.ravel())[:, None]
    for _ in range(_BORDER_PASSES):
        total = np.zeros_like(points)
        np.add.at(total, ends.ravel(), points[ends[:, ::-1].ravel()])
        points = (points + total / degree) / 2
    vertices[rim] = points


def sample(valley: Valley, points: np.ndarray) -> np.ndarray:
    """The field, in voxels, at (N, 3) points in voxels."""
    return ndimage.map_coordinates(valley.field, points.T, order=1, mode="nearest") / valley.spacing


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    normals = np.zeros_like(vertices)
    _add_face_normals(vertices, faces, normals)
    return normals / np.sqrt(np.vecdot(normals, normals) + 1e-30)[:, None]


def rim_mask(faces: np.ndarray, count: int) -> np.ndarray:
    """(count,) which vertices are on a border."""
    tally = np.zeros(count, np.int64)
    _tally_neighbours(faces, tally)
    return tally != 0


@kernel
def _add_face_normals(vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray) -> None:
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for k in range(3):
            u, v = (k + 1) % 3, (k + 2) % 3
            normal = (vertices[b, u] - vertices[a, u]) * (vertices[c, v] - vertices[a, v])
            normal -= (vertices[b, v] - vertices[a, v]) * (vertices[c, u] - vertices[a, u])
            for corner in range(3):
                normals[faces[face, corner], k] += normal


@kernel
def _tally_neighbours(faces: np.ndarray, tally: np.ndarray) -> None:
    """Away from borders a vertex meets each neighbour twice, so their hashes cancel."""
    for face in range(len(faces)):
        for corner in range(3):
            hashed = (np.int64(faces[face, corner]) * 2654435761 + 1) ** 2
            tally[faces[face, corner - 1]] ^= hashed
            tally[faces[face, corner - 2]] ^= hashed
