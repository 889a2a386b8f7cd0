"""Which grid edges cross the surface."""

import numpy as np

from .band import Band
from .kernel import kernel
from .signs import agreeing_signs

WALL_VOTE = 10.0
WALL_CONVEXITY = 0.7
SMOOTHNESS_VOTE = 0.01


def find_crossings(band: Band) -> tuple[np.ndarray, np.ndarray]:
    """(N,) signs of the nodes' sides, and an (N, 3) mask of the edges ahead of them that cross the surface."""
    starts, ends = np.empty((2, band.ahead.size), np.int32)
    votes = np.empty(band.ahead.size, np.float32)
    wall = np.clip(1 - band.convexity / WALL_CONVEXITY, 0, 1) * WALL_VOTE**0.5
    count = _vote(band.ahead, band.normal, band.planarity, wall, SMOOTHNESS_VOTE, starts, ends, votes)
    signs = agreeing_signs(starts[:count], ends[:count], votes[:count], len(band.nodes))
    return signs, (signs[band.ahead] != signs[:, None]) & (band.ahead >= 0)


@kernel
def _vote(
    ahead: np.ndarray,
    normal: np.ndarray,
    planarity: np.ndarray,
    wall: np.ndarray,
    smooth: float,
    starts: np.ndarray,
    ends: np.ndarray,
    votes: np.ndarray,
) -> int:
    count = 0
    for node in range(len(ahead)):
        for axis in range(3):
            other = ahead[node, axis]
            if other >= 0:
                alignment = 0.0
                for k in range(3):
                    alignment += normal[node, k] * normal[other, k]
                starts[count], ends[count] = node, other
                votes[count] = alignment**3 * planarity[node] * planarity[other] + wall[node] * wall[other] + smooth
                count += 1
    return count
