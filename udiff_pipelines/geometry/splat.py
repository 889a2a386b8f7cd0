"""A partial shape as a small volume."""

import math

import numpy as np

from ..jit import compiled

REACH = 1.5
# How many points stand for a whole shape.
SURFACE_POINTS = 4096


def splat_points(points: np.ndarray, size: int, resolution: int) -> np.ndarray:
    """The (size, size, size) uint8 nearness to (N, 3) unit-frame points: 255 on one, and 0 from `REACH` cells away.

    The cells are those left of a field with `resolution` nodes a side when every few nodes are kept.
    """
    volume = np.zeros((size, size, size), np.uint8)
    _splat((np.asarray(points, np.float64) + 0.5) * ((resolution - 1) * size / resolution), volume)
    return volume


@compiled()
def _splat(points: np.ndarray, volume: np.ndarray) -> None:
    size = len(volume)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        for i in range(max(round(x) - 1, 0), min(round(x) + 2, size)):
            for j in range(max(round(y) - 1, 0), min(round(y) + 2, size)):
                for k in range(max(round(z) - 1, 0), min(round(z) + 2, size)):
                    distance = math.sqrt((x - i) ** 2 + (y - j) ** 2 + (z - k) ** 2)
                    volume[i, j, k] = max(int(volume[i, j, k]), int(255 * (1 - distance / REACH)))
