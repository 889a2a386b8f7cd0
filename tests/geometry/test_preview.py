import numpy as np
import pytest
import trimesh
from PIL import Image

from udiff_pipelines.geometry.preview import contact_sheet, render_preview, view_rotation


def quad(**options):
    return trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]], **options)


def test_azimuth_moves_the_camera_towards_x_and_elevation_towards_y():
    np.testing.assert_allclose(view_rotation(90, 0)[2], [1, 0, 0], atol=1e-12)
    np.testing.assert_allclose(view_rotation(0, 90)[2], [0, 1, 0], atol=1e-12)


def test_fronts_are_blue_and_backs_are_amber_on_white():
    front, back = (np.asarray(render_preview(quad(), 32, azimuth, 0), int) for azimuth in (0, 180))
    assert front[16, 16, 2] > front[16, 16, 0] + 60
    assert back[16, 16, 0] > back[16, 16, 2] + 60
    assert (front[0, 0] == 255).all()


def test_a_texture_is_drawn_the_right_way_up():
    pixels = np.zeros((8, 8, 3), np.uint8)
    pixels[:4, :4, 0] = 255
    visual = trimesh.visual.TextureVisuals(uv=quad().vertices[:, :2], image=Image.fromarray(pixels))
    is_red = np.asarray(render_preview(quad(visual=visual), 32, 0, 0))[8::16, 8::16, 0] > 128
    assert is_red.tolist() == [[True, False], [False, False]]


def test_a_sphere_has_its_true_outline_wherever_it_is():
    sphere = trimesh.creation.icosphere(3, 250).apply_translation([1e4, 0, -30])
    covered = (np.asarray(render_preview(sphere, 128))[..., 0] < 200).mean()
    assert covered == pytest.approx(np.pi / 4 / 1.1**2, abs=0.015)


def test_a_contact_sheet_has_a_cell_for_each_mesh():
    assert contact_sheet([quad()] * 3, columns=2, size=32).size == (64, 64)
    labelled = np.asarray(contact_sheet([quad()], ["a quad"], size=64))
    assert labelled[64:].min() < 128


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="no faces"):
        render_preview(trimesh.Trimesh())
    with pytest.raises(ValueError, match="size"):
        render_preview(quad(), 0)
    with pytest.raises(ValueError, match="labels"):
        contact_sheet([quad()], [])
