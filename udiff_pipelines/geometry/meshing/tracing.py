"""The default method: tell the two sides of the valley apart, contour between them, and trim to the borders."""

import numpy as np
from scipy.spatial import KDTree

from .band import Band, find_band
from .contour import contour
from .crossings import find_sides, mend_seams, rooms
from .pieces import wind_alike
from .trim import rim_mask, trim
from .valley import Valley

P = {"reach": 3.0, "reach_r": 0.5, "gap": 0.5, "gap_r": 0.2, "open": 1.1, "open_r": 0.3, "slope": 0.45, "exact": 0.05}
P |= {"lost": 0.5, "slab": 0.9, "grow": 3, "near": 1, "depth": 0.05, "min": 3, "cap": 0.8, "flat": 0.6, "log": 0}


def trace_valley(valley: Valley) -> tuple[np.ndarray, np.ndarray]:
    """(V, 3) vertices in voxels and (F, 3) faces along the bottom of a valley."""
    band = find_band(valley, P["reach"] + P["reach_r"] * valley.rounding)
    rise = band.height - valley.rounding
    signs, crossed = find_sides(band, rooms(band, rise, valley.spacing))
    mended = mend_seams(band, rise, crossed)
    apart = band.without(crossed)
    wings, thin = _missed(apart, valley, band.grow(band.ends_of(crossed), int(P["near"])))
    wrapped = apart.grow(thin, int(P["grow"]), rise < P["slab"])
    vertices, faces = _sheet(
        band, valley, np.where(wrapped, -signs, signs), crossed ^ band.edges_across(wrapped), wrapped
    )
    faces = wind_alike(faces) if mended else faces
    if not wings.any():
        return vertices, faces

    band = apart.part(apart.grow(wings, 6))
    signs, crossed = find_sides(band)
    mended = mend_seams(band, band.height - valley.rounding, crossed)
    more_vertices, more_faces = _sheet(band, valley, signs, crossed, np.zeros(len(signs), bool))
    more_faces = wind_alike(more_faces) if mended else more_faces
    rim = np.flatnonzero(rim_mask(more_faces, len(more_vertices)))
    body = vertices[np.unique(faces)]
    gaps, nearest = KDTree(body).query(more_vertices[rim], distance_upper_bound=2.5 + valley.rounding)
    root = rim[np.isfinite(gaps)]
    more_vertices[root] += 0.9 * (body[nearest[np.isfinite(gaps)]] - more_vertices[root])
    return np.concatenate([vertices, more_vertices]), np.concatenate([faces, more_faces + len(vertices)])


def _missed(band: Band, valley: Valley, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rise = band.height - valley.rounding
    lost = (rise < P["lost"]) & ~near
    if not lost.any():
        return lost, lost
    body = band.grow(lost, 2, rise < P["slab"])
    label = band.label(body)
    size = np.bincount(label, body & ~near)
    root = np.bincount(label, body & ~near & band.grow(near, 1))
    flat = np.bincount(label, body & ~near & band.grow((band.convexity < 0.5) & (rise > P["slab"]), 2))
    is_wing = (size > root * P["depth"] / valley.spacing) & (flat > P["flat"] * size)
    if P["log"]:
        print(
            [
                (int(size[i]), round(size[i] / max(root[i], 1) * valley.spacing, 3), round(flat[i] / size[i], 2))
                for i in np.flatnonzero(size > 60)
            ]
        )
    return lost & is_wing[label], lost & (~is_wing & (size >= P["min"]))[label]


def _sheet(
    band: Band, valley: Valley, signs: np.ndarray, crossed: np.ndarray, wrapped: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rounding = valley.rounding
    distance = band.height if rounding < P["exact"] else np.abs(np.einsum("ij,ij->i", band.normal, band.slope))
    vertices, faces, height, slope, ends = contour(band, signs, crossed, distance)
    rise = height - rounding
    gap = P["gap"] + P["gap_r"] * rounding
    steepness = np.linalg.norm(slope, axis=1) / np.maximum(height, 1)
    excess = np.maximum(rise - gap, steepness - P["slope"])
    is_gap, is_open = rise > gap, rise > P["open"] + P["open_r"] * rounding
    moved = np.flatnonzero(wrapped[ends[:, 0]] | wrapped[ends[:, 1]])
    vertices[moved] -= 0.9 * slope[moved]
    outer = np.where(wrapped[ends[moved, 0]], ends[moved, 1], ends[moved, 0])
    is_gap[moved] = (band.convexity[outer] > P["cap"]) & (band.height[outer] > rounding + P["slab"])
    is_open[moved], excess[moved] = False, np.where(is_gap[moved], 0.5, -0.5)
    return trim(vertices, faces, excess, is_gap, is_open)
