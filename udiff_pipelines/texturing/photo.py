"""The cloth in a photo of a garment: find the garment, take the light out of it, and cut a swatch that repeats."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage
from skimage.color import rgb2lab

from .canvas import Canvas
from .colours import NAMED, colour
from .prints.costumes import emblem_place
from .prints.drawing import Palette
from .wording import read_prompt

_SEARCH_SIDE = 128
_LEVELS = 12  # For each channel, in the histograms of colour.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class Swatch:
    """A garment's cloth.

    Attributes:
        colour: Its usual colour.
        tile: (H, W, 3) its print, or None if it is plain.
        width: The tile's width, as a share of the garment's longest side.
        panels: (R, 3) the colours of plain cloth from top to bottom, if there are two.
        graphic: A square RGBA picture on the front of plain cloth, if there is one.
    """

    colour: np.ndarray
    tile: np.ndarray | None = None
    width: float = 1.0
    panels: np.ndarray | None = None
    graphic: Image.Image | None = None

    def paint(self, canvas: Canvas, colours: Palette) -> None:
        """Paint the cloth as it was photographed or, if there are `colours`, dyed in the first of them."""
        if self.panels is not None and not colours:
            canvas.ramp(list(self.panels), 0.5 - 0.5 * canvas.y / max(canvas.figure.top, 0.01))
        elif self.tile is None:
            canvas.fill(colours[0] if colours else self.colour)
        else:
            canvas.tile(self.tile, 0.9 * self.width / canvas.zoom)
            if colours:
                shades = canvas.pixels @ _LUMA
                canvas.fill(colours[0])
                canvas.shade(0.3 * (shades - np.median(shades)) / (shades.std() + 1))
        if self.graphic is not None:
            canvas.badge(self.graphic, *emblem_place(canvas))


def cut_swatch(photo: Image.Image) -> Swatch:
    """The cloth of the garment in the middle of an RGB photo."""
    scale = int(np.clip(round(max(photo.size) / _SEARCH_SIDE), 2, 6))
    width, height = (scale * max(1, round(side * _SEARCH_SIDE / max(photo.size))) for side in photo.size)
    photo = photo.resize((width, height), reducing_gap=2)
    pixels, small = np.asarray(photo), np.asarray(photo.reduce(scale))

    def crop(rows: slice, columns: slice) -> np.ndarray:
        return pixels[scale * rows.start : scale * rows.stop, scale * columns.start : scale * columns.stop].astype("f4")

    mask = garment_mask(small)
    columns = np.flatnonzero(mask.any(axis=0))
    # Towards the sides are sleeves, and glimpses of the background between them and the trunk.
    is_central = np.abs(np.arange(mask.shape[1]) - columns.mean()) < 0.28 * len(columns)
    is_cloth = ndimage.binary_erosion(mask, iterations=2) & is_central & _is_typical(small, mask)
    patch = crop(*_best_box(is_cloth if is_cloth.any() else mask))
    if not _has_print(patch):
        usual = np.median(patch, axis=(0, 1))
        is_odd = mask & (_departure(small, usual) > 1.5)
        box = _graphic_box(is_odd, mask)
        graphic = None if box is None else _cut_out(crop(*box), usual)
        return Swatch(usual, panels=_panels(small, mask, is_odd, usual), graphic=graphic)

    # Light varies slowly over the cloth, and scales all three channels alike.
    light = ndimage.gaussian_filter(patch @ _LUMA + 8, min(patch.shape[:2]) / 4, truncate=2.5)
    patch *= (np.quantile(light, 0.65) / light)[..., None]
    tile = _repeating(_repeating(patch).swapaxes(0, 1)).swapaxes(0, 1)
    length = scale * max(len(columns), int(mask.any(axis=1).sum()))
    return Swatch(np.median(patch, axis=(0, 1)), tile, tile.shape[1] / length)


def with_colour(caption: str, photo: Image.Image) -> str:
    """A photo's caption, with the name of the garment's colour if it has none. Small captioners leave it out."""
    wording = read_prompt(caption)
    if wording.grounds or wording.figures:
        return caption
    shades = rgb2lab(np.array([cut_swatch(photo).colour, *map(colour, NAMED)]) / 255)
    # Poor light makes dark cloth look greyer than it is, and changes lightness far more than hue.
    shades[0, 1:] *= np.interp(shades[0, 0], [0, 50], [2.5, 1])
    nearest = np.linalg.norm((shades[1:] - shades[0]) * [0.5, 1, 1], axis=1).argmin()
    return f"{caption}, in {list(NAMED)[nearest]}"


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

    mask, rim = from_middle < 0.45, from_middle > 0.93
    background = rim
    for _ in range(4):
        odds = np.log(likelihood(mask) / likelihood(background)).clip(-3, 3)
        # Closing joins the parts of a print whose other colour is that of the background.
        is_likely = ndimage.gaussian_filter(odds + 1 - 2 * from_middle, 1.2) > 0.3
        pieces, count = ndimage.label(is_likely | ndimage.binary_closing(is_likely, iterations=3))
        if count == 0:  # The cloth fills the frame.
            return np.ones_like(mask)
        most_central = 1 + np.bincount(pieces.ravel(), 1.05 - from_middle.ravel())[1:].argmax()
        mask = ndimage.binary_fill_holes(pieces == most_central)
        background = ~mask | rim
    return mask


def _departure(pixels: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """(H, W) how unlike the usual colour each pixel is. Creases and shadows, which keep the hue, stay below 1."""
    offsets, size = pixels - usual, np.linalg.norm(usual + 1)
    along = offsets @ ((usual + 1) / size)
    across = np.sqrt(((offsets**2).sum(axis=2) - along**2).clip(0))
    return np.hypot(along / (0.36 * size + 30), across / (0.05 * size + 10))


def _has_print(patch: np.ndarray) -> bool:
    """Whether most parts of the patch hold more than one colour. A logo, a seam or a fold touches only a few."""
    if min(patch.shape[:2]) < 16:
        return False
    parts = [part for row in np.array_split(patch, 3) for part in np.array_split(row, 3, axis=1)]
    departures = [np.quantile(_departure(part, np.median(part, axis=(0, 1))), [0.8, 0.95]) for part in parts]
    # A print is either faint and broad, or bold and perhaps sparse.
    return bool((np.median(departures, axis=0) > [1.1, 1.6]).any())


def _panels(pixels: np.ndarray, mask: np.ndarray, is_odd: np.ndarray, usual: np.ndarray) -> np.ndarray | None:
    """(R, 3) the colour of each row of a garment that has a broad panel of a second colour."""
    rows = mask.any(axis=1)
    is_panel = rows & ndimage.binary_opening(is_odd.sum(axis=1) > 0.7 * mask.sum(axis=1), np.ones(rows.sum() // 6 + 1))
    if not is_panel.any():
        return None
    return np.where(is_panel[rows, None], np.median(pixels[is_odd & is_panel[:, None]], axis=0), usual)


def _is_typical(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(H, W) where the colour and the contrast round a pixel are like those of most of the garment."""
    sums = [ndimage.gaussian_filter(mask[..., None] * pixels.astype(float) ** power, (3, 3, 0)) for power in range(3)]
    mean, square = (total / (sums[0] + 1e-9) for total in sums[1:])
    features = np.dstack([mean, np.sqrt((square - mean**2).clip(0))])
    distances = np.linalg.norm(features - np.median(features[mask], axis=0), axis=2)
    return distances < 2.5 * np.median(distances[mask]) + 20


