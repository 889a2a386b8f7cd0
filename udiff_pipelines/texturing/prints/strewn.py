"""Prints of separate motifs on a plain ground."""

from typing import Any

import numpy as np

from ..canvas import Canvas
from ..colours import mix, tone
from . import motifs
from .drawing import Palette
from .motifs import Motif


def strew(
    canvas: Canvas, motif: Motif, inks: Palette, ground: np.ndarray, radius: float, spacing: float, **layout: Any
) -> None:
    """Scatter a few drawings of a motif in each ink."""
    sprites = [motif(ink, ground, canvas.rng).image for ink in inks for _ in range(max(1, 4 // len(inks)))]
    canvas.scatter(sprites, radius, spacing, **layout)


def tossed(canvas: Canvas, colours: Palette, motif: Motif, radius: float = 0.026, tilt: float = 0.7) -> None:
    radius *= canvas.rng.uniform(0.9, 1.15)
    canvas.fill(colours[0])
    strew(canvas, motif, colours[1:], colours[0], radius, 2.6 * radius, tilt=tilt)


def polka_dots(canvas: Canvas, colours: Palette) -> None:
    radius = canvas.rng.uniform(0.0095, 0.016)
    canvas.fill(colours[0])
    strew(canvas, motifs.dot, colours[1:], colours[0], radius, 3.7 * radius, vary=0, in_rows=True)


def damask(canvas: Canvas, colours: Palette) -> None:
    canvas.fill(colours[0])
    strew(canvas, motifs.ornament, colours[1:], colours[0], 0.047, 0.088, tilt=0, vary=0, in_rows=True)


def night_sky(canvas: Canvas, colours: Palette) -> None:
    canvas.fill(colours[0])
    strew(canvas, motifs.dot, colours[1:], colours[0], 0.0025, 0.035)
    sprites = [motif(colours[1], colours[0], canvas.rng).image for motif in (motifs.moon, motifs.star)]
    canvas.scatter(sprites, 0.026, 0.07, tilt=0.6, vary=0.5)


def floral(canvas: Canvas, colours: Palette, flower: Motif = motifs.blossom, radius: float = 0.04) -> None:
    """Flowers over sprigs and smaller flowers."""
    ground, radius = colours[0], radius * canvas.rng.uniform(0.88, 1.12)
    green = motifs.foliage(ground)
    canvas.fill(ground)
    strew(canvas, motifs.sprig, [green, mix(green, ground, 0.35)], ground, 1.05 * radius, 1.9 * radius)
    if radius > 0.03:
        strew(canvas, flower, [tone(ink, 0.1) for ink in colours[1:]], ground, 0.36 * radius, 2.1 * radius)
    strew(canvas, flower, colours[1:], ground, radius, 2.45 * radius, vary=0.3)


def leaves(canvas: Canvas, colours: Palette, leaf: Motif = motifs.sprig, radius: float = 0.055) -> None:
    canvas.fill(colours[0])
    strew(canvas, leaf, [mix(ink, colours[0], 0.6) for ink in colours[1:]], colours[0], radius, 1.5 * radius)
    strew(canvas, leaf, colours[1:], colours[0], radius, 1.6 * radius)


def tropical(canvas: Canvas, colours: Palette) -> None:
    green = motifs.foliage(colours[0])
    leaves(canvas, [colours[0], green, tone(green, -0.12)], motifs.frond, 0.09)
    strew(canvas, motifs.blossom, colours[1:], colours[0], 0.046, 0.14)


def paisley(canvas: Canvas, colours: Palette) -> None:
    ground = colours[0]
    canvas.fill(ground)
    strew(canvas, motifs.daisy, [mix(ink, ground, 0.3) for ink in colours[1:]], ground, 0.008, 0.026)
    strew(canvas, motifs.paisley, colours[1:], ground, 0.056, 0.088, vary=0.15)


def leopard(canvas: Canvas, colours: Palette) -> None:
    canvas.fill(colours[0])
    canvas.cover(tone(colours[0], 0.13), 0.4 + 0.3 * canvas.noise(0.25))
    strew(canvas, motifs.spot, colours[1:2], colours[0], 0.006, 0.032, vary=0.4)
    strew(canvas, motifs.rosette, [colours[1]] * 8, colours[0], 0.024, 0.044, vary=0.25)


def spots(canvas: Canvas, colours: Palette, spacing: float = 0.028, vary: float = 0.4) -> None:
    canvas.fill(colours[0])
    strew(canvas, motifs.spot, colours[1:], colours[0], 0.42 * spacing, spacing, vary=vary)
