import numpy as np
import pytest
import trimesh
from tiny import tube

from udiff_pipelines.geometry.sides import DEEPEST, sheet_distances

POINTS = np.random.default_rng(0).uniform(-0.5, 0.5, (20_000, 3))


def soup(mesh):
    """Separate triangles, half of them turned over."""
    faces = np.arange(3 * len(mesh.faces)).reshape(-1, 3)
    faces[::2] = faces[::2, ::-1]
    return trimesh.Trimesh(mesh.triangles.reshape(-1, 3), faces, process=False)


@pytest.mark.parametrize("mesh", [tube(), trimesh.Trimesh(tube().vertices, tube().faces[:, ::-1]), soup(tube())])
def test_a_tube_has_the_same_distances_however_it_is_wound(mesh):
    across, past = np.hypot(POINTS[:, 0], POINTS[:, 2]) - 0.25, np.abs(POINTS[:, 1]) - 0.4
    found, distance = sheet_distances(mesh, POINTS, 0.06), np.hypot(across, past.clip(min=0))
    assert np.isnan(found[distance > 0.061]).all()
    near = distance < 0.055
    assert np.abs(found[near, 0] - across[near]).max() < 2e-3
    assert np.quantile(np.abs(found[near, 1] - past[near].clip(min=-DEEPEST)), 0.98) < 1e-3


def test_a_closed_surface_has_no_border():
    found = sheet_distances(trimesh.creation.icosphere(4, 0.3), POINTS, 1)
    assert np.abs(found[:, 0] - (np.linalg.norm(POINTS, axis=1) - 0.3)).max() < 2e-3
    assert (found[:, 1] == -DEEPEST).all()
