"""The build of each insect, exaggerated as a figurine's is. Only the middle and the +X side are described."""

from collections.abc import Callable

import numpy as np

from . import outlines
from .body import blob, tube
from .wing import Wing

Anatomy = tuple[list[np.ndarray], list[Wing]]
Point = tuple[float, float, float]


def _spine(start: Point, length: float, radii: list[float], droop: float, curl: float = 0.0) -> np.ndarray:
    """A tube that runs tailward, `droop` degrees below level at first and `curl` degrees more at its end."""
    angles = np.radians(droop + np.linspace(0, curl, len(radii) - 1))
    steps = np.column_stack([0 * angles, -np.sin(angles), -np.cos(angles)]) * length / len(angles)
    return tube(np.vstack([start, steps]).cumsum(axis=0), radii)


def _legs(
    rng: np.random.Generator, hip: Point, length: float, headings: tuple[float, ...] = (48, -5, -48), knee: float = 0
) -> list[np.ndarray]:
    """Legs that fan out at `headings` degrees ahead of sideways, standing or tucked. The thighs rise by `knee`."""
    length *= rng.uniform(0.9, 1.1)
    tuck = rng.uniform(0, 0.25) if rng.random() < 0.6 else rng.uniform(0.6, 1)
    thigh, shin, foot = np.radians([knee - 12 - 30 * tuck, -62 - 25 * tuck, -12 - 60 * tuck])
    legs = []
    for heading in np.radians(np.array(headings) * rng.uniform(0.9, 1.2) + rng.uniform(-15, 10)):
        joints = [np.add(hip, (0, 0, 0.2 * length * np.sin(heading)))]
        for slope, share in ((thigh, 0.42), (shin, 0.45), (foot, 0.13)):
            direction = np.cos(slope) * np.cos(heading), np.sin(slope), np.cos(slope) * np.sin(heading)
            joints.append(joints[-1] + share * length * np.array(direction))
        legs.append(tube(joints))
    return legs


def _antenna(
    rng: np.random.Generator, base: Point, length: float, rise: float, bend: float, spread: float = 30
) -> np.ndarray:
    """(5, 3) joints that leave the head `rise` degrees above level, and bend down by `bend` towards the tip."""
    slopes = np.radians(rise + rng.uniform(-20, 20) - np.linspace(0, bend, 4))
    outward = np.radians(spread + rng.uniform(-5, 14))
    steps = np.column_stack([np.full(4, np.tan(outward)), np.sin(slopes), np.cos(slopes)]) * np.cos(outward)
    return np.vstack([base, steps * length * rng.uniform(0.88, 1.12) / 4]).cumsum(axis=0)


def _jumping_leg(rng: np.random.Generator, hip: Point, knee: Point, ground: float) -> np.ndarray:
    """A thick thigh up to a high knee, then a thin shin down to the ground."""
    bend = knee + rng.uniform(-0.025, 0.025, 3)
    ankle = np.array([bend[0] + 0.03, ground, bend[2] - rng.uniform(0.04, 0.17)])
    muscle = hip + 0.3 * (bend - hip) + (0.025, 0, 0)
    toe = np.add(ankle, (0.02, 0, -0.05))
    return tube(np.array([hip, muscle, bend, ankle, toe]), [0.04, 0.058, 0.03, 0, 0])


