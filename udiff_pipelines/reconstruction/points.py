"""An open surface from a point cloud with no normals."""

from pathlib import Path

import numpy as np
import trimesh
from numpy.typing import ArrayLike

from ..geometry.files import load_array, load_points
from ..geometry.frame import Frame
from ..geometry.meshing import NoSurfaceError
from ..geometry.remesh import remesh
from .facets import snap_to_facets
from .fans import span
from .fitting import fit_to_points
from .patches import Neighbourhoods, find_outliers, fit_patches
from .sheet import IsEmpty, merge_into_sheet

MIN_POINTS, MAX_POINTS = 100, 20_000_000

_SPANNED_POINTS = 50_000  # So many settle the topology,
_FITTED_POINTS = 500_000  # and so many the shape.
_FEWEST_THINNED = 1500

# In spacings.
_EDGE = 0.55
_OVERHANG = 0.35  # Random points stop this far short of a border, on average.
_EXACT_NOISE = 0.03
_MOST_NOISE = 0.33
_VOLUME_NOISE = 0.45


def reconstruct_points(points: ArrayLike) -> trimesh.Trimesh:
    """The surface that (N, 3) points lie on, as a manifold sheet with its openings, in the points' own coordinates.

    Density, noise and outliers are measured from the points. The same points always give the same mesh.

    Raises:
        NoSurfaceError: The points fill a volume, or lie along a line.
        ValueError: There are too few or too many, or they are not finite.
    """
    return surface_through(points)


def surface_through(points: ArrayLike, least_noise: float = 0, is_empty: IsEmpty | None = None) -> trimesh.Trimesh:
    """`reconstruct_points`, for a caller that knows how inexact the points are, or where there is no surface."""
    points = _checked(points)
    frame = Frame.around(np.quantile(points[:_SPANNED_POINTS], [0.05, 0.95], axis=0))
    points = frame.to_unit(points)
    near, noise = _thin_sheet_of(points[:_SPANNED_POINTS])
    noise = max(noise, least_noise / frame.scale)
    patches, spacing = fit_patches(near, noise), float(np.median(near.spacing))
    faces = span(near, patches)
    if len(faces) < len(near.points) / 2:
        raise NoSurfaceError("The points show no surface: they lie along lines, or in small clumps.")
    shifts = np.clip(patches.misses[:, 0] * near.spacing, -3 * noise, 3 * noise)
    overhang = max(_OVERHANG * near.disorder() - 0.5 * noise / spacing, 0)
    is_clear = None if is_empty is None else lambda places: is_empty(frame.from_unit(places))
    sheet = merge_into_sheet(near.points - shifts[:, None] * patches.normals, faces, near.spacing, overhang, is_clear)
    even = remesh(sheet, max(_EDGE * spacing + noise, np.sqrt(sheet.area / (8 * len(near.points)))))
    mesh = fit_to_points(even, points, noise)
    if noise < _EXACT_NOISE * spacing:
        mesh = snap_to_facets(mesh, near)
    return trimesh.Trimesh(frame.from_unit(mesh.vertices), mesh.faces, process=False)


def read_cloud(path: Path) -> np.ndarray:
    """The points of any file that `load_points` reads, or the first three columns of an .npy array."""
    if path.suffix.lower() != ".npy":
        return load_points(path)
    array = load_array(path).squeeze()
    if array.ndim != 2 or not 3 <= array.shape[1] <= 10:
        raise ValueError(f"{path} must have a row for each point that starts with x, y and z, not shape {array.shape}.")
    return array[:, :3]


def _checked(points: ArrayLike) -> np.ndarray:
    """The distinct points, or as many as are of use, in random order."""
    points = np.asarray(points)
    if points.dtype.kind not in "fiu" or points.shape[1:] != (3,):
        raise ValueError(f"Points must be real numbers with shape (N, 3), not {points.dtype} with {points.shape}.")
    if len(points) > MAX_POINTS:
        raise ValueError(f"There are {len(points):,} points; the limit is {MAX_POINTS:,}.")
    if broken := np.count_nonzero(~np.isfinite(points).all(axis=1)):
        raise ValueError(f"{broken:,} of the points have a coordinate that is not finite (NaN or infinity).")
    rng = np.random.default_rng(0)
    if len(points) > _FITTED_POINTS:
        points = points[rng.choice(len(points), _FITTED_POINTS, replace=False)]
    points = np.unique(points.astype(np.float64), axis=0)
    if len(points) < MIN_POINTS:
        raise ValueError(f"A surface needs at least {MIN_POINTS} distinct points, not {len(points)}.")
    return points[rng.permutation(len(points))]


def _thin_sheet_of(points: np.ndarray) -> tuple[Neighbourhoods, float]:
    """The points but for outliers, and their noise. They are thinned until they lie further apart than that."""
    while True:
        near = Neighbourhoods.of(points)
        noise = near.noise()
        relative_noise = noise / np.median(near.spacing)
        if relative_noise < _MOST_NOISE or len(points) < _FEWEST_THINNED:
            break
        points = points[: len(points) * 2 // 3]
    inliers = points[~find_outliers(near)]
    if relative_noise > _VOLUME_NOISE or len(inliers) < len(points) / 2:
        raise NoSurfaceError("The points show no surface: they fill a volume, or are too few for their noise.")
    return Neighbourhoods.of(inliers), noise
