"""The last step of every method: drop specks, wind each piece outward, and move to the unit frame."""

import numpy as np
import trimesh

from ..topology import directed_edges, label_components, outward_flux
from .signs import agreeing_signs
from .valley import NoSurfaceError, Valley

_SPECK_AREA = 4.0


def finish(vertices: np.ndarray, faces: np.ndarray, valley: Valley) -> trimesh.Trimesh:
    """A mesh in the unit frame, from (V, 3) vertices in voxels and (F, 3) faces."""
    piece_of = label_components(faces[:, :2].ravel(), faces[:, 1:].ravel(), len(vertices))[faces[:, 0]]
    areas = np.bincount(piece_of, trimesh.triangles.area(vertices[faces]))
    kept = (areas > _SPECK_AREA * (1 + valley.rounding) ** 2)[piece_of]
    faces, piece_of = faces[kept], piece_of[kept]
    if len(faces) == 0:
        raise NoSurfaceError("The field has no surface: its valleys are only specks or lines.")
    inward = (outward_flux(vertices, faces, piece_of) < 0)[piece_of]
    faces[inward] = faces[inward, ::-1]
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    return trimesh.Trimesh(
        (vertices[used] * valley.spacing - 0.5).clip(-0.5, 0.5), (np.cumsum(used) - 1)[faces], process=False
    )


def wind_alike(faces: np.ndarray) -> np.ndarray:
    """The faces of a manifold mesh, turned to agree with their neighbours wherever they can."""
    starts, ends = directed_edges(faces).astype(np.int64).T
    keys = np.minimum(starts, ends) << 32 | np.maximum(starts, ends)
    order = np.argsort(keys, kind="stable")
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    first, second = order[shared], order[shared + 1]
    signs = agreeing_signs(first // 3, second // 3, np.where(starts[first] == ends[second], 1, -1), len(faces))
    return np.where(signs[:, None] > 0, faces, faces[:, ::-1])
