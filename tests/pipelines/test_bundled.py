"""The bundled weights, with the real encoder. The first run downloads it."""

import logging
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial import KDTree
from tiny import seeded

from udiff_pipelines import UDiFFPipeline, to_unit_frame
from udiff_pipelines.data.garments.garment import make_garment
from udiff_pipelines.evaluation.garments import measure_style
from udiff_pipelines.evaluation.surface import surface_error
from udiff_pipelines.geometry.preview import render_preview
from udiff_pipelines.geometry.topology import mesh_topology
from udiff_pipelines.pipelines.storage import BUNDLED

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def pipe():
    pipe = UDiFFPipeline.from_pretrained("udiff-garments")
    pipe.set_progress_bar_config(disable=True)
    return pipe


@pytest.fixture(scope="module")
def trousers():
    """In millimetres, far from the origin."""
    mesh = make_garment({"kind": "trousers", "length": "full", "cut": "wide"}, np.random.default_rng(99))
    return mesh.apply_scale(1000).apply_translation([5000, 0, -2000])


def test_the_weights_fit_their_budget():
    sizes = {folder.name: sum(path.stat().st_size for path in folder.rglob("*.*")) for folder in BUNDLED.iterdir()}
    assert sizes["udiff-garments"] <= 24e6
    assert sum(sizes.values()) <= 36e6


def test_a_camouflage_slip_dress(pipe, tmp_path):
    pipe("a camouflage slip dress", generator=seeded()).meshes[0].export(tmp_path / "dress.glb")
    dress = trimesh.load_mesh(tmp_path / "dress.glb")
    assert mesh_topology(dress).is_clean(4)
    assert measure_style(dress)["kind"] == "dress"
    assert measure_style(dress)["sleeves"] in ("straps", "sleeveless")
    assert dress.visual.material.doubleSided

    captions = [f"a {look} dress" for look in ("camouflage", "floral", "plain green", "striped", "leopard print")]
    similarity = pipe.encoder.embed_images([render_preview(dress)]) @ pipe.encode_prompt(captions).T
    assert similarity.argmax() == 0


@pytest.mark.parametrize(
    ("prompt", "style"),
    [
        ("A short-sleeved dress in spiderman style", {"kind": "dress", "sleeves": "short"}),
        ("A Batman upper with long sleeves", {"kind": "top", "sleeves": "long"}),
        ("A superman pant", {"kind": "trousers"}),
    ],
)
def test_the_papers_prompts_give_the_right_garments(pipe, caplog, prompt, style):
    meshes = pipe(prompt, num_shapes_per_prompt=12, texture=False, generator=seeded()).meshes
    assert sum(style.items() <= measure_style(mesh).items() for mesh in meshes) >= 10
    assert not caplog.records


@pytest.mark.parametrize(("prompt", "openings"), [("a cable-knit sweater", 4), ("a long-sleeved blazer", 3)])
def test_the_caption_decides_whether_the_front_is_open(pipe, prompt, openings):
    meshes = pipe(prompt, num_shapes_per_prompt=6, texture=False, generator=seeded()).meshes
    assert sum(mesh_topology(mesh).is_clean(openings) for mesh in meshes) >= 5


def test_a_picture_gives_its_kind_of_garment(pipe, trousers):
    picture = render_preview(pipe.paint(trousers, "blue denim"), azimuth=0)
    assert measure_style(pipe(image=picture, generator=seeded()).meshes[0])["kind"] == "trousers"


def test_a_scan_is_completed_in_its_own_coordinates(pipe, trousers):
    legs = trousers.vertices[trousers.vertices[:, 1] < trousers.bounds[:, 1].mean()]
    whole = pipe(partial=legs, partial_bounds=trousers.bounds, texture=False, generator=seeded()).meshes[0]
    assert KDTree(whole.vertices).query(legs)[0].max() < 0.05 * trousers.extents[1]
    assert np.allclose(whole.bounds[:, 1], trousers.bounds[:, 1], atol=0.05 * trousers.extents[1])


def test_variations_stray_further_with_strength(pipe, trousers):
    unit = to_unit_frame(trousers)
    made = [pipe(mesh=unit, strength=value, texture=False, generator=seeded()).meshes[0] for value in (0, 0.4, 0.9)]
    errors = [surface_error(mesh, unit, 2000) for mesh in made]
    assert errors == sorted(errors)
    assert errors[0] < 1.5


def test_triangles_are_even_and_the_height_is_as_asked(pipe):
    skirt = pipe(category="Skirt", height=0.6, max_faces=3000, generator=seeded()).meshes[0]
    assert skirt.extents[1] == pytest.approx(0.6)
    assert 1500 < len(skirt.faces) <= 3000
    assert np.quantile(skirt.face_angles.min(axis=1), 0.01) > np.radians(25)


def test_a_chair_still_generates_with_a_note(pipe, caplog):
    with caplog.at_level(logging.WARNING):
        assert len(pipe("a chair", texture=False, generator=seeded()).meshes[0].faces)
    assert "dress, jacket" in caplog.text


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_the_examples_write_their_files(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(path)
    assert min((file.stat().st_size for file in tmp_path.iterdir()), default=0) > 10_000


def test_stray_bytes_in_a_prompt_are_dropped(pipe):
    assert torch.equal(pipe.encode_prompt("a dre\udcffss"), pipe.encode_prompt("a dress"))


def test_insects_look_like_their_category_and_have_open_wings():
    pipe = UDiFFPipeline.from_pretrained("udiff-wings")
    butterfly, dragonfly = pipe(category=["butterfly", "dragonfly"], generator=seeded()).meshes
    assert mesh_topology(butterfly).loops >= 2
    captions = [f"a {name}" for name in pipe.categories]
    pictures = [render_preview(mesh, elevation=50) for mesh in (butterfly, dragonfly)]
    nearest = (pipe.encoder.embed_images(pictures) @ pipe.encode_prompt(captions).T).argmax(dim=1)
    assert [captions[index] for index in nearest] == ["a butterfly", "a dragonfly"]
