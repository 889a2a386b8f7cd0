"""Smaller meshes and clouds of nearly the same shape."""

import numpy as np

from .topology import merge_by_position


def drop_unused(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (V, 3) vertices that (F, 3) faces use, and the faces renumbered."""
    used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    return vertices[used], (used.cumsum() - 1)[faces]


def reduce_mesh(vertices: np.ndarray, faces: np.ndarray, max_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A unit-frame mesh with at most `max_rows` vertices and faces together, by quadric edge collapses."""
    if len(vertices) + len(faces) <= max_rows:
        return vertices, faces
    vertices, faces = merge_by_position(vertices, faces)
    faces = faces[np.sort(np.unique(np.sort(faces, axis=1), axis=0, return_index=True)[1])]  # two-sided copies
    keep_borders = True  # until they alone are over the budget
    while (rows := len(vertices) + len(faces)) > max_rows:
        from fast_simplification import simplify

        target = int(0.98 * len(faces) * max_rows / rows)
        vertices, faces = drop_unused(*simplify(vertices, faces, target_count=target, preserve_border=keep_borders))
        if len(vertices) + len(faces) == rows and not keep_borders:
            raise ValueError(f"The mesh can't be reduced below {len(faces):,} faces.")
        keep_borders &= len(faces) <= target + 2
    return vertices, faces


def thin_points(points: np.ndarray, max_points: int) -> np.ndarray:
    """At most so many unit-frame points, evenly spread: one from each cell of a grid that is just coarse enough."""
    kept, cell = points, 1 / 512
    while len(kept) > max_points:
        cells = ((points + 0.5) / cell).astype(np.int64) @ (1 << 20, 1 << 10, 1)
        kept = points[np.sort(np.unique(cells, return_index=True)[1])]
        cell *= max(np.sqrt(len(kept) / max_points), 1.03)
    return kept
