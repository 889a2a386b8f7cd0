import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from texturing_shapes import flat, shirt, trousers, tube

from udiff_pipelines.geometry.charts import unwrap
from udiff_pipelines.geometry.topology import label_components
from udiff_pipelines.texturing.canvas import Canvas
from udiff_pipelines.texturing.colours import WHITE
from udiff_pipelines.texturing.prints.drawing import Sprite


def canvas_of(mesh, resolution=256):
    return Canvas(unwrap(mesh, resolution), np.random.default_rng(0))


def stretches(canvas):
    """The singular values of the map from the surface to the cloth, round a sample of texels."""
    centres = canvas.points[::37]
    near = KDTree(canvas.points).query(centres, 9)[1]
    offsets, cloth = (
        values[near] - values[near].mean(axis=1, keepdims=True) for values in (canvas.points, canvas.grain)
    )
    planar = offsets @ np.linalg.svd(offsets)[2][:, :2].swapaxes(1, 2)
    return np.linalg.svd(np.linalg.pinv(planar) @ cloth * canvas.zoom, compute_uv=False)


@pytest.mark.parametrize("columns", [18, 96])
def test_a_tube_unrolls_to_arc_length_and_height(columns):
    canvas = canvas_of(tube(columns=columns))
    arc = np.arctan2(canvas.x, np.abs(canvas.z)) * 0.2 / 1.1
    np.testing.assert_allclose(canvas.grain * canvas.zoom, np.c_[arc, canvas.y], atol=0.008)


def test_a_flat_sheet_keeps_its_own_coordinates():
    canvas = canvas_of(flat())
    np.testing.assert_allclose(canvas.grain * canvas.zoom, canvas.points[:, :2], atol=1e-4)
    assert canvas.is_front.all()


@pytest.mark.parametrize("make", [shirt, trousers, lambda: tube(0.3)])
def test_the_scale_is_even_round_sleeves_legs_and_flares(make):
    low, high = np.quantile(stretches(canvas_of(make())), [0.07, 0.93])
    assert 0.75 < low < high < 1.3


def test_winding_does_not_change_the_grain():
    mesh = tube(0.2)
    canvas = canvas_of(trimesh.Trimesh(mesh.vertices, mesh.faces[:, ::-1]))
    assert np.corrcoef(canvas.grain[:, 0], canvas.x)[0, 1] > 0.95
    assert np.corrcoef(canvas.grain[:, 1], canvas.y)[0, 1] > 0.95


def test_landmarks():
    top, legs, skirt = (canvas_of(mesh, 128) for mesh in (shirt(), trousers(), tube(0.2)))
    assert [canvas.figure.has_shoulders for canvas in (top, legs, skirt)] == [True, False, False]
    assert top.figure.crotch is None
    assert skirt.figure.crotch is None
    assert legs.figure.crotch == pytest.approx((0.68 - 0.5) / 1.1, abs=0.05)
    assert top.sleeves[np.abs(top.x) > 0.25].min() == 1
    assert top.sleeves[np.abs(top.x) < 0.12].max() == 0


@pytest.mark.parametrize("in_rows", [False, True])
def test_dots_are_whole_and_of_one_size_across_folds_and_charts(in_rows):
    canvas = canvas_of(tube(0.2), 512)
    canvas.scatter([Sprite().disc(0, 0.9, WHITE).image], 0.02, 0.08, vary=0, in_rows=in_rows)
    inked = canvas.points[canvas.pixels[:, 0] > 128]
    links = KDTree(inked).query_pairs(0.007, output_type="ndarray")
    dot_of = label_components(links[:, 0], links[:, 1], len(inked))
    dots = [inked[dot_of == dot] for dot in range(dot_of.max() + 1)]
    radii = np.array(
        [np.linalg.norm(dot - dot.mean(axis=0), axis=1).max() for dot in dots if np.abs(dot[:, 1]).max() < 0.43]
    )
    assert len(radii) > 80
    np.testing.assert_allclose(radii, 0.018 * canvas.zoom, rtol=0.2)


def test_blotches_cover_their_share():
    assert canvas_of(tube()).blotches(0.05, 0.3, 0.5).mean() == pytest.approx(0.3, abs=0.03)


def test_inset_is_the_distance_to_the_hems():
    canvas = canvas_of(tube())
    near = np.abs(np.abs(canvas.y) - 0.36) < 0.08
    np.testing.assert_allclose(canvas.inset[near], 0.5 / 1.1 - np.abs(canvas.y[near]), atol=1e-4)
