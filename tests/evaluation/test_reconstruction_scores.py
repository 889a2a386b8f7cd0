import json

import numpy as np
import pytest
import trimesh
from typer.testing import CliRunner

from udiff_pipelines.cli import app
from udiff_pipelines.evaluation.reconstruction import reconstruction_metrics
from udiff_pipelines.geometry.frame import Frame

AS_THEY_ARE = Frame(np.zeros(3), 1.0)


def plate(width=0.1, height=0.0):
    corners = [[0, 0, height], [width, 0, height], [width, 0.1, height], [0, 0.1, height]]
    return trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3]])


def evaluate(folder, *options):
    paths = [str(folder / "results"), str(folder / "truth"), "-o", str(folder / "scores.json")]
    return CliRunner().invoke(app, ["evaluate", *paths, "--task", "reconstruction", *options])


@pytest.fixture
def folder(tmp_path):
    for name in ("results", "truth"):
        (tmp_path / name).mkdir()
    for name in "abcd":
        plate().export(tmp_path / "truth" / f"{name}.obj")
    return tmp_path


def test_parallel_plates_score_their_gap():
    scores = reconstruction_metrics(plate(height=0.007), plate(), AS_THEY_ARE, 20_000)
    assert scores == pytest.approx(
        {"chamfer_l1": 0.007, "chamfer_l2": 0.007**2, "normal_consistency": 1, "f_score_0.005": 0, "f_score_0.01": 1},
        rel=0.005,
    )


def test_half_a_plate_has_full_precision_and_half_the_recall():
    recall = (0.05 + 0.005) / 0.1
    scores = reconstruction_metrics(plate(0.05), plate(), AS_THEY_ARE, 20_000)
    assert scores["f_score_0.005"] == pytest.approx(2 * recall / (1 + recall), abs=0.01)


def test_a_tilted_cloud_scores_the_cosine():
    tilted = plate().apply_transform(trimesh.transformations.rotation_matrix(2.5, [1, 0, 0]))
    cloud = trimesh.PointCloud(trimesh.sample.sample_surface(tilted, 500, seed=0)[0])
    assert reconstruction_metrics(cloud, plate(), points=1000)["normal_consistency"] == pytest.approx(-np.cos(2.5))


def test_missing_and_empty_results_count_as_failures(folder):
    plate().export(folder / "results/a.ply")
    plate().export(folder / "results/b.glb")
    (folder / "results/c.obj").touch()
    result = evaluate(folder, "--points", "20000")
    assert result.exit_code == 0, result.exception
    assert "Sampling floor" in result.output
    report = json.loads((folder / "scores.json").read_text())
    assert list(report["failures"]) == ["c.obj", "d.obj"]
    assert report["scores"]["normal_consistency"] == pytest.approx(0.5)
    assert report["scores"]["chamfer_l1_mean"] == pytest.approx(2**0.5 / 1.1 / 2, rel=0.01)
    assert report["floor"]["chamfer_l1_mean"] == pytest.approx(0.5 / 1.1 / 20_000**0.5, rel=0.03)


@pytest.mark.parametrize(("names", "message"), [(["a.ply", "a.stl"], "Keep one"), (["x.ply"], "No result")])
def test_results_that_cannot_be_paired_are_refused(folder, names, message):
    for name in names:
        plate().export(folder / "results" / name)
    assert message in str(evaluate(folder).exception)
