"""Camouflage, hides and dyes: prints cut from solid noise, which has no grain and no repeat."""

import numpy as np
from scipy.spatial import KDTree

from ..canvas import Canvas
from ..colours import BLACK, WHITE, mix, tone
from .drawing import Palette, Sprite, grid, pick, zigzag


def camouflage(canvas: Canvas, colours: Palette) -> None:
    """Layers of ragged, level patches. The last colour is laid as thin branches."""
    canvas.fill(colours[0])
    size = canvas.rng.uniform(0.085, 0.105)
    for index, colour in enumerate(colours[1:-1]):
        canvas.cover(colour, canvas.blotches(size, 0.42 - 0.09 * index, 0.45, (1.45, 0.85, 1.45)))
    canvas.cover(colours[-1], canvas.blotches(0.72 * size, 0.17, 0.5, (1.9, 0.75, 1.9)))


def digital_camouflage(canvas: Canvas, colours: Palette) -> None:
    waves = np.hypot(*np.meshgrid(1.4 * np.fft.fftfreq(64), np.fft.fftfreq(64)))
    index = np.zeros((64, 64))
    for layer in range(1, len(colours)):
        noise = np.fft.ifft2(np.fft.fft2(canvas.rng.normal(size=(64, 64))) * waves / (0.07**2.6 + waves**2.6)).real
        index[noise > (0.25 * layer - 0.1) * noise.std()] = layer
    canvas.tile(pick(colours, index.repeat(8, axis=0).repeat(8, axis=1)), 0.55)


def patches(canvas: Canvas, colours: Palette, size: float = 0.17, share: float = 0.36) -> None:
    canvas.fill(colours[0])
    for colour in colours[1:]:
        canvas.cover(colour, canvas.blotches(size, share / (len(colours) - 1) ** 0.5, 0.25))


def zebra(canvas: Canvas, colours: Palette, period: float = 0.04, thickness: float = 0.5, taper: float = 0.13) -> None:
    """Wavy stripes that swell, taper and fork."""
    across, up = canvas.grain.T
    wander = 0.5 * canvas.noise(0.26) + 0.1 * canvas.noise(0.07, 0.3)
    swell = thickness + taper * canvas.noise(0.06, 0.2, (2.6, 0.8, 2.6))
    stripe = swell - zigzag((up - 0.35 * np.sqrt(across**2 + 0.001)) / period + wander)
    canvas.fill(colours[0])
    if len(colours) > 2:
        canvas.cover(colours[2], 0.1 + 0.25 * canvas.noise(0.3))
    canvas.cover(colours[1], canvas.inside(stripe * period / 2))


def cells(canvas: Canvas, colours: Palette, width: float = 0.5, line: float = 0.14) -> None:
    """Uneven polygons in the later colours, parted by lines of the first."""
    x, y = grid(224)
    sites = ((np.indices((8, 8)).reshape(2, -1).T + canvas.rng.uniform(0.1, 0.9, (64, 2))) / 8) % 1
    distances, nearest = KDTree(sites, boxsize=1).query(np.dstack([x, y]), 2)
    alpha = ((8 * (distances[..., 1] - distances[..., 0]) - line) * 18 + 0.5).clip(0, 1)
    tile = mix(colours[0], pick(colours[1:], nearest[..., 0]), alpha)
    canvas.pixels = canvas.repeat(tile, width, canvas.grain + 0.002 * canvas.noise(0.04)[:, None])
    canvas.shade(0.04 * canvas.noise(0.08, 1))


def ombre(canvas: Canvas, colours: Palette) -> None:
    """From the first colour at the top to the last at the hem."""
    canvas.ramp(colours, 0.5 - 0.6 * canvas.y / max(canvas.figure.top, 0.01))


