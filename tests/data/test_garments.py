import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

from udiff_pipelines.data.garments import garment
from udiff_pipelines.data.garments.drape import drape
from udiff_pipelines.data.garments.garment import find_fault, make_garment
from udiff_pipelines.data.garments.style import TRAITS, openings
from udiff_pipelines.data.garments.surface import Connectivity, Grid, contour, largest_piece, trim


def every_trait_value():
    """For each kind, a few styles that between them have every value of every trait."""
    for kind, traits in TRAITS.items():
        for index in range(max(map(len, traits.values()))):
            style = {"kind": kind} | {trait: list(values)[index % len(values)] for trait, values in traits.items()}
            if style.get("sleeves") in ("strapless", "straps"):
                del style["neckline"]
            yield style


def crossings(mesh):
    """How many edges pass through a face that they don't touch."""
    edges, corners = mesh.edges_unique, mesh.triangles
    middles = cKDTree(mesh.vertices[edges].mean(axis=1))
    near = middles.sparse_distance_matrix(
        cKDTree(mesh.triangles_center), mesh.edges_unique_length.max(), output_type="ndarray"
    )
    apart = (edges[near["i"], :, None] != mesh.faces[near["j"], None]).all(axis=(1, 2))
    (start, end), face = mesh.vertices[edges[near["i"][apart]].T], near["j"][apart]
    before, after = (np.einsum("ij,ij->i", tip - corners[face, 0], mesh.face_normals[face]) for tip in (start, end))
    through = before * after < 0
    hits = start[through] + (before[through] / (before - after)[through])[:, None] * (end - start)[through]
    return (trimesh.triangles.points_to_barycentric(corners[face[through]], hits) > 0).all(axis=1).sum()


def ball(spacing=0.05):
    distances = np.linalg.norm(np.mgrid[-24:25, -24:25, -24:25] * spacing, axis=0) - 0.99
    return Grid(distances.astype(np.float32), np.full(3, -24 * spacing), spacing)


@pytest.mark.parametrize(
    ("seed", "style"), list(enumerate(every_trait_value())), ids=[" ".join(s.values()) for s in every_trait_value()]
)
def test_every_style_is_one_clean_sheet_of_a_wearable_size(seed, style):
    mesh = make_garment(style, np.random.default_rng(seed))
    assert len(mesh.outline().discrete) == openings(style)
    assert mesh.euler_number == 2 - openings(style)
    assert mesh.body_count == 1
    assert mesh.is_winding_consistent
    assert mesh.face_normals[mesh.triangles_center[:, 2].argmin(), 2] < 0
    assert crossings(mesh) == 0
    assert 4_000 <= len(mesh.faces) <= 12_000
    assert 0.25 < mesh.extents.max() < 2
    if style["kind"] in ("jacket", "coat"):
        x, _, z = mesh.vertices.T
        assert np.abs(x[z > 0.04]).min() > 0.045 / 2 * mesh.extents.max()


def test_the_crossing_count_sees_a_crossing():
    sphere = trimesh.creation.icosphere(2)
    assert crossings(sphere + sphere.copy().apply_translation([0.5, 0.1, 0])) > 0


def test_a_seed_decides_the_garment():
    style = {"kind": "skirt", "length": "knee", "cut": "flared", "hem": "level"}
    first, again, other = (make_garment(style, np.random.default_rng(seed)) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.vertices, again.vertices)
    np.testing.assert_array_equal(first.faces, again.faces)
    assert np.abs(first.extents - other.extents).max() > 0.01


def test_faults_are_found():
    vertices, faces = contour(ball())
    band = trimesh.Trimesh(*largest_piece(*trim(vertices, faces, np.abs(vertices[:, 1]) - 0.52)), process=False)
    pierced = trimesh.Trimesh(*largest_piece(*trim(vertices, faces, vertices[:, 1] - 0.988)), process=False)
    assert find_fault(band, 2) is None
    assert find_fault(band, 3) == "wrong topology"
    assert find_fault(band.copy().apply_scale([1, 1, 0.02]), 2) == "sheets too close"
    assert find_fault(pierced, 1) == "a narrow opening"


def test_a_style_that_is_never_sound_raises(monkeypatch):
    monkeypatch.setattr(garment, "ATTEMPTS", 2)
    monkeypatch.setattr(garment, "LEAST_OPENING", 2.0)
    with pytest.raises(RuntimeError, match="poncho"):
        make_garment({"kind": "poncho", "length": "hip"}, np.random.default_rng(0))


def test_trimming_a_sphere_leaves_a_cap_of_the_right_area():
    vertices, faces = contour(ball())
    vertices, faces = largest_piece(*trim(vertices, faces, 0.31 - vertices[:, 1]))
    assert trimesh.Trimesh(vertices, faces).area == pytest.approx(2 * np.pi * 0.99 * (0.99 - 0.31), rel=0.005)
    np.testing.assert_allclose(vertices[Connectivity(faces).on_border, 1], 0.31)


def test_cloth_falls_onto_its_lining_without_stretching():
    lining = ball()
    vertices, faces = contour(lining)
    vertices, faces = largest_piece(*trim(vertices, faces, 0.6 - vertices[:, 1]))
    mesh = Connectivity(faces)
    vertices = mesh.even_out(vertices, 5)
    vertices[:, 1] = 1.0  # A flat disc that touches the top of the ball.
    held = np.repeat(np.hypot(vertices[:, [0]], vertices[:, [2]]) < 0.1, 3, axis=1).astype(float)
    draped = drape(vertices, mesh, lining, held, stiffness=0.03, gap=0.05)
    assert draped[mesh.on_border, 1].mean() < 0.9
    assert np.linalg.norm(draped, axis=1).min() > 0.98
    assert trimesh.Trimesh(draped, faces).area < 1.03 * trimesh.Trimesh(vertices, faces).area