def _bee(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    girth = vary(0.9, 1.15)
    abdomen = _spine((0, -0.01, -0.12), 0.4, [0.1, 0.1, 0.1, 0.055, 0], vary(5, 25), vary(5, 35))
    rings = zip(abdomen["ends"][:3, 0], (0.135, 0.16, 0.135), strict=True)
    parts = [
        blob((0, 0, 0.32), (0.11, 0.11, 0.09)),
        blob((0, 0.03, 0.125), 0.135 * girth),
        tube([(0, 0, 0.3), (0, 0.03, 0.125), (0, -0.01, -0.12)], 0.06),
        abdomen,
        *(blob(centre, np.array([1, 1, 0.75]) * radius * girth) for centre, radius in rings),
        tube(_antenna(rng, (0.04, 0.08, 0.35), 0.23, rise=75, bend=85, spread=25)),
        *_legs(rng, (0.07, -0.07, 0.13), 0.3, (50, 5, -35)),
    ]
    wing = Wing(
        outlines.BEE,
        (0.07, 0.1, 0.13),
        vary(0.52, 0.6),
        vary(0.135, 0.155),
        vary(5, 35),
        vary(15, 60),
        twist=vary(-15, 5),
    )
    return parts, [wing]


def _fly(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    parts = [
        blob((0, 0, 0.28), (0.09, 0.085, 0.07)),
        blob((0.08, 0.03, 0.3), vary(0.078, 0.092)),
        tube([(0, -0.04, 0.3), (0, -0.14, 0.34), (0, -0.17, 0.36)], [0, 0, 0.04]),
        blob((0, 0.02, 0.09), (0.125, 0.115, 0.145)),
        blob((0, -0.03, -0.15), np.array([0.13, 0.1, 0.18]) * vary(0.92, 1.1)),
        *_legs(rng, (0.07, -0.06, 0.07), 0.42, knee=5),
    ]
    wing = Wing(
        outlines.TEARDROP,
        (0.07, 0.085, 0.09),
        vary(0.54, 0.62),
        vary(0.115, 0.135),
        vary(35, 62),
        vary(0, 25),
        vary(6, 20),
    )
    return parts, [wing]


def _mosquito(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    belly = vary(0.045, 0.065)
    parts = [
        blob((0, 0, 0.22), 0.058),
        tube([(0, 0, 0.24), (0, -vary(0.08, 0.2), vary(0.48, 0.54))]),
        tube(_antenna(rng, (0.02, 0.03, 0.24), 0.14, rise=45, bend=10, spread=35)),
        blob((0, 0.04, 0.09), (0.07, 0.085, 0.095)),
        _spine((0, 0.03, 0.02), 0.44, [0.035, belly, belly, 0], vary(-8, 15), vary(0, 20)),
        *_legs(rng, (0.035, -0.02, 0.08), 0.62, (42, -5, -45), knee=14),
    ]
    wing = Wing(
        outlines.BLADE, (0.03, 0.085, 0.08), vary(0.42, 0.5), vary(0.058, 0.07), vary(20, 55), vary(15, 50), vary(5, 20)
    )
    return parts, [wing]


def _dragonfly(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    tail = vary(0.036, 0.042)
    parts = [
        blob((0.04, 0.01, 0.39), vary(0.052, 0.06)),
        blob((0, -0.01, 0.41), 0.045),
        blob((0, 0, 0.23), (0.06, 0.07, 0.125)),
        _spine((0, 0, 0.13), vary(0.58, 0.68), [0.046, tail, tail, tail, tail + 0.006], vary(-8, 5), vary(-20, 25)),
        *_legs(rng, (0.03, -0.045, 0.24), 0.17, (60, 0, -60), knee=-10),
    ]
    length, width, flap, beat = vary(0.5, 0.56), vary(0.062, 0.074), vary(-5, 32), vary(-12, 12)
    return parts, [
        Wing(outlines.BLADE, (0.02, 0.03, 0.29), length, width, vary(-22, -8), flap + beat),
        Wing(outlines.BLADE, (0.02, 0.03, 0.18), 0.95 * length, 1.15 * width, vary(10, 24), flap - beat),
    ]


def _butterfly(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    parts = [
        blob((0, 0.005, 0.16), 0.048),
        blob((0, 0, 0.04), (0.048, 0.052, 0.095)),
        _spine((0, -0.005, -0.04), 0.22, [0.038, 0.042, 0], vary(5, 20)),
        tube(_antenna(rng, (0.015, 0.02, 0.18), 0.3, rise=28, bend=15, spread=19), [0, 0, 0, 0, 0.036]),
    ]
    outline = outlines.BUTTERFLIES[rng.integers(len(outlines.BUTTERFLIES))]
    wing = Wing(
        outline,
        (0.015, 0.015, 0.03),
        vary(0.5, 0.58),
        vary(0.36, 0.42),
        vary(-3, 6),
        vary(2, 55),
        camber=vary(0.05, 0.25),
    )
    return parts, [wing]


def _moth(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    girth = vary(0.9, 1.12)
    plume = _antenna(rng, (0.03, 0.03, 0.26), 0.21, rise=25, bend=15, spread=38)
    parts = [
        blob((0, 0, 0.24), 0.062),
        blob((0, 0, 0.11), np.array([0.092, 0.088, 0.11]) * girth),
        _spine((0, -0.015, 0), 0.28, [0.07 * girth, 0.078 * girth, 0.062 * girth, 0], vary(5, 18)),
        tube(plume[:2]),
        tube(plume[1:], stretch=(1.3, 1, 1.3)),
        tube(plume[2:4], stretch=(2, 1, 2)),
    ]
    outline = outlines.MOTHS[rng.integers(len(outlines.MOTHS))]
    wing = Wing(
        outline,
        (0.04, 0.04, 0.12),
        vary(0.52, 0.6),
        vary(0.24, 0.29),
        vary(5, 28),
        vary(0, 30),
        4,
        camber=vary(0.1, 0.3),
    )
    return parts, [wing]


def _grasshopper(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    parts = [
        tube([(0, 0.06, 0.39), (0, -0.04, 0.37)], [0.066, 0.05]),
        blob((0.045, 0.07, 0.4), 0.036),
        tube(_antenna(rng, (0.02, 0.09, 0.42), 0.17, rise=55, bend=20, spread=26)),
        tube([(0, 0.02, 0.27), (0, 0, 0.1)], 0.068, stretch=(1, 1.2, 1)),
        _spine((0, -0.01, 0.08), 0.5, [0.065, 0.066, 0.055, 0.03], vary(2, 10), vary(-22, -5)),
        *_legs(rng, (0.04, -0.05, 0.24), 0.23, (42, -20)),
        _jumping_leg(rng, (0.06, -0.04, 0.07), (0.19, 0.16, -0.22), ground=-0.2),
    ]
    if rng.random() < 0.5:
        wing = Wing(outlines.FAN, (0.025, 0.07, 0.2), vary(0.48, 0.55), vary(0.17, 0.21), vary(-5, 20), vary(20, 55))
    else:
        wing = Wing(outlines.BLADE, (0.03, 0.07, 0.2), vary(0.56, 0.64), vary(0.07, 0.085), vary(40, 58), vary(50, 70))
    return parts, [wing]


def _cricket(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    girth = vary(0.92, 1.1)
    parts = [
        blob((0, 0.01, 0.22), 0.08),
        tube(_antenna(rng, (0.03, 0.05, 0.27), 0.46, rise=35, bend=vary(10, 60), spread=36)),
        blob((0, 0.01, 0.11), (0.088, 0.078, 0.075)),
        blob((0, -0.005, -0.09), np.array([0.098, 0.08, 0.2]) * girth),
        tube([(0.03, 0, -0.25), (vary(0.1, 0.13), 0.04, -0.43)]),
        tube([(0, -0.01, -0.25), (0, vary(-0.03, 0.03), vary(-0.5, -0.36))]),
        *_legs(rng, (0.05, -0.04, 0.11), 0.26, (38, -12)),
        _jumping_leg(rng, (0.07, -0.04, -0.03), (0.26, 0.09, -0.2), ground=-0.18),
    ]
    wing = Wing(
        outlines.TEARDROP,
        (0.04, 0.055, 0.07),
        vary(0.4, 0.48),
        vary(0.095, 0.115),
        vary(48, 70),
        vary(0, 25),
        vary(22, 45),
    )
    return parts, [wing]


def _beetle(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    reach = vary(0.9, 1.15)
    if rng.random() < 0.5:
        jaw = np.array([(0, 0, 0), (0.08, 0.01, 0.1), (0.08, 0.03, 0.19), (0.025, 0.04, 0.26)])
        horns = [tube(jaw * reach + (0.04, 0, 0.3), [0.036, 0.034, 0.03, 0])]
    else:
        horn = np.array([(0, 0, 0), (0, 0.03, 0.12), (0, 0.12, 0.19), (0, 0.21, 0.19), (0.055, 0.27, 0.17)])
        horns = [
            tube(horn * reach + (0, 0, 0.3), [0.05, 0.04, 0.033, 0, 0]),
            tube([(0, 0.07, 0.18), (0, 0.15, 0.22), (0, 0.17, 0.29)], [0.05, 0.032, 0]),
        ]
    parts = [
        blob((0, -0.005, 0.29), (0.085, 0.055, 0.065)),
        *horns,
        blob((0, 0.02, 0.16), (0.135, 0.09, 0.1)),
        blob((0, -0.03, -0.12), np.array([0.135, 0.085, 0.25]) * vary(0.95, 1.08)),
        *_legs(rng, (0.09, -0.06, 0.04), 0.38, (50, -5, -50), knee=-5),
    ]
    case = Wing(
        outlines.WING_CASE, (0.04, 0.06, 0.11), 0.56, 0.18, vary(40, 68), vary(5, 25), vary(18, 36), 10, camber=1.1
    )
    wing = Wing(outlines.TEARDROP, (0.08, 0, -0.02), vary(0.42, 0.5), vary(0.085, 0.1), vary(15, 40), vary(0, 14))
    return parts, [case, wing]


def _ladybug(rng: np.random.Generator) -> Anatomy:
    vary = rng.uniform
    parts = [
        blob((0, -0.03, 0.33), (0.095, 0.07, 0.07)),
        tube(_antenna(rng, (0.04, -0.01, 0.36), 0.13, rise=40, bend=20, spread=38), [0, 0, 0, 0, 0.036]),
        blob((0, 0, 0.23), (0.17, 0.11, 0.1)),
        blob((0, -0.05, -0.03), np.array([0.22, 0.11, 0.26]) * vary(0.95, 1.05)),
        *_legs(rng, (0.14, -0.1, 0.03), 0.23, (55, 0, -55), knee=-8),
    ]
    case = Wing(
        outlines.WING_CASE, (0.06, 0.02, 0.22), 0.82, 0.39, vary(68, 80), vary(-5, 6), vary(9, 24), 8, camber=1.4
    )
    wing = Wing(
        outlines.TEARDROP, (0.16, -0.045, -0.05), vary(0.44, 0.52), vary(0.09, 0.105), vary(18, 42), vary(-8, 2)
    )
    return parts, [case, wing]


ANATOMIES: dict[str, Callable[[np.random.Generator], Anatomy]] = {
    "bee": _bee, "butterfly": _butterfly, "dragonfly": _dragonfly, "beetle": _beetle, "mosquito": _mosquito,
    "fly": _fly, "grasshopper": _grasshopper, "ladybug": _ladybug, "cricket": _cricket, "moth": _moth,
}  # fmt: skip
