import numpy as np
import pytest
import trimesh
from scipy import ndimage
from scipy.spatial.transform import Rotation

from udiff_pipelines.evaluation.surface import distance_to_surface, surface_error
from udiff_pipelines.geometry.distance import mesh_to_udf
from udiff_pipelines.geometry.meshing import METHODS, NoSurfaceError, udf_to_mesh
from udiff_pipelines.geometry.meshing.signs import agreeing_signs
from udiff_pipelines.geometry.topology import mesh_topology

each_method = pytest.mark.parametrize("method", METHODS)
TILT = Rotation.from_rotvec([0.5, 0.3, 0.2]).as_matrix()


def grid(resolution):
    return np.meshgrid(*[np.linspace(-0.5, 0.5, resolution, dtype=np.float32)] * 3, indexing="ij", sparse=True)


def tilted_grid(resolution):
    x, y, z = grid(resolution)
    return [a * x + b * y + c * z for a, b, c in TILT.astype(np.float32)]


def disc(x, y, z, radius=0.35):
    return np.hypot(np.maximum(np.hypot(x, y) - radius, 0), z)


def tube(x, y, z, radius=0.25, half_length=0.3):
    return np.hypot(np.hypot(x, z) - radius, np.maximum(np.abs(y) - half_length, 0))


def sphere(x, y, z, radius=0.3):
    return np.abs(np.sqrt(x * x + y * y + z * z) - radius)


def rectangle(x, y, z, half_width, half_length):
    return np.sqrt(np.maximum(np.abs(x) - half_width, 0) ** 2 + np.maximum(np.abs(y) - half_length, 0) ** 2 + z * z)


def ruled(first, second):
    """The strip between two curves of as many points."""
    i, n = np.arange(len(first) - 1), len(first)
    faces = np.vstack([np.c_[i, i + n, i + n + 1], np.c_[i, i + n + 1, i + 1]])
    return trimesh.Trimesh(np.vstack([first, second]) @ TILT, faces)


def noise(resolution, deviation, seed=0):
    return deviation * np.random.default_rng(seed).standard_normal((resolution,) * 3, dtype=np.float32)


def shape_of(mesh):
    """Loops, pieces and handles of a mesh that must be manifold and consistently wound."""
    topology = mesh_topology(mesh)
    assert topology.manifold
    assert topology.consistent
    return topology.loops, topology.pieces, topology.handles


@each_method
@pytest.mark.parametrize("resolution", [32, 65, 128])
def test_open_tube_has_one_wall_and_two_loops(method, resolution):
    mesh = udf_to_mesh(np.minimum(tube(*tilted_grid(resolution)), 0.1), method)
    assert shape_of(mesh) == (2, 1, 0)
    assert mesh_topology(mesh).outward
    assert mesh.area == pytest.approx(2 * np.pi * 0.25 * 0.6, rel=1.5 / resolution)
    assert tube(*TILT @ mesh.triangles_center.T).mean() < 0.06 / resolution


@each_method
def test_closed_shapes_are_watertight_and_wound_outward(method):
    ball = udf_to_mesh(sphere(*grid(64)), method)
    assert ball.is_watertight
    assert ball.volume == pytest.approx(4 / 3 * np.pi * 0.3**3, rel=0.01)
    box = trimesh.creation.box([0.5, 0.4, 0.3]).apply_transform(trimesh.transformations.rotation_matrix(1, [1, 2, 3]))
    assert shape_of(udf_to_mesh(mesh_to_udf(box, 64), method)) == (0, 1, 0)
    assert shape_of(udf_to_mesh(mesh_to_udf(trimesh.creation.torus(0.3, 0.08), 64), method)) == (0, 1, 1)


@each_method
@pytest.mark.parametrize("resolution", [64, 65], ids=["between nodes", "on nodes"])
@pytest.mark.parametrize("axis", range(3))
def test_planes_aligned_with_the_grid(method, resolution, axis):
    mesh = udf_to_mesh(np.moveaxis(rectangle(*grid(resolution), 0.3, 0.4), 2, axis), method)
    assert shape_of(mesh) == (1, 1, 0)
    assert mesh.area == pytest.approx(0.48, rel=0.04)
    assert np.abs(mesh.triangles_center[:, axis]) @ mesh.area_faces / mesh.area < 1e-4


