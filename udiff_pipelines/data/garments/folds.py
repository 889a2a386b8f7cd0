"""Spare cloth, laid into the hull as flutes and wrinkles for gravity to work on."""

import numpy as np

from .body import CROTCH, HIP, KNEE, WAIST
from .pattern import LEGGED, Pattern
from .solids import at_height, bump, ramp
from .style import Style

SHORTEST_WAVE = 0.075  # As a share of the garment's longest side.

# By cut: the ranges of the number of flutes, and of their height as a share of their wavelength at the hem.
_FLUTES = {
    "straight": ((5, 9), (0.03, 0.08)),
    "loose": ((6, 10), (0.03, 0.08)),
    "a-line": ((6, 11), (0.07, 0.16)),
    "flared": ((9, 16), (0.16, 0.25)),
    "pleated": ((22, 23), (0.17, 0.2)),
    "poncho": ((8, 14), (0.07, 0.14)),
}


def flutes(style: Style, pattern: Pattern, vertices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(V, 3) displacements: folds that run down the trunk and deepen towards the hem. Only pleats are regular."""
    cut = style.get("cut", style["kind"])
    if style["kind"] in LEGGED or cut not in _FLUTES:
        return np.zeros_like(vertices)
    x, y, z = vertices.T
    trunk, is_pleated = pattern.hull.trunk, cut == "pleated"
    side, front, back = (at_height(table, y) for table in trunk.radii)
    angle = np.arctan2(x / side, (2 * z - front + back) / (front + back))
    girths = np.pi * (trunk.radii[0] + trunk.radii[1:].mean(axis=0))
    hang = max(pattern.hang, pattern.hem + 0.18)
    fall = np.clip((hang - y) / (hang - pattern.hem), 0, 1.15)

    counts, heights = _FLUTES[cut]
    room = at_height(girths, 0.6 * pattern.hem + 0.4 * hang) / (SHORTEST_WAVE * pattern.size)
    count = min(int(rng.integers(*counts)), int(room / (1.15 if is_pleated else 1.6)))
    if is_pleated:
        # A ridge runs down the middle of the front and back. Pleats that start anywhere are learned as their mean.
        count -= count % 2
        phase, strength = count * angle + np.pi / 2, ramp(fall, 0, 0.35)
    else:
        phase, strength = count * angle + rng.uniform(0, 2 * np.pi), np.ones(len(x))
        for turns in (2, 3, 5):
            phase += rng.uniform(0.04, 0.13) * count / turns * np.sin(turns * angle + rng.uniform(0, 7) + 0.6 * fall)
            strength += 0.17 * np.sin((turns + 1) * angle + rng.uniform(0, 7))
        strength *= ramp(fall, 0, 0.2) * fall ** rng.uniform(0.3, 0.8)
    wavelength = at_height(girths, y) / count
    strength *= ramp(wavelength / pattern.size, 0.65 * SHORTEST_WAVE, SHORTEST_WAVE)
    strength *= ramp(trunk.distance(x, y, z), 0.02, 0.005)  # Sleeves have none.
    height = rng.uniform(*heights) * wavelength * strength * np.sin(phase)
    return height[:, None] * np.stack([np.sin(angle), np.zeros(len(x)), np.cos(angle)], axis=1)


def wrinkles(
    style: Style, pattern: Pattern, vertices: np.ndarray, slack: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(V,) heights along the normal. Cloth bunches across joints, and hangs in long ripples where it has `slack`."""
    x, y, z = vertices.T
    wave = SHORTEST_WAVE * pattern.size
    looseness = np.clip(0.1 + slack / 0.022, 0.15, 1)
    across = _ripples(np.stack([0.55 * x, y, 0.55 * z]), max(1.15 * wave, 0.06), rng)
    down = _ripples(np.stack([x, 0.13 * y, z]), max(1.3 * wave, 0.1), rng)
    bunching = 0.5 * bump(y, WAIST - 0.03, 0.1) * (pattern.hang <= HIP)
    if pattern.hull.leg is not None:
        bunching += 0.6 * bump(y, KNEE, 0.09) + 0.7 * bump(y, 0.1, 0.14) + 0.5 * bump(y, CROTCH, 0.07)
    heights = bunching * across + 1.3 * looseness * down * (style.get("cut") != "pleated")
    if pattern.hull.arm is not None:
        along, from_sleeve = pattern.hull.arm.locate(np.abs(x), y, z)
        rings = _ripples(np.stack([along, 0.4 * (y + x), 0.5 * z]), max(1.1 * wave, 0.07), rng)
        on_sleeve = ramp(from_sleeve, 0.025, 0.005) * ramp(along, 0.02, 0.12)
        heights += on_sleeve * ((0.5 + 0.5 * bump(along, 0.3, 0.12)) * rings - heights)
    return rng.uniform(0.002, 0.0048) * looseness * heights


def _ripples(coordinates: np.ndarray, wavelength: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit variance at (3, V) points: plane waves in random directions, none shorter than `wavelength`."""
    count = 10
    directions = rng.normal(size=(count, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) * wavelength * rng.uniform(1, 1.6, (count, 1))
    turns = np.einsum("wa,av->wv", directions, coordinates) + rng.random((count, 1))
    return np.sin(2 * np.pi * turns).sum(axis=0) * np.sqrt(2 / count)
