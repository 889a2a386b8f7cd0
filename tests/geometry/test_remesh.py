import numpy as np
import pytest
import trimesh
from skimage.measure import marching_cubes

from udiff_pipelines.geometry.remesh import remesh
from udiff_pipelines.geometry.topology import mesh_topology


def sheet(surface, rows=40, columns=40):
    u, v = np.mgrid[0 : 1 : rows * 1j, 0 : 1 : columns * 1j].reshape(2, -1)
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    faces = first + np.array([[0, columns, 1], [1, columns, columns + 1]])
    return trimesh.Trimesh(np.column_stack(surface(u, v)), faces.reshape(-1, 3), process=False)


def tube(radius=0.3):
    return sheet(lambda u, v: (radius * np.sin(2 * np.pi * u), v, radius * np.cos(2 * np.pi * u)), 200, 5)


def moebius(u, v):
    radius = 0.4 + 0.2 * (v - 0.5) * np.cos(np.pi * u)
    return radius * np.cos(2 * np.pi * u), radius * np.sin(2 * np.pi * u), 0.2 * (v - 0.5) * np.sin(np.pi * u)


def fins():
    turns = 2 * np.pi * np.arange(3) / 3
    return trimesh.util.concatenate([sheet(lambda u, v, t=t: (u * np.cos(t), u * np.sin(t), v)) for t in turns])


def ball():
    vertices, faces, *_ = marching_cubes(np.linalg.norm(np.indices((48, 48, 48)) - 23.4, axis=0), 20)
    return trimesh.Trimesh((vertices - 23.4) / 50, faces, process=False)


SHAPES = {
    "tube": tube,
    "ball": ball,
    "fins": fins,
    "moebius": lambda: sheet(moebius, 150, 20),
    "torus": lambda: trimesh.creation.torus(0.4, 0.15),
    "box": trimesh.creation.box,
}


@pytest.mark.parametrize("name", SHAPES)
def test_triangles_are_even_and_the_surface_is_kept(name):
    mesh = SHAPES[name]()
    result = remesh(mesh, 0.04)
    assert mesh_topology(result) == mesh_topology(mesh)
    assert result.area == pytest.approx(mesh.area, rel=0.01)
    assert result.edges_unique_length.mean() == pytest.approx(0.04, rel=0.1)
    assert np.degrees(result.face_angles.min()) > 20
    assert trimesh.proximity.closest_point(mesh, result.vertices[::60])[1].max() < 0.002


def test_border_keeps_its_place_and_corners():
    result = remesh(sheet(lambda u, v: (u, v, 0 * u), 90, 70), 0.1)
    assert result.area == pytest.approx(1, abs=1e-9)
    assert (result.face_normals[:, 2] > 0.999).all()


def test_parts_thinner_than_an_edge_survive():
    strap = sheet(lambda u, v: (u, 0.01 * v, 0 * u), 200, 3)
    assert remesh(strap, 0.05).area == pytest.approx(strap.area, rel=0.05)
    for mesh in tube(0.005), trimesh.creation.icosphere(2, 0.001), trimesh.Trimesh(np.eye(3) / 100, [[0, 1, 2]]):
        assert mesh_topology(remesh(mesh, 0.05)) == mesh_topology(mesh)


def test_close_layers_stay_apart():
    layers = trimesh.util.concatenate(
        [sheet(lambda u, v, z=z: (u, v, 0 * u + z), n, n) for z, n in [(0, 9), (1e-3, 50)]]
    )
    assert np.ptp(remesh(layers, 0.07).triangles[..., 2], axis=1).max() < 1e-12


@pytest.mark.parametrize("budget", [60, 500, 3000])
def test_budget_is_met_and_mostly_used(budget):
    result = remesh(tube(), 0.001, budget)
    assert 0.6 * budget < len(result.faces) <= budget
    assert mesh_topology(result).is_clean(2)


def test_result_is_repeatable_and_leaves_the_input_alone():
    mesh = ball()
    first, second = remesh(mesh), remesh(mesh)
    assert np.array_equal(first.triangles, second.triangles)
    assert np.array_equal(mesh.triangles, ball().triangles)
    assert len(first.faces) == pytest.approx(len(mesh.faces), rel=0.25)


@pytest.mark.parametrize("seed", range(5))
def test_tangle_keeps_its_euler_number(seed):
    rng = np.random.default_rng(seed)
    faces = np.unique(np.sort([rng.choice(30, 3, replace=False) for _ in range(40)]), axis=0)
    mesh = trimesh.Trimesh(rng.random((30, 3)), faces, process=False)
    assert mesh_topology(remesh(mesh, 0.1 * (seed + 1))).euler == mesh_topology(mesh).euler


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"edge_length": 0}, "above zero"), ({"edge_length": 1e-5}, "limit"), ({"max_faces": 3}, "budget is 3")],
)
def test_impossible_requests_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        remesh(tube(), **options)
