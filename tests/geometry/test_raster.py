import numpy as np
import pytest
import trimesh
from scipy import ndimage

from udiff_pipelines.geometry.raster import MAX_SIDE, rasterize, sample_image

SQUARE = np.array([[0, 1, 2], [0, 2, 3]])


def test_depths_and_faces_agree_with_ray_casting():
    mesh = trimesh.creation.torus(10, 4, 12, 8)
    mesh.apply_transform(trimesh.transformations.euler_matrix(0.9, 0.3, 0.1)).apply_translation([16, 16, 30])
    seen = rasterize(mesh.vertices, mesh.faces, 32, 32)

    rows, columns = np.indices((32, 32)).reshape(2, -1)
    origins = np.c_[columns + 0.5, rows + 0.5, np.zeros(len(rows))]
    hits, rays, faces = mesh.ray.intersects_location(origins, np.tile([0, 0, 1.0], (len(rows), 1)), multiple_hits=False)
    assert set(rays) == set(np.flatnonzero(seen.mask))
    assert np.array_equal(seen.face.ravel()[rays], faces)
    np.testing.assert_allclose(seen.depth.ravel()[rays], hits[:, 2], atol=1e-4)
    np.testing.assert_allclose(seen.interpolate(mesh.vertices, mesh.faces), hits[rays.argsort()], atol=1e-4)


@pytest.mark.parametrize("faces", [SQUARE, SQUARE[:, ::-1]])
def test_pixels_on_a_shared_edge_are_drawn_whichever_way_faces_are_wound(faces):
    assert rasterize(np.array([[-4, -4, 0], [12, -4, 0], [12, 12, 0], [-4, 12, 0]]), faces, 8, 8).mask.all()


def test_perspective_weights_give_points_that_project_to_their_pixels():
    corners = np.array([[-1, -1, 2], [1, -1, 5], [1, 1, 5], [-1, 1, 2]], float)
    seen = rasterize(np.c_[corners[:, :2] / corners[:, 2:] * 30 + 16, corners[:, 2]], SQUARE, 32, 32, perspective=True)
    points = seen.interpolate(corners, SQUARE)
    np.testing.assert_allclose(
        points[:, :2] / points[:, 2:] * 30 + 16, np.argwhere(seen.mask)[:, ::-1] + 0.5, atol=1e-3
    )
    np.testing.assert_allclose(points[:, 2], seen.depth[seen.mask], atol=1e-4)


def test_sampling_agrees_with_scipy_and_repeats():
    rng = np.random.default_rng(0)
    image, uv = rng.integers(0, 256, (7, 11, 1), np.uint8), rng.uniform(-2, 3, (500, 2))
    places = [(1 - uv[:, 1]) * 7 - 0.5, uv[:, 0] * 11 - 0.5]
    expected = ndimage.map_coordinates(image[..., 0].astype(float), places, order=1, mode="grid-wrap")
    assert np.abs(sample_image(image, uv)[:, 0] - expected).max() < 0.51


@pytest.mark.parametrize(
    ("points", "faces", "side", "message"),
    [
        (np.zeros((3, 3)), [[0, 1, 3]], 8, "doesn't exist"),
        (np.full((3, 3), np.nan), [[0, 1, 2]], 8, "finite"),
        (np.zeros((3, 3)), [[0, 1, 2]], MAX_SIDE + 1, "sides"),
    ],
)
def test_bad_input_is_refused(points, faces, side, message):
    with pytest.raises(ValueError, match=message):
        rasterize(points, np.array(faces), side, side)