def _best_box(is_cloth: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of a large, not too narrow box with next to nothing in it but cloth."""
    sums = np.pad(np.where(is_cloth, 1, -40).cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    rows, columns = (np.arange(0, side + 1, min(side, 3)) for side in is_cloth.shape)
    top, bottom, left, right = np.ix_(rows, rows, columns, columns)
    score = (sums[bottom, right] - sums[bottom, left]) - (sums[top, right] - sums[top, left])
    worth = score * np.minimum(bottom - top, right - left).clip(0)
    if worth.max() <= 0:
        return ndimage.find_objects(is_cloth.astype(int))[0]
    first, last, start, stop = np.unravel_index(worth.argmax(), worth.shape)
    return slice(rows[first], rows[last]), slice(columns[start], columns[stop])


def _graphic_box(is_odd: np.ndarray, mask: np.ndarray) -> tuple[slice, slice] | None:
    """The box round a sizeable picture that lies clear of the garment's edges."""
    pieces, _ = ndimage.label(
        ndimage.binary_dilation(is_odd & ndimage.binary_erosion(mask, iterations=2), iterations=2)
    )
    sizes = np.bincount(pieces.ravel(), is_odd.ravel())
    sizes[0] = sizes[pieces[~ndimage.binary_erosion(mask)]] = 0
    return ndimage.find_objects(pieces)[sizes.argmax() - 1] if sizes.max() > 0.015 * mask.sum() else None


def _cut_out(picture: np.ndarray, cloth: np.ndarray) -> Image.Image:
    """The picture in a clear square, without the cloth round it."""
    alpha = 255 * (2 * _departure(picture, cloth) - 1.2).clip(0, 1)
    image = Image.fromarray(np.dstack([picture, alpha]).astype(np.uint8))
    return ImageOps.pad(image, (max(image.size),) * 2)


def _repeating(patch: np.ndarray) -> np.ndarray:
    """Crop an (H, W, 3) patch to where its first rows come round again, and join the two ends along a hidden path."""
    overlap = max(2, len(patch) // 8)
    start = patch[:overlap]
    period = min(
        range(len(patch) // 2, len(patch) - overlap + 1),
        key=lambda row: np.linalg.norm(patch[row : row + overlap] - start),
    )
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
