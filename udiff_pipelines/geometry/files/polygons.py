"""Triangles from polygons, convex or not."""

import numpy as np

_FLAT = 0.2  # the thickness, as a share of the width, past which a polygon has no inside to keep to


def triangulate(vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(T, 3) indices into `corners`, in the polygons' order and with their winding.

    Args:
        vertices: (V, 3) positions.
        corners: (C,) the vertices of each polygon in turn.
        sizes: (P,) the corners in each polygon. Those with under three are dropped.
    """
    check_indices(corners, vertices)
    if (sizes == 3).all():
        return np.arange(len(corners)).reshape(-1, 3)
    check_finite(vertices)
    starts = np.cumsum(sizes) - sizes
    triangles = [np.empty((0, 3), dtype=np.int64)]
    for size in np.unique(sizes[sizes >= 3]):
        first = starts[sizes == size]
        points = vertices[corners[first[:, None] + np.arange(size)]]
        points = points - points[:, :1]
        fan_normals = np.cross(points[:, 1:-1], points[:, 2:])
        normals = fan_normals.sum(axis=1)
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), np.finfo(float).tiny)
        folded = (np.einsum("ptk,pk->pt", fan_normals, normals) < 0).any(axis=1)
        thickness = np.ptp(np.einsum("pck,pk->pc", points, normals), axis=1)
        concave = folded & (thickness < _FLAT * np.linalg.norm(np.ptp(points, axis=1), axis=1))
        triangles.append((first[~concave, None, None] + fan(size)).reshape(-1, 3))
        triangles += [first[index] + _clip_ears(points[index], normals[index]) for index in np.flatnonzero(concave)]
    joined = np.concatenate(triangles)
    return joined[np.argsort(joined[:, 0], kind="stable")]


def fan(size: int) -> np.ndarray:
    """The (size - 2, 3) triangles round a polygon's first corner."""
    return np.arange(1, size - 1)[:, None] * [0, 1, 1] + [0, 0, 1]


def strip(indices: np.ndarray) -> np.ndarray:
    """The (N - 2, 3) triangles of a strip, all wound one way, less those that only join its runs."""
    steps = np.arange(len(indices) - 2)
    faces = indices[np.stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2], axis=1)]
    return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def check_indices(indices: np.ndarray, vertices: np.ndarray) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < len(vertices):
        raise ValueError(f"a face refers to a vertex that is not among the {len(vertices):,} there")


def check_finite(vertices: np.ndarray) -> None:
    if not np.isfinite(vertices).all():
        vertex = np.flatnonzero(~np.isfinite(vertices).all(axis=1))[0]
        raise ValueError(f"vertex {vertex + 1:,} is not finite: {vertices[vertex].tolist()}")


def _clip_ears(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    from mapbox_earcut import triangulate_float64

    flat = np.delete(points, np.abs(normal).argmax(), axis=1)
    triangles = triangulate_float64(np.ascontiguousarray(flat), np.array([len(flat)], dtype=np.uint32))
    return np.sort(triangles.reshape(-1, 3).astype(np.int64), axis=1)  # corners in the polygon's order keep its winding
