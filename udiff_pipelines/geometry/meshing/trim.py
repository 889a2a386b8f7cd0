"""Cutting a mesh back to the borders of the surface."""

import numpy as np

from ..topology import directed_edges, label_components
from .borders import rim_mask, touching
from .kernel import kernel

_CUT_MARGIN = 0.1  # The share of an edge that a cut leaves at least, at either end.


def trim(
    vertices: np.ndarray, faces: np.ndarray, excess: np.ndarray, is_gap: np.ndarray, is_open: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cut away the part of a mesh where `excess` is positive, without tearing it or making pinholes.

    The (V,) masks settle the topology: a region of `is_gap` goes if it has an `is_open` vertex or reaches the mesh's
    rim. From there the borders only recede.
    """
    on_rim = rim_mask(faces, len(vertices))
    is_gap = is_gap | on_rim
    is_near = (excess > 0) | is_gap
    touched = touching(faces, is_near)
    near = faces[touched]
    starts, ends = directed_edges(near).T
    within = is_gap[starts] & is_gap[ends]
    region = label_components(starts[within], ends[within], len(vertices))
    removed = is_gap & (np.bincount(region, is_open | on_rim) > 0)[region]

    candidates = np.flatnonzero(is_near & ~removed)
    candidates = candidates[np.argsort(-excess[candidates], kind="stable")]
    corners = np.argsort(starts, kind="stable")
    first_corner = np.concatenate([[0], np.cumsum(np.bincount(starts, minlength=len(vertices)))])
    _recede(candidates, first_corner, corners, near, removed)
    excess = np.where(removed, np.maximum(excess, 0.02), np.where(excess > 0, -0.2, np.minimum(excess, -0.02)))
    vertices, cut_faces = cut(vertices, near, excess)
    return vertices, np.concatenate([faces[~touched], cut_faces])


@kernel
def _recede(
    candidates: np.ndarray, first_corner: np.ndarray, corners: np.ndarray, faces: np.ndarray, removed: np.ndarray
) -> None:
    """Remove candidates for as long as any has one unbroken run of removed neighbours."""
    changed = True
    while changed:
        changed = False
        for vertex in candidates:
            if removed[vertex]:
                continue
            switches = 0
            for index in range(first_corner[vertex], first_corner[vertex + 1]):
                face, corner = corners[index] // 3, corners[index] % 3
                switches += removed[faces[face, corner - 1]] != removed[faces[face, corner - 2]]
            if switches == 2:
                removed[vertex] = changed = True


def cut(vertices: np.ndarray, faces: np.ndarray, excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vertices, with more where the (V,) `excess` passes zero, and the parts of the faces where it is negative."""
    kept = excess[faces] < 0
    count = kept.sum(axis=1)
    whole, split = faces[count == 3], (count == 1) | (count == 2)
    is_tip = count[split] == 1
    lone_corner = (kept[split] == is_tip[:, None]).argmax(axis=1)
    lone, second, third = np.take_along_axis(faces[split], (lone_corner[:, None] + np.arange(3)) % 3, axis=1).T

    edges = np.sort(np.stack([np.tile(lone, 2), np.concatenate([second, third])]), axis=0).astype(np.int64)
    keys, cut_of = np.unique(edges[0] * len(vertices) + edges[1], return_inverse=True)
    starts, ends = np.divmod(keys, len(vertices))
    share = np.clip(excess[starts] / (excess[starts] - excess[ends]), _CUT_MARGIN, 1 - _CUT_MARGIN)[:, None]
    to_second, to_third = (len(vertices) + cut_of).reshape(2, -1)
    parts = [
        np.stack([lone, to_second, to_third], axis=1)[is_tip],
        np.stack([to_second, second, third], axis=1)[~is_tip],
        np.stack([to_second, third, to_third], axis=1)[~is_tip],
    ]
    cuts = (1 - share) * vertices[starts] + share * vertices[ends]
    return np.concatenate([vertices, cuts]), np.concatenate([whole, *parts], dtype=np.int32)
