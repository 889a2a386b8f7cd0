import io

import numpy as np
import pytest
import trimesh
from texturing_shapes import flat, shirt, surface_colours, trousers, tube

from udiff_pipelines.geometry.charts import unwrap
from udiff_pipelines.texturing import catalogue
from udiff_pipelines.texturing.canvas import Canvas
from udiff_pipelines.texturing.colours import BASIC, colour
from udiff_pipelines.texturing.fabric import FabricPainter, seems_fabric
from udiff_pipelines.texturing.prints import costumes, creatures, finishes, geometric, organic, strewn
from udiff_pipelines.texturing.wording import read_prompt

PAINTER = FabricPainter(resolution=256)


def choose(prompt, seed=0, **options):
    return PAINTER.choose(prompt, np.random.default_rng(seed), **options)


def share_near(colours, name, tolerance=45):
    return (np.linalg.norm(colours - colour(name), axis=1) < tolerance).mean()


def test_the_export_is_double_sided_cloth_in_the_meshs_own_coordinates():
    mesh = tube().apply_scale(170).apply_translation([900, -40, 7])
    painted = PAINTER.paint(mesh, "a grey dress")
    loaded = trimesh.load_mesh(io.BytesIO(painted.export(file_type="glb")), "glb", process=False)
    assert loaded.visual.material.doubleSided
    assert loaded.visual.material.metallicFactor == 0
    np.testing.assert_allclose(loaded.triangles, mesh.triangles, atol=1e-3)
    np.testing.assert_allclose(surface_colours(loaded)[1].mean(axis=0), colour("grey"), atol=2)
    assert mesh.visual.kind is None


@pytest.mark.parametrize("name", BASIC)
def test_a_named_colour_is_obeyed(name):
    assert share_near(surface_colours(PAINTER.paint(tube(), f"a long {name} dress"))[1], name, 20) > 0.95


@pytest.mark.parametrize(
    ("prompt", "paint", "names"),
    [
        ("a red dress with white polka dots", strewn.polka_dots, "red white"),
        ("white polka dots on a red dress", strewn.polka_dots, "red white"),
        ("a red sleeveless polka-dot dress", strewn.polka_dots, "red"),
        ("a white dress with a blue floral print", strewn.floral, "white blue"),
        ("RED, WHITE & BLUE STRIPES", geometric.stripes, "red white blue"),
        ("navy blue and gold stripes", geometric.stripes, "navy gold"),
        ("lilac gingham", geometric.gingham, "white lilac"),
        ("a patterned dress in teal", strewn.leaves, "teal"),
        ("pink zebra stripes", organic.zebra, "pink"),
        ("an ombré gown, from #ff8800 to teal", organic.ombre, "#ff8800 teal"),
        ("a white shirt with red sleeves", costumes.contrast_sleeves, "white red"),
        ("a black and yellow dress", costumes.colour_block, "black yellow"),
        ("a green dress with no stripes", geometric.plain, "green"),
        ("a red dress, not blue", geometric.plain, "red"),
        ("a black dress on a white background", geometric.plain, "black"),
        ("a red lace-up top with butterfly sleeves", geometric.plain, "red"),
        ("a camouflage slip dress", organic.camouflage, ""),
        ("A short-sleeved dress in spiderman style", costumes.spider_suit, ""),
        ("A Batman upper with long sleeves", costumes.bat_suit, ""),
        ("A superman pant", costumes.shield_suit, ""),
    ],
)
def test_wording(prompt, paint, names):
    look, palette = choose(prompt)
    assert look.paint is paint
    assert [shade.tolist() for shade in palette[: len(names.split())]] == [
        colour(name).tolist() for name in names.split()
    ]


@pytest.mark.parametrize(
    ("prompt", "is_ground"),
    [
        ("a pink tennis skirt", True),
        ("a pink sports long sleeve top", True),
        ("pink pilates leggings", True),
        ("pink ladies jeans", True),
        ("pink boxers", True),
        ("pink stars all over a dress", False),
        ("pink ducks on shorts", False),
        ("a skirt, pink hearts", False),
    ],
)
def test_a_word_that_ends_in_s_is_not_always_a_motif(prompt, is_ground):
    wording = read_prompt(prompt)
    assert (len(wording.grounds), len(wording.figures)) == (is_ground, not is_ground)


