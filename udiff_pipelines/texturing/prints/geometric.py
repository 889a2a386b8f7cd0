"""Stripes, checks and other prints that repeat along the grain."""

import numpy as np

from ..canvas import Canvas
from ..colours import BLACK, WHITE, lightness, mix, standing_out, tone
from .drawing import CIRCLE, LEAF, PETAL, Palette, Sprite, grid, pick, spokes, zigzag


def plain(canvas: Canvas, colours: Palette) -> None:
    canvas.fill(colours[0])


def stripes(canvas: Canvas, colours: Palette, across: int = 0, down: int = 1, width: float = 0.026) -> None:
    """Even bands of each colour, which follow each other across the cloth, down it, or both for a diagonal."""
    x, y = grid(32 * len(colours))
    period = width * len(colours) * np.hypot(across, down) * canvas.rng.uniform(0.85, 1.25)
    canvas.tile(pick(colours, (across * x + down * y) * len(colours) + across / 2), period)


def breton(canvas: Canvas, colours: Palette) -> None:
    canvas.tile(pick(colours, grid()[1] < 0.38), canvas.rng.uniform(0.032, 0.04))


def pinstripes(canvas: Canvas, colours: Palette) -> None:
    canvas.tile(mix(colours[0], colours[1], 0.85 * (zigzag(grid()[0]) < 0.11)), canvas.rng.uniform(0.02, 0.026))


def chevrons(canvas: Canvas, colours: Palette) -> None:
    x, y = grid(96, len(colours) * 0.35)
    canvas.tile(pick(colours, y * len(colours) + 1.25 * zigzag(x)), canvas.rng.uniform(0.07, 0.095))


def waves(canvas: Canvas, colours: Palette) -> None:
    x, y = grid(128, len(colours) * 0.2)
    canvas.tile(pick(colours, y * len(colours) + 0.6 * np.cos(2 * np.pi * x)), canvas.rng.uniform(0.1, 0.13))


def gingham(canvas: Canvas, colours: Palette, width: float = 0.042) -> None:
    x, y = grid()
    warp, weft = pick(colours, zigzag(x) > 0.5), pick(colours, zigzag(y) > 0.5)
    canvas.tile((warp + weft) / 2, width * canvas.rng.uniform(0.85, 1.2))


def checkerboard(canvas: Canvas, colours: Palette) -> None:
    x, y = grid(32 * len(colours))
    index = np.floor(x * len(colours) + 0.5) + np.floor(y * len(colours))
    canvas.tile(pick(colours, index), len(colours) * canvas.rng.uniform(0.035, 0.05))


def windowpane(canvas: Canvas, colours: Palette) -> None:
    x, y = grid()
    canvas.tile(pick(colours, np.maximum(zigzag(x), zigzag(y)) > 0.93), canvas.rng.uniform(0.045, 0.06))


def net(canvas: Canvas, colours: Palette) -> None:
    x, y = grid(64, 1.3)
    canvas.tile(mix(_lining(colours), colours[0], np.minimum(zigzag(x + y), zigzag(x - y)) < 0.24), 0.022)


def tartan(canvas: Canvas, colours: Palette) -> None:
    """One mirrored sequence of threads, used for warp and weft, and woven as a twill."""
    ground, second = colours[:2]
    third = colours[2] if len(colours) > 2 else tone(second, -0.1)
    line = colours[3] if len(colours) > 3 else tone(max(colours, key=lightness), 0.18)
    threads = [line, ground, second, ground, third, second, colours[-1], second, third]
    counts = np.array([1, 17, 2, 5, 6, 9, 2, 7, 2]) * canvas.rng.uniform(0.75, 1.3, 9)
    half = np.array(threads)[np.searchsorted(counts.cumsum(), np.linspace(0, 0.999 * counts.sum(), 96))]
    sett = np.r_[half, half[::-1]]
    rows, columns = np.indices((192, 192))
    canvas.tile(mix(sett[rows], sett[columns], 0.5 + 0.18 * np.sin((rows + columns) * np.pi / 3)), 0.145)


