import numpy as np
import pytest
from PIL import Image

from udiff_pipelines.images import load_photo


@pytest.mark.parametrize(
    ("image", "name", "expected"),
    [
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "print.tif", (255, 0, 0)),
        (Image.fromarray(np.full((8, 8), 0x8000, np.uint16)), "deep.png", (128, 128, 128)),
        (Image.new("RGBA", (8, 8), (9, 9, 9, 0)), "clear.png", (255, 255, 255)),
    ],
)
def test_colours_come_out_as_a_viewer_shows_them(tmp_path, image, name, expected):
    image.save(tmp_path / name)
    assert load_photo(tmp_path / name).getpixel((4, 4)) == expected


def test_a_phone_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "turned.jpg", exif=exif)
    assert load_photo(tmp_path / "turned.jpg").size == (20, 40)


def test_a_truncated_file_is_named(tmp_path):
    Image.effect_noise((64, 64), 50).save(path := tmp_path / "cut.png")
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match=r"cut\.png"):
        load_photo(path)
