"""The parts of a valley that two signs can't describe, because the same side lies all round them."""

import numpy as np

from .band import Band
from .crossings import Crossings
from .valley import Valley

WRAP_RISE = 0.9  # In voxels. The nodes below this seal off a sheet at any angle.

_BOTTOM_RISE = 0.5
_BOTTOM_CONVEXITY = 0.7
_BOTTOM_SLOPE = 0.6
_LEAST_NODES = 3
_GHOST_NODES = 150  # For each voxel of slack: a network's fields hold many small, false valleys.
_WRAP_STEPS = 3
_WING_LENGTH = 0.07  # In the unit frame: the least ratio of a wing's area to its root's length.
_WING_FLATNESS = 0.65


def find_missed(band: Band, crossings: Crossings, wanted: np.ndarray, valley: Valley) -> tuple[np.ndarray, np.ndarray]:
    """(N,) masks of the `wanted` nodes that are in wings, and of those in thin parts.

    A wing is a single sheet that stands well out from the rest. The thin parts are wires, pinched folds and walls that
    touch. Moving their nodes to the other side wraps them in the surface, and leaves it one manifold.
    """
    near = band.grow(band.ends_of(crossings.edges), 1)
    missed = wanted & (band.rise < _BOTTOM_RISE) & (band.convexity > _BOTTOM_CONVEXITY) & ~near
    missed[missed] = np.linalg.norm(band.slope[missed], axis=1) < _BOTTOM_SLOPE
    if np.count_nonzero(missed) < _LEAST_NODES:
        return np.zeros_like(near), np.zeros_like(near)
    band = band.without(crossings.edges)
    is_low = band.rise < WRAP_RISE
    parts = band.grow(missed, 2, is_low)
    label = band.label(parts)
    beside_wall = band.grow((band.convexity < 0.5) & ~is_low, 2)
    size, root, flat = (
        np.bincount(label[parts & ~near & counted], minlength=len(label))
        for counted in (parts, band.grow(near, 1), beside_wall)
    )
    is_wing = (size > root * _WING_LENGTH / valley.spacing) & (flat > _WING_FLATNESS * size)
    is_thin = ~is_wing & (size >= _LEAST_NODES + _GHOST_NODES * valley.slack)
    return missed & is_wing[label], band.grow(missed & is_thin[label], _WRAP_STEPS, is_low)
