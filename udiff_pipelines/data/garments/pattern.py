"""From a style and a body to the hull that the cloth starts on, and the lining that it may not sink through."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from .body import ARM_RADII, ARM_STATIONS, BUST, CROTCH, HIP, KNEE, NECK, SHOULDER, UPPER_ARM, WAIST, Body, soften
from .solids import LEVELS, STEP, Figure, Limb, Loft, at_height, bump, ramp, smooth_max
from .style import Style

# As shares of the garment's longest side: what a coarse distance field needs to keep sheets apart and cuffs open.
GAP, CUFF_RADIUS = 0.055, 0.042

LEGGED = ("trousers", "shorts", "leggings", "jumpsuit")
FROM_WAIST = ("trousers", "shorts", "leggings", "skirt")

# The range of the hem's height, by length. A "kind:length" key wins.
_HEMS = {
    "cropped": (1.035, 1.12), "hip": (0.87, 0.97), "thigh": (0.755, 0.805),
    "mini": (0.59, 0.68), "knee": (0.43, 0.50), "midi": (0.26, 0.33), "maxi": (0.04, 0.13),
    "short": (0.61, 0.71), "full": (0.04, 0.13),
    "skirt:mini": (0.61, 0.74), "skirt:knee": (0.44, 0.535), "coat:thigh": (0.60, 0.68), "shorts:knee": (0.43, 0.53),
    "trousers:cropped": (0.25, 0.37), "leggings:cropped": (0.25, 0.37), "poncho:hip": (0.76, 0.92),
}  # fmt: skip
# By cut: the ease round the trunk, and how fast cloth may follow the body inward as it falls, in metres a metre.
_FITS = {"fitted": ((0.002, 0.010), (0.35, 0.9)), "loose": ((0.016, 0.036), (-0.05, 0.06))}
# How fast a skirt widens as it falls.
_FLARES = {"a-line": (0.135, 0.185), "flared": (0.28, 0.46), "pleated": (0.08, 0.24)}
_SLEEVE_LENGTHS = {"short": (0.145, 0.21), "elbow": (0.31, 0.37), "long": (0.51, 0.58)}


@dataclass(frozen=True)
class Pattern:
    """A garment before it is trimmed and draped.

    Attributes:
        top: The height of its highest point, roughly.
        hem: The mean height of its hem.
        dip: How far an uneven hem may rise above and fall below that.
        hang: The height from which it hangs free, in folds.
        size: Its longest side, roughly.
    """

    hull: Figure
    lining: Figure
    top: float
    hem: float
    dip: float
    hang: float
    size: float


class _Fit(NamedTuple):
    is_roomy: bool
    ease: float
    inward: float


def draft_pattern(style: Style, body: Body, streams: Iterator[np.random.Generator]) -> Pattern:
    kind = style["kind"]
    for_top, for_fit, for_hem, for_trunk, for_arm, for_leg = islice(streams, 6)
    top = _top(style, for_top)
    fit = _fit(style, for_fit)
    hem = _hem(style, body, top, fit.ease, for_hem)
    dip = _dip(style, hem, for_hem)
    hem += 0.2 * max(dip - hem, 0)  # Keeps a train from reaching far through the floor.
    trunk, hang = _poncho(body, for_trunk) if kind == "poncho" else _trunk(style, body, fit, top, hem, for_trunk)
    size = max(top - hem + dip, 2 * float(trunk.radii[0, (hem - dip < LEVELS) & (top > LEVELS)].max()))
    trunk = replace(trunk, radii=_widen(trunk.radii, 1.08 * CUFF_RADIUS * size))  # The neck is an opening too.
    sleeve = arm = leg = bare_leg = None
    if style.get("sleeves") in _SLEEVE_LENGTHS:
        length = for_arm.uniform(*_SLEEVE_LENGTHS[style["sleeves"]]) * _upper_size(body, fit.ease)
        sleeve, arm, size = _sleeve(length, fit.is_roomy, body, trunk, hem, size, for_arm)
    if kind in LEGGED:
        leg, bare_leg = _leg(style, body, trunk, size, for_leg)
    armpit = 1.255 if sleeve is None else 1.30 - float(sleeve.radii[0])
    crotch = CROTCH + for_leg.uniform(0, 0.03) - 0.025 * (style.get("cut") in ("loose", "wide"))
    hull = Figure(trunk, sleeve, leg, armpit, max(crotch, hem + 0.075), GAP * size)
    # A petticoat, in effect: without it, every wide skirt would collapse to the same outline.
    slack = 0.025 + 0.3 * np.maximum(trunk.radii - body.trunk.radii, 0)
    inner = replace(trunk, radii=np.maximum(body.trunk.radii, trunk.radii - slack))
    return Pattern(hull, replace(hull, trunk=inner, arm=arm, leg=bare_leg), top, hem, dip, hang, size)


def _top(style: Style, rng: np.random.Generator) -> float:
    if style["kind"] in FROM_WAIST:
        return rng.uniform(1.02 if style["kind"] == "skirt" else 0.97, 1.095)
    if style.get("sleeves") == "strapless":
        return rng.uniform(1.26, 1.29)
    stand_collar = style["kind"] in ("jacket", "coat", "poncho") and rng.random() < 0.4
    return rng.uniform(1.475, 1.51) if stand_collar or style.get("neckline") == "high" else NECK - 0.01


def _hem(style: Style, body: Body, top: float, ease: float, rng: np.random.Generator) -> float:
    """Size is lost in the unit frame, so a length must show in the proportions: wider garments are cut longer."""
    kind, length = style["kind"], style["length"]
    hem = rng.uniform(*_HEMS.get(f"{kind}:{length}", _HEMS[length]))
    if kind == "skirt":
        return top - (1.04 - hem) * (_mean_radius(body, top) / 0.124) ** 0.9
    if kind in LEGGED:
        return CROTCH - (CROTCH - hem) * (body.girth / 1.04) ** 0.6
    return NECK - (NECK - hem) * _upper_size(body, ease)


def _mean_radius(body: Body, y: float) -> float:
    side, front, back = body.trunk.radii
    return float(at_height(np.sqrt(side * (front + back) / 2), y))


def _upper_size(body: Body, ease: float) -> float:
    """How much longer than average the body and sleeves are cut."""
    return ((_mean_radius(body, BUST) + 0.7 * ease) / 0.154) ** 0.85


def _dip(style: Style, hem: float, rng: np.random.Generator) -> float:
    if style["kind"] == "poncho":
        return rng.uniform(0.04, 0.11) * (rng.random() < 0.65)
    if style.get("hem", "level") == "level":
        return 0.0
    dip = min(rng.uniform(0.16, 0.34) * (WAIST - hem), 0.8 * (CROTCH + 0.08 - hem), 0.18)
    return dip * (0.6 if style["cut"] == "fitted" else 1)


def _fall(radii: np.ndarray, start: float, inward: float) -> np.ndarray:
    """Let cloth fall from `start`: it clears all of the body beneath, and moves inward no faster than `inward`."""
    below, tilt = start > LEVELS, inward * LEVELS
    fallen = radii.copy()
    fallen[:, below] = np.maximum.accumulate((radii - tilt)[:, below][:, ::-1], axis=1)[:, ::-1] + tilt[below]
    return fallen


def _fit(style: Style, rng: np.random.Generator) -> _Fit:
    kind, cut = style["kind"], style.get("cut", "fitted")
    is_roomy = cut in ("loose", "straight", "wide") or (cut == "a-line" and kind != "skirt" and rng.random() < 0.3)
    ease, inward = (rng.uniform(*span) for span in _FITS["loose" if is_roomy else "fitted"])
    if kind in ("dress", "skirt") or kind in LEGGED:
        ease, inward = ease * (0.65 if is_roomy else 1), 0.0 if is_roomy else inward
    return _Fit(is_roomy, ease + 0.008 * (kind in ("jacket", "coat")), inward)


def _trunk(style: Style, body: Body, fit: _Fit, top: float, hem: float, rng: np.random.Generator) -> tuple[Loft, float]:
    """The loft from the neck or waist down, and the height from which it hangs free."""
    kind, cut, (is_roomy, ease, inward) = style["kind"], style.get("cut", "fitted"), fit
    snug = body.trunk.radii + 0.003
    held_at = min(top, NECK)
    eased = snug + ease * ramp(LEVELS, held_at, held_at - 0.1)
    radii = _fall(eased, min(top, BUST + 0.04), inward)
    waist = min(top, WAIST + rng.uniform(-0.02, 0.05))
    if kind in ("dress", "jumpsuit", "coat") and is_roomy and cut != "a-line" and rng.random() < 0.35:
        radii += rng.uniform(0.35, 0.65) * bump(LEVELS, waist, 0.065) * (snug - radii)  # A belt.
    if kind in ("top", "jacket") and is_roomy and rng.random() < 0.25:
        radii += 0.5 * ramp(LEVELS, hem + 0.09, hem + 0.02) * (snug - radii)  # A ribbed hem.

    hang, squareness = BUST if is_roomy and kind not in FROM_WAIST else HIP, body.trunk.squareness
    if cut == "fitted" and kind in ("dress", "skirt"):
        radii = _fall(radii, HIP, rng.uniform(0.06, 0.11))
        radii -= rng.uniform(0.04, 0.075) * np.clip(HIP - LEVELS, 0, 0.22)  # It presses the thighs together.
    elif cut in _FLARES and kind not in LEGGED:
        flare = rng.uniform(*_FLARES[cut]) + 0.025 * (kind != "skirt")
        hang, hips = waist - 0.02, _fall(radii, waist, 0)
        drop = smooth_max(waist - rng.uniform(0.04, 0.12 if cut == "flared" else 0.17) - LEVELS, 0.0, 0.1)
        # From a bell, which does most of its widening near the top, through a cone, to a trumpet.
        length, curve = float(at_height(drop, hem)), rng.triangular(-0.5, 0.4, 0.8)
        fall = np.minimum(drop / length, 1.3)
        spread = flare * length * (fall + curve * np.minimum(fall, 1) * (fall - 1))
        front, back = rng.uniform(0.2, 1.0) * (1 - 0.25 * rng.random(2)) + 0.2 * (cut == "flared")
        radii = np.where(waist > LEVELS, hips, radii) + np.outer([1, front, back], spread)
        squareness = squareness + (rng.uniform(1.7, 2.1) - squareness) * ramp(spread, 0, 0.07)
    elif cut == "straight" and kind not in LEGGED:
        radii += (rng.uniform(0, 0.014) + 0.012 * (kind != "skirt")) * np.maximum(HIP - LEVELS, 0)
    radii += ramp(LEVELS, SHOULDER - 0.04, SHOULDER - 0.1) * (soften(radii, 0.018) - radii)
    if style.get("sleeves") == "sleeveless":  # The shoulders may stand out past the body's.
        radii[0] += rng.triangular(0, 0.02, 0.08) * ramp(LEVELS, 1.12, 1.35) * ramp(LEVELS, NECK, SHOULDER)
    return Loft(radii, squareness, body.trunk.offset), hang


def _poncho(body: Body, rng: np.random.Generator) -> tuple[Loft, float]:
    """A cone that rests on the shoulders and on arms held more or less away."""
    drop = np.maximum(SHOULDER - LEVELS, 0)
    arms = rng.uniform(0.08, 0.36) * np.tanh(drop / 0.3) + 0.05 * drop
    fullness = rng.uniform(0.03, 0.16) * drop
    radii = _fall(body.trunk.radii + 0.008, NECK, 0) + np.array([arms, fullness, fullness])
    return Loft(soften(radii, 0.008), np.full_like(LEVELS, 2.1), body.trunk.offset), BUST + 0.08


def _sleeve(
    length: float, is_roomy: bool, body: Body, trunk: Loft, hem: float, size: float, rng: np.random.Generator
) -> tuple[Limb, Limb, float]:
    """The sleeve, the arm inside it and the garment's longest side. The arm rises until the sleeve clears the trunk."""
    stations = np.linspace(0, length, 24)
    bare = np.interp(stations, ARM_STATIONS, ARM_RADII) * body.girth * body.shoulder / 0.18
    ease = rng.uniform(0.012, 0.03) if is_roomy else rng.uniform(0.004, 0.014)
    radii = bare + ease * (0.4 + 0.6 * ramp(stations, 0, 0.12))
    end, shape = stations[-1], rng.choice(["plain", "bell", "puffed"], p=[0.74, 0.14, 0.12])
    if shape == "bell":
        radii += rng.uniform(0.02, 0.08) * end * (stations / end) ** 2
    elif shape == "puffed":
        radii += rng.uniform(0.008, 0.02) * bump(stations, end * rng.uniform(0.3, 0.7), 0.3 * end)

    root = np.array([body.shoulder - 0.018, SHOULDER + 0.012 - radii[0], -0.02])
    lift = rng.uniform(*((12, 30), (30, 55), (55, 92))[rng.choice(3, p=[0.38, 0.42, 0.2])])
    forward, bend, droop = rng.uniform(-0.06, 0.14), rng.triangular(0, 0.1, 0.9), rng.uniform(-4, 10)
    for degrees in np.arange(lift, 96, 3):
        angles = np.radians([degrees, degrees - droop])
        directions = np.stack([np.sin(angles), -np.cos(angles), [forward, forward + bend * np.cos(angles[0])]], axis=1)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        raised = root + np.array([0, 0.018 * np.sin(angles[0]) ** 2, 0])
        sleeve = Limb(raised, directions, UPPER_ARM, stations, radii)
        x, y, z = sleeve.centres().T
        longest = max(size, 2 * (x[-1] + radii[-1] * np.cos(angles[1])))
        sleeve = replace(sleeve, radii=np.maximum(radii, CUFF_RADIUS * longest + 0.004))
        underside_x, underside_y = x - sleeve.radii * np.cos(angles[0]), y - sleeve.radii * np.sin(angles[0])
        clearance = trunk.distance(underside_x, np.maximum(underside_y, hem), z)
        needed = GAP * longest * np.interp(stations, [min(0.2, end - 0.01), 0.34, 0.5], [0.65, 1.1, 1.4])
        if (clearance > needed)[stations >= min(0.2, end)].all():
            break
    return sleeve, replace(sleeve, radii=np.maximum(bare, CUFF_RADIUS * longest + 0.002)), longest


