"""Natural colouring for what isn't cloth. An insect lies along Z, head forward, with wings that reach out along X."""

import numpy as np

from ...geometry.charts import face_normals, pooled, sum_at_vertices
from ...geometry.preview import view_rotation
from ...geometry.raster import rasterize
from ..canvas import Canvas
from ..colours import BLACK, WHITE, colour, mix, standing_out, tone
from . import motifs
from .drawing import Palette, zigzag
from .strewn import strew

_SIDE = 192
_SIDES = ((0, 90), (90, 0), (0, 0), *((azimuth, 40) for azimuth in range(0, 360, 45)))
_MEMBRANE = colour("#d9dfe0")


def mottled(canvas: Canvas, colours: Palette) -> None:
    """One colour that varies as things in nature do, shading into any others from the top down."""
    canvas.ramp(colours, 0.5 - canvas.y / max(canvas.figure.top, 0.01) + 0.12 * canvas.noise(0.3, 0.7))
    canvas.shade(0.045 * canvas.noise(0.15, 1))


def butterfly(canvas: Canvas, colours: Palette, veins: float = 0.85) -> None:
    """Wings that glow from the root, with veins, and a spotted margin in the second colour."""
    wing, margin = colours[:2]
    reach, angle = _wing_coordinates(canvas)
    canvas.ramp([tone(wing, -0.14), wing, colours[2] if len(colours) > 2 else tone(wing, 0.1)], reach / 0.45)
    canvas.cover(margin, veins * _veins(canvas, reach, angle, 0.003))
    outer = (reach / 0.35).clip(0, 1) ** 2
    canvas.cover(margin, canvas.inside(0.008 + 0.045 * outer - canvas.inset))
    bead = np.hypot(zigzag(angle * 9) * reach / 18, canvas.inset - 0.026)
    canvas.cover(standing_out(WHITE, margin), canvas.inside(0.009 * outer - bead) * (outer > 0.5))
    canvas.cover(mix(margin, BLACK, 0.5), 1 - _wings(canvas))


def moth(canvas: Canvas, colours: Palette) -> None:
    """Dusty wings with wavy bands and an eyespot, on a furry body."""
    reach, angle = _wing_coordinates(canvas)
    wings = _wings(canvas)
    canvas.fill(colours[0])
    canvas.cover(
        colours[1], 0.8 * zigzag(reach / 0.13 + 0.07 * np.sin(22 * angle)) ** 3 + 0.6 * np.exp(-canvas.inset / 0.02)
    )
    centre = np.argmax(canvas.inset * wings * (canvas.inset < 0.2) * reach)
    eye = np.linalg.norm(
        np.c_[np.abs(canvas.x) - abs(canvas.x[centre]), canvas.points[:, 1:] - canvas.points[centre, 1:]], axis=1
    )
    for radius, ink in ((0.04, tone(colours[1], -0.15)), (0.031, tone(colours[0], 0.18)), (0.018, BLACK)):
        canvas.cover(ink, canvas.inside(radius - eye))
    canvas.cover(mix(colours[0], colours[1], 0.4), 1 - wings)
    canvas.shade(0.06 * canvas.noise(0.012, 0.5))


def clear_winged(canvas: Canvas, colours: Palette, bands: float = 0.18, period: float = 0.07) -> None:
    """A body with rings of the second colour and a dark head, under pale veined wings."""
    wings = _wings(canvas)
    canvas.fill(colours[0])
    canvas.cover(colours[1], canvas.inside((bands - zigzag(canvas.z / period)) * period / 4))
    canvas.cover(tone(colours[1], -0.05), _head(canvas, wings))
    canvas.shade(0.07 * canvas.noise(0.02, 0.6))
    canvas.cover(mix(_MEMBRANE, colours[0], 0.18), wings)
    veins = np.maximum(_veins(canvas, *_wing_coordinates(canvas), 0.0012), canvas.inside(0.004 - canvas.inset))
    canvas.cover(mix(colours[1], _MEMBRANE, 0.3), 0.8 * wings * veins)


def shelled(canvas: Canvas, colours: Palette, spotted: bool = False) -> None:
    """Glossy wing cases, parted down the middle, with a dark head."""
    canvas.fill(colours[0])
    if spotted:
        strew(canvas, motifs.dot, colours[1:], colours[0], 0.055 / canvas.zoom, 0.19 / canvas.zoom)
    else:
        canvas.cover(colours[1], 0.25 + 0.2 * canvas.noise(0.3))
        canvas.shade(0.1 * zigzag(canvas.x / 0.03) - 0.05)
    dark, wings = colours[1] if spotted else mix(colours[1], BLACK, 0.6), _wings(canvas)
    canvas.cover(dark, (1 - wings) * canvas.inside((float(np.quantile(canvas.y, 0.3)) - canvas.y) / 10))
    canvas.cover(dark, np.maximum(canvas.inside(0.005 - np.abs(canvas.x)), _head(canvas, wings)))


def _wings(canvas: Canvas) -> np.ndarray:
    """(N,) opacities of the wings. Seen from some side, a point of a wing has nothing before it or behind it."""
    points, faces = canvas.atlas.points, canvas.atlas.faces
    normals = face_normals(points, faces)
    is_thin = np.zeros(len(faces), bool)
    for azimuth, elevation in _SIDES:
        rotation = view_rotation(azimuth, elevation)
        seen = (points @ rotation.T / 1.6 + 0.5) * _SIDE
        near, far = (rasterize(seen * [1, 1, way], faces, _SIDE, _SIDE).depth for way in (1, -1))
        columns, rows, _ = seen[faces].mean(axis=1).astype(int).T
        is_facing = np.abs(normals @ rotation[2]) > 0.6 * np.linalg.norm(normals, axis=1)
        is_thin |= is_facing & (np.abs(near + far)[rows, columns] < 0.012 / 1.6 * _SIDE)
    shares = sum_at_vertices(pooled(np.c_[is_thin, np.ones(len(faces))], faces, 2), faces)
    return (canvas.atlas.at_texels(shares[:, :1] / shares[:, 1:])[:, 0] * 6 - 1.5).clip(0, 1)


def _head(canvas: Canvas, wings: np.ndarray) -> np.ndarray:
    spine = canvas.z[np.abs(canvas.x) <= np.abs(canvas.x).min() + 0.02]
    return (1 - wings) * canvas.inside((canvas.z - float(spine.max() - 0.2 * np.ptp(spine))) / 4)


def _wing_coordinates(canvas: Canvas) -> tuple[np.ndarray, np.ndarray]:
    """(N,) the distance and the angle from the thorax, which are the same on the left and the right."""
    thorax = np.median(canvas.points[np.abs(canvas.x) <= np.abs(canvas.x).min() + 0.06], axis=0)
    outward, forward = np.hypot(canvas.x, canvas.y - thorax[1]), canvas.z - thorax[2]
    return np.hypot(outward, forward), np.arctan2(forward, outward)


def _veins(canvas: Canvas, reach: np.ndarray, angle: np.ndarray, width: float) -> np.ndarray:
    return canvas.inside(width - zigzag((angle + 0.5 * reach) * 4.5) * reach / 9)
