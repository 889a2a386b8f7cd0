import numpy as np
import pytest
import trimesh

from udiff_pipelines.evaluation.surface import distance_to_surface, surface_error


def square(width, height=0.0):
    corners = [[0, 0, height], [width, 0, height], [width, 1, height], [0, 1, height]]
    return trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3]])


def test_parallel_squares():
    assert surface_error(square(1), square(1, height=0.002), 500) == pytest.approx(2)
    assert surface_error(square(1), square(1), 500) == pytest.approx(0, abs=1e-9)


def test_both_directions_are_averaged():
    # Half of the wider square overhangs, by 0.05 on average. The narrower lies in it.
    assert surface_error(square(0.1), square(0.2)) == pytest.approx(1000 * 0.05 / 2 / 2, rel=0.04)


def test_distances_match_trimesh_on_uneven_triangles():
    rng = np.random.default_rng(0)
    triangles = rng.uniform(-0.4, 0.4, (60, 1, 3)) + rng.normal(size=(60, 3, 3)) * rng.choice([0.01, 0.2], (60, 1, 1))
    soup = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles))
    points = rng.uniform(-0.6, 0.6, (1500, 3))
    assert distance_to_surface(points, soup) == pytest.approx(trimesh.proximity.closest_point_naive(soup, points)[1])


def test_mesh_without_area_is_refused():
    with pytest.raises(ValueError, match="reference has no area"):
        surface_error(square(1), trimesh.Trimesh())
