import json
import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image
from typer.testing import CliRunner

from udiff_pipelines import load_mesh, reconstruct_views
from udiff_pipelines.cli import app
from udiff_pipelines.data.views import render_views
from udiff_pipelines.geometry.topology import mesh_topology
from udiff_pipelines.reconstruction.sheet import merge_into_sheet
from udiff_pipelines.reconstruction.views.capture import read_capture

CENTRE, RADIUS, HEIGHT = np.array([100, -20, 3]), 4, 7


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    """A mottled open tube, red where z is high and blue where it is low."""
    tube = trimesh.creation.revolve(np.linspace([RADIUS, -HEIGHT / 2], [RADIUS, HEIGHT / 2], 14), sections=48)
    mottle = np.random.default_rng(0).integers(0, 130, (len(tube.vertices), 3))
    tube.visual.vertex_colors = (mottle + np.where(tube.vertices[:, 2:] > 0, [120, 0, 0], [0, 0, 120])).astype(np.uint8)
    render_views(tube.apply_translation(CENTRE), folder := tmp_path_factory.mktemp("views"), 40, 96)
    return folder


@pytest.fixture
def copy(views, tmp_path):
    return shutil.copytree(views, tmp_path / "views")


def edit(folder, change):
    description = json.loads((folder / "transforms.json").read_text())
    change(description)
    (folder / "transforms.json").write_text(json.dumps(description))


def test_a_tube_comes_back_open_textured_and_in_place(views, tmp_path):
    result = CliRunner().invoke(app, ["reconstruct", str(views), "-o", str(tmp_path / "tube.glb")])
    assert result.exit_code == 0, result.exception
    mesh = load_mesh(tmp_path / "tube.glb")
    x, y, z = (mesh.vertices - CENTRE).T
    assert mesh_topology(mesh).is_clean(2)
    assert np.abs(np.hypot(x, y) - RADIUS).mean() < 0.04  # A third of a pixel.
    assert mesh.area == pytest.approx(2 * np.pi * RADIUS * HEIGHT, rel=0.08)
    red, _, blue, _ = mesh.visual.to_color().vertex_colors.astype(int).T
    assert (red - blue)[z > 1].mean() > 40
    assert (blue - red)[z < -1].mean() > 40


def test_the_neus_layout_gives_the_same_capture(views, tmp_path):
    description, matrices = json.loads((views / "transforms.json").read_text()), {}
    lens = np.diag([description["fl_x"], description["fl_y"], 1, 1])
    lens[:2, 2] = (96 - 1) / 2
    for name in ("image", "mask"):
        (tmp_path / name).mkdir()
    for index, frame in enumerate(description["frames"]):
        image = Image.open(views / frame["file_path"])
        image.convert("RGB").save(tmp_path / f"image/{index}.png")
        Image.fromarray(np.uint8(np.asarray(image)[..., 3] > 127)).save(tmp_path / f"mask/{index:03}.png")
        pose = np.array(frame["transform_matrix"]) * [1, -1, -1, 1]
        matrices |= {f"world_mat_{index}": 3 * lens @ np.linalg.inv(pose), f"world_mat_inv_{index}": pose}
    np.savez(tmp_path / "cameras_sphere.npz", **matrices)
    neus, nerf = read_capture(tmp_path), read_capture(views)
    np.testing.assert_allclose(neus.cameras, nerf.cameras, atol=1e-8)
    np.testing.assert_array_equal(neus.masks, nerf.masks)


def test_an_angle_and_bare_paths_are_enough(views, copy):
    def strip(description):
        for name in ("fl_x", "fl_y", "cx", "cy", "w", "h"):
            del description[name]
        for frame in description["frames"]:
            frame["file_path"] = "./" + frame["file_path"].removesuffix(".png")

    edit(copy, strip)
    np.testing.assert_allclose(read_capture(copy).cameras, read_capture(views).cameras, atol=1e-8)


def shuffle(description):
    names = np.random.default_rng(0).permutation([frame["file_path"] for frame in description["frames"]])
    for frame, name in zip(description["frames"], names, strict=True):
        frame["file_path"] = name


def use_opencv_axes(description):
    for frame in description["frames"]:
        frame["transform_matrix"] = (np.array(frame["transform_matrix"]) * [1, -1, -1, 1]).tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (shuffle, "don't match the images"),
        (use_opencv_axes, "don't match the images"),
        (lambda description: description.update(w=200), "don't match the images"),
        (lambda description: description.update(k1=0.1), "Undistort"),
        (lambda description: description.update(cx="N/A"), 'cx is "N/A"'),
        (lambda description: description.update(frames=description["frames"][:3]), "at least 12"),
        (lambda description: description.pop("frames"), "malformed"),
    ],
)
def test_wrong_cameras_are_refused(copy, change, message):
    edit(copy, change)
    with pytest.raises(ValueError, match=message):
        reconstruct_views(copy)


def test_missing_masks_and_images_are_named(copy):
    image = copy / "images/005.png"
    Image.open(image).convert("RGB").save(image)
    with pytest.raises(ValueError, match=r"005\.png needs a mask"):
        reconstruct_views(copy)
    image.unlink()
    with pytest.raises(FileNotFoundError, match=r"005\.png"):
        reconstruct_views(copy)


@pytest.mark.parametrize(("is_seen_through", "loops"), [(True, 2), (False, 1)])
def test_a_hole_is_an_opening_only_if_it_is_seen_through(is_seen_through, loops):
    ring = trimesh.creation.revolve([[0.3, 0], [1, 0]], sections=48)
    spacing = np.full(len(ring.vertices), 0.05)
    mesh = merge_into_sheet(ring.vertices, ring.faces, spacing, 0, lambda points: np.full(len(points), is_seen_through))
    assert mesh_topology(mesh).is_right(loops)
