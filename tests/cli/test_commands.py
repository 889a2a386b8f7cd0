import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from tiny import tube

from udiff_pipelines import load_mesh, mesh_to_udf
from udiff_pipelines.cli import main
from udiff_pipelines.data.dataset import PreparedData
from udiff_pipelines.geometry.topology import mesh_topology


@pytest.fixture
def udiff(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns its error, if any."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["udiff", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    return run


def test_help_loads_nothing_heavy():
    check = "import sys, udiff_pipelines.cli; print({'torch', 'numba', 'trimesh', 'gradio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


def test_generate_numbers_its_shapes_and_each_has_its_own_seed(udiff, tmp_path):
    assert not udiff("generate --category skirt --no-texture -n 2 --seed 4 --preview -o out/skirt.ply")
    assert not udiff("generate --category skirt --no-texture --seed 5 -o again.ply")
    first, second, again = map(load_mesh, ["out/skirt-1.ply", "out/skirt-2.ply", "again.ply"])
    assert np.allclose(second.bounds, again.bounds, atol=1e-3)
    assert not np.allclose(first.bounds, again.bounds, atol=1e-3)

    red, _, blue = np.asarray(Image.open(tmp_path / "out" / "skirt-1.png"), dtype=int).reshape(-1, 3).T
    assert (blue > red + 40).mean() > 0.1  # The outside,
    assert (red > blue + 40).mean() > 0.002  # and the inside, through the waist.


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("generate dress -o dress.fbx", ".fbx"),
        ("generate dress --image absent.jpg", "absent.jpg"),
        ("generate dress -c absent", "udiff-garments"),
        ("generate dress --encoder ./absent", "--encoder"),
        ("generate dress --device abacus", "--device cpu"),
        ("generate --category hat", "jumpsuit"),
        ("mesh absent.npy", "absent.npy"),
        ("synthesize hats -o hats", "garments, wings"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(udiff, tmp_path, line, message):
    error = udiff(line)
    assert error.startswith("Error: ")
    assert message in error
    assert "\n" not in error
    assert not any(tmp_path.iterdir())


def test_mesh_keeps_to_a_face_budget(udiff, tmp_path):
    np.save("tube.npy", mesh_to_udf(tube(), 64))
    assert not udiff("mesh tube.npy --max-faces 500")
    mesh = load_mesh("tube.glb")
    assert len(mesh.faces) <= 500
    assert mesh_topology(mesh).is_clean(2)
    assert mesh.area == pytest.approx(tube().area, rel=0.03)

    np.save("empty.npy", np.full((32, 32, 32), 0.1))
    assert "surface" in udiff("mesh empty.npy")
    (tmp_path / "cut.npy").write_bytes((tmp_path / "tube.npy").read_bytes()[:999])
    assert "cut.npy" in udiff("mesh cut.npy")
    assert [path.name for path in tmp_path.glob("*.glb")] == ["tube.glb"]


def test_a_default_name_never_replaces_a_file(udiff, tmp_path):
    np.save("tube.npy", mesh_to_udf(tube(), 32))
    (tmp_path / "tube.glb").write_text("the original")
    assert not udiff("mesh tube.npy")
    assert (tmp_path / "tube.glb").read_text() == "the original"
    assert load_mesh("tube_2.glb").area == pytest.approx(tube().area, rel=0.1)


@pytest.mark.parametrize(
    "line", ["reconstruct far.obj", "texture far.obj --encoder ./absent", "generate --mesh far.obj -c absent"]
)
def test_a_far_mesh_is_refused_as_stl_before_the_work(udiff, line):
    tube().apply_translation([1e6, 0, 0]).export("far.obj")
    assert "too far from the origin" in udiff(f"{line} -o out.stl")


def test_synthesize_keeps_the_captions_of_meshes_that_it_keeps(udiff, tmp_path):
    assert not udiff("synthesize garments -n 1 -o set")
    table = tmp_path / "set" / "metadata.jsonl"
    table.write_text(json.dumps(json.loads(table.read_text()) | {"text": "my own words"}))
    assert not udiff("synthesize garments -n 2 -o set")
    first, second = map(json.loads, table.read_text().splitlines())
    assert first["text"] == "my own words" != second["text"]


def test_synthesize_repeats_grows_and_feeds_prepare(udiff, tmp_path):
    assert not udiff("synthesize garments -n 2 -o small")
    assert not udiff("synthesize garments -n 1 -o grown")
    assert not udiff("synthesize garments -n 2 -o grown")
    assert all(path.read_bytes() == (tmp_path / "grown" / path.name).read_bytes() for path in tmp_path.glob("small/*"))
    assert "other files" in udiff("synthesize garments -n 2 --seed 1 -o small")

    assert not udiff("prepare small -o data")
    rows = map(json.loads, (tmp_path / "small" / "metadata.jsonl").read_text().splitlines())
    assert [record.category for record in PreparedData("data").records] == [row["category"] for row in rows]
