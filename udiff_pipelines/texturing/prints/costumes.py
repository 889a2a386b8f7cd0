"""Looks that follow the cut of the garment: blocks of colour, belts, cuffs and emblems."""

import numpy as np

from ..canvas import Canvas
from ..colours import BLACK, WHITE, colour, standing_out, tone
from .drawing import CIRCLE, Palette, Sprite, curve, mirrored, zigzag
from .motifs import BOLT, STAR

_GOLD = colour("#f4c620")


def colour_block(canvas: Canvas, colours: Palette) -> None:
    """Broad level panels. With two colours, a dress changes at the waist."""
    figure = canvas.figure
    cuts = np.linspace(figure.top, figure.bottom, len(colours) + 1)[1:-1]
    if len(colours) == 2 and figure.has_shoulders and figure.waist > 0.3 * figure.bottom:
        cuts[0] = figure.waist
    canvas.fill(colours[0])
    for cut, ink in zip(cuts.tolist(), colours[1:], strict=True):
        canvas.cover(ink, canvas.inside(cut - canvas.y) - canvas.sleeves)


def contrast_sleeves(canvas: Canvas, colours: Palette) -> None:
    canvas.fill(colours[0])
    canvas.cover(colours[1], canvas.sleeves)


def contrast_trim(canvas: Canvas, colours: Palette) -> None:
    canvas.fill(colours[0])
    canvas.cover(colours[1], _trim(canvas, 0.02))


def jersey(canvas: Canvas, colours: Palette) -> None:
    """A team's strip, with a number."""
    contrast_trim(canvas, colours)
    canvas.cover(colours[1], canvas.sleeves)
    _emblem(canvas, Sprite(384).text(str(canvas.rng.integers(2, 24)), 0, 1.5, colours[1], 0.04))


def stars_and_stripes(canvas: Canvas, colours: Palette) -> None:
    canvas.fill(colours[0])
    canvas.scatter([Sprite().shape(STAR, colours[1]).image], 0.019, 0.052, tilt=0, vary=0, in_rows=True)
    below = canvas.inside(0.3 * canvas.figure.top - canvas.y)
    canvas.cover(colours[1], below)
    canvas.cover(colours[-1], below * canvas.inside((0.5 - zigzag(canvas.grain[:, 0] / 0.07)) * 0.035))


def spider_suit(canvas: Canvas, colours: Palette) -> None:
    """A webbed yoke, front panel, belt and cuffs, with plain flanks and a spider on the chest."""
    figure, half, side = canvas.figure, canvas.figure.half_width, np.abs(canvas.x)
    _, y, radius = emblem_place(canvas) if figure.has_shoulders else (0, figure.top - 0.72 * half, 0.5 * half)
    across, up = canvas.grain.T
    # The web is centred on the emblem, and its rings sag between the spokes.
    middle = np.argmin(side + np.abs(canvas.y - y))
    across, up = across - across[middle], up - up[middle]
    distance, between = np.hypot(across, up), zigzag(np.arctan2(across, up) * (10 / np.pi))
    rings = zigzag(distance * (1 + 0.05 * between * (2 - between)) / 0.036) * 0.018
    canvas.fill(colours[0])
    web = canvas.inside(0.0012 - np.minimum(rings, between * distance * (np.pi / 20)) * canvas.zoom)
    canvas.cover(standing_out(BLACK, colours[0]), 0.9 * web)

    if figure.has_shoulders:
        yoke = figure.top - 1.1 * half
        panel = half * np.interp(canvas.y, [figure.waist, yoke - 0.4 * half, yoke], [0.45, 0.72, 1.1])
        flanks = np.minimum(side - panel, np.minimum(yoke - canvas.y, canvas.y - figure.waist - 0.1 * half))
        upper_arms = canvas.inside(yoke - 0.5 * half - canvas.y) * (1 - _gauntlets(canvas))
        legs_start = figure.waist - 0.45 * half + 0.2 * side.clip(max=half)
    else:
        flanks = upper_arms = np.zeros_like(side) - 1
        legs_start = figure.top - 1.6 * half + 0.7 * side.clip(max=half)
    is_long = figure.waist - figure.bottom > 3 * half
    legs = np.minimum(legs_start - canvas.y, canvas.y - figure.bottom - is_long * 0.36 * (figure.waist - figure.bottom))
    if figure.crotch is None:  # On a skirt, the front panel runs on to the hem.
        legs = np.minimum(legs, side - 0.45 * half - 0.12 * (figure.waist - canvas.y))
    trunk = canvas.inside(np.maximum(flanks, legs))
    canvas.cover(colours[1], trunk + canvas.sleeves * (upper_arms - trunk))

    spider, ink = Sprite(384), standing_out(BLACK, colours[0])
    spider.shape(0.13 * CIRCLE.real + 0.3j * CIRCLE.imag - 0.2j, ink).disc(0.2j, 0.125, ink)
    for leg in ([0.2j, 0.27 + 0.45j, 0.2 + 0.9j], [0.12j, 0.47 + 0.33j, 0.5 + 0.8j]):
        for path in (np.array(leg), 1.04 * np.conj(leg) + 0.1j):
            spider.line(path, ink, 0.065).line(-path.conj(), ink, 0.065)
    canvas.badge(spider.image, 0, y, radius)


