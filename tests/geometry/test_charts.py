import numpy as np
import pytest
import trimesh
from texturing_shapes import flat, scroll, sheet, surface_colours, tube

from udiff_pipelines.geometry import charts
from udiff_pipelines.geometry.charts import unwrap
from udiff_pipelines.geometry.frame import Frame
from udiff_pipelines.geometry.topology import mesh_topology


def ramp():
    """Three turns of a spiral ramp: one patch that faces up, and lies over itself."""
    return sheet(lambda u, v: ((1 + v) * np.sin(19 * u), 1.5 * u, (1 + v) * np.cos(19 * u)), 90, 4)


def badly_wound():
    mesh = tube()
    is_flipped = np.random.default_rng(0).random((len(mesh.faces), 1)) < 0.5
    return trimesh.Trimesh(mesh.vertices, np.where(is_flipped, mesh.faces[:, ::-1], mesh.faces))


def two_sided():
    mesh = tube()
    return trimesh.Trimesh(mesh.vertices, np.vstack([mesh.faces, mesh.faces[:, ::-1]]))


def soup():
    corners = np.random.default_rng(0).normal(size=(300, 1, 3)) + np.random.default_rng(1).normal(0, 0.2, (300, 3, 3))
    return trimesh.Trimesh(corners.reshape(-1, 3), np.arange(900).reshape(-1, 3))


def moebius():
    def surface(u, v):
        radius = 1 + (v - 0.5) * np.cos(np.pi * u)
        return radius * np.cos(2 * np.pi * u), (v - 0.5) * np.sin(np.pi * u), radius * np.sin(2 * np.pi * u)

    return sheet(surface, 40, 4)


def faulty():
    """With a fin on an edge, a face that is a line, one that is a point, and a far vertex that nothing uses."""
    box = trimesh.creation.box()
    vertices = np.vstack([box.vertices, [[2, 0, 0], [1e6, 0, 0]]])
    return trimesh.Trimesh(
        vertices, np.vstack([box.faces, [[*box.faces[0, :2], 8], [0, 0, 1], [2, 2, 2]]]), process=False
    )


@pytest.mark.parametrize(
    "make", [flat, tube, scroll, ramp, badly_wound, two_sided, soup, moebius, faulty, trimesh.creation.torus]
)
def test_every_point_reads_back_what_was_painted_at_its_place(make):
    mesh = make(1, 0.4) if make is trimesh.creation.torus else make()
    atlas = unwrap(mesh, 256)
    painted = atlas.textured(((atlas.at_texels(atlas.points) + 0.5) * 255).round().clip(0, 255).astype(np.uint8))

    assert np.array_equal(painted.triangles, mesh.triangles)
    np.testing.assert_allclose(np.linalg.norm(painted.vertex_normals, axis=1), 1)
    assert 0 < painted.visual.uv.min() <= painted.visual.uv.max() < 1
    points, colours = surface_colours(painted)
    expected = (Frame.around(mesh.triangles.reshape(-1, 3)).to_unit(points) + 0.5) * 255
    assert np.abs(colours - expected).max() < 2.5


def test_texels_are_spread_evenly_and_fill_much_of_the_texture():
    sphere = trimesh.creation.icosphere(3)
    atlas = unwrap(sphere, 256)
    areas = trimesh.triangles.area(np.dstack([atlas.uv, np.zeros((len(atlas.uv), 3))]))
    assert areas.sum() > 0.45
    assert (areas / sphere.area_faces).min() > 0.4 * (areas / sphere.area_faces).max()


def test_seams_change_neither_the_topology_nor_the_shading():
    atlas = unwrap(trimesh.creation.icosphere(2), 64)
    painted = atlas.textured(np.zeros((len(atlas.face_of), 3), np.uint8))
    assert mesh_topology(painted).is_clean(0)
    np.testing.assert_allclose(painted.vertex_normals, painted.vertices, atol=0.03)


def test_the_texture_grows_for_a_mesh_in_many_pieces():
    assert len(unwrap(soup(), 64).nearest) == 256
    assert len(unwrap(two_sided(), 64).nearest) == 64


def test_bad_input_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="needs from 1"):
        unwrap(trimesh.Trimesh())
    with pytest.raises(ValueError, match="no area"):
        unwrap(trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [2, 0, 0]], [[0, 1, 2]]))
    with pytest.raises(ValueError, match="not finite"):
        unwrap(trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [0, np.nan, 0]], [[0, 1, 2]], process=False))
    with pytest.raises(ValueError, match="texels wide"):
        unwrap(tube(), 8192)
    monkeypatch.setattr(charts, "MAX_RESOLUTION", 64)
    with pytest.raises(ValueError, match="too many pieces"):
        unwrap(soup(), 64)
