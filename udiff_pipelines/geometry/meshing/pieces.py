"""The last step of every method: drop specks, wind each piece outward, and move to the unit frame."""

import numpy as np
import trimesh

from ..topology import label_components, outward_flux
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
    return trimesh.Trimesh(vertices[used] * valley.spacing - 0.5, (np.cumsum(used) - 1)[faces], process=False)
