"""Weaves and surfaces. Each shades what is already painted, so any print can be had in any of them."""

import numpy as np
import trimesh

from ...geometry.charts import sum_at_vertices
from ..canvas import Canvas
from ..colours import WHITE, colour, lightness
from .drawing import grid, zigzag


def bare(canvas: Canvas) -> None:
    """No weave, for what is not cloth."""


def cotton(canvas: Canvas) -> None:
    """A faint slub, and a stitched hem."""
    canvas.shade(0.012 * canvas.noise(0.008) - 0.09 * _stitch_line(canvas, 0.012))


def linen(canvas: Canvas) -> None:
    warp, weft = canvas.noise(0.006, 0, (1, 9, 1)), canvas.noise(0.006, 0, (9, 1, 9))
    canvas.shade(0.035 * (warp + weft) - 0.09 * _stitch_line(canvas, 0.014))


def tweed(canvas: Canvas) -> None:
    canvas.shade(0.11 * canvas.noise(0.008, 0.5) + 0.02 * canvas.noise(0.05))


def denim(canvas: Canvas) -> None:
    """A twill with white threads showing through, worn pale in places, and double top-stitching."""
    x, y = grid(32)
    canvas.emboss(0.3 * zigzag(x + y), 0.008)
    canvas.cover(np.full(3, 255 * lightness(canvas.pixels[::97].mean(axis=0))), np.full(len(canvas.pixels), 0.2))
    wear = 0.035 * canvas.noise(0.3, 0.5, (1, 2, 1)) + 0.04 * canvas.noise(0.005, 0, (1, 7, 1))
    canvas.cover(colour("#d5e0ea"), 0.07 + wear)
    canvas.shade(0.05 * canvas.noise(0.005) - 0.2 * _stitch_line(canvas, 0.016))
    canvas.cover(colour("#cf9a4c"), 0.75 * (_stitch_line(canvas, 0.011) + _stitch_line(canvas, 0.021)))


def knit(canvas: Canvas, width: float = 0.016) -> None:
    """Columns of V-shaped stitches."""
    x, y = grid(48, 0.75)
    leg = np.sin(np.pi * zigzag(x)) ** 0.6 * np.sin(np.pi * ((y + 0.9 * zigzag(x)) % 1)) ** 0.6
    canvas.emboss(0.55 * leg, width)
    canvas.shade(0.025 * canvas.noise(0.012))


def cable_knit(canvas: Canvas) -> None:
    """Twisted ropes between ribs."""
    x, y = grid(128, 0.6)
    across = (x - 0.5) / 0.28
    twist = np.sin(np.pi * ((y + 0.55 * np.sin(1.4 * across.clip(-1, 1))) % 1)) ** 0.7
    rope = np.sqrt((1 - across**2).clip(0)) * twist * (0.9 + 0.1 * np.cos(14 * across + 4 * np.pi * y))
    canvas.emboss(0.55 * np.where(np.abs(across) < 1, rope, 0.8 * np.abs(np.sin(np.pi * zigzag(x) / 0.29))), 0.07)
    canvas.shade(0.035 * canvas.noise(0.006))


def ribbed(canvas: Canvas) -> None:
    canvas.emboss(0.42 * np.sin(np.pi * grid(32)[0]), 0.011)
    cotton(canvas)


def quilted(canvas: Canvas) -> None:
    x, y = grid()
    canvas.emboss(0.75 * np.minimum(zigzag(x + y), zigzag(x - y)) ** 0.25, 0.085)


def leather(canvas: Canvas) -> None:
    """A pebbled grain, darker at the edges, with a gloss that breaks up over soft creases."""
    creases = canvas.noise(0.05, 0.35, (1.8, 1, 1.8))
    normals = canvas.atlas.at_texels(trimesh.util.unitize(sum_at_vertices(canvas.atlas.normals, canvas.atlas.faces)))
    gloss = np.exp(-(((np.abs(normals[:, 0]) - 0.4 + 0.045 * creases) / 0.17) ** 2)) * (1 + 0.25 * canvas.noise(0.006))
    edges = 0.18 * np.exp(-canvas.inset / 0.012) + 0.3 * _stitch_line(canvas, 0.012)
    canvas.shade(0.03 * (creases + canvas.noise(0.2, 0.6)) + 0.1 * gloss - edges - 0.07)
    canvas.cover(WHITE, 0.11 * gloss)


def satin(canvas: Canvas) -> None:
    """Long soft highlights."""
    sheen = canvas.noise(0.1, 0, (1, 5, 1))
    canvas.shade(0.07 * sheen)
    canvas.cover(WHITE, 0.03 * sheen.clip(0, 2.5) ** 2)


def velvet(canvas: Canvas) -> None:
    canvas.shade(0.12 * canvas.noise(0.09, 1, (1, 1.8, 1)) - 0.05)


def fur(canvas: Canvas) -> None:
    canvas.shade(0.09 * canvas.noise(0.007, 0.3, (1, 5, 1)) + 0.06 * canvas.noise(0.035, 0.6, (1, 2, 1)))


def sequins(canvas: Canvas) -> None:
    """Discs, each of which catches the light by its own amount."""
    x, y = grid(384)
    rising, falling = 16 * (x + y), 16 * (x - y)
    glints = canvas.rng.normal(0, 0.2, (16, 16)) + 0.6 * (canvas.rng.random((16, 16)) < 0.08)
    glint = glints[np.round(rising).astype(int) % 16, np.round(falling).astype(int) % 16]
    canvas.emboss(np.where(np.hypot(zigzag(rising), zigzag(falling)) < 0.95, glint, -0.4), 0.26)
    canvas.shade(0.08 * canvas.noise(0.14, 0, (1, 3, 1)))


def _stitch_line(canvas: Canvas, inset: float) -> np.ndarray:
    """(N,) opacities of a thread that runs this far inside every open edge."""
    return canvas.inside(0.0009 - np.abs(canvas.inset - inset * canvas.zoom))
