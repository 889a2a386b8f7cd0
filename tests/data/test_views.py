import json

import numpy as np
import pytest
import trimesh
import typer
from PIL import Image
from scipy.spatial import KDTree
from typer.testing import CliRunner

from udiff_pipelines.cli.render import render
from udiff_pipelines.data.views import render_views

QUAD = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], [[0, 1, 2], [0, 2, 3]]


def read(folder):
    """Each view's camera, pixels, and ray through each pixel, as a NeRF loader works them out."""
    description = json.loads((folder / "transforms.json").read_text())
    for frame in description["frames"]:
        pose, pixels = np.array(frame["transform_matrix"]), np.asarray(Image.open(folder / frame["file_path"]))
        focal = 0.5 * len(pixels) / np.tan(0.5 * description["camera_angle_x"])
        assert description["fl_x"] == pytest.approx(focal)
        down, across = (np.indices(pixels.shape[:2]) + 0.5 - len(pixels) / 2) / focal
        rays = np.dstack([across, -down, -np.ones_like(down)]) @ pose[:3, :3].T
        yield pose[:3, 3], pixels, rays / np.linalg.norm(rays, axis=2, keepdims=True)


def test_masks_match_rays_cast_in_the_meshes_own_coordinates(tmp_path):
    balls = {(100, 20, -7): 3, (106, 23, -5): 1.5}
    mesh = trimesh.util.concatenate([trimesh.creation.icosphere(3, r).apply_translation(c) for c, r in balls.items()])
    render_views(mesh, tmp_path, count=7, size=96)
    for eye, pixels, rays in read(tmp_path):
        hit = np.any([np.linalg.norm(np.cross(rays, c - eye), axis=2) < r for c, r in balls.items()], axis=0)
        assert (pixels[hit, 3] > 0).all()
        assert (pixels[~hit, 3] < 255).all()
        assert pixels[..., 3].sum() / 255 == pytest.approx(hit.sum(), rel=0.02)


def test_a_texture_stays_put_and_shows_on_both_sides(tmp_path):
    image = np.zeros((64, 64, 3), np.uint8)
    image[:32, :, 0] = image[:, 32:, 2] = 255  # Red at the top, and blue on the right.
    visual = trimesh.visual.TextureVisuals(uv=[[0, 0], [1, 0], [1, 1], [0, 1]], image=Image.fromarray(image))
    render_views(trimesh.Trimesh(*QUAD, visual=visual, process=False), tmp_path, count=12, size=64)
    reds = {True: set(), False: set()}
    for eye, pixels, rays in read(tmp_path):
        if abs(eye[2]) > 1.5:
            x, y = np.moveaxis(eye[:2] - rays[..., :2] * eye[2] / rays[..., 2:], 2, 0)
            inside = (abs(abs(x) - 0.5) < 0.3) & (abs(abs(y) - 0.5) < 0.3)
            np.testing.assert_array_equal(pixels[inside][:, [0, 2]] > 100, np.column_stack([y[inside], x[inside]]) > 0)
            reds[eye[2] > 0] |= set(pixels[inside & (y > 0), 0])
    assert [len(levels) for levels in reds.values()] == [1, 1]


@pytest.mark.parametrize("kind", ["vertex_colors", "face_colors"])
def test_plain_colours(tmp_path, kind):
    render_views(trimesh.Trimesh(*QUAD, **{kind: [0, 200, 0, 255]}), tmp_path, count=1, size=32)
    ((_, pixels, _),) = read(tmp_path)
    assert pixels[16, 16, 0] == 0 < 100 < pixels[16, 16, 1]


def test_command_spreads_93_cameras_evenly_and_crops_nothing(tmp_path):
    trimesh.creation.icosphere(1).export(tmp_path / "ball.obj")
    app = typer.Typer()
    app.command()(render)
    CliRunner().invoke(app, [f"{tmp_path}/ball.obj", "-o", f"{tmp_path}/out", "--size", "64"], catch_exceptions=False)
    eyes, images, _ = map(np.array, zip(*read(tmp_path / "out"), strict=True))
    gaps = KDTree(eyes).query(eyes, 2)[0][:, 1]
    assert len(eyes) == 93
    assert gaps.min() > 0.8 * gaps.max()
    assert not images[:, [0, -1], :, 3].any()
    assert not images[:, :, [0, -1], 3].any()


def test_replaces_its_own_views_but_no_others(tmp_path):
    box = trimesh.creation.box()
    for count in (3, 2):
        render_views(box, tmp_path, count, 16)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["000.png", "001.png", "images", "transforms.json"]
    (tmp_path / "transforms.json").write_text("{}")
    with pytest.raises(FileExistsError, match="elsewhere"):
        render_views(box, tmp_path, 2, 16)


@pytest.mark.parametrize(("count", "size"), [(0, 64), (1001, 64), (1, 0), (1, 10**5)])
def test_limits(tmp_path, count, size):
    with pytest.raises(ValueError, match="must be from"):
        render_views(trimesh.creation.box(), tmp_path, count, size)