def bat_suit(canvas: Canvas, colours: Palette) -> None:
    """A bat in an oval, with dark gauntlets, trunks and boots, and a bright belt."""
    wing = np.r_[
        [0.27j, 0.055 + 0.27j, 0.115 + 0.42j],
        curve(0.14 + 0.17j, 0.42 + 0.02j, 0.36 + 0.39j),
        curve(0.36 + 0.39j, 1.25 + 0.06j, 0.5 - 0.34j),
        curve(0.5 - 0.34j, 0.56 - 0.02j, 0.3 - 0.27j),
        curve(0.3 - 0.27j, 0.17 - 0.0j, -0.43j),
    ]
    oval, bright = CIRCLE.real + 0.58j * CIRCLE.imag, _accent(colours)
    emblem = Sprite(384).shape(0.99 * oval, BLACK).shape(0.93 * oval, bright).shape(mirrored(wing), BLACK)
    _hero(canvas, colours, emblem)


def shield_suit(canvas: Canvas, colours: Palette) -> None:
    """An S in a five-sided shield."""
    shield = mirrored([0.56 + 0.62j, 0.92 + 0.22j, -0.85j])
    emblem = Sprite(384).shape(shield, colours[1]).shape(0.82 * shield + 0.02j, _accent(colours))
    letter = np.r_[curve(0.44 + 0.27j, 0.42 + 0.46j, 0.44j), curve(0.44j, -0.95 + 0.36j, -0.25 + 0.1j)]
    letter = np.r_[
        letter, curve(0.1 + 0.04j, 0.72 - 0.1j, 0.08 - 0.36j), curve(0.08 - 0.36j, -0.16 - 0.38j, -0.3 - 0.22j)
    ]
    _hero(canvas, colours, emblem.line(letter, colours[1], 0.2))


def bolt_suit(canvas: Canvas, colours: Palette) -> None:
    emblem = Sprite(384).disc(0, 0.68, colours[1]).disc(0, 0.58, WHITE)
    _hero(canvas, colours, emblem.shape(BOLT, colours[1], tone(colours[1], -0.3)), trunks=False)


def star_suit(canvas: Canvas, colours: Palette) -> None:
    _hero(canvas, colours, Sprite(384).shape(0.85 * STAR, _accent(colours)))


def armour(canvas: Canvas, colours: Palette) -> None:
    """Plates, with a light at the chest."""
    emblem = Sprite(384).disc(0, 0.5, colours[1]).disc(0, 0.42, colour("#7fdcf5")).disc(0, 0.3, WHITE)
    _hero(canvas, colours, emblem, trunks=False)
    plates = zigzag((canvas.grain[:, 1] - 0.5 * np.abs(canvas.grain[:, 0])) / 0.09)
    x, y, radius = emblem_place(canvas)
    canvas.shade((0.12 * plates - 0.06 - 0.5 * (plates < 0.05)) * (np.hypot(canvas.x - x, canvas.y - y) > radius / 2))


def _hero(canvas: Canvas, colours: Palette, emblem: Sprite, trunks: bool = True) -> None:
    """A suit in the first colour, with trunks, boots and cuffs in the second, and a belt in the third."""
    figure, side = canvas.figure, np.abs(canvas.x)
    half, body = figure.half_width, 1 - canvas.sleeves
    canvas.fill(colours[0])
    if figure.crotch is not None:
        if trunks:
            leg_line = figure.crotch + 0.5 * (figure.waist - figure.crotch) * side / half
            canvas.cover(colours[1], body * canvas.inside(np.minimum(figure.waist - canvas.y, canvas.y - leg_line)))
        if figure.crotch - figure.bottom > 2.5 * half:
            canvas.cover(colours[1], canvas.inside(0.68 * figure.bottom + 0.32 * figure.crotch - canvas.y))
    elif figure.has_shoulders and figure.waist - figure.bottom > 1.5 * half:
        canvas.cover(colours[1], body * canvas.inside(figure.waist - canvas.y))
    canvas.cover(colours[1], _gauntlets(canvas) + _trim(canvas, 0.012))
    belt = canvas.inside(0.12 * min(half, 0.25) - np.abs(canvas.y - figure.waist))
    canvas.cover(_accent(colours), body * belt)
    buckle = canvas.inside(0.003 - np.abs(side - 0.17 * min(half, 0.25)))
    canvas.shade(-0.5 * belt * buckle * canvas.is_front)
    _emblem(canvas, emblem)


def _accent(colours: Palette) -> np.ndarray:
    return colours[2] if len(colours) > 2 else _GOLD


def _emblem(canvas: Canvas, emblem: Sprite) -> None:
    canvas.badge(emblem.image, *emblem_place(canvas))


def emblem_place(canvas: Canvas) -> tuple[float, float, float]:
    """The centre and radius of an emblem: on the chest, on a thigh, or in the middle of a skirt."""
    figure, half = canvas.figure, canvas.figure.half_width
    if figure.has_shoulders:
        height = min(figure.top - 1.15 * half, figure.neck - 0.6 * half)
        return 0.0, max(height, figure.bottom + 0.6 * half), 0.74 * half
    if figure.crotch is None:
        return 0.0, max(figure.top - 1.3 * half, 0.0), min(0.7 * half, 0.7 * figure.top)
    height = max(figure.crotch - 0.45 * half, figure.bottom + 0.4 * half)
    thigh = canvas.x[(np.abs(canvas.y - height) < 0.02) & (canvas.x > 0)]
    return float(thigh.mean()) if len(thigh) else 0.0, height, 0.42 * half


def _gauntlets(canvas: Canvas) -> np.ndarray:
    """(N,) opacities of the forearms, if the sleeves are long."""
    figure = canvas.figure
    down_arm = np.hypot(np.abs(canvas.x) - figure.half_width, figure.top - 0.6 * figure.half_width - canvas.y)
    length = float((down_arm * canvas.sleeves).max())
    return canvas.sleeves * canvas.inside(down_arm - 0.7 * length) * (length > 2.2 * figure.half_width)


def _trim(canvas: Canvas, width: float) -> np.ndarray:
    return canvas.inside(width * canvas.zoom - canvas.inset)
