"""The grid nodes near a surface, and the shape of the field at each."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from .kernel import kernel
from .valley import Valley

MAX_NODES = 30_000_000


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

    def part(self, mask: np.ndarray) -> "Band":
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

    def without(self, edges: np.ndarray) -> "Band":
        """The band with the edges in an (N, 3) mask cut."""
        return replace(self, ahead=np.where(edges, np.int32(-1), self.ahead))

    def label(self, mask: np.ndarray) -> np.ndarray:
        """(N,) the first node of each connected part of a mask. Every other node is its own label."""
        labels = np.arange(len(mask), dtype=np.int32)
        _label(self.ahead, mask, labels)
        return labels

    def edges_across(self, values: np.ndarray) -> np.ndarray:
        """(N, 3) which edges have different (N,) values at their ends."""
        return (values[self.ahead] != values[:, None]) & (self.ahead >= 0)

    def ends_of(self, edges: np.ndarray) -> np.ndarray:
        """(N,) which nodes are at either end of the edges in an (N, 3) mask."""
        indices = np.flatnonzero(edges)
        mask = np.zeros(len(edges), bool)
        mask[indices // 3] = mask[self.ahead.reshape(-1)[indices]] = True
        return mask


def find_band(valley: Valley, reach: float) -> Band:
    """The band of nodes less than `reach` voxels above the floor."""
    inside = np.pad(valley.field < valley.level(reach), 1, mode="edge")
    is_truncated = valley.level(reach) < valley.level(reach - 1) + 0.9 * valley.spacing
    if is_truncated:
        inside = ndimage.maximum_filter(inside, 3)
    keys = np.flatnonzero(inside)
    if len(keys) > MAX_NODES:
        raise ValueError(f"The field has {len(keys):,} nodes near a surface; the limit is {MAX_NODES:,}.")
    nodes, ahead = np.empty((len(keys), 3), np.int16), np.empty((len(keys), 3), np.int32)
    _link(keys, len(inside), nodes, ahead)
    height, planarity, convexity = np.empty((3, len(keys)), np.float32)
    slope, normal = np.empty((2, len(keys), 3), np.float32)
    shift = valley.rounding - valley.floor
    _describe(valley.field, shift, nodes, np.empty((3, 3, 3)), height, slope, normal, planarity, convexity)
    if is_truncated:  # The plateau is flat, but that says nothing about sides.
        convexity[height > valley.ceiling / valley.spacing + shift - 0.5] = 1
    return Band(nodes, ahead, height - np.float32(valley.rounding), height, slope, normal, planarity, convexity)


@kernel
def _link(keys: np.ndarray, side: int, nodes: np.ndarray, ahead: np.ndarray) -> None:
    """The keys are sorted, so the neighbours along an axis are too, and one sweep finds them all."""
    stride = side * side
    for axis in range(3):
        other = 0
        for node in range(len(keys)):
            index = np.uint32(keys[node]) // np.uint32(stride) % np.uint32(side)
            nodes[node, axis] = index - 1
            while other < len(keys) - 1 and keys[other] < keys[node] + stride:
                other += 1
            ahead[node, axis] = other if keys[other] == keys[node] + stride and index < side - 1 else -1
        stride //= side


@kernel
def _spread(ahead: np.ndarray, mask: np.ndarray, grown: np.ndarray) -> None:
    for node in range(len(ahead)):
        for axis in range(3):
            other = ahead[node, axis]
            if other >= 0 and mask[node] != mask[other]:
                grown[node] = grown[other] = True


@kernel
def _label(ahead: np.ndarray, mask: np.ndarray, labels: np.ndarray) -> None:
    """Union-find, in which a parent always comes before its child."""
    for node in range(len(ahead)):
        for axis in range(3):
            first, second = node, ahead[node, axis]
            if second >= 0 and mask[first] and mask[second]:
                while labels[first] != labels[second]:
                    if labels[first] < labels[second]:
                        first, second = second, first
                    parent = labels[first]
                    labels[first] = labels[second]
                    first = parent
    for node in range(len(labels)):
        labels[node] = labels[labels[node]]


@kernel
def _hessian(patch: np.ndarray) -> tuple[float, float, float, float, float, float]:
    """xx, yy, zz, xy, xz and yz at the centre of a 3 x 3 x 3 patch."""
    twice = 2 * patch[1, 1, 1]
    return (
        patch[0, 1, 1] + patch[2, 1, 1] - twice,
        patch[1, 0, 1] + patch[1, 2, 1] - twice,
        patch[1, 1, 0] + patch[1, 1, 2] - twice,
        (patch[0, 0, 1] + patch[2, 2, 1] - patch[0, 2, 1] - patch[2, 0, 1]) / 4,
        (patch[0, 1, 0] + patch[2, 1, 2] - patch[0, 1, 2] - patch[2, 1, 0]) / 4,
        (patch[1, 0, 0] + patch[1, 2, 2] - patch[1, 0, 2] - patch[1, 2, 0]) / 4,
    )


@kernel
def _top_eigenvalues(matrix: tuple[float, float, float, float, float, float]) -> tuple[float, float]:
    """The two largest eigenvalues of a symmetric matrix, by the trigonometric solution of its cubic."""
    xx, yy, zz, xy, xz, yz = matrix
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    spread = np.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-12
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    half = np.sqrt(max(0.5 + determinant / (4 * spread * spread * spread), 0.0))
    cosine = min(0.5 + half * (0.5731 + half * (-0.0919 + half * 0.0188)), 1.0)  # cos(2 acos(half) / 3)
    return mean + 2 * spread * cosine, mean + spread * (np.sqrt(3 - 3 * cosine * cosine) - cosine)


@kernel
def _describe(
    field: np.ndarray,
    shift: float,
    nodes: np.ndarray,
    patch: np.ndarray,
    height: np.ndarray,
    slope: np.ndarray,
    normal: np.ndarray,
    planarity: np.ndarray,
    convexity: np.ndarray,
) -> None:
    """Differentiate the squared height, which is a plain quadratic across a flat sheet, creased or rounded."""
    last = len(field) - 1
    for node in range(len(nodes)):
        for i in range(3):
            x = np.uint32(min(max(nodes[node, 0] + i - 1, 0), last))
            for j in range(3):
                y = np.uint32(min(max(nodes[node, 1] + j - 1, 0), last))
                for k in range(3):
                    z = np.uint32(min(max(nodes[node, 2] + k - 1, 0), last))
                    patch[i, j, k] = field[x, y, z] * np.float64(last) + shift
        height[node] = max(patch[1, 1, 1], 0.0)
        convexity[node] = _top_eigenvalues(_hessian(patch))[0] * (height[node] + 1)

        for i in range(3):
            for j in range(3):
                for k in range(3):
                    patch[i, j, k] *= abs(patch[i, j, k]) / 2
        slope_x = (patch[2, 1, 1] - patch[0, 1, 1]) / 2
        slope_y = (patch[1, 2, 1] - patch[1, 0, 1]) / 2
        slope_z = (patch[1, 1, 2] - patch[1, 1, 0]) / 2
        slope[node, 0], slope[node, 1], slope[node, 2] = slope_x, slope_y, slope_z
        xx, yy, zz, xy, xz, yz = matrix = _hessian(patch)
        first, second = _top_eigenvalues(matrix)
        planarity[node] = min(max(first - max(second, 0.0), 0.0), 1.0)

        # Every column of the adjugate of (Hessian - first) lies along the eigenvector. Take the longest.
        xx, yy, zz = xx - first, yy - first, zz - first
        minor_x, minor_y, minor_z = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
        if minor_x >= minor_y and minor_x >= minor_z:
            along_x, along_y, along_z = minor_x, xz * yz - xy * zz, xy * yz - xz * yy
        elif minor_y >= minor_z:
            along_x, along_y, along_z = xz * yz - xy * zz, minor_y, xy * xz - xx * yz
        else:
            along_x, along_y, along_z = xy * yz - xz * yy, xy * xz - xx * yz, minor_z
        scale = 1 / (np.sqrt(along_x * along_x + along_y * along_y + along_z * along_z) + 1e-30)
        # The nudge puts all the nodes that lie on a sheet on the same side of it.
        if along_x * (slope_x + 3.1e-4) + along_y * (slope_y + 1.7e-4) + along_z * (slope_z + 0.7e-4) < 0:
            scale = -scale
        normal[node, 0], normal[node, 1], normal[node, 2] = along_x * scale, along_y * scale, along_z * scale
