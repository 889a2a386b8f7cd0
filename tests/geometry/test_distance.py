import numba
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from udiff_pipelines.geometry import threads
from udiff_pipelines.geometry.distance import mesh_to_udf


def nodes(resolution):
    axis = np.linspace(-0.5, 0.5, resolution)
    return np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1)


def soup(triangles):
    vertices = np.reshape(triangles, (-1, 3))
    return trimesh.Trimesh(vertices, np.arange(len(vertices)).reshape(-1, 3), process=False)


def brute_force(triangles, points):
    tiled = (np.broadcast_to(triangle, (len(points), 3, 3)) for triangle in triangles)
    return np.min([np.linalg.norm(trimesh.triangles.closest_point(t, points) - points, axis=1) for t in tiled], axis=0)


@pytest.mark.parametrize("resolution", [2, 17, 64, 129])
@pytest.mark.parametrize("subdivisions", [0, 5])
def test_box_matches_its_formula(resolution, subdivisions):
    half = np.array([0.4, 0.25, 0.1])
    box = trimesh.creation.box(2 * half)
    for _ in range(subdivisions):
        box = box.subdivide()
    beyond = np.abs(nodes(resolution)) - half
    expected = np.linalg.norm(beyond.clip(0), axis=-1) - beyond.max(axis=-1).clip(max=0)
    field = mesh_to_udf(box, resolution)
    assert field.dtype == np.float32
    assert np.abs(field - expected.clip(max=0.1)).max() < 1e-6


@pytest.mark.parametrize("size", [0.01, 0.1, 0.3])
@pytest.mark.parametrize("truncation", [0.03, np.inf])
def test_soup_matches_trimesh(size, truncation):
    rng = np.random.default_rng(0)
    triangles = rng.uniform(-0.3, 0.3, (30, 1, 3)) + rng.uniform(-size, size, (30, 3, 3))
    expected = brute_force(triangles * 1000, nodes(22).reshape(-1, 3) * 1000) / 1000  # clear of trimesh's tolerances
    assert np.abs(mesh_to_udf(soup(triangles), 22, truncation).ravel() - expected.clip(max=truncation)).max() < 1e-6


@pytest.mark.parametrize("width", [0, 1e-12, 1e-9, 1e-7])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_flat_face_is_a_segment(width, share):
    start, edge = np.array([-0.3, 0.1, -0.2]), np.array([0.6, -0.3, 0.4])
    offsets = nodes(33) - start
    expected = np.linalg.norm(offsets - (offsets @ edge / (edge @ edge)).clip(0, 1)[..., None] * edge, axis=-1)
    field = mesh_to_udf(soup([start, start + edge, start + share * edge + [0, width, 0]]), 33)
    assert np.abs(field - expected.clip(max=0.1)).max() < 1e-6


@pytest.mark.parametrize("wrap", [np.asarray, trimesh.PointCloud])
def test_cloud_matches_a_tree(wrap):
    points = trimesh.sample.sample_surface(trimesh.creation.icosphere(2, 0.4), 20_000, seed=0)[0]
    expected = KDTree(points).query(nodes(40), distance_upper_bound=0.1)[0].clip(max=0.1)
    assert np.abs(mesh_to_udf(wrap(points), 40) - expected).max() < 1e-6


def test_threads_give_the_same_field(monkeypatch):
    sphere = trimesh.creation.icosphere(3, 0.4)
    monkeypatch.setattr(threads, "core_count", lambda: 4)
    fields = []
    for count in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", count)
        assert threads.thread_count() == count
        fields.append(mesh_to_udf(sphere, 80))
    assert np.array_equal(*fields)
    assert threads.thread_map(lambda item: (item, threads.thread_count()), range(5)) == [(i, 1) for i in range(5)]


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        (np.zeros((1, 3)), {"resolution": 4096}, "resolution"),
        (np.zeros((1, 3)), {"truncation": 0}, "truncation"),
        (np.zeros((0, 3)), {}, "empty"),
        (np.zeros((4, 2)), {}, "shape"),
        (np.full((1, 3), np.nan), {}, "finite"),
        (trimesh.creation.box((9, 9, 9)), {}, "unit frame"),
    ],
)
def test_bad_input_is_named(shape, options, cause):
    with pytest.raises(ValueError, match=cause):
        mesh_to_udf(shape, **options)
