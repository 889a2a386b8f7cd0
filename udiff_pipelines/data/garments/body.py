"""Bodies to dress, in metres. All share the heights of a person 1.68 m tall; the finished garment is scaled."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .solids import LEVELS, STEP, Loft, bump, ramp

NECK, SHOULDER, BUST, WAIST, HIP, CROTCH, KNEE = 1.44, 1.375, 1.215, 1.06, 0.87, 0.78, 0.47
UPPER_ARM = 0.29
# Distances from the shoulder joint, and the arm's radius there.
ARM_STATIONS, ARM_RADII = (0.0, 0.1, 0.27, 0.36, 0.54), (0.052, 0.049, 0.039, 0.039, 0.027)

# Rows of height, reach to the side, front and back, and squareness. Below the crotch it wraps both legs.
_WOMAN = np.array([
    (0.10, 0.125, 0.050, 0.080, 2.2), (KNEE, 0.150, 0.072, 0.082, 2.3), (CROTCH, 0.183, 0.098, 0.118, 2.5),
    (HIP, 0.180, 0.104, 0.138, 2.4), (0.97, 0.158, 0.114, 0.106, 2.3), (WAIST, 0.129, 0.110, 0.076, 2.2),
    (1.145, 0.141, 0.116, 0.088, 2.3), (BUST, 0.155, 0.142, 0.103, 2.8), (1.27, 0.162, 0.116, 0.110, 2.6),
    (1.325, 0.174, 0.085, 0.108, 2.4), (SHOULDER, 0.180, 0.056, 0.097, 2.2), (1.41, 0.118, 0.040, 0.086, 2.0),
    (NECK, 0.062, 0.036, 0.076, 2.0), (1.52, 0.055, 0.052, 0.060, 2.0),
])  # fmt: skip
_MAN = np.array([
    (0.10, 0.125, 0.050, 0.080, 2.2), (KNEE, 0.150, 0.072, 0.082, 2.3), (CROTCH, 0.173, 0.100, 0.108, 2.5),
    (HIP, 0.170, 0.108, 0.126, 2.4), (0.97, 0.156, 0.116, 0.102, 2.4), (WAIST, 0.146, 0.120, 0.086, 2.4),
    (1.145, 0.152, 0.123, 0.097, 2.4), (BUST, 0.165, 0.126, 0.112, 2.6), (1.27, 0.174, 0.116, 0.119, 2.6),
    (1.325, 0.188, 0.093, 0.117, 2.4), (SHOULDER, 0.194, 0.062, 0.104, 2.2), (1.41, 0.132, 0.044, 0.092, 2.0),
    (NECK, 0.068, 0.040, 0.081, 2.0), (1.52, 0.060, 0.056, 0.064, 2.0),
])  # fmt: skip
_LEG = np.array([
    (0.10, 0.032, 0.014, 0.060), (0.22, 0.041, 0.020, 0.068), (0.35, 0.055, 0.032, 0.084),
    (KNEE, 0.053, 0.054, 0.058), (0.62, 0.072, 0.080, 0.074), (CROTCH, 0.090, 0.096, 0.100),
    (HIP, 0.092, 0.100, 0.130),
])  # fmt: skip


@dataclass(frozen=True)
class Body:
    """A person standing.

    Attributes:
        girth: How stout the body is; 1 is average.
        shoulder: How far the shoulder reaches to the side.
        scale: What to multiply by to reach this person's true size.
    """

    trunk: Loft
    leg: Loft
    girth: float
    shoulder: float
    scale: float


def random_body(rng: np.random.Generator, chance_of_man: float) -> Body:
    manliness = rng.uniform(0.7, 1.1) if rng.random() < chance_of_man else rng.uniform(-0.1, 0.35)
    girth, roundness = rng.triangular(0.88, 1.02, 1.22), rng.triangular(0.8, 1.06, 1.22)
    shape = _tabulate(_WOMAN + manliness * (_MAN - _WOMAN), 0.011)
    radii = shape[:3] * (1 + (girth - 1) * (1 - 0.6 * ramp(LEVELS, BUST, NECK)))
    radii[1:] *= 1 + (roundness - 1) * ramp(LEVELS, NECK, BUST)
    radii *= 1 + (rng.uniform(-0.04, 0.06) + 0.3 * (girth - 1)) * bump(LEVELS, WAIST, 0.1)
    hips = 1 + rng.uniform(-0.05, 0.05) * ramp(LEVELS, WAIST, HIP)
    radii *= hips
    radii[1] += rng.uniform(-0.012, 0.02) * max(1 - manliness, 0) * bump(LEVELS, BUST, 0.05)
    radii[2] += rng.uniform(-0.012, 0.014) * bump(LEVELS, HIP, 0.08)
    radii[0] *= 1 + rng.uniform(-0.1, 0.03) * bump(LEVELS, SHOULDER - 0.04, 0.14)
    # The hips stand ahead of the neck and the feet, and the back is more or less hollow.
    sway = rng.uniform(-0.005, 0.035) * soften(np.interp(LEVELS, [0.1, HIP, NECK], [0.3, 1, 0]), 0.06)
    posture = np.outer([0, 1, -1], sway + rng.uniform(-0.012, 0.022) * bump(LEVELS, WAIST, 0.2))

    leg_radii = _tabulate(_LEG, 0.03) * girth * hips * (1 - 0.05 * manliness)
    leg_radii[1:] *= roundness**0.7
    hip_joint = np.interp(CROTCH, LEVELS, radii[0] - leg_radii[0])
    stance = rng.triangular(-0.03, 0.02, 0.18) * np.maximum(CROTCH - LEVELS, 0)
    return Body(
        trunk=Loft(radii + posture, shape[3], np.zeros_like(LEVELS)),
        leg=Loft(leg_radii + posture, np.full_like(LEVELS, 2.1), hip_joint + stance),
        girth=girth,
        shoulder=float(np.interp(SHOULDER - 0.02, LEVELS, radii[0])),
        scale=rng.uniform(0.96, 1.04) * (1 + 0.07 * manliness) / girth**0.4,
    )


def soften(tables: np.ndarray, width: float) -> np.ndarray:
    """Blur tables over `LEVELS` by this many metres."""
    return gaussian_filter1d(tables, width / STEP, mode="nearest")


def _tabulate(rows: np.ndarray, softness: float) -> np.ndarray:
    return soften(np.array([np.interp(LEVELS, rows[:, 0], column) for column in rows.T[1:]]), softness)
