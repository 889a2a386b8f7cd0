import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage
from texturing_shapes import shirt, surface_colours, tube

from udiff_pipelines.texturing.colours import colour
from udiff_pipelines.texturing.fabric import FabricPainter
from udiff_pipelines.texturing.photo import cut_swatch

ROWS, COLUMNS = np.indices((320, 280))
RED, CREAM, NAVY = np.array([[190, 40, 50], [235, 225, 200], [30, 40, 90]])
PAINTER = FabricPainter(resolution=256)


def photo(cloth, background="white"):
    """A T-shirt of this cloth, lit from one side."""
    outline = Image.new("1", (280, 320))
    right = [(170, 40), (255, 80), (235, 125), (205, 110), (205, 290)]
    ImageDraw.Draw(outline).polygon(right + [(280 - x, y) for x, y in right[::-1]], 1)
    blobs = ndimage.zoom(
        np.random.default_rng(0).uniform([0, 90, 60], [120, 220, 200], (16, 14, 3)), (20, 20, 1), order=1
    )
    behind = {"white": 255, "dark": 70, "clutter": blobs}[background]
    light = (0.88 + 0.2 * COLUMNS / 280)[..., None]
    return Image.fromarray(
        np.where(np.asarray(outline)[..., None], cloth * light, behind).clip(0, 255).astype(np.uint8)
    )


@pytest.mark.parametrize("background", ["white", "dark", "clutter"])
def test_plain_cloth_gives_its_colour_on_any_background(background):
    swatch = cut_swatch(photo(RED, background))
    assert (swatch.tile, swatch.panels, swatch.graphic) == (None, None, None)
    np.testing.assert_allclose(swatch.colour, RED, atol=10)


@pytest.mark.parametrize("background", ["white", "clutter"])
def test_stripes_keep_their_colours_direction_and_scale(background):
    stripes = np.where((ROWS % 25 < 10)[..., None], RED, CREAM)
    points, colours = surface_colours(PAINTER.paint(tube(), image=photo(stripes, background)))
    np.testing.assert_allclose(np.quantile(colours, [0.15, 0.75], axis=0), [RED, CREAM], atol=18)
    waves = np.abs(
        [np.exp(2j * np.pi * count * points[:, 1]) @ (colours[:, 1] - colours[:, 1].mean()) for count in range(30)]
    )
    assert waves.argmax() == 10
    assert waves.max() / len(points) > 40


def test_a_picture_on_the_chest_is_printed_once_on_the_front():
    cloth = np.where((np.hypot(ROWS - 130, COLUMNS - 140) < 28)[..., None], RED, NAVY)
    points, colours = surface_colours(PAINTER.paint(shirt(), image=photo(cloth)))
    picture = points[colours[:, 0] > 120]
    assert len(picture) > 20
    assert picture[:, 2].min() > 0
    assert np.ptp(picture, axis=0).max() < 0.4


def test_two_panels_stay_in_their_order():
    points, colours = surface_colours(PAINTER.paint(tube(), image=photo(np.where(ROWS[..., None] < 150, RED, NAVY))))
    np.testing.assert_allclose(colours[points[:, 1] > 0.65].mean(axis=0), RED, atol=15)
    np.testing.assert_allclose(colours[points[:, 1] < 0.45].mean(axis=0), NAVY, atol=15)


def test_the_prompt_wins_only_where_it_names_a_look():
    for prompt, expected in (("an elegant dress", RED), ("a green dress", colour("green"))):
        colours = surface_colours(PAINTER.paint(tube(), prompt, image=photo(RED)))[1]
        np.testing.assert_allclose(colours.mean(axis=0), expected, atol=10)
    assert surface_colours(PAINTER.paint(tube(), "zebra", image=photo(RED)))[1].std(axis=0).min() > 60


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(1, 1), (900, 2), (3, 900), (300, 300)])
def test_a_picture_that_is_all_cloth_needs_no_garment(size):
    np.testing.assert_allclose(cut_swatch(Image.new("RGB", size, tuple(NAVY))).colour, NAVY)
