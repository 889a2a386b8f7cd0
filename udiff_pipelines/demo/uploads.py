"""Visitors' files, turned into the pipeline's arguments."""

from enum import StrEnum
from typing import Any

import numpy as np
import trimesh
from PIL import Image

from ..geometry.files import load_shape
from ..geometry.sampling import surface_points
from ..images import load_photo
from ..pipelines.inputs import check_number
from .limits import MAX_PART_POINTS, MAX_PHOTO_PIXELS

# Pillow also knows formats that it reads by running other programs.
PHOTO_FORMATS = ("JPEG", "MPO", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")
UNREADABLE_PHOTO = "The photo can't be read. Upload a JPEG, PNG or WebP image."


class Placement(StrEnum):
    """Where a partial shape lies in the whole."""

    TOP = "Top"
    BOTTOM = "Bottom"
    UNIT_FRAME = "In the unit frame"


def read_photo(path: str) -> Image.Image:
    try:
        image = Image.open(path)
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(UNREADABLE_PHOTO) from error
    with image:
        if image.format not in PHOTO_FORMATS:
            raise ValueError(UNREADABLE_PHOTO)
        if image.width * image.height > MAX_PHOTO_PIXELS:
            raise ValueError(f"The photo has over {MAX_PHOTO_PIXELS // 10**6} megapixels. Upload a smaller copy.")
    return load_photo(path)


def read_partial(path: str, placement: Placement, share: float) -> dict[str, Any]:
    """`partial`, and `partial_bounds` for a part that takes up `share` of the whole's height at one end."""
    check_number("share", share, 0.1, 1)
    shape = load_shape(path, appearance=False)
    bounds = np.array(shape.bounds)
    if max(len(shape.vertices), len(getattr(shape, "faces", ()))) > MAX_PART_POINTS:
        shape = trimesh.PointCloud(surface_points(shape, MAX_PART_POINTS, np.random.default_rng(0)))
    if placement == Placement.UNIT_FRAME:
        if np.abs(bounds).max() > 0.5:
            raise ValueError("The part reaches outside the unit frame, -0.5 to 0.5. Place it at the top or the bottom.")
        return {"partial": shape}
    height = (bounds[1, 1] - bounds[0, 1]) / share
    if placement == Placement.TOP:
        bounds[0, 1] = bounds[1, 1] - height
    else:
        bounds[1, 1] = bounds[0, 1] + height
    return {"partial": shape, "partial_bounds": bounds}
