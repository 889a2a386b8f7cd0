"""An LFD-style distance between meshes: how unlike their silhouettes are, at the turn that matches them best.

It follows the light field descriptor of Chen et al. (2003). Published figures depend on that program's camera files,
contour tracer and 8-bit tables, so they can't be compared with these.
"""

from functools import cache

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from scipy.special import eval_jacobi

from ..geometry.raster import rasterize
from ..geometry.sphere import bounding_sphere, camera_axes
from ..jit import compiled
from .lanes import WIDTH, least, load, maximum, minimum, splat, store
from .neighbours import Measure

FIELDS, VIEWS, REGION_TERMS, CONTOUR_TERMS = 10, 10, 35, 10

_SIDE, _RINGS, _SPOKES, _MAX_ORDER = 192, 48, 128, 10


def light_field(mesh: trimesh.Trimesh) -> np.ndarray:
    """(FIELDS, VIEWS, 45) float32: the terms of each silhouette, from the corners of ten turned dodecahedra."""
    if not isinstance(mesh, trimesh.Trimesh):
        raise ValueError("The LFD-style distance compares silhouettes, so it needs meshes, not point clouds.")
    points, faces = bounding_sphere(mesh).to_unit(np.asarray(mesh.vertices)), np.asarray(mesh.faces)
    masks = (rasterize((points @ axes + 1) * (_SIDE / 2), faces, _SIDE, _SIDE).mask for axes in _cameras())
    return np.array([silhouette_terms(mask) for mask in masks], np.float32).reshape(FIELDS, VIEWS, -1)


def silhouette_terms(mask: np.ndarray) -> np.ndarray:
    """35 Zernike moments of the region and 10 Fourier terms of its outline, which ignore place, size and turn.

    The mask is read on a polar grid round its centroid, where both are spectra along the rings. The outline is the
    farthest covered ring on each spoke, which needs no tracing and suits a silhouette in several pieces.
    """
    pixels = np.array(np.divmod(np.flatnonzero(mask), mask.shape[1]))
    if not pixels.size:  # A flat sheet, seen edge on.
        return np.zeros(REGION_TERMS + CONTOUR_TERMS)
    centroid = pixels.mean(axis=1, keepdims=True)
    radius = np.sqrt(((pixels - centroid) ** 2).sum(axis=0).max()) + 0.5
    radii, grid, repetitions, weights = _polar_basis()
    rows, columns = (centroid[:, :, None] + 1.5 + radius * grid).astype(np.intp)
    covered = np.pad(mask, 1).take(
        rows.clip(0, len(mask) + 1) * (mask.shape[1] + 2) + columns.clip(0, mask.shape[1] + 1)
    )
    region = np.abs((np.fft.rfft(covered)[:, repetitions] * weights).sum(axis=0))
    contour = np.abs(np.fft.rfft((covered * radii).max(axis=0)))[: CONTOUR_TERMS + 1]
    return np.concatenate([terms[1:] / max(terms[0], 1e-12) for terms in (region, contour)])


def light_field_measure(a: np.ndarray, b: np.ndarray) -> Measure:
    """The distance between two stacks of light fields."""
    # The second set has its fields in the lanes, so that one view is compared with all ten at once.
    lanes = np.pad(np.moveaxis(b, 1, -1), [(0, 0)] * 3 + [(0, WIDTH - FIELDS)], mode="edge")
    a, lanes = np.ascontiguousarray(a, np.float32), np.ascontiguousarray(lanes, np.float32)
    return lambda rows, columns, limit: _light_field_pairs(a, lanes, rows, columns, _turns())


@cache
def _corners() -> np.ndarray:
    """One of each opposite pair of a dodecahedron's corners. The other would see the same silhouette, mirrored."""
    corners = Rotation.create_group("I").apply(np.ones(3) / np.sqrt(3))
    corners = corners[corners @ (1, 0.1, 0.01) > 0]
    return corners[np.unique((corners @ (1, 0.1, 0.01)).round(6), return_index=True)[1]]


@cache
def _turns() -> np.ndarray:
    """(60, VIEWS) the view that each view becomes, under each rotation of a dodecahedron onto itself."""
    return np.abs(_corners() @ Rotation.create_group("I").as_matrix() @ _corners().T).argmax(axis=2)


@cache
def _cameras() -> np.ndarray:
    """Each further dodecahedron is the turn, of many tried, that is farthest from all those before it."""
    symmetries = Rotation.create_group("I")
    tried = Rotation.from_rotvec(np.mgrid[-0.7:0.71:12j, -0.7:0.72:12j, -0.7:0.73:12j].reshape(3, -1).T)
    chosen = [tried[0]]
    while len(chosen) < FIELDS:
        taken = np.vstack([(turn * symmetries).as_quat() for turn in chosen])
        chosen.append(tried[np.abs(tried.as_quat() @ taken.T).max(axis=1).argmin()])
    return camera_axes(np.vstack([turn.apply(_corners()) for turn in chosen]))


@cache
def _polar_basis() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rings' radii, the grid, and each Zernike polynomial's repetition and weight on each ring."""
    radii, angles = (np.arange(_RINGS)[:, None] + 0.5) / _RINGS, np.arange(_SPOKES) * (2 * np.pi / _SPOKES)
    n, m = np.array([(n, m) for n in range(_MAX_ORDER + 1) for m in range(n % 2, n + 1, 2)]).T
    radial = radii**m * eval_jacobi((n - m) // 2, 0, m, 2 * radii**2 - 1)
    return radii, np.array([radii * np.sin(angles), radii * np.cos(angles)]), m, radial * radii


@compiled()
def _light_field_pairs(
    first: np.ndarray, second: np.ndarray, rows: np.ndarray, columns: np.ndarray, turns: np.ndarray
) -> np.ndarray:
    """Tabulate the L1 distance between every two views, then take the least sum over fields and turns."""
    distances, between = np.empty(len(rows)), np.empty(VIEWS * VIEWS * WIDTH, np.float32)
    terms = REGION_TERMS + CONTOUR_TERMS
    for index in range(len(rows)):
        a, b, best = first[rows[index]], second[columns[index]], splat(np.inf)
        for field in range(FIELDS):
            for view in range(VIEWS):
                for other in range(VIEWS):
                    summed = splat(0)
                    for term in range(terms):
                        ours, theirs = splat(a[field, view, term]), load(b, (other * terms + term) * WIDTH)
                        summed = summed + maximum(ours - theirs, theirs - ours)
                    store(between, (view * VIEWS + other) * WIDTH, summed)
            for turn in range(len(turns)):
                summed = splat(0)
                for view in range(VIEWS):
                    summed = summed + load(between, (view * VIEWS + turns[turn, view]) * WIDTH)
                best = minimum(best, summed)
        distances[index] = least(best)
    return distances
