"""Checking a field, and measuring the valley that its surface lies in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

MIN_RESOLUTION = 8
MAX_RESOLUTION = 512
MAX_FLOOR = 0.04  # How far from zero, in the unit frame, the bottom of a valley may be.

_EVEN_SPREAD = 0.1  # In voxels: how far aliasing alone lifts the highest tenth of the floor.
_SLACK_PER_SPREAD = 5.0
_MAX_SLACK = 0.7
_SAMPLES = 8000
_FLOOR_RANGE = 0.012  # The floor is looked for this far above the lowest value.
_MAX_STEEPNESS = 1.6
_HARMLESS_NOISE = 0.06  # In voxels.


class NoSurfaceError(ValueError):
    """The field is valid, but holds no surface."""


@dataclass(frozen=True)
class Valley:
    """A field, and the typical cross-section of its valley: `floor - rounding + hypot(rounding, distance)`.

    Attributes:
        field: (R, R, R) float32 distances in the unit frame, free of noise at the scale of a voxel.
        ceiling: The field's highest value.
        floor: The field's usual value on the surface, in voxels.
        rounding: The radius of the valley's bottom, in voxels. An exact field has none.
        slack: How far the floor strays above its usual value, in voxels. Only a network's fields have much.
    """

    field: np.ndarray
    ceiling: float
    floor: float
    rounding: float
    slack: float

    @property
    def spacing(self) -> float:
        return 1 / (len(self.field) - 1)

    def rise(self, voxels: float, roundings: float, slacks: float) -> float:
        """A height above the floor, in voxels, that grows with the field's blur and unevenness."""
        return voxels + roundings * self.rounding + slacks * self.slack

    def level(self, rise: float) -> np.float32:
        """The field's value this many voxels above the floor, or just under its truncation if that is lower."""
        return np.float32(min((self.floor + rise) * self.spacing, self.ceiling - 0.01 * self.spacing))


def find_valley(udf: ArrayLike) -> Valley:
    """Check a field, blur it just enough to remove any noise, and measure its valley."""
    field = _checked(udf)
    spacing = 1 / (len(field) - 1)
    lowest, highest = float(field.min()), float(field.max())
    if not np.isfinite(lowest + highest):
        raise ValueError("The field has values that are not finite (NaN or infinity).")
    if lowest < -MAX_FLOOR:
        raise ValueError(f"The field falls to {lowest:.3g}, so it is not unsigned. If it is signed, pass abs(field).")
    if lowest > MAX_FLOOR + spacing or highest - lowest < spacing / 2:
        raise NoSurfaceError(f"The field has no surface: its values lie between {lowest:.3g} and {highest:.3g}.")

    nodes = _sample_below(field, min(lowest + _FLOOR_RANGE + 3 * spacing, lowest + 0.9 * (highest - lowest)))
    if (steepness := _steepness(field, nodes)) > _MAX_STEEPNESS:  # The field is in other units.
        return find_valley(field / steepness)
    noise = _noise(field, nodes) / spacing
    if noise > _HARMLESS_NOISE:
        # A blur of width w leaves second differences with noise in proportion to w^-3.5.
        field = ndimage.gaussian_filter(field, (4 * noise) ** (1 / 3.5), mode="nearest", truncate=3)
        lowest = float(field.min())
    nodes = nodes[:, field[*nodes] < lowest + max(_FLOOR_RANGE, spacing)]
    return Valley(field, highest, *_cross_section(field, nodes))


def _checked(udf: ArrayLike) -> np.ndarray:
    field = np.asarray(udf)
    if field.dtype.kind not in "fiu":
        raise ValueError(f"A field must hold real numbers, not {field.dtype}.")
    if field.ndim != 3 or len(set(field.shape)) != 1:
        raise ValueError(f"A field must have shape (R, R, R), not {field.shape}.")
    if not MIN_RESOLUTION <= len(field) <= MAX_RESOLUTION:
        raise ValueError(f"A field's resolution must be from {MIN_RESOLUTION} to {MAX_RESOLUTION}, not {len(field)}.")
    return np.require(field, np.float32, ["C", "W", "A"])


def _sample_below(field: np.ndarray, level: float) -> np.ndarray:
    """(3, N) indices of some of the nodes below a level."""
    nodes = np.flatnonzero(field < level)
    count = _SAMPLES * max(1, len(field) // 64)
    if len(nodes) > count:
        nodes = np.sort(nodes[np.random.default_rng(0).integers(len(nodes), size=count)])
    return np.array(np.unravel_index(nodes, field.shape))


def _shifted(field: np.ndarray, nodes: np.ndarray, offset: ArrayLike) -> np.ndarray:
    return field[*np.clip(nodes + np.reshape(offset, (3, 1)), 0, len(field) - 1)]


def _steepness(field: np.ndarray, nodes: np.ndarray) -> float:
    """The usual slope of the valley's walls, over enough voxels that noise matters little. For distances it is 1."""
    nodes, voxels = nodes[:, :: 1 + nodes.shape[1] // 500], 3
    steps = voxels * np.eye(3, dtype=int)
    rises = [np.maximum(_shifted(field, nodes, step), _shifted(field, nodes, -step)) - field[*nodes] for step in steps]
    return float(np.median(np.linalg.norm(rises, axis=0))) * (len(field) - 1) / voxels


def _noise(field: np.ndarray, nodes: np.ndarray) -> float:
    """The deviation of white noise, from the mixed third difference, which is nearly zero on a valley's walls."""
    nodes = nodes[:, :: 1 + nodes.shape[1] // 2000]
    difference = sum((-1) ** sum(corner) * _shifted(field, nodes, corner) for corner in np.ndindex(2, 2, 2))
    lower_quartile_of_normal = 0.3186
    return float(np.quantile(np.abs(difference), 0.25)) / lower_quartile_of_normal / 8**0.5


def _cross_section(field: np.ndarray, nodes: np.ndarray) -> tuple[float, float, float]:
    """The floor, rounding and slack, from the nodes that are lowest along the axis on which the field bends most."""
    scale = len(field) - 1
    centre = field[*nodes] * scale
    before, after = (
        np.array([_shifted(field, nodes, step) for step in side * np.eye(3, dtype=int)]) * scale for side in (-1, 1)
    )
    bends = before + after - 2 * centre
    across = bends.argmax(axis=0), np.arange(len(centre))
    bend, tilt = bends[across], np.abs(after - before)[across] / 2
    is_inside = ((nodes > 0) & (nodes < scale))[across]
    at_bottom = (2 * tilt <= bend * 1.001) & (bend > 0.01) & is_inside
    if not at_bottom.any():
        raise NoSurfaceError("The field has no surface: it has no valley near zero.")
    centre, bend, tilt, sharpness = centre[at_bottom], bend[at_bottom], tilt[at_bottom], bends.sum(axis=0)[at_bottom]

    def quantile(values: np.ndarray, share: float) -> float:
        return float(np.quantile(values, share, weights=bend, method="inverted_cdf"))

    # Sampled beside its crease, an exact valley has a Laplacian of 1 to 2.
    sharpness = max(quantile(sharpness, 0.5), 0.02)
    rounding = max(0.0, 1 / sharpness - sharpness * 0.6)
    roundness = min(2 * rounding, 1)
    floors = centre - (1 - roundness) * tilt - roundness * tilt**2 / (2 * bend)
    floor = quantile(floors, 0.5)
    slack = _SLACK_PER_SPREAD * (quantile(floors, 0.9) - floor - _EVEN_SPREAD) * roundness
    return floor, rounding, min(max(slack, 0.0), _MAX_SLACK)
