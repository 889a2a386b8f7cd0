"""Tools for drawing sprites and tiles. Points are complex numbers, so arithmetic moves and turns a shape."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

Palette = Sequence[np.ndarray]

TURN = np.linspace(0, 2 * np.pi, 72, endpoint=False)
CIRCLE = np.exp(1j * TURN)
# A leaf and a petal, each from 0 to 1.
LEAF = (1 - np.cos(TURN)) / 2 + 0.24j * np.sin(TURN) * np.abs(np.sin(TURN)) ** 0.8 * (1 + 0.25 * np.cos(TURN))
PETAL = (1 - np.cos(TURN)) / 2 + 0.32j * np.sin(TURN) * (1 - 0.45 * np.cos(TURN))


class Sprite:
    """A clear square from -1 - 1j to 1 + 1j. Only the circle inside it is printed."""

    def __init__(self, side: int = 192) -> None:
        self.image = Image.new("RGBA", (side, side))
        self._draw, self._half = ImageDraw.Draw(self.image), side / 2

    def shape(self, outline: ArrayLike, colour: np.ndarray, edge: np.ndarray | None = None) -> Sprite:
        self._draw.polygon(self._pixels(outline), _ink(colour))
        return self if edge is None else self.line(np.r_[outline, np.asarray(outline)[:1]], edge, 0.02)

    def disc(self, centre: complex, radius: float, colour: np.ndarray) -> Sprite:
        return self.shape(centre + radius * CIRCLE[::2], colour)

    def line(self, path: ArrayLike, colour: np.ndarray, width: float) -> Sprite:
        pixels = max(1, round(width * self._half))
        self._draw.line(self._pixels(path), _ink(colour), pixels, "curve" if pixels > 5 else None)
        return self

    def text(self, text: str, centre: complex, height: float, colour: np.ndarray, weight: float) -> Sprite:
        font, ink = ImageFont.load_default(height * self._half), _ink(colour)
        column, row = self._pixels([centre])
        self._draw.text((column, row), text, ink, font, "mm", stroke_width=round(weight * self._half))
        return self

    def _pixels(self, points: ArrayLike) -> list[float]:
        return ((np.conj(np.asarray(points, complex)) + 1 + 1j) * self._half).view(float).tolist()


def spokes(count: int, turn: float = 0.0) -> np.ndarray:
    """Evenly spread directions, the first of them straight up unless it is turned."""
    return 1j * np.exp(1j * (turn + 2 * np.pi * np.arange(count) / count))


def mirrored(right_half: ArrayLike) -> np.ndarray:
    """A whole outline from its right half."""
    return np.r_[right_half, -np.conj(np.asarray(right_half))[::-1]]


def curve(start: complex, control: complex, end: complex, count: int = 12) -> np.ndarray:
    """Points on a quadratic Bezier curve."""
    along = np.linspace(0, 1, count)
    return (1 - along) ** 2 * start + 2 * along * (1 - along) * control + along**2 * end


def grid(side: int = 128, tall: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W) coordinates of a tile's pixels, each from 0 to 1, rightwards and downwards."""
    rows = round(side * tall)
    x, y = np.meshgrid((np.arange(side) + 0.5) / side, (np.arange(rows) + 0.5) / rows)
    return x, y


def zigzag(values: np.ndarray) -> np.ndarray:
    """0 at whole numbers, rising straight to 1 halfway between."""
    return 2 * np.abs(values - np.round(values))


def pick(colours: Palette, index: np.ndarray) -> np.ndarray:
    """An array of colours by index, going round the palette again if it is too short."""
    return np.array(colours).take(np.floor(index).astype(int), axis=0, mode="wrap")


def _ink(colour: np.ndarray) -> tuple[int, ...]:
    return (*(int(channel) for channel in colour), 255)
