"""The default method: tell the two sides of the valley apart, contour between them, and trim to the borders."""

import numpy as np

from .band import find_band
from .contour import contour
from .crossings import find_crossings
from .trim import trim
from .valley import Valley

P = {"reach": 2.3, "reach_r": 0.5, "gap": 0.5, "gap_r": 0.2, "open": 1.1, "open_r": 0.3, "slope": 0.45, "exact": 0.05}


def trace_valley(valley: Valley) -> tuple[np.ndarray, np.ndarray]:
    """(V, 3) vertices in voxels and (F, 3) faces along the bottom of a valley."""
    rounding = valley.rounding
    band = find_band(valley, P["reach"] + P["reach_r"] * rounding)
    signs, crossed = find_crossings(band)
    distance = band.height if rounding < P["exact"] else np.abs(np.einsum("ij,ij->i", band.normal, band.slope))
    vertices, faces, height, slope = contour(band, signs, crossed, distance)
    rise = height - rounding
    gap = P["gap"] + P["gap_r"] * rounding
    steepness = np.linalg.norm(slope, axis=1) / np.maximum(height, 1)
    excess = np.maximum(rise - gap, steepness - P["slope"])
    return trim(vertices, faces, excess, rise > gap, rise > P["open"] + P["open_r"] * rounding)
