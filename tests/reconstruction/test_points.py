import numpy as np
import pytest
import trimesh
from typer.testing import CliRunner

from udiff_pipelines import load_mesh, reconstruct_points
from udiff_pipelines.cli import app
from udiff_pipelines.evaluation.surface import distance_to_surface
from udiff_pipelines.geometry.meshing import NoSurfaceError
from udiff_pipelines.geometry.topology import mesh_topology
from udiff_pipelines.reconstruction import points as points_module
from udiff_pipelines.reconstruction.patches import Neighbourhoods

RADIUS = 0.25
TUBE_AREA = 2 * np.pi * RADIUS


def tube(count=3000, noise=0.0, crowding=1.0):
    rng = np.random.default_rng(0)
    angles, heights = rng.uniform(0, 2 * np.pi, count), rng.random(count) ** crowding - 0.5
    points = np.column_stack([RADIUS * np.cos(angles), heights, RADIUS * np.sin(angles)])
    return points + rng.normal(0, noise, points.shape)


def tube_error(vertices):
    return np.abs(np.hypot(vertices[:, 0], vertices[:, 2]) - RADIUS).mean()


def square(count, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, (count, 3)) * [1, 1, 0]


@pytest.mark.parametrize("crowding", [1, 2.5])
def test_a_tube_is_one_open_sheet_of_the_true_area(crowding):
    mesh = reconstruct_points(tube(crowding=crowding))
    assert mesh_topology(mesh).is_clean(2)
    assert mesh.area == pytest.approx(TUBE_AREA, rel=0.02)
    assert tube_error(mesh.vertices) < 3e-4


@pytest.mark.parametrize(("count", "noise"), [(3000, 0.005), (12000, 0.012)])
def test_noise_is_averaged_and_outliers_are_ignored(count, noise):
    outliers = np.random.default_rng(1).uniform(-0.6, 0.6, (count // 100, 3))
    mesh = reconstruct_points(np.concatenate([tube(count, noise), outliers, [[1e6, 0, 0]]]))
    assert mesh_topology(mesh).is_clean(2)
    assert tube_error(mesh.vertices) < noise / 4
    assert np.abs(mesh.bounds).max() < 0.55


def test_noise_is_measured():
    assert Neighbourhoods.of(tube(noise=0.003)).noise() == pytest.approx(0.003, rel=0.15)
    assert Neighbourhoods.of(tube()).noise() < 2e-5


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (100, 5e6)])
def test_the_mesh_is_in_the_points_own_coordinates(scale, offset):
    mesh = reconstruct_points(tube(1500) * scale + offset)
    assert tube_error((mesh.vertices - offset) / scale) < 3e-4


def test_order_and_repeats_make_no_difference():
    points = tube(800)
    again = reconstruct_points(np.tile(points[::-1], (2, 1)).tolist())
    np.testing.assert_array_equal(reconstruct_points(points).vertices, again.vertices)


def test_a_large_cloud_is_spanned_by_a_part_and_fitted_to_all(monkeypatch):
    monkeypatch.setattr(points_module, "_SPANNED_POINTS", 1500)
    mesh = reconstruct_points(tube(40_000, 0.004))
    assert mesh_topology(mesh).is_clean(2)
    assert tube_error(mesh.vertices) < 0.004 / 6


def test_a_sphere_is_closed():
    mesh = reconstruct_points(trimesh.util.unitize(np.random.default_rng(0).normal(size=(2000, 3))))
    assert mesh_topology(mesh).is_clean(0)
    assert mesh.volume == pytest.approx(4 / 3 * np.pi, rel=0.01)


def test_a_flat_lattice_keeps_its_hole_and_its_size():
    points = np.mgrid[-20:21, -20:21, :1].reshape(3, -1).T
    mesh = reconstruct_points(points[np.linalg.norm(points, axis=1) > 5])
    assert mesh_topology(mesh).is_right(2)
    np.testing.assert_allclose(mesh.extents, [40, 40, 0], atol=0.6)


def test_sheets_two_spacings_apart_stay_apart():
    mesh = reconstruct_points(np.concatenate([square(2500), square(2500, seed=1) + np.array([0, 0, 0.04])]))
    assert mesh_topology(mesh).pieces == 2
    assert mesh.area == pytest.approx(2, rel=0.03)


def test_a_crease_stays_sharp():
    points = square(3000)
    points[:, 2] = np.abs(points[:, 0]) / 2
    mesh = reconstruct_points(points)
    assert np.abs(mesh.vertices[:, 2] - np.abs(mesh.vertices[:, 0]) / 2).mean() < 1e-4


def test_flat_facets_come_back_exactly():
    solid = trimesh.creation.icosphere(1, 0.4)
    mesh = reconstruct_points(trimesh.sample.sample_surface(solid, 3000, seed=0)[0])
    assert np.quantile(distance_to_surface(mesh.vertices, solid), 0.85) < 1e-6


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.zeros((500, 2)), "shape"),
        (np.full((500, 3), "a"), "real numbers"),
        (np.zeros((0, 3)), "at least"),
        (np.ones((500, 3)), "distinct"),
        (np.concatenate([tube(500), [[0, np.nan, 0]]]), "not finite"),
        (np.broadcast_to(0.0, (points_module.MAX_POINTS + 1, 3)), "limit"),
    ],
)
def test_bad_points_are_refused(points, message):
    with pytest.raises(ValueError, match=message):
        reconstruct_points(points)


@pytest.mark.parametrize("axes", [np.eye(3), np.outer([1, 0, 0], [1, 2, 3])])
def test_a_volume_or_a_line_has_no_surface(axes):
    with pytest.raises(NoSurfaceError, match="no surface"):
        reconstruct_points(np.random.default_rng(0).random((3000, 3)) @ axes)


@pytest.mark.parametrize("name", ["cloud.ply", "cloud.xyz", "cloud.npy"])
def test_the_command_reads_each_format(tmp_path, name):
    points, path = tube(800), tmp_path / name
    if path.suffix == ".npy":
        np.save(path, np.column_stack([points, np.ones_like(points)]))
    else:
        trimesh.PointCloud(points).export(path)
    result = CliRunner().invoke(app, ["reconstruct", str(path), "--max-faces", "2000"])
    assert result.exit_code == 0, result.exception
    mesh = load_mesh(tmp_path / "cloud-surface.glb")
    assert len(mesh.faces) <= 2000
    assert mesh_topology(mesh).is_clean(2)


def test_the_command_never_overwrites_its_input(tmp_path):
    trimesh.PointCloud(tube(800)).export(path := tmp_path / "cloud.ply")
    assert "overwrite" in str(CliRunner().invoke(app, ["reconstruct", str(path), "-o", str(path)]).exception)
