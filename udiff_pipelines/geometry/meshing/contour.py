"""A manifold mesh through a set of grid edges: dual marching cubes, on crossings rather than signs.

On each face of a cell the crossings are paired. That strings them into patches, and each patch gives a vertex. The
four vertices round a crossing make a quad.
"""

from dataclasses import dataclass

import numpy as np

from .band import Band
from .crossings import Crossings
from .kernel import kernel

# Bit `axis` of a corner's number is its offset along that axis. An edge leaves a corner along an axis. A cell's edges
# are numbered 4 * axis + (offset on the next axis) + 2 * (offset on the one after).
_EDGE_AXIS = np.arange(12) // 4
_EDGE_CORNER = (np.arange(12) & 1) << (_EDGE_AXIS + 1) % 3 | (np.arange(12) >> 1 & 1) << (_EDGE_AXIS + 2) % 3
# Face 2 * axis + side, as its edges in order round it. The first two meet at its lowest corner.
_FACE_EDGES = np.array(
    [
        [4 * u + 2 * side, 4 * v + side, 4 * u + 2 * side + 1, 4 * v + side + 2]
        for u, v in ((1, 2), (2, 0), (0, 1))
        for side in (0, 1)
    ]
)
_NECK_PASSES = 20
_END_MARGIN = 0.002  # Keeps crossings off the nodes, so that no two vertices coincide.


@dataclass(frozen=True)
class Contour:
    """A mesh, and the band's values on it.

    Attributes:
        vertices: (V, 3) in voxels.
        faces: (F, 3), facing the positive side.
        height: (V,) the band's height at each vertex.
        slope: (V, 3) the band's slope there.
        edges: (V, 2) the nodes at the ends of one of each vertex's crossings.
    """

    vertices: np.ndarray
    faces: np.ndarray
    height: np.ndarray
    slope: np.ndarray
    edges: np.ndarray