def _leg(style: Style, body: Body, trunk: Loft, size: float, rng: np.random.Generator) -> tuple[Loft, Loft]:
    """The trouser leg, and the leg inside it."""
    cut, bare = style.get("cut", "skin"), body.leg.radii
    ease = float(at_height(trunk.radii[0] - body.trunk.radii[0], HIP))
    if style["kind"] == "shorts" and cut == "loose":
        cut = "wide"
    inward = {"skin": 1, "fitted": rng.uniform(0.08, 0.2), "flared": 0.2, "wide": rng.uniform(-0.06, -0.005)}
    radii = bare + min(ease, 0.016) + 0.005 * (cut == "fitted") * ramp(LEVELS, CROTCH, KNEE)
    radii = _fall(radii, CROTCH + STEP, inward.get(cut, rng.uniform(0.025, 0.045) - 0.012 * (cut == "loose")))
    if cut == "flared":
        radii += rng.uniform(0.13, 0.2) * smooth_max(KNEE + 0.04 - LEVELS, 0.0, 0.1)
    radii, bare = (_widen(table, CUFF_RADIUS * size) for table in (soften(radii, 0.02), bare))
    apart = GAP * size / 2 + radii[0] * (1 - 0.22 * ramp(LEVELS, KNEE, CROTCH)) - 0.02 * ramp(LEVELS, 0.6, CROTCH)
    offset = soften(np.maximum(body.leg.offset, apart), 0.04)
    return Loft(radii, body.leg.squareness, offset), Loft(bare, body.leg.squareness, offset)


def _widen(radii: np.ndarray, least: float) -> np.ndarray:
    """Radii whose sections are at least twice `least` across."""
    side, front, back = radii
    lacking = np.maximum(least - (front + back) / 2, 0)
    return np.array([np.maximum(side, least), front + lacking, back + lacking])
