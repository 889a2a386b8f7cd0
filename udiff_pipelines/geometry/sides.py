"""An open surface as two signed distances: across the sheet, and along it past its border."""

import numpy as np
import trimesh
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree
from skimage.measure import marching_cubes

from .meshing.pieces import wind_alike
from .meshing.trim import cut
from .topology import label_pieces, merge_by_position, outward_flux

# The distance past the border goes no lower than minus this.
DEEPEST = 0.03
_SAMPLES = 30_000
_BORDER_SPACING = 0.003
_SCRAP_AREA = 0.01


def sheet_distances(mesh: trimesh.Trimesh, points: np.ndarray, reach: float) -> np.ndarray:
    """For (N, 3) points in the unit frame, the (N, 2) distances `across` and `past`, or NaN beyond `reach`.

    `across` is positive on the outer side of the sheet, which is continued flat beyond its borders. `past` is negative
    over the sheet, and positive beyond a border. The unsigned distance is about `hypot(across, max(past, 0))`.
    """
    mesh = _wound_outward(mesh)
    samples, faces = trimesh.sample.sample_surface(mesh, _SAMPLES, seed=0)
    gaps, nearest = KDTree(samples, 32, compact_nodes=False).query(points, distance_upper_bound=reach)
    near = gaps < reach
    points, samples, normals = points[near], samples[nearest[near]], mesh.face_normals[faces[nearest[near]]]
    across, past = np.vecdot(points - samples, normals), np.full(len(points), -DEEPEST)

    border, onward = _border_samples(mesh)
    gaps, nearest = KDTree(border).query(samples, distance_upper_bound=DEEPEST)
    close = gaps < DEEPEST
    feet = (points - across[:, None] * normals)[close]
    past[close] = np.vecdot(feet - border[nearest[close]], onward[nearest[close]]).clip(min=-DEEPEST)

    distances = np.full((len(near), 2), np.nan)
    distances[near] = np.column_stack([across, past])
    return distances


def trace_sheet(across: np.ndarray, past: np.ndarray, spacing: float) -> trimesh.Trimesh:
    """The sheet that two (N, N, N) grids of distances describe, less any scraps. The grids start at -0.5."""
    if not across.min() < 0 < across.max():
        return trimesh.Trimesh()
    vertices, faces, _, _ = marching_cubes(across, 0)
    vertices, faces = cut(vertices, faces, map_coordinates(past, vertices.T, order=1, mode="nearest"))
    vertices = vertices * spacing - 0.5
    piece_of = label_pieces(faces, len(vertices))
    areas = np.bincount(piece_of, trimesh.triangles.area(vertices[faces]))
    return trimesh.Trimesh(vertices, faces[areas[piece_of] > _SCRAP_AREA], process=False)


def _wound_outward(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    vertices, faces = merge_by_position(mesh.vertices, mesh.faces)
    faces = wind_alike(faces)
    piece_of = label_pieces(faces, len(vertices))
    inward = outward_flux(vertices, faces, piece_of)[piece_of] < 0
    return trimesh.Trimesh(vertices, np.where(inward[:, None], faces[:, ::-1], faces), process=False)


def _border_samples(mesh: trimesh.Trimesh) -> tuple[np.ndarray, np.ndarray]:
    """(B, 3) points along the borders, and the unit directions in which the sheet would go on from them."""
    edges = trimesh.grouping.group_rows(mesh.edges_sorted, require_count=1).astype(int)
    starts, ends = mesh.vertices[mesh.edges[edges].T]
    counts = np.ceil(np.linalg.norm(ends - starts, axis=1) / _BORDER_SPACING).astype(int)
    of = np.repeat(np.arange(len(edges)), counts)
    shares = (np.arange(len(of)) - (np.cumsum(counts) - counts)[of] + 0.5) / counts[of]
    onward = trimesh.util.unitize(np.cross(ends - starts, mesh.face_normals[edges // 3]))
    return starts[of] + shares[:, None] * (ends - starts)[of], onward[of]
