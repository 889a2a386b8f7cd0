"""The cloth in a photo of a garment: find the garment, take the light out of it, and cut a swatch that repeats."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage, signal

from .canvas import Canvas
from .prints.drawing import Palette

_SEARCH_SIDE = 128
_MAX_SIDE = 1024
_LEVELS = 12  # For each channel, in the histograms of colour.
_LEAST_CONTRAST = 0.2  # Below this, what varies in the cloth is only its creases.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class Swatch:
    """A garment's cloth.

    Attributes:
        colour: Its usual colour.
        tile: (H, W, 3) its print, or None if it is plain.
        width: The tile's width, as a share of the garment's longest side.
    """

    colour: np.ndarray
    tile: np.ndarray | None = None
    width: float = 1.0

    def paint(self, canvas: Canvas, colours: Palette) -> None:
        """Paint the cloth as it was photographed or, if there are `colours`, dyed in the first of them."""
        dye = colours[0] if colours else self.colour
        if self.tile is None:
            canvas.fill(dye)
            return
        canvas.tile(self.tile, 0.9 * self.width / canvas.zoom)
        if colours:
            shades = canvas.pixels @ _LUMA
            canvas.fill(dye)
            canvas.shade(0.3 * (shades - np.median(shades)) / (shades.std() + 1))


def cut_swatch(photo: Image.Image) -> Swatch:
    """The cloth of the garment in the middle of an RGB photo."""
    photo = photo.copy()
    photo.thumbnail((_MAX_SIDE, _MAX_SIDE))
    small = photo.copy()
    small.thumbnail((_SEARCH_SIDE, _SEARCH_SIDE), Image.Resampling.BOX)
    mask = garment_mask(np.asarray(small))
    top, left, bottom, right = _largest_box(mask)
    scale = photo.width / small.width
    box = (left * scale, top * scale, right * scale, bottom * scale)
    patch = np.asarray(photo.crop(box), np.float32)

    # Light varies slowly over the cloth, and scales all three channels alike.
    brightness = patch @ _LUMA + 8
    light = ndimage.gaussian_filter(brightness, min(patch.shape[:2]) / 5, truncate=2.5)
    patch *= (np.quantile(light, 0.65) / light)[..., None]
    usual = np.median(patch, axis=(0, 1))
    departures = np.linalg.norm(patch - usual, axis=2) / (np.linalg.norm(usual) + 80)
    if min(patch.shape[:2]) < 16 or np.quantile(departures, 0.9) < _LEAST_CONTRAST:
        return Swatch(usual)
    tile = _repeating(_repeating(patch).swapaxes(0, 1)).swapaxes(0, 1)
    length = scale * max(np.ptp(indices) + 1 for indices in np.nonzero(mask))
    return Swatch(usual, tile, tile.shape[1] / length)


def garment_mask(pixels: np.ndarray) -> np.ndarray:
    """(H, W) where the garment is in a small (H, W, 3) uint8 photo.

    The colours of the middle are set against those of the rim, and each round's result gives better samples of both.
    """
    rows, columns = np.meshgrid(*(np.linspace(-1, 1, side) for side in pixels.shape[:2]), indexing="ij")
    from_middle = np.maximum(np.abs(rows), np.abs(columns))
    bins = (pixels.astype(int) * _LEVELS // 256) @ [_LEVELS**2, _LEVELS, 1]

    def likelihood(where: np.ndarray) -> np.ndarray:
        counts = np.bincount(bins[where], minlength=_LEVELS**3).reshape((_LEVELS,) * 3) / max(where.sum(), 1)
        return ndimage.gaussian_filter(counts, 0.5).ravel()[bins] + 1e-4

    middle, rim = from_middle < 0.45, from_middle > 0.93
    mask, background = middle, rim
    for _ in range(4):
        odds = np.log(likelihood(mask) / likelihood(background)).clip(-3, 3) + 1 - 2 * from_middle
        pieces, count = ndimage.label(ndimage.gaussian_filter(odds, 1.2) > 0.3)
        if count == 0:
            return np.ones_like(middle)
        mask = ndimage.binary_fill_holes(
            pieces == 1 + np.bincount(pieces.ravel(), 1.05 - from_middle.ravel())[1:].argmax()
        )
        background = ~mask | rim
    return mask


def _largest_box(mask: np.ndarray) -> tuple[int, int, int, int]:
    """The top, left, bottom and right of a large, not too narrow box that lies well inside the mask."""
    inner = ndimage.binary_erosion(mask, iterations=2)
    inner = inner if inner.any() else mask
    best, box = 0.0, (0, 0, mask.shape[0], mask.shape[1])
    rows = np.flatnonzero(inner.any(axis=1))
    # Collars, hangers and waistbands are at the top.
    for top in range(rows[0] + len(rows) // 6, rows[-1] + 1, 2):
        is_clear = np.logical_and.accumulate(inner[top:], axis=0)
        ends = np.arange(1, mask.shape[1] + 1)
        widths = ends - np.maximum.accumulate(np.where(is_clear, 0, ends), axis=1)
        heights = np.arange(1, len(widths) + 1)[:, None]
        worth = widths * heights * np.minimum(widths, heights)
        row, column = np.unravel_index(worth.argmax(), worth.shape)
        if worth.max() > best:
            best, box = worth.max(), (top, int(column + 1 - widths[row, column]), int(top + row + 1), int(column + 1))
    return box


def _repeating(patch: np.ndarray) -> np.ndarray:
    """Crop an (H, W, 3) patch to where its first rows come round again, and join the two ends along a hidden path."""
    overlap = max(2, len(patch) // 8)
    start = patch[:overlap]
    periods = np.arange(len(patch) // 2, len(patch) - overlap + 1)
    energy = signal.convolve((patch**2).sum(axis=(1, 2)), np.ones(overlap), "valid")
    mismatch = energy - 2 * signal.correlate(patch, start, "valid").ravel()
    period = periods[mismatch[periods].argmin()]
    end = patch[period : period + overlap]

    # The cheapest path across the overlap, by dynamic programming.
    costs = ((start - end) ** 2).sum(axis=2).T
    for column in range(1, len(costs)):
        costs[column] += ndimage.minimum_filter1d(costs[column - 1], 3)
    path = [int(costs[-1].argmin())]
    for column in costs[-2::-1]:
        low = max(path[-1] - 1, 0)
        path.append(low + int(column[low : path[-1] + 2].argmin()))
    share = ((np.arange(overlap)[:, None] - path[::-1]) / 3 + 0.5).clip(0, 1)[..., None]
    return np.concatenate([end + share * (start - end), patch[overlap:period]])
