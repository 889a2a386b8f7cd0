import subprocess
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image
from texturing_shapes import surface_colours, tube
from tiny_painter import tiny_painter
from typer.testing import CliRunner

from udiff_pipelines.cli.app import make_app
from udiff_pipelines.cli.texture import texture
from udiff_pipelines.data.captioning import Captioner
from udiff_pipelines.geometry.topology import mesh_topology
from udiff_pipelines.texturing.colours import colour


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tube().export("tube.stl")
    Image.new("RGB", (40, 40), (40, 135, 65)).save("photo.png")


def run(*arguments):
    return CliRunner().invoke(make_app(texture), [*arguments, "--resolution", "128"], catch_exceptions=False)


def mean_colour(path):
    return surface_colours(trimesh.load_mesh(path, process=False))[1].mean(axis=0)


def test_a_glb_of_two_materials_without_uvs_is_painted_as_asked():
    parts = [tube(), tube().apply_translation([1, 0, 0])]
    for part, shade in zip(parts, ([0, 255, 0], [255, 255, 0]), strict=True):
        part.visual = trimesh.visual.TextureVisuals(material=trimesh.visual.material.PBRMaterial(baseColorFactor=shade))
    trimesh.Scene(parts).export("two.glb")
    for name, path in (("red", "two-textured.glb"), ("blue", "two-textured_2.glb")):
        assert f"Wrote {path}: 4,608 faces" in run("two.glb", name).output
        np.testing.assert_allclose(mean_colour(path), colour(name), atol=3)


def test_a_face_budget_keeps_the_borders_and_the_texture():
    run("tube.stl", "--image", "photo.png", "--max-faces", "500", "-o", "small.glb", "--preview")
    mesh = trimesh.load_mesh("small.glb", process=False)
    assert 300 < len(mesh.faces) <= 500
    assert mesh_topology(mesh).is_clean(2)
    np.testing.assert_allclose(mesh.bounds[:, 1], [0, 1], atol=1e-6)
    np.testing.assert_allclose(mean_colour("small.glb"), [40, 135, 65], atol=3)
    assert np.asarray(Image.open("small.png"))[256, 256].argmax() == 1


def test_the_printed_seed_repeats_the_result(tmp_path):
    seed = run("tube.stl", "camo", "-o", "first.glb").output.split()[-1].rstrip(".")
    run("tube.stl", "camo", "-o", "again.glb", "--seed", seed)
    assert (tmp_path / "first.glb").read_bytes() == (tmp_path / "again.glb").read_bytes()


def test_a_named_look_needs_no_torch():
    script = "from udiff_pipelines.cli.texture import *; texture(Path('tube.stl'), 'red tartan', resolution=64)"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'torch' not in sys.modules"], check=True)


def test_text2tex_paints_from_a_photos_caption(monkeypatch):
    tiny_painter().save_pretrained("painter")
    monkeypatch.setattr(Captioner, "describe", lambda *_: "a dress. It is long.")
    quick = ("--steps", "4", "--refinements", "0", "--view-size", "16", "--device", "cpu")
    result = run("tube.stl", "--painter", "text2tex", "--model", "painter", "--image", "photo.png", *quick)
    assert "The photo's caption: a dress, in green\n" in result.output
    assert surface_colours(trimesh.load_mesh("tube-textured.glb", process=False))[1].std() > 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.obj red", "no such file"),
        ("tube.stl red -o out.fbx", "must end in"),
        ("tube.stl --image tube.stl", "as an image"),
        ("tube.stl --painter text2tex", "needs a prompt"),
        ("tube.stl red --model painter", "are for --painter text2tex"),
        ("tube.stl --image photo.png -o photo.glb --preview", "would overwrite"),
    ],
)
def test_mistakes_are_explained(arguments, message):
    with pytest.raises((ValueError, OSError), match=message):
        run(*arguments.split())