def houndstooth(canvas: Canvas, colours: Palette) -> None:
    """Bands of two colours, crossed in a twill, which throws out the teeth."""
    x, y = grid()
    canvas.tile(pick(colours, np.where((x + y) % 0.5 < 0.25, x < 0.5, y < 0.5)), canvas.rng.uniform(0.042, 0.054))


def herringbone(canvas: Canvas, colours: Palette) -> None:
    x, y = grid()
    canvas.tile(mix(colours[0], colours[1], zigzag(4 * y + 2 * zigzag(x) + (x > 0.5) / 2)), 0.075)


def diamonds(canvas: Canvas, colours: Palette, overcheck: bool = False) -> None:
    """Harlequin diamonds. With thin lines through their centres, they are argyle."""
    x, y = grid(192, 1.5)
    rising, falling = 2 * (x + y) + 0.5, 2 * (x - y) + 0.5
    first, second = np.floor(rising), np.floor(falling)
    tile = np.where(((first + second) % 2 == 1)[..., None], colours[0], pick(colours[1:], first % 2))
    if overcheck:
        is_line = np.maximum(zigzag(rising), zigzag(falling)) > 0.95
        tile = mix(tile, standing_out(WHITE, colours[0]), 0.85 * is_line)
    canvas.tile(tile, canvas.rng.uniform(0.14, 0.18))


def triangles(canvas: Canvas, colours: Palette) -> None:
    x, y = grid(384, 0.866)
    first, second = 6 * x + 3 * y, 6 * x - 3 * y
    choice = canvas.rng.integers(len(colours) - 1, size=(6, 6))
    is_ground = (np.floor(first) - np.floor(second) + np.floor(6 * y)) % 2 == 0
    index = 1 + choice[(6 * y).astype(int), np.floor(first).astype(int) % 6]
    canvas.tile(pick(colours, np.where(is_ground, 0, index)), 0.36)


def honeycomb(canvas: Canvas, colours: Palette) -> None:
    x, y = grid(96, 3**0.5)
    across, down = zigzag(np.stack([x, x + 0.5])) / 2, zigzag(np.stack([y, y + 0.5])) * 3**0.5 / 2
    canvas.tile(pick(colours, np.maximum(across, (across + down * 3**0.5) / 2).min(axis=0) > 0.44), 0.05)


def scales(canvas: Canvas, colours: Palette) -> None:
    """Rows of discs, each hanging over the row below, in colours that drift."""
    x, y = grid()
    radius = np.ones_like(x)
    for row in (1.0, 0.5, 0.0):
        distance = np.hypot(zigzag(x + row), 2 * (y - row))
        radius = np.where(distance < 1, distance, radius)
    canvas.ramp(colours, 0.45 + 0.25 * canvas.noise(0.35))
    canvas.emboss(np.where(radius > 0.88, -0.5, 0.55 * radius**2 - 0.2), 0.045)


