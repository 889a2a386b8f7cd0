"""A garment's kind, sleeves, length and cut, read from its mesh alone, and how much it is folded.

The mesh has +Y up and its front to +Z. Its openings give the kind. The unit frame has no metres, so lengths are
measured in radii of the wearer's chest, waist or hips. The limits between values were set on synthetic garments.
"""

from typing import NamedTuple

import numpy as np
import trimesh
from scipy.spatial import cKDTree

from ..data.garments.style import Style
from ..data.garments.surface import Connectivity
from ..geometry.frame import to_unit_frame
from ..geometry.topology import merge_by_position

SMALLEST_OPENING = 0.055  # In the unit frame. A hole that is shorter than this is a flaw, and is ignored.

_SLAB = 0.012  # Half the thickness of a level section.
_ANGLES = np.linspace(-np.pi, np.pi, 128, endpoint=False)  # Round the body, with 0 at the front.

# Each value, with the measure below which it holds.
_SLEEVES = {"sleeveless": 0.73, "short": 1.55, "elbow": 2.58, "long": np.inf}
_CLOSED = {
    "top cropped": 2.45, "top hip": 3.48, "top thigh": 4.2,
    "dress mini": 5.28, "dress knee": 6.28, "dress midi": 7.3, "dress maxi": np.inf,
}  # fmt: skip
_OPEN = {"jacket cropped": 2.4, "jacket hip": 3.8, "coat thigh": 5.2, "coat knee": 6.6, "coat maxi": np.inf}
_SKIRT = {"skirt mini": 3.6, "skirt knee": 5.15, "skirt midi": 6.5, "skirt maxi": np.inf}
_PONCHO = {"poncho hip": 4.05, "poncho knee": np.inf}
_JUMPSUIT = {"jumpsuit short": 1.33, "jumpsuit knee": 2.9, "jumpsuit full": np.inf}
_LEGS = {"shorts short": 1.27, "shorts knee": 2.44, "trousers cropped": 3.65, "trousers full": np.inf}
_FLARES = {"fitted": -0.04, "straight": 0.045, "a-line": 0.16, "flared": np.inf}
_LEG_TAPERS = {"fitted": -0.043, "straight": -0.005, "wide": np.inf}


class _Wearer(NamedTuple):
    """The height of the shoulders, or of a skirt's waistband, and the body's radius near there."""

    top: float
    radius: float


def measure_style(mesh: trimesh.Trimesh) -> Style:
    """The traits that geometry can tell, in the terms of `measurable`. The kind "unknown" has no others."""
    if len(mesh.faces) == 0:
        return {"kind": "unknown"}
    unit = to_unit_frame(mesh)
    vertices, faces = merge_by_position(unit.vertices, unit.faces)
    loops = [vertices[loop] for loop in Connectivity(faces).loops()]
    loops = [loop for loop in loops if np.ptp(loop, axis=0).max() > SMALLEST_OPENING]
    loops.sort(key=lambda loop: loop[:, 1].mean())
    is_central = [loop[:, 0].min() < -0.02 and loop[:, 0].max() > 0.02 for loop in loops]
    central = [loop for loop, flag in zip(loops, is_central, strict=True) if flag]
    limbs = [loop for loop, flag in zip(loops, is_central, strict=True) if not flag]
    points = trimesh.sample.sample_surface(unit, 30_000, seed=0)[0]
    middle = points[np.abs(points[:, 0]) < 0.008, 1]
    if not central or not len(middle):
        return {"kind": "unknown"}
    hem, neck = central[0], central[-1]

    is_open = np.ptp(neck[:, 1]) > 0.92 * np.ptp(middle)  # The neck, the fronts and the hem are one border.
    if len(central) == 1 and not is_open:
        return _legged(points, neck, limbs[:2], limbs[2:], middle.min()) if limbs else {"kind": "unknown"}
    if is_open:
        wearer = _shoulders(points, neck)
        hem = neck[neck[:, 1] < neck[:, 1].min() + 0.06]
        return _hanging(points, hem, wearer, _OPEN) | _sleeves(neck, limbs, wearer, is_open)
    if limbs:
        wearer = _shoulders(points, neck)
        return _hanging(points, hem, wearer, _CLOSED) | _sleeves(neck, limbs, wearer, is_open)
    return _tube(points, neck, hem)


