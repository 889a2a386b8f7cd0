import json

import numpy as np
import pytest
import trimesh
import typer
from typer.testing import CliRunner

from udiff_pipelines.cli.evaluate import evaluate
from udiff_pipelines.data.dataset import PreparedData, Record
from udiff_pipelines.evaluation import sources
from udiff_pipelines.evaluation.benchmark import Settings, evaluate_completion, evaluate_generation
from udiff_pipelines.evaluation.generation import generation_metrics
from udiff_pipelines.geometry.frame import to_unit_frame

SHAPES = [trimesh.creation.box((1, 0.2, 0.2)), trimesh.creation.box((0.2, 1, 1)), trimesh.creation.icosphere(1)]


def write(folder, shapes, suffix=".ply"):
    folder.mkdir(parents=True)
    for index, shape in enumerate(shapes):
        shape.export(folder / f"{index}{suffix}")
    return folder


def run(*arguments):
    app = typer.Typer()
    app.command()(evaluate)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_command_writes_json_and_a_table(tmp_path):
    ours = write(tmp_path / "ours", [shape.copy().apply_scale(30) for shape in SHAPES[:2]], ".glb")
    table = run(ours, write(tmp_path / "true", SHAPES), "-o", tmp_path / "out/a.json", "--distances", "cd,EMD,lfd")
    report = json.loads((tmp_path / "out/a.json").read_text())
    for distance in ("cd", "emd", "lfd"):
        assert report["scores"][f"cov_{distance}"] == pytest.approx(2 / 3)
        assert report["scores"][f"nna_{distance}"] <= 1 / 5
    expected = {"generated_shapes": 2, "reference_shapes": 3, "points": 2048, "normalisation": "unit-frame"}
    assert report["settings"].items() >= expected.items()
    assert all(text in table for text in ("1-NNA-EMD", "66.7%", "unit-frame", "one-to-one"))


def test_arrays_are_scored_as_the_function_scores_them(tmp_path):
    ours, theirs = np.random.default_rng(0).normal(size=(2, 4, 50, 3))
    np.save(tmp_path / "ours.npy", ours)
    (tmp_path / "true").mkdir()
    for index, cloud in enumerate(theirs):
        np.save(tmp_path / f"true/{index}.npy", cloud)
    settings = Settings(points=50, normalisation="none")
    report = evaluate_generation(str(tmp_path / "ours.npy"), tmp_path / "true", settings)
    assert report.scores == pytest.approx(generation_metrics(ours, theirs), rel=0.01)


def test_prepared_data_gives_its_test_split_and_a_seed_fixes_the_scores(tmp_path):
    data = PreparedData.create(tmp_path / "data")
    for index, shape in enumerate(SHAPES):
        data.write_shape(str(index), to_unit_frame(shape))
    data.write_index([Record("0", "a"), Record("1", "b", "test"), Record("2", "c", "test")])
    ours = str(write(tmp_path / "ours", SHAPES))
    first, again, other = (
        evaluate_generation(ours, data.folder, Settings(count=2, points=64, seed=seed)) for seed in (0, 0, 1)
    )
    assert (first.settings["generated_shapes"], first.settings["reference_shapes"]) == (2, 2)
    assert first.scores == again.scores != other.scores


def test_completions_in_folders(tmp_path):
    def point(y):
        return trimesh.PointCloud([[0, y, 0]])

    parts = write(tmp_path / "parts", [point(0)])
    write(tmp_path / "ours/0", [point(0.25), point(0.75)])
    report = evaluate_completion(str(tmp_path / "ours"), parts, Settings(points=1))
    assert report.scores == pytest.approx({"uhd": 0.5, "tmd": 2 * (2 * 0.5**2)})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--distances", "iou"], "among cd, emd and lfd"),
        (["--distances", "lfd", "--points", "5"], "needs meshes"),
        (["--points", "0"], "from 1 to"),
        ([], "has 12 points"),
        (["-n", "2"], "only 1"),
        (["--normalisation", "cube"], "unit-frame"),
        (["--task", "painting"], "generation, completion"),
        (["--prompt", "a bee"], "for a pipeline"),
        (["--task", "completion"], "no file or folder"),
        (["-o", "."], "is a folder"),
    ],
)
def test_bad_requests_name_the_cause(tmp_path, options, cause):
    clouds = write(tmp_path / "clouds", [trimesh.PointCloud(trimesh.creation.icosahedron().vertices)])
    with pytest.raises((ValueError, OSError), match=cause):
        run(clouds, write(tmp_path / "true", SHAPES[:1]), *options)


@pytest.mark.parametrize(
    ("name", "content"), [("a.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n"), ("a.ply", "ply\n"), ("a.npy", "text")]
)
def test_a_broken_shape_is_named_and_never_skipped(tmp_path, name, content):
    ours = write(tmp_path / "ours", SHAPES[:1])
    (ours / name).write_text(content)
    with pytest.raises(ValueError, match=name):
        run(ours, write(tmp_path / "true", SHAPES[:1]))


def test_an_array_of_too_many_points_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_ELEMENTS", 99)
    np.save(tmp_path / "cloud.npy", np.zeros((100, 3)))
    with pytest.raises(ValueError, match="100 points a shape; the limit"):
        sources.stored_shapes(tmp_path)
