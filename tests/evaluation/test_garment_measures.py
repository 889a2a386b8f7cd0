import numpy as np
import pytest
import trimesh

from udiff_pipelines.data.garments.garment import make_garment
from udiff_pipelines.data.garments.style import random_style
from udiff_pipelines.evaluation.garments import mean_absolute_curvature, measurable, measure_style


@pytest.fixture(scope="module")
def garments():
    rngs = [np.random.default_rng(seed) for seed in range(5000, 5050)]
    styles = [random_style(rng) for rng in rngs]
    return [(measurable(style), make_garment(style, rng)) for style, rng in zip(styles, rngs, strict=True)]


def tube(radius, height, columns=160, rows=40):
    """An open tube whose radius is a function of the angle and of the share of the way down."""
    down, angle = np.meshgrid(np.linspace(0, 1, rows), np.arange(columns) * 2 * np.pi / columns, indexing="ij")
    radii = radius(angle, down)
    vertices = np.stack([radii * np.sin(angle), -height * down, radii * np.cos(angle)], axis=-1).reshape(-1, 3)
    index = np.arange(rows * columns).reshape(rows, columns)
    right = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], index[1:], right[1:], right[:-1]], axis=-1).reshape(-1, 4)
    return trimesh.Trimesh(vertices, trimesh.geometry.triangulate_quads(quads))


def pierced(mesh, rng):
    centres = mesh.triangles_center
    holes = centres[rng.choice(len(centres), 6)]
    keep = np.linalg.norm(centres[:, None] - holes, axis=2).min(axis=1) > 0.012 * mesh.extents.max()
    return trimesh.Trimesh(mesh.vertices, mesh.faces[keep], process=False)


@pytest.mark.parametrize("has_holes", [False, True])
def test_synthetic_garments_measure_as_their_styles(garments, has_holes):
    rng = np.random.default_rng(0)
    pairs = [(wanted, measure_style(pierced(mesh, rng) if has_holes else mesh)) for wanted, mesh in garments]
    for trait, least in {"kind": 0.96, "sleeves": 0.9, "length": 0.9, "cut": 0.8}.items():
        assert np.mean([found.get(trait) == wanted[trait] for wanted, found in pairs if trait in wanted]) >= least


@pytest.mark.parametrize(
    ("height", "flare", "pleats", "length", "cut"),
    [
        (0.35, 0.1, 0, "mini", "a-line"),
        (0.55, 0.3, 0, "knee", "flared"),
        (0.75, 0.1, 24, "midi", "pleated"),
        (0.95, 0.0, 0, "maxi", "straight"),
    ],
)
def test_skirts_made_by_formula(height, flare, pleats, length, cut):
    def radius(angle, down):
        hips = 0.13 + 0.03 * np.minimum(down * height / 0.15, 1)
        return hips + flare * height * down + 0.012 * down * np.sin(pleats * angle)

    assert measure_style(tube(radius, height).apply_scale(37)) == {"kind": "skirt", "length": length, "cut": cut}


def test_other_shapes_are_unknown():
    sphere = trimesh.creation.icosphere(3)
    bowl = trimesh.Trimesh(sphere.vertices, sphere.faces[sphere.triangles_center[:, 1] < 0.3])
    for mesh in (sphere, bowl, trimesh.Trimesh()):
        assert measure_style(mesh) == {"kind": "unknown"}


def test_torn_garments_still_get_an_answer(garments):
    rng = np.random.default_rng(0)
    for _, mesh in garments:
        keep = np.sin(mesh.triangles_center @ rng.normal(size=3) * 12) < 0.5
        assert "kind" in measure_style(trimesh.Trimesh(mesh.vertices, mesh.faces[keep], process=False))


def test_measurable_keeps_only_what_geometry_tells():
    assert measurable({"kind": "leggings", "length": "full"}) == {"kind": "trousers", "length": "full", "cut": "fitted"}
    assert measurable({"kind": "top", "neckline": "v", "cut": "loose"}) == {"kind": "top"}


@pytest.mark.parametrize("subdivisions", [4, 6])
def test_curvature_of_a_sphere(subdivisions):
    assert mean_absolute_curvature(trimesh.creation.icosphere(subdivisions, 3.0)) == pytest.approx(2.2, rel=0.03)


@pytest.mark.parametrize("columns", [120, 600])
def test_curvature_of_a_fluted_tube_whatever_its_triangles_and_winding(columns):
    mesh = tube(lambda angle, down: 0.3 + 0.02 * np.sin(8 * angle), 1 / 1.1, columns)
    mesh.faces = np.where(np.arange(len(mesh.faces))[:, None] % 3, mesh.faces, mesh.faces[:, ::-1])
    waves = 8 * np.linspace(0, 2 * np.pi, 4000, endpoint=False)
    radius, slope, bend = 0.3 + 0.02 * np.sin(waves), 0.16 * np.cos(waves), -1.28 * np.sin(waves)
    speed = np.hypot(radius, slope)
    exact = np.average(np.abs(radius**2 + 2 * slope**2 - radius * bend) / speed**3 / 2, weights=speed)
    assert mean_absolute_curvature(mesh) == pytest.approx(exact, rel=0.06)