def measurable(style: Style) -> Style:
    """What `measure_style` should find in a garment of this style, or of this part of one.

    Leggings count as fitted trousers. Necklines, hem shapes and how loosely a garment sits are not measured.
    """
    traits: Style = {trait: style[trait] for trait in ("kind", "sleeves", "length") if trait in style}
    if style.get("kind") == "leggings":
        return traits | {"kind": "trousers", "cut": "fitted"}
    if style.get("kind") in ("dress", "skirt", "coat", "trousers") and "cut" in style:
        traits["cut"] = style["cut"]
    return traits


def _tube(points: np.ndarray, rim: np.ndarray, hem: np.ndarray) -> Style:
    """With two openings: cloth widens fast below a neck, gently below a waist, and hardly at all below a bust."""
    radii, heights = _round(rim)
    top, radius = heights.mean(), radii.mean()
    widening = _radius(points, top - min(2 * radius, 0.8 * (top - hem[:, 1].mean())), radius) / radius
    front_rise = 2 * np.mean(heights * np.cos(_ANGLES)) / radius
    shoulders = np.abs(points[points[:, 1] > top - 1.7 * radius, 0]).max() / radius
    if widening > 1.7 and shoulders > 2.3 and radius < 0.15:
        return _hanging(points, hem, _shoulders(points, rim), _PONCHO)
    if widening - 2 * front_rise > 1.12:
        return _hanging(points, hem, _Wearer(top, radius), _SKIRT)
    return _hanging(points, hem, _Wearer(top + 0.65 * radius, radius), _CLOSED) | {"sleeves": "strapless"}


def _hanging(points: np.ndarray, hem: np.ndarray, wearer: _Wearer, lengths: dict[str, float]) -> Style:
    """Kind and length from how far the hem hangs, and cut from how the cloth leans between the hips and the hem."""
    radii, heights = _round(hem)
    kind, length = _pick(lengths, (wearer.top - heights.mean()) / wearer.radius).split()
    style = {"kind": kind, "length": length}
    if kind not in ("dress", "skirt", "coat"):
        return style
    hips = wearer.top - wearer.radius * (1.5 if kind == "skirt" else 3.5)
    flare = (radii.mean() - _radius(points, hips, wearer.radius)) / max(hips - heights.mean(), wearer.radius)
    if kind == "coat":
        return style | {"cut": "a-line" if flare > _FLARES["straight"] else "straight"}
    return style | {"cut": "pleated" if _is_pleated(radii) else _pick(_FLARES, flare)}


def _is_pleated(hem_radii: np.ndarray) -> bool:
    """Whether the waves round the hem are steep, and either very short or very many."""
    counts = np.arange(5, 33)
    slopes = np.abs(np.fft.rfft(hem_radii))[counts] * 2 / len(hem_radii) * counts / hem_radii.mean()
    count = np.average(counts, weights=slopes**4 + 1e-12)
    return bool(np.linalg.norm(slopes) > 0.8 and (count > 20 or 2 * np.pi * hem_radii.mean() / count < 0.087))


def _legged(
    points: np.ndarray, rim: np.ndarray, cuffs: list[np.ndarray], arms: list[np.ndarray], crotch: float
) -> Style:
    """Length from the inseam, and cut from how the legs taper."""
    inseam = crotch - np.mean([cuff[:, 1].mean() for cuff in cuffs])
    if arms:
        wearer = _shoulders(points, rim)
        kind, length = _pick(_JUMPSUIT, inseam / wearer.radius).split()
        return {"kind": kind, "length": length} | _sleeves(rim, arms, wearer, is_open=False)
    hips = _radius(points, (rim[:, 1].mean() + crotch) / 2, _round(rim)[0].mean())
    kind, length = _pick(_LEGS, inseam / hips).split()
    if kind == "shorts":
        return {"kind": kind, "length": length}
    ankle, knee, thigh = (_leg_radius(points, crotch - share * inseam) for share in (0.94, 0.55, 0.15))
    cut = "flared" if ankle > 1.13 * knee else _pick(_LEG_TAPERS, (ankle - thigh) / inseam)
    return {"kind": kind, "length": length, "cut": cut}