def bands(canvas: Canvas, colours: Palette, stitches: int = 24) -> None:
    """Rows of small stepped motifs between rules, as on Fair Isle knits and on blankets."""
    column = np.arange(stitches)

    def band(height: int, period: int, rule: str) -> np.ndarray:
        across, down = np.abs((column + period // 2) % period - period // 2), np.abs(np.arange(height) - height // 2)
        far, near = np.maximum(across, down[:, None]), np.minimum(across, down[:, None])
        return {
            "star": (near > 0) & (far - near <= 2) & (near <= 3) & (far + near != 2),
            "diamond": np.isin(far + near, (0, 2, 3)),
            "zigzag": np.isin(across - np.arange(height)[:, None], (0, -1)),
            "dots": (far + near) % 2 == 0,
        }[rule]

    rows, gap = [], np.zeros((1, stitches))
    borders = [(4, 4, "zigzag"), (2, 2, "dots")][:: canvas.rng.choice([1, -1])]
    for index, shape in enumerate([(11, 12, "star"), borders[0], (7, 8, "diamond"), borders[1]]):
        ink = 1 + index % (len(colours) - 1)
        rows += [gap, ink * band(*shape), gap, gap + len(colours) - ink]
    canvas.tile(pick(colours, np.vstack(rows).repeat(6, axis=0).repeat(6, axis=1)), 0.155)


def patchwork(canvas: Canvas, colours: Palette) -> None:
    x, y = grid(48)
    fillings = [
        x < 0,
        zigzag(4 * x) > 0.6,
        zigzag(4 * y) > 0.6,
        np.hypot(zigzag(3 * x + 0.5), zigzag(3 * y + 0.5)) < 0.5,
    ]
    fillings.append((1.0 * fillings[1] + fillings[2]) / 2)
    seam = np.where(np.maximum(zigzag(x + 0.5), zigzag(y + 0.5)) > 0.95, 0.6, 1)[..., None]

    def patch(index: int) -> np.ndarray:
        return seam * mix(colours[index % len(colours)], WHITE, 0.7 * fillings[canvas.rng.integers(len(fillings))])

    canvas.tile(np.vstack([np.hstack([patch(3 * row + column) for column in range(6)]) for row in range(6)]), 0.5)


def lace(canvas: Canvas, colours: Palette) -> None:
    """Corded flowers and leaves on a fine net, over a lining."""
    thread, lining = colours[0], _lining(colours)
    x, y = grid(64)
    canvas.tile(mix(lining, thread, 0.15 + 0.6 * (np.minimum(zigzag(x + y), zigzag(x - y)) < 0.3)), 0.011)
    sheer, flower, sprig = mix(thread, lining, 0.3), Sprite(), Sprite()
    for count, length in ((10, 0.95), (6, 0.58)):
        for direction in spokes(count):
            outline = length * direction * PETAL
            flower.shape(outline, sheer if count > 6 else thread).line(outline, thread, 0.07)
            flower.shape(length * direction * (0.58 + 0.3 * LEAF), lining)
    flower.disc(0, 0.2, lining).line(0.12 * CIRCLE, thread, 0.07)
    sprig.line([-0.95, 0.5], thread, 0.08)
    for root, direction in [(0.3, 1), *((root, np.exp(1j * side)) for root in (-0.6, -0.1) for side in (0.9, -0.9))]:
        sprig.shape(root + 0.65 * direction * LEAF, sheer).line(root + 0.65 * direction * LEAF, thread, 0.07)
    canvas.scatter([sprig.image], 0.034, 0.055)
    canvas.scatter([flower.image], 0.04, 0.088, vary=0.3)
    canvas.cover(thread, canvas.inside(0.006 - canvas.inset))


def snakeskin(canvas: Canvas, colours: Palette) -> None:
    """Chains of dark-rimmed saddles, with each small scale in one colour."""
    x, y = grid(384)
    rising, falling = 24 * (x + y), 24 * (x - y)
    first, second = np.floor(rising), np.floor(falling)
    jitter = canvas.rng.normal(0, 0.09, (24, 24))[first.astype(int) % 24, second.astype(int) % 24]
    across, down = (first + second + 1) / 48, (first - second) / 48
    saddle = np.minimum(
        zigzag(across) * 1.3 + zigzag(2 * down) * 0.75, 0.45 + 2 * zigzag(across + 0.5) + zigzag(2 * down + 0.5)
    )
    shades = [
        colours[1],
        mix(colours[0], colours[1], 0.5),
        mix(colours[1], BLACK, 0.6),
        tone(colours[0], 0.1),
        colours[0],
    ]
    tile = pick(shades, np.digitize(saddle + jitter, [0.2, 0.6, 0.9, 1.15]))
    canvas.tile(tile * (1.04 - 0.4 * np.maximum(zigzag(rising + 0.5), zigzag(falling + 0.5)) ** 5)[..., None], 0.24)


def _lining(colours: Palette) -> np.ndarray:
    """What shows through openwork in the first colour: the second, or else a shade near skin that sets it off."""
    if len(colours) > 1:
        return colours[1]
    return tone(mix(colours[0], np.array([196, 160, 138]), 0.7), -0.12 if lightness(colours[0]) > 0.5 else 0.08)