def tie_dye(canvas: Canvas, colours: Palette) -> None:
    """A spiral of dyes, which bleed along the creases that run out from its centre."""
    centre = canvas.figure.top * canvas.rng.uniform(0, 0.35)
    across, up = canvas.grain[:, 0], canvas.grain[:, 1] - centre
    angle, radius = np.arctan2(up, across) / (2 * np.pi), np.hypot(across, up)
    creases = canvas.repeat(canvas.rng.uniform(0, 255, (5, 200, 1)), 1, np.c_[angle, 0.04 * radius])[:, 0] / 255 - 0.5
    blots = canvas.noise(0.035, 1)
    arms = 1 if len(colours) > 3 else 2
    spiral = arms * angle + radius / (0.045 * max(len(colours), 3)) + 0.2 * creases + 0.035 * blots
    canvas.ramp([*np.repeat(colours, 2, axis=0), colours[0]], spiral - np.floor(spiral))
    canvas.cover(WHITE, (1.3 * creases + 0.12 * canvas.noise(0.02, 1) - 0.2).clip(0, 0.7))


def wash(canvas: Canvas, colours: Palette, size: float = 0.24, ragged: float = 0.7) -> None:
    """Clouds of colour that run into each other."""
    canvas.fill(colours[0])
    for colour in colours[1:]:
        canvas.cover(colour, (0.55 * canvas.noise(size, ragged) + 0.15).clip(0, 0.9))


def swirls(canvas: Canvas, colours: Palette) -> None:
    """The contours of smooth noise, as on marbled paper."""
    level = 0.42 * canvas.noise(0.3) + 3 * canvas.y
    canvas.ramp([*np.repeat(colours, 5, axis=0), colours[0]], level - np.floor(level))


def marble(canvas: Canvas, colours: Palette) -> None:
    """Slanting strata, stirred by noise. Each has one sharp edge, and fades away from it."""
    strata = (
        3.2 * (canvas.y + 0.7 * canvas.x + 0.4 * canvas.z)
        + 0.24 * canvas.noise(0.4, 0.55)
        + 0.02 * canvas.noise(0.06, 1)
    )
    canvas.fill(colours[0])
    for index, (count, fade) in enumerate([(1, 2.6), (3.3, 5), (1.7, 30)]):
        phase = count * strata - np.floor(count * strata)
        vein = np.exp(-fade * phase) * (80 * phase).clip(max=1)
        canvas.cover(colours[-1 if index == 2 else 1], vein * (0.6 + 0.22 * canvas.noise(0.2, 1)).clip(0, 0.9))


def galaxy(canvas: Canvas, colours: Palette) -> None:
    canvas.fill(mix(colours[0], BLACK, 0.6))
    for colour in colours:
        canvas.cover(colour, 0.75 / (1 + np.exp(1.1 - 1.7 * canvas.noise(0.32, 1))))
    glint = (
        Sprite(64).disc(0, 0.22, WHITE).shape([1, 0.1 + 0.1j, 1j, 0.1j - 0.1, -1, -0.1 - 0.1j, -1j, 0.1 - 0.1j], WHITE)
    )
    canvas.scatter([Sprite(16).disc(0, 0.85, WHITE).image], 0.0024, 0.028, vary=0.65)
    canvas.scatter([glint.image], 0.013, 0.12, tilt=0, vary=0.5)


def flames(canvas: Canvas, colours: Palette) -> None:
    """Tongues that rise from the hem, hotter towards their roots."""
    rise = 0.5 + 0.5 * canvas.y / max(canvas.figure.top, 0.01)
    lick = zigzag(canvas.grain[:, 0] / 0.085 + 0.2 * canvas.noise(0.13))
    heat = 0.45 - rise + 0.3 * lick**1.4 + 0.055 * canvas.noise(0.1, 0.2, (1, 3, 1))
    canvas.fill(colours[0])
    inks = colours[1:] if len(colours) > 2 else [tone(colours[1], step) for step in (0, 0.15, 0.33)]
    for index, colour in enumerate(inks):
        canvas.cover(colour, canvas.inside((heat - 0.15 * index) / (8 if index == 0 else 40)))


def splatter(canvas: Canvas, colours: Palette) -> None:
    canvas.fill(colours[0])
    for colour in colours[1:]:
        canvas.cover(colour, canvas.blotches(0.11, 0.16 / len(colours) ** 0.5, 1))
        canvas.cover(colour, canvas.blotches(0.025, 0.025, 0.25))


def wood(canvas: Canvas, colours: Palette) -> None:
    rings = 2.5 * canvas.noise(0.25, 0.2, (1, 6, 1))
    canvas.ramp(colours, 0.7 * zigzag(rings) ** 2 + 0.12 * canvas.noise(0.012, 0, (1, 12, 1)))
