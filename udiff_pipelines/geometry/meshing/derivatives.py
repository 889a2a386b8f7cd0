"""The shape of a field at its nodes, from finite differences.

The squared height is a plain quadratic across a flat sheet, whether the valley is creased or rounded, so its
differences are right even where they straddle the surface.
"""

import numpy as np
from numba import float32

from .kernel import inline, kernel
from .valley import Valley

_BLOCK = 256
# The rows of a block: the 3 x 3 x 3 values round each node, and then its results. Being one array of a fixed shape, it
# lets the compiler use vector instructions.
_CENTRE, _X, _Y, _Z = 13, 9, 3, 1
_HEIGHT, _SLOPE, _NORMAL, _PLANARITY, _CONVEXITY, _ROWS = 27, 28, 31, 34, 35, 36

Symmetric = tuple[float, float, float, float, float, float]  # xx, yy, zz, xy, xz, yz


def describe(valley: Valley, nodes: np.ndarray) -> tuple[np.ndarray, ...]:
    """The height, slope, normal, planarity and convexity at (N, 3) nodes, as `Band` defines them."""
    results = np.empty((_ROWS - _HEIGHT, len(nodes)), np.float32)
    block = np.zeros(_ROWS * _BLOCK, np.float32)
    _describe(valley.field, np.float32(valley.rounding - valley.floor), nodes, block, results)
    height, slope, normal, planarity, convexity = np.split(
        results, np.array([_SLOPE, _NORMAL, _PLANARITY, _CONVEXITY]) - _HEIGHT
    )
    return height[0], np.stack([*slope], axis=1), np.stack([*normal], axis=1), planarity[0], convexity[0]


@kernel
def _describe(field: np.ndarray, shift: float, nodes: np.ndarray, block: np.ndarray, results: np.ndarray) -> None:
    last = len(field) - 1
    for start in range(0, len(nodes), _BLOCK):
        count = min(_BLOCK, len(nodes) - start)
        for lane in range(count):
            for i in range(3):
                x = np.uint32(min(max(nodes[start + lane, 0] + i - 1, 0), last))
                for j in range(3):
                    y = np.uint32(min(max(nodes[start + lane, 1] + j - 1, 0), last))
                    for k in range(3):
                        z = np.uint32(min(max(nodes[start + lane, 2] + k - 1, 0), last))
                        block[(i * _X + j * _Y + k) * _BLOCK + lane] = field[x, y, z]
        for index in range(_HEIGHT * _BLOCK):
            block[index] = block[index] * float32(last) + shift
        for lane in range(_BLOCK):
            height = max(block[_CENTRE * _BLOCK + lane], float32(0))
            block[_HEIGHT * _BLOCK + lane] = height
            block[_CONVEXITY * _BLOCK + lane] = _top_eigenvalues(_hessian(block, lane))[0] * (height + float32(1))
        for index in range(_HEIGHT * _BLOCK):
            block[index] *= abs(block[index]) * float32(0.5)
        for lane in range(_BLOCK):
            _describe_square(block, lane)
        for row in range(_ROWS - _HEIGHT):
            for lane in range(count):
                results[row, np.uint32(start + lane)] = block[(_HEIGHT + row) * _BLOCK + lane]


@inline
def _describe_square(block: np.ndarray, lane: int) -> None:
    slope_x, slope_y, slope_z = _difference(block, lane, _X), _difference(block, lane, _Y), _difference(block, lane, _Z)
    xx, yy, zz, xy, xz, yz = hessian = _hessian(block, lane)
    first, second = _top_eigenvalues(hessian)
    block[_PLANARITY * _BLOCK + lane] = min(max(first - max(second, float32(0)), float32(0)), float32(1))

    # Every column of the adjugate of (Hessian - first) lies along the eigenvector. Take the longest.
    xx, yy, zz = xx - first, yy - first, zz - first
    minor_xx, minor_yy, minor_zz = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
    minor_xy, minor_xz, minor_yz = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
    x, y, z = minor_xx, minor_xy, minor_xz
    if minor_yy > minor_xx:
        x, y, z = minor_xy, minor_yy, minor_yz
    if minor_zz > max(minor_xx, minor_yy):
        x, y, z = minor_xz, minor_yz, minor_zz
    # The nudge puts all the nodes that lie on a sheet on the same side of it.
    uphill = x * (slope_x + float32(3.1e-4)) + y * (slope_y + float32(1.7e-4)) + z * (slope_z + float32(0.7e-4))
    scale = np.copysign(float32(1) / np.sqrt(x * x + y * y + z * z + float32(1e-20)), uphill)
    _store(block, lane, _SLOPE, slope_x, slope_y, slope_z)
    _store(block, lane, _NORMAL, x * scale, y * scale, z * scale)


@inline
def _store(block: np.ndarray, lane: int, row: int, x: float, y: float, z: float) -> None:
    index = row * _BLOCK + lane
    block[index], block[index + _BLOCK], block[index + 2 * _BLOCK] = x, y, z


@inline
def _difference(block: np.ndarray, lane: int, step: int) -> float:
    return (block[(_CENTRE + step) * _BLOCK + lane] - block[(_CENTRE - step) * _BLOCK + lane]) * float32(0.5)


@inline
def _pair(block: np.ndarray, lane: int, step: int) -> float:
    return block[(_CENTRE + step) * _BLOCK + lane] + block[(_CENTRE - step) * _BLOCK + lane]


@inline
def _hessian(block: np.ndarray, lane: int) -> Symmetric:
    centre, quarter = _pair(block, lane, 0), float32(0.25)
    return (
        _pair(block, lane, _X) - centre,
        _pair(block, lane, _Y) - centre,
        _pair(block, lane, _Z) - centre,
        (_pair(block, lane, _X + _Y) - _pair(block, lane, _X - _Y)) * quarter,
        (_pair(block, lane, _X + _Z) - _pair(block, lane, _X - _Z)) * quarter,
        (_pair(block, lane, _Y + _Z) - _pair(block, lane, _Y - _Z)) * quarter,
    )


@inline
def _top_eigenvalues(matrix: Symmetric) -> tuple[float, float]:
    """The two largest eigenvalues, by the trigonometric solution of the cubic."""
    xx, yy, zz, xy, xz, yz = matrix
    mean = (xx + yy + zz) * float32(1 / 3)
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    variance = (xx * xx + yy * yy + zz * zz) * float32(1 / 6) + (xy * xy + xz * xz + yz * yz) * float32(1 / 3)
    spread = np.sqrt(variance + float32(1e-12))
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    half = np.sqrt(max(float32(0.5) + float32(0.25) * determinant / (spread * spread * spread), float32(0)))
    # A polynomial for cos(2 acos(half) / 3), good to 4e-4.
    cosine = min(
        float32(0.5) + half * (float32(0.5731) + half * (float32(0.0188) * half - float32(0.0919))), float32(1)
    )
    sine = np.sqrt(float32(3) - float32(3) * cosine * cosine)
    return mean + spread * (cosine + cosine), mean + spread * (sine - cosine)
