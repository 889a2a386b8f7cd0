"""Where a hull is trimmed: hem, waistband, neckline, armholes, cuffs and front opening."""

from collections.abc import Callable

import numpy as np

from .body import BUST, HIP, NECK, SHOULDER, WAIST, Body
from .pattern import FROM_WAIST, GAP, LEGGED, Pattern
from .solids import at_height, bump, ramp, smooth_max, smooth_min
from .style import Style

# A smooth function of x, y and z that is positive on the cloth to be cut away.
Cut = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

STRAP_WIDTH = 0.032  # The least, as a share of the garment's longest side.

# Ranges of half-width and depth, and the exponent of the outline: 1 is a V, 2 an ellipse.
_NECKLINES = {
    "crew": ((0.074, 0.092), (0.045, 0.07), 2.0),
    "scoop": ((0.088, 0.118), (0.115, 0.18), 2.2),
    "v": ((0.076, 0.115), (0.12, 0.24), 1.1),
    "square": ((0.088, 0.115), (0.10, 0.15), 6.0),
}


def draw_cuts(style: Style, body: Body, pattern: Pattern, rng: np.random.Generator) -> list[Cut]:
    kind, sleeves = style["kind"], style.get("sleeves")
    cuts = [_hem(style, pattern, rng)]
    if kind in FROM_WAIST:
        tilt = rng.uniform(-0.03, 0.16)
        return [*cuts, lambda x, y, z: y - pattern.top + tilt * z]
    if sleeves == "strapless":
        return [*cuts, _bodice_top(pattern, rng)]
    if sleeves == "straps":
        return [*cuts, *_straps(pattern, rng)]

    widths, depths, power = _NECKLINES[style.get("neckline", "crew").replace("high", "crew")]
    strap = max(0.045, 1.35 * STRAP_WIDTH * pattern.size) * (sleeves == "sleeveless")
    neck = min(rng.uniform(*widths) * body.shoulder / 0.18, body.shoulder - max(strap, 0.035) - 0.025)
    if pattern.top > NECK:
        cuts.append(lambda x, y, z: y - pattern.top + 0.25 * (z + 0.02))
    else:
        depth = min(rng.uniform(*depths), NECK - pattern.hem - 0.11)
        cuts.append(_neckline(neck, depth, rng.triangular(0.02, 0.025, max(0.03, 0.9 * depth)), power))
    if sleeves == "sleeveless":
        cuts.append(_armhole(pattern, neck + strap, rng))
    elif sleeves is not None:
        cuts.append(_cuff(pattern))
    if kind in ("jacket", "coat"):
        cuts.append(_front_opening(pattern, 0.05 if pattern.top > NECK else 0.9 * neck, rng))
    return cuts


