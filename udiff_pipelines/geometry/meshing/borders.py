"""Finding and tidying the borders of a mesh."""

import numpy as np

from ..topology import directed_edges, label_components
from .kernel import kernel

_SMOOTHING_PASSES = 4
_PINHOLE_LENGTH = 5.0  # In voxels. No field can show a hole this short.


def tidy_borders(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mesh with each border smoothed along its length, and its pinholes filled."""
    on_rim = rim_mask(faces, len(vertices))
    if not on_rim.any():
        return vertices, faces
    links = directed_edges(faces[touching(faces, on_rim)]).astype(np.int64)
    keys = links.min(axis=1) * len(vertices) + links.max(axis=1)
    _, first, uses = np.unique(keys, return_index=True, return_counts=True)
    edges = links[first[uses == 1]]
    edges = edges[on_rim[edges].all(axis=1)]
    rim, ends = np.unique(edges, return_inverse=True)
    points = vertices[rim]
    for _ in range(_SMOOTHING_PASSES):
        points = (points + _means(ends.ravel(), points[ends[:, ::-1].ravel()])) / 2

    loop = label_components(ends[:, 0], ends[:, 1], len(rim))[ends[:, 0]]
    lengths = np.bincount(loop, np.linalg.norm(points[ends[:, 0]] - points[ends[:, 1]], axis=1))
    fans = np.column_stack([edges[:, ::-1], len(vertices) + loop])[lengths[loop] < _PINHOLE_LENGTH]
    is_beside = np.zeros(len(vertices), bool)
    is_beside[links[~on_rim[links]]] = True
    vertices = np.concatenate([vertices, _means(loop, points[ends[:, 0]])])
    vertices[rim] = points
    _relax(vertices, faces, is_beside)
    return vertices, np.concatenate([faces, fans], dtype=np.int32)


def _relax(vertices: np.ndarray, faces: np.ndarray, movable: np.ndarray) -> None:
    """Move some inner vertices towards the mean of their neighbours, which evens out the slivers that a cut leaves."""
    edges = directed_edges(faces[touching(faces, movable)])
    starts, ends = edges[movable[edges[:, 0]]].T
    moved, groups = np.unique(starts, return_inverse=True)
    vertices[moved] += 0.7 * (_means(groups, vertices[ends]) - vertices[moved])


def touching(faces: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(F,) which faces have a corner in a (V,) mask."""
    return mask[faces[:, 0]] | mask[faces[:, 1]] | mask[faces[:, 2]]


def rim_mask(faces: np.ndarray, count: int) -> np.ndarray:
    """(count,) which vertices are on a border."""
    tally = np.zeros(count, np.int64)
    _tally_neighbours(faces, tally)
    return tally != 0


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
