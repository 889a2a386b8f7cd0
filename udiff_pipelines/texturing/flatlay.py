"""Cloth coordinates: where each point of a garment lands when it is laid flat on a table, front up.

The garment folds along its sides, so the coordinates are continuous everywhere, and a print meets its mirror image at
the fold, as on a matched seam. Points of the plane are complex numbers here, so that turning is multiplying.
"""

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from ..geometry.charts import Atlas, face_normals, sum_at_vertices
from ..geometry.topology import directed_edges
from .figure import Figure

_GRID = 48
_RELAXATIONS = 2
_ANCHOR = 0.5  # How firmly a point is held to its place in the front view. This lines up separate pieces.


def lay_flat(atlas: Atlas, figure: Figure) -> np.ndarray:
    """(N, 2) float32 coordinates of the atlas's texels, across and up the cloth, in units of length."""
    points, faces = atlas.points, atlas.faces
    normals = face_normals(points, faces)
    areas = np.linalg.norm(normals, axis=1) + 1e-14
    normals /= areas[:, None]
    centres = points[faces].mean(axis=1)
    front = frontness(points, faces)
    shapes = _shapes(points[faces], normals)
    # Seen from outside, a face runs anticlockwise. That decides which way up the front lies.
    piece = atlas.piece_of
    is_inward = np.bincount(piece, areas * normals[:, 2] * front[faces].mean(axis=1))[piece] < 0
    shapes[is_inward] = shapes[is_inward].conj()

    # Cotangent weights, kept positive so that no triangle can turn the system indefinite.
    edges = np.roll(shapes, -1, axis=1) - shapes
    cotangents = -(np.roll(edges, 1, axis=1) * np.roll(edges, -1, axis=1).conj()).real / (2 * areas[:, None])
    weights = cotangents.clip(0.02, 20)

    # Fold each face: its corners on the back are reflected in the line where it crosses from front to back.
    slope = _gradient(shapes, front[faces])
    crease = slope / np.maximum(np.abs(slope) ** 2, 0.01)
    folded = shapes - 2 * np.minimum(front[faces], 0) * crease[:, None]
    is_back = (front[faces] < 0).all(axis=1)
    folded[is_back] = shapes[is_back].conj()
    edges = np.roll(folded, -1, axis=1) - folded

    # As rigid as possible: turn each face to fit the last layout, then find the layout nearest to the turned faces.
    difference = csr_array(
        (np.tile([-1.0, 1.0], faces.size), directed_edges(faces).ravel(), 2 * np.arange(faces.size + 1))
    )
    anchors = _ANCHOR * sum_at_vertices(areas, faces) + 1e-10
    system = difference.T @ diags_array(weights.ravel()) @ difference + diags_array(anchors)
    solve = splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve
    layout = view = points[:, 0] + 1j * points[:, 1]
    twist = _twist(centres, normals, areas, figure)
    for _ in range(1 + _RELAXATIONS):
        turns = (weights * (difference @ layout).reshape(-1, 3) * edges.conj()).sum(axis=1) * twist
        turns /= np.abs(turns) + 1e-30
        pull = difference.T @ (weights * turns[:, None] * edges).ravel() + anchors * view
        layout, twist = solve(np.c_[pull.real, pull.imag]) @ [1, 1j], np.ones(1)

    # Blending a face's corners would round the fold off, and smear the print there. Put the crease back.
    blended = atlas.at_texels(np.c_[layout.real, layout.imag, front, np.abs(front)])
    rounding = np.abs(blended[:, 2]) - blended[:, 3]
    at = np.flatnonzero(np.abs(rounding) > 1e-6)
    shift = (turns * crease)[atlas.face_of[at]] * rounding[at]
    blended[at, :2] += np.c_[shift.real, shift.imag]
    return np.ascontiguousarray(blended[:, :2])


def frontness(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(V,) how far each point lies in front of a smooth sheet through the middle of the garment."""
    areas = sum_at_vertices(np.linalg.norm(face_normals(points, faces), axis=1), faces)
    blur = max(0.05, float(np.sqrt(areas.mean())))
    depth, weight = (_spread(points, values, blur) for values in (areas * points[:, 2], areas))
    return points[:, 2] - depth / (weight + 1e-30)


def _twist(centres: np.ndarray, normals: np.ndarray, areas: np.ndarray, figure: Figure) -> np.ndarray:
    """(F,) the turn that brings each sleeve upright, so that stripes run round it."""
    # In the front view, a tube's normals lie across it. Squaring them makes the two sides agree.
    across = areas * (normals[:, 0] + 1j * normals[:, 1]) ** 2
    tilt = np.angle(_spread(centres, across.real + 0.02 * areas, 0.06) + 1j * _spread(centres, across.imag, 0.06)) / 2
    # A sleeve that sticks straight out could be turned either way. It is turned down.
    outward = np.sign(centres[:, 0])
    tilt += np.pi * outward * (tilt * outward < -np.pi / 3)
    beyond_trunk = (np.abs(centres[:, 0]) / figure.half_width - 0.8) / 0.7
    return np.exp(-1j * tilt * beyond_trunk.clip(0, 1))


def _spread(points: np.ndarray, values: np.ndarray, radius: float) -> np.ndarray:
    """For each point, the sum of the values of those near it in the front view, weighted by a Gaussian."""
    place = (points[:, :2].T + 0.5) * _GRID
    sums = np.bincount([_GRID, 1] @ place.astype(np.int64), values, _GRID**2).reshape(_GRID, _GRID)
    return ndimage.map_coordinates(ndimage.gaussian_filter(sums, radius * _GRID), place - 0.5, order=1, mode="nearest")


def _shapes(corners: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(F, 3) each face's corners in its own plane."""
    offsets = corners - corners[:, :1]
    along = offsets[:, 1] / (np.linalg.norm(offsets[:, 1], axis=1, keepdims=True) + 1e-30)
    return np.einsum("fci,fi->fc", offsets, along) + 1j * np.einsum("fci,fi->fc", offsets, np.cross(normals, along))


def _gradient(shapes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(F,) the gradient, in each face's plane, of (F, 3) values at its corners."""
    opposite = np.roll(shapes, 1, axis=1) - np.roll(shapes, -1, axis=1)
    doubled_area = (shapes[:, 1].conj() * shapes[:, 2]).imag
    return 1j * (values * opposite).sum(axis=1) * doubled_area / (doubled_area**2 + 1e-28)