def _hem(style: Style, pattern: Pattern, rng: np.random.Generator) -> Cut:
    """The hem's height is a few waves round the body, of which a level hem has only a trace."""
    shape, depth = style.get("hem", "level"), pattern.dip
    # Each wave is a count, an amplitude and a phase; the angle is 0 at the front.
    waves = [(1, rng.uniform(-0.008, 0.012), 0.0)]
    if shape == "high-low":
        waves = [(1, depth, 0.0), (2, rng.uniform(0, 0.35) * depth, 0.0)]
    elif shape == "uneven":
        slanted, long_sides = (
            [(1, 0.85 * depth, rng.uniform(0.5, 1.5) * np.pi)],
            [(2, 0.8 * depth, 0.0), (4, -0.2 * depth, 0.0)],
        )
        handkerchief = [(int(rng.choice([4, 4, 6])), 0.45 * depth, float(rng.choice([0, np.pi])))]
        short_sides = [(2, -0.5 * depth, 0.0)]
        waves += (slanted, long_sides, short_sides, handkerchief)[rng.choice(4, p=[0.22, 0.33, 0.15, 0.3])]
    elif style["kind"] == "poncho":
        waves = [(2, -depth, 0.0)]
    elif style["kind"] == "top" and pattern.hem < HIP + 0.1 and rng.random() < 0.3:
        waves.append((2, rng.uniform(-0.025, 0.02), 0.0))
    elif style["kind"] in LEGGED:
        waves = []
    side, front, back = (float(at_height(table, pattern.hem)) for table in pattern.hull.trunk.radii)

    def cut(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        angle = np.arctan2(x / side, 2 * z / (front + back))
        below = pattern.hem - y + sum(height * np.cos(count * angle + phase) for count, height, phase in waves)
        return below if pattern.hull.arm is None else np.minimum(below, -_nearer_sleeve(pattern, x, y, z))

    return cut


def _nearer_sleeve(pattern: Pattern, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Positive on the sleeve, and negative on the rest of the hull."""
    assert pattern.hull.arm is not None
    along, from_sleeve = pattern.hull.arm.locate(np.abs(x), y, z)
    from_sleeve = np.maximum(from_sleeve, along - pattern.hull.arm.stations[-1] - pattern.hull.gap)
    return 10 * (pattern.hull.trunk_and_legs(x, y, z) - from_sleeve)


def _cuff(pattern: Pattern) -> Cut:
    sleeve = pattern.hull.arm
    assert sleeve is not None
    return lambda x, y, z: np.minimum(
        sleeve.locate(np.abs(x), y, z)[0] - sleeve.stations[-1], _nearer_sleeve(pattern, x, y, z)
    )


def _neckline(half_width: float, front_depth: float, back_depth: float, power: float) -> Cut:
    def cut(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        depth = back_depth + (front_depth - back_depth) * ramp(z, -0.06, 0.02)
        across, down = np.hypot(x, 0.008) / half_width, np.maximum(NECK - 0.005 - y, 0) / depth
        return np.maximum(half_width * (1 - (across**power + down**power) ** (1 / power)), y - NECK - 0.005)

    return cut


def _armhole(pattern: Pattern, innermost: float, rng: np.random.Generator) -> Cut:
    """A slice off the side, from the shoulder down, which curves out under the arm."""
    bottom, roundness = max(rng.uniform(1.15, 1.225), pattern.hem + 0.07), rng.uniform(0.05, 0.1)
    shoulder, chest = at_height(pattern.hull.trunk.radii[0], np.array([SHOULDER - 0.015, bottom + 0.05]))
    upper = max(shoulder - rng.triangular(0.015, 0.02, 0.08), innermost)
    lower = max(min(upper, chest - rng.uniform(0.02, 0.035)), innermost)
    return lambda x, y, z: smooth_min(
        np.abs(x) - lower - (upper - lower) * ramp(y, bottom, SHOULDER + 0.03), y - bottom, roundness
    )


def _bodice_top(pattern: Pattern, rng: np.random.Generator) -> Cut:
    back_drop, sweetheart = rng.uniform(0.01, 0.06), max(rng.uniform(-0.03, 0.04), 0)
    return lambda x, y, z: (
        y - pattern.top + back_drop * ramp(z, 0.1, -0.1) + sweetheart * bump(x, 0, 0.04) * ramp(z, 0, 0.05)
    )


def _straps(pattern: Pattern, rng: np.random.Generator) -> list[Cut]:
    """A low neckline and deep armholes, which leave a strap between them."""
    inner, width = rng.uniform(0.08, 0.11), max(STRAP_WIDTH * pattern.size, 0.017) * rng.uniform(1, 1.2)
    front, dip, roundness = BUST + rng.uniform(0.045, 0.08), max(rng.uniform(-0.3, 0.6), 0), rng.uniform(0.03, 0.06)
    back = max(front - rng.uniform(0, 0.08), pattern.hem + 0.1)
    underarm = max(rng.uniform(1.19, 1.235), pattern.hem + 0.07)

    def neckline(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        edge = back + (front - dip * (inner - np.hypot(x, 0.015)) - back) * ramp(z, -0.05, 0.03)
        return smooth_min(inner - np.abs(x), y - edge, roundness)

    return [neckline, lambda x, y, z: smooth_min(np.abs(x) - inner - width, y - underarm, 2 * roundness)]


def _front_opening(pattern: Pattern, at_neck: float, rng: np.random.Generator) -> Cut:
    """A slit down the front, which widens to the neck as lapels do, and may fall open towards the hem."""
    narrowest = 0.68 * GAP * pattern.size + rng.triangular(0, 0, 0.04)
    lapel, cutaway = rng.uniform(1.1, 1.36), max(rng.uniform(-0.06, 0.09), 0)

    def cut(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        to_neck = max(at_neck - narrowest, 0) * np.clip((y - lapel) / (NECK - 0.03 - lapel), 0, 1)
        half_width = narrowest + to_neck + cutaway * smooth_max(WAIST + 0.05 - y, 0.0, 0.1)
        return np.minimum(half_width - np.abs(x), 3 * (z + 0.02))

    return cut
