"""Photos as users have them."""

import os

import numpy as np
from PIL import Image, ImageOps

Photo = Image.Image | str | os.PathLike[str]

MAX_SIDE = 1024


def load_photo(photo: Photo) -> Image.Image:
    """An upright 8-bit RGB copy, on white where it was transparent, and no larger than the encoder or painter needs."""
    if not isinstance(photo, Image.Image | str | os.PathLike):
        raise TypeError(f"An image must be a PIL image or a path, not {type(photo).__name__}.")
    try:
        image = ImageOps.exif_transpose(photo if isinstance(photo, Image.Image) else Image.open(photo))
    except FileNotFoundError:
        raise
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"Can't read {photo} as an image: {error}") from error
    if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8, not scale them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
