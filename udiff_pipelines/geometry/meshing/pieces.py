"""The last step of every method: drop specks, wind each piece outward, and move to the unit frame."""

import numpy as np
import trimesh

from ..topology import directed_edges
from .borders import rim_mask
from .kernel import face_normal, flatten, kernel, unite
from .signs import agreeing_signs
from .valley import NoSurfaceError, Valley

_SPECK_AREA = 4.0  # In square voxels.
_GHOST_AREA = 300.0  # For each voxel of slack: a network's fields hold larger specks.
# Closed pieces below both of these are bubbles between layers that nearly touch. A ball of 1.4 voxels' radius is one.
_BUBBLE_AREA = 100.0
_BUBBLE_VOLUME_PER_AREA = 0.45


def finish(vertices: np.ndarray, faces: np.ndarray, valley: Valley) -> trimesh.Trimesh:
    """A mesh in the unit frame, from (V, 3) vertices in voxels and (F, 3) faces."""
    piece_of = np.arange(len(vertices), dtype=np.int32)
    areas, volumes = np.zeros((2, len(vertices)))
    _measure_pieces(vertices, faces, piece_of, np.zeros(vertices.shape), np.zeros(vertices.shape), areas, volumes)
    is_bubble = (areas < _BUBBLE_AREA) & (np.abs(volumes) < _BUBBLE_VOLUME_PER_AREA * areas)
    is_bubble[piece_of[rim_mask(faces, len(vertices))]] = False
    kept = ((areas > _SPECK_AREA * (1 + valley.rounding) ** 2 + _GHOST_AREA * valley.slack) & ~is_bubble)[piece_of]
    if not kept.any():
        raise NoSurfaceError("The field has no surface: its valleys are only specks or lines.")
    faces = faces.compress(kept[faces[:, 0]], axis=0)
    inward = (volumes < 0)[piece_of][faces[:, :1]]
    faces = (np.cumsum(kept) - 1)[faces]
    np.copyto(faces[:, 1:], faces[:, :0:-1], where=inward)
    vertices = vertices.compress(kept, axis=0) * valley.spacing - 0.5
    return trimesh.Trimesh(vertices.clip(-0.5, 0.5), faces, process=False)


def wind_alike(faces: np.ndarray) -> np.ndarray:
    """The faces of a manifold mesh, turned to agree with their neighbours wherever they can."""
    starts, ends = directed_edges(faces).astype(np.int64).T
    keys = np.minimum(starts, ends) << 32 | np.maximum(starts, ends)
    order = np.argsort(keys, kind="stable")
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    first, second = order[shared], order[shared + 1]
    signs = agreeing_signs(first // 3, second // 3, np.where(starts[first] == ends[second], 1, -1), len(faces))
    return np.where(signs[:, None] > 0, faces, faces[:, ::-1])


@kernel
def _measure_pieces(
    vertices: np.ndarray,
    faces: np.ndarray,
    piece_of: np.ndarray,
    moments: np.ndarray,
    normals: np.ndarray,
    areas: np.ndarray,
    volumes: np.ndarray,
) -> None:
    """Label the vertices by piece, and sum each piece's area and the volume of the cones from its centre."""
    for face in range(len(faces)):
        for corner in range(1, 3):
            unite(piece_of, faces[face, 0], faces[face, corner])
    flatten(piece_of)
    for face in range(len(faces)):
        piece, normal = piece_of[faces[face, 0]], face_normal(vertices, faces, face)
        area = np.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2) / 2
        areas[piece] += area
        for axis in range(3):
            centre = (
                vertices[faces[face, 0], axis] + vertices[faces[face, 1], axis] + vertices[faces[face, 2], axis]
            ) / 3
            moments[piece, axis] += area * centre
            normals[piece, axis] += normal[axis]
            volumes[piece] += centre * normal[axis] / 6
    for piece in range(len(areas)):
        if areas[piece] > 0:
            for axis in range(3):
                volumes[piece] -= moments[piece, axis] / areas[piece] * normals[piece, axis] / 6
