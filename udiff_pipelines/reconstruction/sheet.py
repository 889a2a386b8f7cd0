"""One tidy sheet from overlapping triangles, by way of their distance field."""

from collections.abc import Callable

import numpy as np
import trimesh
from scipy import sparse
from scipy.spatial import KDTree

from ..geometry.distance import mesh_to_udf
from ..geometry.frame import Frame
from ..geometry.meshing import udf_to_mesh
from ..geometry.reduce import drop_unused
from ..geometry.topology import directed_edges, label_components, label_pieces

_RESOLUTIONS = (32, 384)
_TRUNCATION = 5  # In voxels.

# In spacings.
_VOXEL = 0.65
_SPECK_AREA = 30
_PINHOLE_LENGTH = 14

_SMOOTHING_PASSES = 20
_SEEN_THROUGH = 0.5  # The share of a plug that must be known to be empty, for its hole to be an opening.
_LEAST_COSINE = 0.1  # Between a plug and the surface round it.

# Which of (N, 3) points are known to have no surface at them.
IsEmpty = Callable[[np.ndarray], np.ndarray]


def merge_into_sheet(
    points: np.ndarray, faces: np.ndarray, spacing: np.ndarray, overhang: float, is_empty: IsEmpty | None
) -> trimesh.Trimesh:
    """A manifold mesh along (F, 3) triangles, without the specks and holes that their points are too few to show.

    Args:
        spacing: (N,) how far apart the (N, 3) points are, at each of them.
        overhang: How far the borders should run on past the last points, in spacings.
        is_empty: With this, a hole of any size is closed unless something is known to pass through it.
    """
    frame = Frame.around(points[faces.ravel()])
    resolution = int(np.clip(frame.scale / (_VOXEL * np.median(spacing)), *_RESOLUTIONS))
    soup = trimesh.Trimesh(*drop_unused(frame.to_unit(points), faces), process=False)
    mesh = udf_to_mesh(mesh_to_udf(soup, resolution, _TRUNCATION / resolution))
    vertices, faces = frame.from_unit(np.asarray(mesh.vertices)), np.asarray(mesh.faces)
    normals = np.asarray(mesh.vertex_normals)
    spacing = spacing[KDTree(points).query(vertices, eps=1)[1]]

    piece = label_pieces(faces, len(vertices))
    areas = np.bincount(piece, mesh.area_faces * (frame.scale / spacing[faces[:, 0]]) ** 2)
    faces = faces[areas[piece] >= min(_SPECK_AREA, areas.max())]

    edges = directed_edges(faces)
    starts, ends = edges[trimesh.grouping.group_rows(np.sort(edges, axis=1), require_count=1)].reshape(-1, 2).T
    loop = label_components(starts, ends, len(vertices))[starts]
    lengths = np.bincount(loop, np.linalg.norm(vertices[starts] - vertices[ends], axis=1) / spacing[starts])
    is_pinhole = lengths[loop] < _PINHOLE_LENGTH
    if is_empty is not None and len(starts):
        is_pinhole |= _is_unseen(vertices, normals, starts, ends, loop, is_empty)
    rims = starts[~is_pinhole], ends[~is_pinhole]
    vertices = _grow_borders(vertices, *rims, normals, overhang * spacing)
    centres, fans = _plugs(vertices, starts[is_pinhole], ends[is_pinhole], loop[is_pinhole])
    return trimesh.Trimesh(
        *drop_unused(np.concatenate([vertices, centres]), np.concatenate([faces, fans])), process=False
    )


def _is_unseen(
    vertices: np.ndarray, normals: np.ndarray, starts: np.ndarray, ends: np.ndarray, loop: np.ndarray, is_empty: IsEmpty
) -> np.ndarray:
    """(B,) which border edges are round a hole that is not known to be empty.

    Its plug must carry the surface on. One that turns back would be a second skin on a wing, or a lid on a tube.
    """
    centres, fans = _plugs(vertices, starts, ends, loop)
    plugs = np.concatenate([vertices, centres])[fans]
    crosses = trimesh.triangles.cross(plugs)
    areas = np.linalg.norm(crosses, axis=1)
    emptiness = np.bincount(loop, areas * (is_empty(plugs.mean(axis=1)) - _SEEN_THROUGH))
    onwardness = np.bincount(loop, np.vecdot(crosses, normals[starts]) - _LEAST_COSINE * areas)
    return ((emptiness < 0) & (onwardness > 0))[loop]


def _grow_borders(
    vertices: np.ndarray, starts: np.ndarray, ends: np.ndarray, normals: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """Move borders outward by about (V,) `reach`: more in their bays and less at their capes, which evens them."""
    rim, links = np.unique([starts, ends], return_inverse=True)
    ahead = sparse.csr_array((np.ones(len(starts)), tuple(links.reshape(2, -1))), (len(rim), len(rim)))
    smooth = ahead + ahead.T + 2 * sparse.eye_array(len(rim))
    smooth = smooth / smooth.sum(axis=1)[:, None]
    curve = np.column_stack([vertices[rim], normals[rim]])
    for _ in range(_SMOOTHING_PASSES):
        curve = smooth @ curve
    outward = trimesh.util.unitize(np.cross((ahead - ahead.T) @ curve[:, :3], normals[rim]))
    bay = np.vecdot(curve[:, :3] - vertices[rim], outward)
    grown = vertices.copy()
    grown[rim] += outward * np.clip(reach[rim] + bay, 0, 2 * reach[rim])[:, None]
    return grown


def _plugs(vertices: np.ndarray, starts: np.ndarray, ends: np.ndarray, loop: np.ndarray) -> tuple[np.ndarray, ...]:
    """The centres of some loops of border edges, and fans that close them once those are added to the vertices."""
    _, loop, sizes = np.unique(loop, return_inverse=True, return_counts=True)
    centres = np.column_stack([np.bincount(loop, axis) for axis in vertices[starts].T]) / sizes[:, None]
    return centres, np.column_stack([ends, starts, len(vertices) + loop])