def _sleeves(neck: np.ndarray, cuffs: list[np.ndarray], wearer: _Wearer, is_open: bool) -> Style:
    """From how far the openings lie from the shoulder joints or, without sleeves, from the neckline."""
    if not cuffs:
        return {}
    joint = np.array([1.1 * wearer.radius, wearer.top - 0.4 * wearer.radius, neck[neck[:, 1].argmax(), 2]])
    centres = np.array([cuff.mean(axis=0) for cuff in cuffs])
    centres[:, 0] = np.abs(centres[:, 0])
    sleeves = _pick(_SLEEVES, np.linalg.norm(centres - joint, axis=1).max() / wearer.radius)
    strap = min(cKDTree(neck).query(cuff)[0].min() for cuff in cuffs)
    is_narrow = strap < 0.046 and strap < 0.39 * wearer.radius
    return {"sleeves": "straps" if sleeves == "sleeveless" and is_narrow and not is_open else sleeves}


def _shoulders(points: np.ndarray, neck: np.ndarray) -> _Wearer:
    """Go down from the neck to the chest, which lies about as far below the shoulders as it is deep."""
    x, y, z = points.T
    top = neck[:, 1].max()
    near_axis = np.abs(x) < max(1.3 * np.abs(neck[neck[:, 1] > top - 0.03, 0]).max(), 0.03)
    for chest in top - np.arange(0.06, 1, 0.01):
        depths = z[near_axis & (y > chest)]
        radius = max(np.ptp(depths) / 1.75, 0.04) if len(depths) else 0.04
        if top - chest > 1.5 * radius:
            break
    radius = _radius(points, chest, radius)
    shoulders = y[np.abs(x) > 0.62 * radius].max(initial=chest)  # A collar doesn't count.
    return _Wearer(shoulders, _radius(points, shoulders - 1.45 * radius, radius))


def _radius(points: np.ndarray, height: float, default: float) -> float:
    """The trunk's radius along its diagonals, which miss both the sleeves and an open front."""
    x, _, z = points[np.abs(points[:, 1] - height) < _SLAB].T
    if len(x) < 20:
        return default
    x = np.abs(x)
    inner = z[x <= min(np.median(x), max(np.ptp(z), x.min()))]
    is_near, z = x < np.ptp(z), z - (inner.min() + inner.max()) / 2
    diagonal = is_near & (x > 0.7 * np.abs(z)) & (x < 1.6 * np.abs(z))
    halves = [np.hypot(x, z)[diagonal & half] for half in (z > 0, z < 0)]
    return float(np.mean([np.median(half) for half in halves])) if all(map(len, halves)) else default


def _leg_radius(points: np.ndarray, height: float) -> float:
    section = points[np.abs(points[:, 1] - height) < _SLAB]
    legs = [leg for leg in (section[section[:, 0] < 0], section[section[:, 0] > 0]) if len(leg)]
    return float(np.mean([_round(leg)[0].mean() for leg in legs])) if legs else 0.0


def _round(ring: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The radius and height of a ring of points at each of `_ANGLES` round its centre."""
    x, _, z = (ring - (ring.min(axis=0) + ring.max(axis=0)) / 2).T
    radii, heights = (np.interp(_ANGLES, np.arctan2(x, z), of, period=2 * np.pi) for of in (np.hypot(x, z), ring[:, 1]))
    return radii, heights


def _pick(limits: dict[str, float], measure: float) -> str:
    return next(value for value, limit in limits.items() if measure < limit)


def mean_absolute_curvature(mesh: trimesh.Trimesh, radius: float = 0.02) -> float:
    """The absolute mean curvature in the unit frame, averaged over the surface: 1 / r on a sphere of radius r.

    It is the rate at which normals spread across discs of this `radius`, so finer detail, and the way that the
    surface is split into triangles, hardly count. Winding doesn't matter.
    """
    unit = to_unit_frame(mesh)
    count = int(np.clip(12 * unit.area / radius**2, 10_000, 200_000))
    points, faces = trimesh.sample.sample_surface(unit, count, seed=0)
    normals, probes = unit.face_normals[faces], 2_000
    discs = cKDTree(points).query_ball_point(points[:probes], radius)
    probe, near = np.repeat(np.arange(probes), list(map(len, discs))), np.concatenate(discs)
    aligned = normals[near] * np.sign(np.einsum("ij,ij->i", normals[near], normals[probe]))[:, None]
    centres = np.stack([np.bincount(probe, axis) for axis in points[near].T], axis=1) / np.bincount(probe)[:, None]
    offsets = points[near] - centres[probe]
    spread = np.bincount(probe, np.einsum("ij,ij->i", offsets, aligned))
    return float(np.mean(np.abs(spread) / (np.bincount(probe, np.einsum("ij,ij->i", offsets, offsets)) + 1e-12)))
