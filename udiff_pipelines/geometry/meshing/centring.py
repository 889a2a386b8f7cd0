"""Moving a mesh's vertices to the middle of the valley."""

import numpy as np

from .kernel import face_normal, kernel
from .valley import Valley

_WALL_DISTANCES = (1.0, 2.0, 3.0)  # In voxels, for a valley with no rounding.
_WALL_TOLERANCE = 0.4
_SHARPENING = 1.0
_SMOOTHING_PER_SLACK = 2.5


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


def sharpen(vertices: np.ndarray, faces: np.ndarray, valley: Valley, weights: np.ndarray) -> np.ndarray:
    """(V, 3) vertices with the creases restored that blur and averaging round off. An uneven field's are smoothed."""
    normals, smooth = vertex_normals(vertices, faces), vertices
    for _ in range(2):
        sums = np.zeros((len(vertices), 4))
        _add_neighbours(smooth, faces, sums)
        smooth = sums[:, :3] / np.maximum(sums[:, 3:], 1)
    amount = _SHARPENING - _SMOOTHING_PER_SLACK * valley.slack
    return vertices + (amount * weights * np.vecdot(vertices - smooth, normals))[:, None] * normals


def sample(valley: Valley, points: np.ndarray) -> np.ndarray:
    """The field, in voxels, at (N, 3) points in voxels."""
    values = np.empty(len(points))
    _interpolate(valley.field, points, values)
    return values / valley.spacing


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    normals = np.zeros_like(vertices)
    _add_face_normals(vertices, faces, normals)
    return normals / np.sqrt(np.vecdot(normals, normals) + 1e-30)[:, None]


@kernel
def _interpolate(field: np.ndarray, points: np.ndarray, values: np.ndarray) -> None:
    """Trilinear interpolation, several times as fast as SciPy's."""
    last = len(field) - 1.000001
    for index in range(len(points)):
        x = min(max(points[index, 0], 0.0), last)
        y = min(max(points[index, 1], 0.0), last)
        z = min(max(points[index, 2], 0.0), last)
        total = 0.0
        for corner in range(8):
            i, j, k = int(x) + (corner >> 2), int(y) + (corner >> 1 & 1), int(z) + (corner & 1)
            total += (
                (1 - abs(x - i)) * (1 - abs(y - j)) * (1 - abs(z - k)) * field[np.uint32(i), np.uint32(j), np.uint32(k)]
            )
        values[index] = total


@kernel
def _add_neighbours(vertices: np.ndarray, faces: np.ndarray, sums: np.ndarray) -> None:
    for face in range(len(faces)):
        for corner in range(3):
            vertex, neighbour = np.uint32(faces[face, corner]), np.uint32(faces[face, corner - 1])
            for axis in range(3):
                sums[vertex, axis] += vertices[neighbour, axis]
            sums[vertex, 3] += 1


@kernel
def _add_face_normals(vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray) -> None:
    for face in range(len(faces)):
        normal = face_normal(vertices, faces, face)
        for corner in range(3):
            for axis in range(3):
                normals[faces[face, corner], axis] += normal[axis]