def test_a_material_finishes_any_print_and_a_theme_colours_it():
    look, palette = choose("a rainbow polka dot cable-knit sweater")
    assert (look.paint, look.finish, len(palette)) == (strewn.polka_dots, finishes.cable_knit, 7)


def test_modifiers_lighten_and_darken():
    dark, usual, pale = (choose(f"a {word} green top")[1][0].sum() for word in ("dark", "", "pale"))
    assert dark + 50 < usual < pale - 50


def test_garment_words_do_not_sway_the_look():
    prompts = ("a floral dress", "long floral trousers", "a floral top with short sleeves")
    first, *others = (PAINTER.paint(tube(), prompt).visual.material.baseColorTexture for prompt in prompts)
    assert all(other.tobytes() == first.tobytes() for other in others)


def test_seeds_repeat_and_vary():
    first, again, other = (surface_colours(PAINTER.paint(tube(), "camo", seed=seed))[1] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert np.abs(first - other).mean() > 15


def test_no_prompt_is_plain():
    assert surface_colours(PAINTER.paint(tube()))[1].std(axis=0).max() < 5


def test_stripes_are_level_all_the_way_round():
    points, colours = surface_colours(PAINTER.paint(tube(), "black and white stripes"))
    assert np.abs(np.diff(colours[points[:, 1].argsort(), 0])).mean() < 12
    assert colours[:, 0].std() > 80


def test_a_costume_has_its_emblem_on_the_chest_only():
    points, colours = surface_colours(PAINTER.paint(shirt(), "batman"), 20_000)
    emblem = points[(np.linalg.norm(colours - colour("yellow"), axis=1) < 50) & (points[:, 1] > 0.5)]
    assert len(emblem) > 50
    assert emblem[:, 2].min() > 0
    assert np.abs(emblem[:, 0]).max() < 0.2


def test_trousers_get_a_belt_trunks_and_boots():
    points, colours = surface_colours(PAINTER.paint(trousers(), "superman"))
    bands = [colours[np.abs(points[:, 1] - height) < 0.008].mean(axis=0) for height in (0.97, 0.88, 0.4, 0.1)]
    assert [(band > 150).tolist() for band in bands] == [[1, 1, 0], [1, 0, 0], [0, 0, 1], [1, 0, 0]]


def test_what_is_not_cloth_gets_its_own_colours_and_no_print():
    assert choose("a tiger moth", fabric=False)[0].paint is creatures.moth
    assert choose("a floral teapot", fabric=False)[0].paint is creatures.mottled
    colours = surface_colours(PAINTER.paint(trimesh.creation.icosphere(), "a blue ladybug", fabric=False))[1]
    assert share_near(colours, "blue") > 0.3
    assert share_near(colours, "black") > 0.1


def test_guessing_what_is_cloth():
    ball = trimesh.creation.icosphere(1)
    assert [seems_fabric(tube(), prompt) for prompt in ("army", "a bee", "a bee dress")] == [True, False, True]
    assert [seems_fabric(ball, prompt) for prompt in ("a fox", "tartan")] == [False, True]


@pytest.fixture(scope="module")
def awkward_atlases():
    level = flat().apply_transform(trimesh.transformations.rotation_matrix(np.pi / 2, [1, 0, 0]))
    edge_on = trimesh.Trimesh([[0, 0, 0], [0, 1, 0], [0, 0, 1]], [[0, 1, 2]])
    return [unwrap(mesh, 64) for mesh in (shirt(), level, edge_on, trimesh.creation.box())]


@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:skimage")
@pytest.mark.parametrize(
    "look", catalogue.FABRICS + catalogue.CREATURES, ids=lambda look: (look.names or look.about)[:20]
)
def test_every_look_paints_any_shape_in_any_number_of_colours(look, awkward_atlases):
    named = [colour(name) for name in ("teal", "black", "pink", "white", "red")]
    for atlas, grounds, figures in zip(awkward_atlases, (0, 1, 0, 2), (0, 0, 1, 3), strict=True):
        canvas = Canvas(atlas, np.random.default_rng(0))
        canvas.pixels[:] = -1
        look.paint(canvas, look.palette(canvas.rng, named[:grounds], named[grounds : grounds + figures]))
        look.finish(canvas)
        assert canvas.pixels.shape == canvas.points.shape
        assert 0 <= canvas.pixels.min() <= canvas.pixels.max() < 257
