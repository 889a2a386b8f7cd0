"""Finding and tidying the borders of a mesh."""

import numpy as np

from ..topology import directed_edges, label_components
from .kernel import kernel

_SMOOTHING_PASSES = 4
_PINHOLE_LENGTH = 5.0  # In voxels. No field can show a hole this short.


def tidy_borders(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mesh with each border smoothed along its length, and its pinholes filled."""
    edges = _border_edges(faces, len(vertices))
    if len(edges) == 0:
        return vertices, faces
    rim, ends = np.unique(edges, return_inverse=True)
    points = vertices[rim]
    for _ in range(_SMOOTHING_PASSES):
        points = (points + _means(ends.ravel(), points[ends[:, ::-1].ravel()])) / 2

    loop = label_components(ends[:, 0], ends[:, 1], len(rim))[ends[:, 0]]
    lengths = np.bincount(loop, np.linalg.norm(points[ends[:, 0]] - points[ends[:, 1]], axis=1))
    fans = np.column_stack([edges[:, ::-1], len(vertices) + loop])[lengths[loop] < _PINHOLE_LENGTH]
    vertices = np.concatenate([vertices, _means(loop, points[ends[:, 0]])])
    vertices[rim] = points
    return vertices, np.concatenate([faces, fans], dtype=np.int32)


def rim_mask(faces: np.ndarray, count: int) -> np.ndarray:
    """(count,) which vertices are on a border."""
    tally = np.zeros(count, np.int64)
    _tally_neighbours(faces, tally)
    return tally != 0


def _border_edges(faces: np.ndarray, count: int) -> np.ndarray:
    """The (B, 2) directed edges that are in only one face."""
    on_rim = rim_mask(faces, count)
    edges = directed_edges(faces[on_rim[faces[:, 0]] | on_rim[faces[:, 1]]]).astype(np.int64)
    edges = edges[on_rim[edges].all(axis=1)]
    _, first, uses = np.unique(edges.min(axis=1) * count + edges.max(axis=1), return_index=True, return_counts=True)
    return edges[first[uses == 1]]


def _means(groups: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column) for column in points.T]) / np.bincount(groups)[:, None]


@kernel
def _tally_neighbours(faces: np.ndarray, tally: np.ndarray) -> None:
    """Away from borders a vertex meets each neighbour twice, so their hashes cancel."""
    for face in range(len(faces)):
        for corner in range(3):
            hashed = (np.int64(faces[face, corner]) * 2654435761 + 1) ** 2
            tally[faces[face, corner - 1]] ^= hashed
            tally[faces[face, corner - 2]] ^= hashed
