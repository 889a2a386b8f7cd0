"""The demo's parts, without a server."""

import os
import sys
import time

import numpy as np
import pytest
import trimesh
from PIL import Image
from tiny import tube

from udiff_pipelines.cli.demo import demo
from udiff_pipelines.demo import limits, scratch
from udiff_pipelines.demo.studio import Studio
from udiff_pipelines.demo.uploads import Placement, read_partial, read_photo
from udiff_pipelines.geometry.files import load_mesh


@pytest.fixture
def part(tmp_path):
    """A tube 800 mm high, far from the origin."""
    tube(250, 800).apply_translation([5000, 1400, 0]).export(tmp_path / "part.ply")
    return str(tmp_path / "part.ply")


@pytest.mark.parametrize(("placement", "span"), [(Placement.TOP, [-200, 1800]), (Placement.BOTTOM, [1000, 3000])])
def test_a_part_sets_the_box_of_the_whole(part, placement, span):
    bounds = read_partial(part, placement, 0.4)["partial_bounds"]
    assert np.allclose(bounds.T, [[4750, 5250], span, [-250, 250]])


def test_a_part_that_is_not_in_the_unit_frame_is_refused(part):
    with pytest.raises(ValueError, match="top or the bottom"):
        read_partial(part, Placement.UNIT_FRAME, 0.5)


def test_a_large_part_is_sampled(tmp_path):
    trimesh.creation.icosphere(6, radius=0.4).export(tmp_path / "ball.ply")
    conditions = read_partial(str(tmp_path / "ball.ply"), Placement.UNIT_FRAME, 0.5)
    radii = np.linalg.norm(conditions.pop("partial").vertices, axis=1)
    assert len(radii) == limits.MAX_PART_POINTS and np.allclose(radii, 0.4, atol=1e-3) and not conditions


@pytest.mark.parametrize(("name", "size", "message"), [("huge.png", 8001, "megapixels"), ("odd.pcx", 8, "a JPEG")])
def test_photos_are_refused_by_their_headers(tmp_path, name, size, message):
    Image.new("1", (size, size)).save(tmp_path / name)
    with pytest.raises(ValueError, match=message):
        read_photo(str(tmp_path / name))


def test_the_real_pipeline_takes_every_condition_and_its_notes_are_passed_on(tiny_pipeline, part, tmp_path):
    tiny_pipeline.painter.resolution = 128
    tiny_pipeline.extract_mesh = lambda udf, _: tube()
    tiny_pipeline.caption_bank.familiarity = lambda conditions: [0.0]
    studio, reports = Studio({"tiny": tiny_pipeline}, tmp_path), []
    conditions = read_partial(part, Placement.TOP, 0.4) | {"image": Image.new("RGB", (64, 64), "red")}
    variants, notes = studio.generate("tiny", "a tube", 3, 2, 2.0, lambda share, _: reports.append(share), **conditions)

    assert [variant.seed for variant in variants] == [3, 4]
    assert len(notes) == 1 and "It knows: Tube, disc" in notes[0]
    assert len(reports) > 4 and reports == sorted(reports)
    before, after = load_mesh(variants[0].glb), load_mesh(studio.retexture(variants[0], "blue").glb)
    assert np.allclose(before.bounds.mean(axis=0), [5000, 800, 0])
    assert np.array_equal(before.triangles, after.triangles)
    assert np.asarray(after.visual.material.baseColorTexture).mean(axis=(0, 1))[:3].argmax() == 2
    with pytest.raises(ValueError, match="Choose one of these checkpoints: tiny"):
        studio.generate(str(tmp_path), "a tube")


def test_sweeping_keeps_the_newest_files_that_fit(tmp_path):
    for name, age in {"new": 10, "middle": 20, "old": 1000}.items():
        path = tmp_path / name / "file"
        path.parent.mkdir()
        path.write_bytes(bytes(100_000))
        for each in (path, path.parent):
            os.utime(each, (time.time() - age,) * 2)
    scratch.sweep(tmp_path, max_age=100)
    assert {path.parent.name for path in tmp_path.glob("*/file")} == {"new", "middle"}
    scratch.sweep(tmp_path, max_bytes=150_000)
    assert {path.parent.name for path in tmp_path.glob("*/file")} == {"new"}
    scratch.sweep(tmp_path, max_age=-1)
    scratch.sweep(tmp_path, max_age=-1)
    assert not any(tmp_path.iterdir())


def test_the_scratch_folder_sweeps_itself(monkeypatch):
    monkeypatch.setattr(scratch, "SWEEP_SECONDS", 0.01)
    with scratch.scratch_folder() as folder:
        (folder / "old").touch()
        os.utime(folder / "old", (0, 0))
        deadline = time.monotonic() + 30
        while (folder / "old").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert not (folder / "old").exists()


def test_the_command_names_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    with pytest.raises(ValueError, match=r"udiff-pipelines\[demo\]"):
        demo()


def test_the_command_offers_folders_by_name(tiny_pipeline, tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr("udiff_pipelines.demo.server.serve", lambda *arguments: served.append(arguments))
    tiny_pipeline.save_pretrained(tmp_path / "my run")
    demo([str(tmp_path / "my run")], device="cpu")
    ((pipelines, host, _),) = served
    assert pipelines["my run"].categories == ["Tube", "disc"] and host == "127.0.0.1"
    with pytest.raises(ValueError, match="different names"):
        demo([str(tmp_path / "my run")] * 2)
