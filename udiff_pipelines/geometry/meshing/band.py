"""The grid nodes near a surface, and the shape of the field at each."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from .derivatives import describe
from .kernel import flatten, kernel, unite
from .valley import Valley

MAX_NODES = 20_000_000


@dataclass(frozen=True)
class Band:
    """The nodes below some level. The grid is continued by one node each way, so that sheets can reach its faces.

    Attributes:
        nodes: (N, 3) int16 indices, from -1 to R, in the grid's order.
        ahead: (N, 3) int32, the next node along each axis, or -1 if it is not in the band.
        rise: (N,) the field above the valley's floor, in voxels.
        height: (N,) the rise plus the valley's rounding: the hypotenuse in its cross-section.
        slope: (N, 3) the gradient of half the squared height. In an exact field it leads here from the surface.
        normal: (N, 3) the unit normal of the nearest sheet, pointing away from it.
        planarity: (N,) 1 beside a sheet, falling to 0 where no normal stands out: past a border, or between sheets.
        convexity: (N,) about 0 on the valley's walls and ridges, and 1 or more in its bottom and round its borders.
    """

    nodes: np.ndarray
    ahead: np.ndarray
    rise: np.ndarray
    height: np.ndarray
    slope: np.ndarray
    normal: np.ndarray
    planarity: np.ndarray
    convexity: np.ndarray

    def part(self, mask: np.ndarray) -> Band:
        """The band of the nodes in an (N,) mask."""
        renumbered = np.append(np.where(mask, np.cumsum(mask) - 1, -1), -1).astype(np.int32)
        arrays = {name: array[mask] for name, array in vars(self).items()}
        return Band(**arrays | {"ahead": renumbered[arrays["ahead"]]})

    def grow(self, mask: np.ndarray, steps: int, within: np.ndarray | None = None) -> np.ndarray:
        """An (N,) mask, with the nodes added that are up to so many edges from it, by paths `within` another."""
        for _ in range(steps):
            grown = mask.copy()
            _spread(self.ahead, mask, grown)
            mask = grown if within is None else mask | (grown & within)
        return mask

    def without(self, edges: np.ndarray) -> Band:
        """The band with the edges in an (N, 3) mask cut."""
        return replace(self, ahead=np.where(edges, np.int32(-1), self.ahead))

    def label(self, mask: np.ndarray) -> np.ndarray:
        """(N,) the first node of each connected part of a mask. Every other node is its own label."""
        labels = np.arange(len(mask), dtype=np.int32)
        _label(self.ahead, mask, labels)
        return labels

    def edges_across(self, mask: np.ndarray) -> np.ndarray:
        """(N, 3) which edges have one end in an (N,) mask."""
        edges = np.empty(self.ahead.shape, bool)
        _mark_across(self.ahead, mask, edges)
        return edges

    def ends_of(self, edges: np.ndarray) -> np.ndarray:
        """(N,) which nodes are at either end of the edges in an (N, 3) mask."""
        indices = np.flatnonzero(edges)
        mask = np.zeros(len(edges), bool)
        mask[indices // 3] = mask[self.ahead.reshape(-1)[indices]] = True
        return mask


def find_band(valley: Valley, reach: float) -> Band:
    """The band of nodes less than `reach` voxels above the floor."""
    inside = valley.field < valley.level(reach)
    is_truncated = valley.level(reach) < valley.level(reach - 1) + 0.9 * valley.spacing
    if is_truncated:
        inside = ndimage.maximum_filter(inside, 3)
    margin = int(any(np.moveaxis(inside, axis, 0)[:: len(inside) - 1].any() for axis in range(3)))
    if margin:
        inside = np.pad(inside, margin, mode="edge")
    if (count := np.count_nonzero(inside)) > MAX_NODES:
        raise ValueError(f"The field has {count:,} nodes near a surface; the limit is {MAX_NODES:,}.")
    keys = np.flatnonzero(inside)
    nodes, ahead = np.empty((len(keys), 3), np.int16), np.empty((len(keys), 3), np.int32)
    _link(keys, len(inside), nodes, ahead)
    nodes -= margin
    height, slope, normal, planarity, convexity = describe(valley, nodes)
    if is_truncated:  # The plateau is flat, but that says nothing about sides.
        convexity[height > valley.ceiling / valley.spacing - valley.floor + valley.rounding - 0.5] = 1
    return Band(nodes, ahead, height - np.float32(valley.rounding), height, slope, normal, planarity, convexity)


@kernel
def _link(keys: np.ndarray, side: int, nodes: np.ndarray, ahead: np.ndarray) -> None:
    """The keys are sorted, so the neighbours along an axis are too, and one sweep finds them all."""
    stride = side * side
    for axis in range(3):
        other = 0
        for node in range(len(keys)):
            index = np.uint32(keys[node]) // np.uint32(stride) % np.uint32(side)
            nodes[node, axis] = index
            while other < len(keys) - 1 and keys[other] < keys[node] + stride:
                other += 1
            ahead[node, axis] = other if keys[other] == keys[node] + stride and index < side - 1 else -1
        stride //= side


@kernel
def _mark_across(ahead: np.ndarray, mask: np.ndarray, edges: np.ndarray) -> None:
    for node in range(len(ahead)):
        for axis in range(3):
            edges[node, axis] = (ahead[node, axis] >= 0) & (mask[ahead[node, axis]] != mask[node])


@kernel
def _spread(ahead: np.ndarray, mask: np.ndarray, grown: np.ndarray) -> None:
    for node in range(len(ahead)):
        for axis in range(3):
            other = ahead[node, axis]
            if other >= 0 and mask[node] != mask[other]:
                grown[node] = grown[other] = True


@kernel
def _label(ahead: np.ndarray, mask: np.ndarray, labels: np.ndarray) -> None:
    for node in range(len(ahead)):
        for axis in range(3):
            other = ahead[node, axis]
            if other >= 0 and mask[node] and mask[other]:
                unite(labels, np.int32(node), other)
    flatten(labels)
