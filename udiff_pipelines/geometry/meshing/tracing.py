"""The default method: tell the two sides of the valley apart, contour between them, and trim to the borders."""

import numpy as np
from scipy.spatial import KDTree

from .band import Band, find_band
from .borders import rim_mask, tidy_borders
from .centring import centre, sharpen
from .contour import contour
from .crossings import Crossings, find_crossings, tie_rooms
from .missed import WRAP_RISE, find_missed
from .pieces import wind_alike
from .trim import trim
from .valley import Valley

# Rises above the floor, as voxels plus multiples of the valley's rounding and slack.
_BAND_RISE = (3.0, 0.5, 0.8)
_GAP_RISE = (0.6, 0.2, 0.25)  # Above this the surface may be missing,
_OPEN_RISE = (1.3, 0.3, 0.8)  # and where it gets this high, it is.

_BORDER_SLOPE = 0.35  # The field's slope along the sheet, which blur leaves at about a half on the true border.
_FOLD_CONVEXITY = 0.8
_WING_PASSES = 3
_WING_STEPS = 6
_ROOT_REACH = 2.5  # In voxels.
_ALMOST = 0.9  # Sheets that are moved together stop short, so that they stay distinct.


def trace_valley(valley: Valley) -> tuple[np.ndarray, np.ndarray]:
    """(V, 3) vertices in voxels and (F, 3) faces along the bottom of a valley."""
    band = find_band(valley, valley.rise(*_BAND_RISE))
    crossings = find_crossings(band, valley.slack, tie_rooms(band, valley.spacing))
    wings, thin = find_missed(band, crossings, np.ones(len(band.nodes), bool), valley)
    vertices, faces = _sheet(valley, band, crossings, thin)
    for _ in range(_WING_PASSES):
        if not wings.any():
            break
        band = band.without(crossings.edges)
        around = band.grow(wings, _WING_STEPS)
        band = band.part(around)
        crossings = find_crossings(band, valley.slack)
        wings, thin = find_missed(band, crossings, wings[around], valley)
        wing_vertices, wing_faces = _sheet(valley, band, crossings, thin)
        _attach(wing_vertices, wing_faces, vertices[np.unique(faces)], _ROOT_REACH + valley.rounding)
        vertices, faces = np.concatenate([vertices, wing_vertices]), np.concatenate([faces, wing_faces + len(vertices)])
    return vertices, faces


def _sheet(valley: Valley, band: Band, crossings: Crossings, thin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The trimmed surface through some crossings, and round the nodes in an (N,) mask of thin parts."""
    distance = np.abs(np.vecdot(band.normal, band.slope)) if valley.rounding else band.height
    # A node between two close sheets is low, and sees both, so it has little planarity.
    openness = band.planarity + 3 * np.maximum(band.rise - WRAP_RISE, 0) - thin
    surface = contour(band, crossings.flip(band, thin), distance, openness)
    vertices, faces = surface.vertices, surface.faces
    if len(faces) == 0:
        return vertices, faces
    rise, gap_rise = surface.height - valley.rounding, valley.rise(*_GAP_RISE)
    steepness = np.sqrt(np.vecdot(surface.slope, surface.slope)) / np.maximum(surface.height, 1)
    excess = np.maximum(rise - gap_rise, steepness - _BORDER_SLOPE)
    is_gap, is_open = rise > gap_rise, rise > valley.rise(*_OPEN_RISE)

    # A wrapping is drawn in to the valley. Where it turns round a border, it can be cut open from a nearby opening.
    first, second = surface.edges.T
    wraps = thin[first] | thin[second]
    outer = np.where(thin[first], second, first)[wraps]
    if valley.rounding:
        vertices = sharpen(vertices, faces, valley, ~wraps & (excess < 0))
    vertices = centre(vertices, faces, valley, ~wraps)
    vertices[wraps] -= _ALMOST * surface.slope[wraps]
    is_gap[wraps] = (band.convexity[outer] > _FOLD_CONVEXITY) & (band.rise[outer] > WRAP_RISE)
    is_open[wraps], excess[wraps] = False, is_gap[wraps] - 0.5

    vertices, faces = tidy_borders(*trim(vertices, faces, excess, is_gap, is_open))
    return vertices, wind_alike(faces) if crossings.twisted else faces


def _attach(vertices: np.ndarray, faces: np.ndarray, body: np.ndarray, reach: float) -> None:
    """Draw a wing's border up to the (B, 3) points of the body, where they are within reach."""
    rim = np.flatnonzero(rim_mask(faces, len(vertices)))
    gaps, nearest = KDTree(body, balanced_tree=False).query(vertices[rim], distance_upper_bound=reach)
    root, nearest = rim[gaps < reach], nearest[gaps < reach]
    vertices[root] += _ALMOST * (body[nearest] - vertices[root])
