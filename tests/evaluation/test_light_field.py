from math import factorial

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from udiff_pipelines.evaluation import light_field as lfd
from udiff_pipelines.evaluation.neighbours import full_matrix


def distances(a, b):
    return full_matrix(lfd.light_field_measure(a, b), len(a), len(b))


def test_region_terms_are_zernike_moments():
    y, x = np.mgrid[-1:1:400j, -1:1:400j]
    mask = ((abs(x) < 0.7) & (abs(y) < 0.2)) | (np.hypot(x - 0.3, y - 0.3) < 0.35)
    z = (x + 1j * y)[mask]
    z -= z.mean()
    radius = abs(z) / abs(z).max()
    expected = []
    for n, m in [(order, turns) for order in range(1, 11) for turns in range(order % 2, order + 1, 2)]:
        radial = sum(
            (-1) ** k * factorial(n - k) * radius ** (n - 2 * k)
            / (factorial(k) * factorial((n + m) // 2 - k) * factorial((n - m) // 2 - k))
            for k in range((n - m) // 2 + 1)
        )  # fmt: skip
        expected.append(abs(np.mean(radial * np.exp(-1j * m * np.angle(z)))))
    np.testing.assert_allclose(lfd.silhouette_terms(mask)[:35], expected, atol=0.012)


def test_contour_terms_count_lobes():
    y, x = np.mgrid[-1:1:300j, -1:1:300j]
    flower = np.hypot(x, y) < 0.6 * (1 + 0.3 * np.cos(5 * np.arctan2(y, x) + 1))
    np.testing.assert_allclose(lfd.silhouette_terms(flower)[35:], 0.15 * np.eye(10)[4], atol=0.006)


def test_an_empty_silhouette_has_no_terms():
    assert not lfd.silhouette_terms(np.zeros((8, 8), bool)).any()


def test_sixty_turns_permute_the_ten_views():
    turns = lfd._turns()
    assert len(np.unique(turns, axis=0)) == 60
    assert (np.sort(turns, axis=1) == np.arange(10)).all()


def test_the_distance_is_the_least_sum_over_fields_and_turns():
    a, b = np.random.default_rng(0).random((2, 10, 10, 45))
    sums = [abs(ours - theirs[turn]).sum() for ours in a for theirs in b for turn in lfd._turns()]
    assert distances(a[None], b[None]).item() == pytest.approx(min(sums), rel=1e-5)


def test_a_turned_and_scaled_copy_is_nearest():
    shapes = [
        trimesh.creation.box((1, 0.6, 0.3)),
        trimesh.creation.cone(0.4, 1),
        trimesh.creation.torus(1, 0.3),
        trimesh.creation.cylinder(0.15, 1),
    ]
    turn = Rotation.from_rotvec((0.5, -1.1, 0.7))
    copies = [trimesh.Trimesh(turn.apply(np.array(shape.vertices)) * 40 + 7, shape.faces) for shape in shapes]
    matrix = distances(*(np.array([lfd.light_field(mesh) for mesh in meshes]) for meshes in (shapes, copies)))
    assert (np.diag(matrix) < 0.5 * np.sort(matrix, axis=1)[:, 1]).all()
