"""The paper's method: contour just above the floor, step back to the surface, and cut the two layers apart."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow
from scipy.spatial import KDTree
from skimage.measure import marching_cubes

from ..topology import directed_edges, label_components
from .borders import tidy_borders
from .centring import centre, sample, vertex_normals
from .signs import agreeing_signs
from .trim import cut
from .valley import Valley

# The cover's rise above the floor, as voxels plus multiples of the rounding and slack. The paper's level of 0.01
# is higher on fine grids, and merges more sheets.
_COVER_RISE = (0.9, 0.5, 0.6)
_TWIN_VOTE = -0.05
_RIM_STEPS = 2
_SEED_FLATNESS = 0.15
_BEND_DECAY = 5
_CAPACITY = 10_000


def cut_double_cover(valley: Valley) -> tuple[np.ndarray, np.ndarray]:
    """(V, 3) vertices in voxels and (F, 3) faces of one layer of the cover."""
    rise = valley.rise(*_COVER_RISE)
    level = valley.level(rise)
    padded = np.pad(valley.field, 1, constant_values=level + valley.spacing)
    cover, faces, _, _ = marching_cubes(padded, level, gradient_direction="descent")
    cover, faces = cover.astype(np.float64) - 1, np.ascontiguousarray(faces, np.int32)
    starts, ends = directed_edges(faces).T
    starts, ends = starts[starts < ends], ends[starts < ends]

    links = csr_array((np.ones(len(starts)), (starts, ends)), shape=(len(cover), len(cover)))
    links = links + links.T
    normals = _uphill(valley, cover, faces, links)
    depth = np.sqrt((rise + valley.rounding) ** 2 - valley.rounding**2)
    vertices = cover - depth * normals
    twins = KDTree(cover, balanced_tree=False).query(cover - 2 * depth * normals)[1]

    # Round a border the cover turns through half a circle of radius `depth`, so `bend` is 1 there.
    chords = cover[starts] - cover[ends]
    bend = depth * np.vecdot(normals[starts] - normals[ends], chords) / (np.vecdot(chords, chords) + 0.1)
    sharpest = np.zeros(len(cover))
    np.maximum.at(sharpest, np.concatenate([starts, ends]), np.tile(bend, 2))
    flatness = np.exp(-_BEND_DECAY * sharpest)
    strength = flatness[starts] * flatness[ends]

    seeds = _seeds(starts, ends, flatness, twins, np.vecdot(normals, normals[twins]) < -0.8)
    kept = _minimum_cut(starts, ends, np.ceil(_CAPACITY * strength), seeds)
    vertices = links @ vertices / np.maximum(links.sum(axis=1), 1)[:, None]
    vertices = centre(vertices, faces, valley, np.clip(2 - 3 * sharpest, 0, 1))
    return tidy_borders(*cut(vertices, faces, np.where(kept, -1.0, 1.0)))


def _uphill(valley: Valley, cover: np.ndarray, faces: np.ndarray, links: csr_array) -> np.ndarray:
    """Smoothed (V, 3) normals. The field itself says which way they point, so no vertex steps the wrong way."""
    normals = vertex_normals(cover, faces)
    normals += links @ normals
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    climb = sample(valley, cover + normals / 2) - sample(valley, cover - normals / 2)
    return normals * np.sign(climb.sum())


def _seeds(
    starts: np.ndarray, ends: np.ndarray, flatness: np.ndarray, twins: np.ndarray, has_twin: np.ndarray
) -> np.ndarray:
    """(V,) 1 for vertices that are surely in the layer to keep, -1 for those surely in the other, and 0 near borders.

    The paper's seeds are a random patch and its twin, and it retries when the cut only rings one of them. Here every
    flat vertex takes the side of its neighbours and opposes its twin.
    """
    count, paired = len(twins), np.flatnonzero(has_twin)
    all_starts, all_ends = np.concatenate([starts, paired]), np.concatenate([ends, twins[paired]])
    votes = np.concatenate([flatness[starts] * flatness[ends] + 1e-4, np.full(len(paired), _TWIN_VOTE)])
    signs = agreeing_signs(all_starts, all_ends, votes, count)
    shape = label_components(all_starts, all_ends, count)
    signs = np.where(np.bincount(shape, signs)[shape] < 0, -signs, signs)  # The larger layer is kept.
    near_rim = np.zeros(count, bool)
    crossing = signs[starts] != signs[ends]
    for _ in range(_RIM_STEPS):
        near_rim[starts[crossing]] = near_rim[ends[crossing]] = True
        crossing = near_rim[starts] != near_rim[ends]
    is_sure = has_twin & (signs != signs[twins]) & (flatness > _SEED_FLATNESS)  # Such as along the middle of a strap.
    return signs * (is_sure | ~near_rim)


def _minimum_cut(starts: np.ndarray, ends: np.ndarray, capacities: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """(V,) which vertices are on the positive seeds' side of the cheapest cut between the two kinds of seed."""
    source, sink = 0, 1
    node = np.where(seeds == 0, np.cumsum(seeds == 0) + 1, np.where(seeds > 0, source, sink))
    count = 2 + np.count_nonzero(seeds == 0)
    apart = node[starts] != node[ends]
    graph = csr_array((capacities[apart].astype(np.int32), (node[starts[apart]], node[ends[apart]])), (count, count))
    graph = graph + graph.T
    residual = graph - maximum_flow(graph, source, sink).flow
    reached = breadth_first_order(residual > 0, source, return_predecessors=False)
    return np.isin(node, reached)