def contour(band: Band, crossings: Crossings, distance: np.ndarray, openness: np.ndarray) -> Contour:
    """The mesh through the crossings.

    Each divides its edge in the ratio of the (N,) distances at the ends. Where two sheets pass through one face of a
    cell, the diagonal of less (N,) openness is taken to lie between them.
    """
    crossed, signs = crossings.edges, crossings.signs
    ahead = band.ahead
    cells, masks = np.empty((len(ahead), 8), np.int32), np.empty(len(ahead), np.int32)
    count = _find_cells(ahead, crossed, cells, masks)
    cells, masks = cells[:count], masks[:count]
    patches = _find_patches(cells, masks, openness)

    edges = np.flatnonzero(crossed)
    quad_of = np.empty(crossed.shape, np.int32)
    quad_of.reshape(-1)[edges] = np.arange(len(edges))
    quads = np.full((len(edges), 4), -1, np.int32)
    total = int(patches.max(axis=1).sum(dtype=np.int64)) + count
    vertices, samples = np.zeros((total, 3)), np.zeros((total, 4))
    ends = np.empty((total, 2), np.int32)
    _place(
        band.nodes, ahead, distance, band.height, band.slope, cells, patches, quad_of, quads, vertices, samples, ends
    )
    faces = np.empty((2 * len(quads), 3), np.int32)
    faces = faces[: _split_quads(quads, signs[edges // 3], vertices, faces)]
    return Contour(vertices, faces, np.sqrt(np.maximum(samples[:, 3], 0)), samples[:, :3], ends)


def _find_patches(cells: np.ndarray, masks: np.ndarray, openness: np.ndarray) -> np.ndarray:
    """(C, 12) the patch of each edge of each cell, or -1.

    A face with four crossings gives two edges of the mesh. If it has only one patch on either side, they would be the
    same edge, so its crossings are paired the other way. That splits both patches.
    """
    turns, doubtful = np.zeros((len(openness), 3), bool), np.zeros(len(cells), bool)
    patches = np.empty((len(cells), 12), np.int8)
    _choose_turns(cells, masks, openness, turns, doubtful, patches)
    chosen = np.flatnonzero(doubtful)
    necks = np.empty((len(chosen), 6), np.int64)
    for _ in range(_NECK_PASSES):
        _count_necks(cells, masks, turns, chosen, patches, necks)
        faces, sides = np.unique(necks[necks >= 0], return_counts=True)
        shared = np.where(np.isin(necks, faces[sides == 2]), necks, -1)
        if (shared < 0).all():
            break
        # A cell can take only one turn at a time, since a second may undo the first.
        faces, sides = np.unique(shared.max(axis=1), return_counts=True)
        turns.reshape(-1)[faces[(sides == 2) & (faces >= 0)]] ^= True
    return patches


@kernel
def _find_cells(ahead: np.ndarray, crossed: np.ndarray, cells: np.ndarray, masks: np.ndarray) -> int:
    """List the corners, and the crossed edges as bits, of each cell that is crossed and wholly in the band."""
    count = 0
    for node in range(len(ahead)):
        cells[count, 0] = node
        whole = True
        for axis in range(3):
            for corner in range(1 << axis):
                other = ahead[cells[count, corner], axis]
                cells[count, corner + (1 << axis)] = other
                whole &= other >= 0
        if whole:
            mask = 0
            for edge in range(12):
                mask |= crossed[cells[count, _EDGE_CORNER[edge]], _EDGE_AXIS[edge]] << edge
            masks[count] = mask
            count += mask != 0
    return count


@kernel
def _label_patches(cells: np.ndarray, masks: np.ndarray, turns: np.ndarray, cell: int, patches: np.ndarray) -> None:
    """Number the patches of one cell, giving each crossed edge its patch and the others -1."""
    mask = masks[cell]
    for edge in range(12):
        patches[cell, edge] = edge if mask >> edge & 1 else -1
    for face in range(6):
        waiting = -1
        turn = turns[cells[cell, (face & 1) << (face >> 1)], face >> 1]
        for step in range(4):
            edge = _FACE_EDGES[face, (step + turn) & 3]
            if mask >> edge & 1 and waiting < 0:
                waiting = edge
            elif mask >> edge & 1:
                while patches[cell, edge] != edge:
                    edge = patches[cell, edge]
                while patches[cell, waiting] != waiting:
                    waiting = patches[cell, waiting]
                patches[cell, max(edge, waiting)] = min(edge, waiting)
                waiting = -1
    count = 0
    for edge in range(12):
        if patches[cell, edge] == edge:
            patches[cell, edge] = count
            count += 1
        elif patches[cell, edge] >= 0:
            patches[cell, edge] = patches[cell, patches[cell, edge]]


@kernel
def _choose_turns(
    cells: np.ndarray,
    masks: np.ndarray,
    openness: np.ndarray,
    turns: np.ndarray,
    doubtful: np.ndarray,
    patches: np.ndarray,
) -> None:
    """Label all patches, and mark the cells that have a face on which there is a choice."""
    for cell in range(len(cells)):
        for face in range(6):
            crossings = 0
            for step in range(4):
                crossings += masks[cell] >> _FACE_EDGES[face, step] & 1
            if crossings > 2:
                axis = face >> 1
                low, u, v = (face & 1) << axis, 1 << (axis + 1) % 3, 1 << (axis + 2) % 3
                diagonal = openness[cells[cell, low]] + openness[cells[cell, low + u + v]]
                turns[cells[cell, low], axis] = (
                    diagonal < openness[cells[cell, low + u]] + openness[cells[cell, low + v]]
                )
                doubtful[cell] = True
        _label_patches(cells, masks, turns, cell, patches)


@kernel
def _count_necks(
    cells: np.ndarray, masks: np.ndarray, turns: np.ndarray, chosen: np.ndarray, patches: np.ndarray, necks: np.ndarray
) -> None:
    """Label the chosen cells afresh, and mark the faces of each whose four crossings are all in one patch."""
    for index in range(len(chosen)):
        cell = chosen[index]
        _label_patches(cells, masks, turns, cell, patches)
        for face in range(6):
            patch, same = patches[cell, _FACE_EDGES[face, 0]], 0
            for step in range(4):
                same += patches[cell, _FACE_EDGES[face, step]] == patch
            is_neck = same == 4 and patch >= 0
            necks[index, face] = 3 * cells[cell, (face & 1) << (face >> 1)] + (face >> 1) if is_neck else -1


@kernel
def _place(
    nodes: np.ndarray,
    ahead: np.ndarray,
    distance: np.ndarray,
    height: np.ndarray,
    slope: np.ndarray,
    cells: np.ndarray,
    patches: np.ndarray,
    quad_of: np.ndarray,
    quads: np.ndarray,
    vertices: np.ndarray,
    samples: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Put each patch's vertex at the mean of its crossings, and average the slope and squared height over them."""
    vertex = 0
    for cell in range(len(cells)):
        for patch in range(12):
            count = 0
            for edge in range(12):
                if patches[cell, edge] != patch:
                    continue
                axis, node = _EDGE_AXIS[edge], cells[cell, _EDGE_CORNER[edge]]
                other = ahead[node, axis]
                ends[vertex, 0], ends[vertex, 1] = node, other
                quads[quad_of[node, axis], (edge & 3) ^ (edge >> 1 & 1)] = vertex
                share = (distance[node] + 1e-9) / (distance[node] + distance[other] + 2e-9)
                share = min(max(share, _END_MARGIN), 1 - _END_MARGIN)
                for k in range(3):
                    vertices[vertex, k] += nodes[node, k]
                    samples[vertex, k] += (1 - share) * slope[node, k] + share * slope[other, k]
                vertices[vertex, axis] += share
                sag = share * (1 - share) * (slope[other, axis] - slope[node, axis])
                samples[vertex, 3] += (1 - share) * height[node] ** 2 + share * height[other] ** 2 - sag
                count += 1
            if count == 0:
                break
            for k in range(3):
                vertices[vertex, k] /= count
            for k in range(4):
                samples[vertex, k] /= count
            vertex += 1


@kernel
def _split_quads(quads: np.ndarray, signs: np.ndarray, vertices: np.ndarray, faces: np.ndarray) -> int:
    """Split each whole quad along its shorter diagonal. Returns the number of faces."""
    count = 0
    for quad in range(len(quads)):
        a, b, c, d = quads[quad, 0], quads[quad, 1], quads[quad, 2], quads[quad, 3]
        if a < 0 or b < 0 or c < 0 or d < 0:
            continue
        if signs[quad] > 0:
            b, d = d, b
        longer = 0.0
        for k in range(3):
            longer += (vertices[a, k] - vertices[c, k]) ** 2 - (vertices[b, k] - vertices[d, k]) ** 2
        if longer > 0:
            a, b, c, d = b, c, d, a
        faces[count, 0], faces[count, 1], faces[count, 2] = a, b, c
        faces[count + 1, 0], faces[count + 1, 1], faces[count + 1, 2] = a, c, d
        count += 2
    return count