@pytest.mark.parametrize("resolution", [32, 33])
def test_plane_across_the_whole_grid(resolution):
    mesh = udf_to_mesh(np.broadcast_to(np.abs(grid(resolution)[2]), (resolution,) * 3))
    assert shape_of(mesh) == (1, 1, 0)
    assert mesh.area == pytest.approx(1, rel=0.04)
    assert np.abs(mesh.vertices).max() <= 0.5


def test_diagonal_plane_through_nodes():
    x, y, z = grid(65)
    mesh = udf_to_mesh(disc((x - z) / 2**0.5, y, (x + z) / 2**0.5))
    assert shape_of(mesh) == (1, 1, 0)
    assert mesh.area == pytest.approx(np.pi * 0.35**2, rel=0.03)


@each_method
@pytest.mark.parametrize("deviation", [0.0005, 0.002, 0.004])
def test_noisy_disc_has_one_loop_and_no_handles(method, deviation):
    mesh = udf_to_mesh(np.abs(disc(*tilted_grid(96)) + noise(96, deviation)), method)
    assert shape_of(mesh) == (1, 1, 0)
    assert mesh.area == pytest.approx(np.pi * 0.35**2, rel=0.06)


@pytest.mark.parametrize("resolution", [64, 128, 256, 512])
def test_raised_noisy_field_at_each_resolution(resolution):
    field = np.minimum(tube(*grid(resolution), radius=0.15, half_length=0.2), 0.1) + np.float32(0.003)
    field += np.tile(noise(64, 0.0005), (resolution // 64,) * 3)
    mesh = udf_to_mesh(field)
    assert shape_of(mesh) == (2, 1, 0)
    assert mesh.area == pytest.approx(2 * np.pi * 0.15 * 0.4, rel=0.04)
    assert tube(*mesh.vertices.T, radius=0.15, half_length=0.2).mean() < 5e-4


@each_method
@pytest.mark.parametrize("offset", [-0.003, 0.003, 0.02])
@pytest.mark.parametrize("blur", [0, 1.5])
def test_floor_need_not_be_zero_or_sharp(method, offset, blur):
    mesh = udf_to_mesh(ndimage.gaussian_filter(tube(*tilted_grid(96)), blur) + offset, method)
    assert shape_of(mesh) == (2, 1, 0)
    assert mesh.area == pytest.approx(2 * np.pi * 0.25 * 0.6, rel=0.05)


def test_uneven_floor_and_weak_patch_make_no_holes():
    x, y, z = tilted_grid(128)
    weak_patch = 0.007 * np.exp(-((x - 0.25) ** 2 + y**2 + z**2) / 0.04**2)
    mesh = udf_to_mesh(np.hypot(tube(x, y, z), 0.005 + 0.003 * np.sin(9 * x + 14 * y) + weak_patch))
    assert shape_of(mesh) == (2, 1, 0)
    assert mesh.area == pytest.approx(2 * np.pi * 0.25 * 0.6, rel=0.04)


@pytest.mark.parametrize("scale", [0.7, 2, 10, 63])
def test_field_in_other_units(scale):
    mesh = udf_to_mesh(scale * np.minimum(tube(*tilted_grid(64)), 0.1))
    assert shape_of(mesh) == (2, 1, 0)
    assert tube(*TILT @ mesh.triangles_center.T).mean() < 0.002


def test_field_truncated_close_to_the_surface():
    assert shape_of(udf_to_mesh(np.minimum(tube(*tilted_grid(128)), 0.015))) == (2, 1, 0)


@each_method
def test_borders_are_smooth(method):
    mesh = udf_to_mesh(disc(*tilted_grid(96)), method)
    border = mesh.vertices[mesh.edges[trimesh.grouping.group_rows(mesh.edges_sorted, require_count=1)]]
    assert np.linalg.norm(border[:, 0] - border[:, 1], axis=1).sum() == pytest.approx(2 * np.pi * 0.35, rel=0.02)
    assert np.abs(np.linalg.norm(border, axis=2) - 0.35).max() < 0.5 / 95


@pytest.mark.parametrize(("method", "voxels"), [("valley", 1), ("valley", 3), ("double_cover", 3)])
def test_strap_is_kept(method, voxels):
    x, y, z = tilted_grid(96)
    strap = np.hypot(np.hypot(x, np.maximum(y, 0)) - 0.25, np.maximum(np.abs(z) - voxels / 2 / 95, 0))
    field = np.minimum(tube(x, y + 0.15, z, half_length=0.15), np.hypot(strap, np.minimum(y, 0)))
    assert shape_of(udf_to_mesh(field, method)) == (3, 1, 0)


@each_method
def test_small_separate_parts_are_kept(method):
    x, y, z = tilted_grid(96)
    field = np.minimum.reduce([disc(x, y, z), disc(x, y, z - 0.2, radius=0.025), sphere(x, y, z + 0.2, radius=0.025)])
    assert shape_of(udf_to_mesh(field, method)) == (2, 3, 0)


@pytest.mark.parametrize(("method", "voxels"), [("valley", 2.2), ("valley", 4), ("double_cover", 4)])
def test_close_sheets_stay_apart(method, voxels):
    x, y, z = tilted_grid(96)
    mesh = udf_to_mesh(np.minimum(disc(x, y, z), disc(x, y, z - voxels / 95)), method)
    assert shape_of(mesh) == (2, 2, 0)
    assert mesh.area == pytest.approx(2 * np.pi * 0.35**2, rel=0.04)


def test_barrels_that_touch_keep_their_own_walls():
    profile = np.linspace(-0.9, 0.9, 20)
    barrel = trimesh.creation.revolve(0.22 * np.c_[np.cos(profile), np.sin(profile)], sections=48)
    pair = barrel.copy().apply_translation([0.22, 0, 0]) + barrel.copy().apply_translation([-0.22, 0, 0])
    mesh = udf_to_mesh(mesh_to_udf(trimesh.Trimesh(pair.vertices @ TILT, pair.faces), 96))
    assert shape_of(mesh) == (4, 2, 0)
    assert mesh.area == pytest.approx(pair.area, rel=0.03)


@each_method
def test_wings_on_a_closed_body(method):
    angles = np.linspace(-0.6, 0.6, 20)
    arc = np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    creature = trimesh.creation.icosphere(3, 0.15) + ruled(0.15 * arc, 0.45 * arc) + ruled(-0.15 * arc, -0.45 * arc)
    mesh = udf_to_mesh(mesh_to_udf(creature, 96), method)
    assert mesh.area == pytest.approx(creature.area, rel=0.08)
    assert surface_error(mesh, creature, 2000) < 0.5
    if method == "valley":
        assert shape_of(mesh) == (2, 3, 0)


def test_wire_on_a_closed_body_is_wrapped():
    x, y, z = tilted_grid(96)
    wire = np.hypot(np.hypot(x, z), np.maximum(np.abs(y - 0.3) - 0.1, 0))
    mesh = udf_to_mesh(np.minimum(sphere(x, y, z, 0.2), wire))
    assert shape_of(mesh) == (0, 1, 0)
    assert distance_to_surface(np.outer(np.linspace(0.23, 0.4, 20), TILT[1]), mesh).max() < 0.5 / 95


@each_method
def test_moebius_strip(method):
    angles = np.linspace(0, 2 * np.pi, 241)[:, None]
    outward = np.hstack([np.cos(angles), np.sin(angles), 0 * angles])
    across = 0.08 * (np.cos(angles / 2) * outward + np.sin(angles / 2) * [0, 0, 1])
    strip = ruled(0.3 * outward - across, 0.3 * outward + across)
    mesh = udf_to_mesh(mesh_to_udf(strip, 96), method)
    assert mesh.area == pytest.approx(strip.area, rel=0.07)
    assert surface_error(mesh, strip, 2000) < 0.3
    if method == "valley":
        topology = mesh_topology(mesh)
        assert (topology.loops, topology.pieces, topology.euler, topology.manifold) == (1, 1, 0, True)


def test_sheet_that_wraps_over_itself_has_no_seam():
    angles = np.linspace(0, 2.8 * np.pi, 200)
    spiral = (0.2 + 0.007 * angles)[:, None] * np.c_[np.cos(angles), 0 * angles, np.sin(angles)]
    half_length = np.array([0, 0.25, 0])
    sheet = ruled(spiral - half_length, spiral + half_length)
    mesh = udf_to_mesh(mesh_to_udf(sheet, 96))
    assert shape_of(mesh) == (1, 1, 0)
    assert mesh.area == pytest.approx(sheet.area, rel=0.03)


@each_method
@pytest.mark.parametrize("seed", range(4))
def test_tangled_fields_give_manifolds(method, seed):
    rng = np.random.default_rng(seed)
    soup = trimesh.Trimesh(rng.uniform(-0.45, 0.45, (45, 3)), np.arange(45).reshape(-1, 3))
    mesh = udf_to_mesh(mesh_to_udf(soup, 64) + noise(64, 0.0002 * seed, seed), method)
    assert mesh_topology(mesh).manifold
    assert np.isfinite(mesh.vertices).all()
    assert len(np.unique(mesh.faces)) == len(mesh.vertices)
    assert surface_error(mesh, soup, 500) < 1000 / 63 / 3  # A third of a voxel.


@each_method
def test_same_mesh_from_any_kind_of_array(method):
    field = tube(*tilted_grid(32))
    untouched, mesh = field.copy(), udf_to_mesh(field, method)
    assert np.array_equal(field, untouched)
    field.flags.writeable = False
    for other in field, field.astype(np.float64), field.astype(">f4"), np.asfortranarray(field), field.tolist():
        again = udf_to_mesh(other, method)
        assert np.array_equal(again.vertices, mesh.vertices)
        assert np.array_equal(again.faces, mesh.faces)
    assert shape_of(udf_to_mesh(field.astype(np.float16), method)) == (2, 1, 0)


@each_method
@pytest.mark.parametrize(
    "field",
    [
        np.full((32, 32, 32), 0.1),
        np.zeros((32, 32, 32)),
        disc(*grid(32)) + 0.2,
        0.1 + noise(32, 0.001),
        np.broadcast_to(grid(32)[0] + 0.5, (32, 32, 32)),
    ],
    ids=["far", "zero", "raised", "noise", "ramp"],
)
def test_fields_without_a_surface(method, field):
    with pytest.raises(NoSurfaceError, match="no surface"):
        udf_to_mesh(field, method)


@pytest.mark.parametrize(
    ("field", "message"),
    [
        (np.zeros((32, 32)), "shape"),
        (np.zeros((32, 32, 16)), "shape"),
        (np.zeros((1, 32, 32, 32)), "shape"),
        (np.zeros((2, 2, 2)), "resolution"),
        (np.broadcast_to(np.float32(0), (4096,) * 3), "resolution"),
        (np.full((32, 32, 32), "a"), "real numbers"),
        (np.where(disc(*grid(32)) > 0.5, np.nan, disc(*grid(32))), "not finite"),
        (np.where(disc(*grid(32)) > 0.5, np.inf, disc(*grid(32))), "not finite"),
        (np.sqrt(sum(axis**2 for axis in grid(32))) - 0.3, "signed"),
    ],
)
def test_bad_fields_are_refused(field, message):
    with pytest.raises(ValueError, match=message):
        udf_to_mesh(field)


def test_unknown_method():
    with pytest.raises(ValueError, match="double_cover"):
        udf_to_mesh(disc(*grid(32)), "marching")


def test_signs_outvote_wrong_links():
    rng = np.random.default_rng(0)
    truth, nodes = rng.choice([-1, 1], 8000), np.arange(8000).reshape(20, 20, 20)
    starts = np.concatenate([nodes.take(range(19), axis).ravel() for axis in range(3)])
    ends = np.concatenate([nodes.take(range(1, 20), axis).ravel() for axis in range(3)])
    votes = truth[starts] * truth[ends] * rng.normal(1, 0.7, len(starts))
    assert abs(agreeing_signs(starts, ends, votes, 8000) @ truth) > 0.99 * 8000
