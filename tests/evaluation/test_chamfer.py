import numpy as np
import pytest
from scipy.spatial import KDTree

from udiff_pipelines.evaluation.chamfer import chamfer_matrix, chamfer_measure
from udiff_pipelines.evaluation.clouds import arrange


def by_trees(a, b):
    return (KDTree(b).query(a)[0] ** 2).mean() + (KDTree(a).query(b)[0] ** 2).mean()


@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 40), (15, 17), (16, 256), (257, 1000), (2048, 2048)])
def test_agrees_with_kd_trees(n, m):
    rng = np.random.default_rng(n)
    a, b = rng.normal(size=(2, n, 3)), rng.uniform(-1, 3, size=(3, m, 3))
    np.testing.assert_allclose(chamfer_matrix(a, b), [[by_trees(x, y) for y in b] for x in a], rtol=1e-5)


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e8)])
def test_any_units_and_origin(scale, shift):
    a, b = np.random.default_rng(0).normal(size=(2, 1, 100, 3)) * scale + shift
    np.testing.assert_allclose(chamfer_matrix(a, b)[0, 0], by_trees(a[0], b[0]), rtol=1e-5)


def test_is_squared_and_not_halved():
    assert chamfer_matrix([[[0, 0, 0]]], [[[0.1, 0, 0]]]) == pytest.approx(0.02)
    assert chamfer_matrix(np.ones((1, 50, 3)), np.ones((1, 9, 3))) == 0


@pytest.mark.parametrize("share", [-1, 0.3, 0.9, 1.01])
def test_stopping_early_gives_a_bound_over_the_limit(share):
    a, b = np.random.default_rng(0).normal(size=(2, 1, 500, 3))
    b += 1
    true = by_trees(a[0], b[0])
    (value,) = chamfer_measure(*arrange(a=a, b=b))(np.array([0]), np.array([0]), share * true)
    assert min(share, 0.99999) * true < value < 1.00001 * true


@pytest.mark.parametrize(
    ("clouds", "cause"),
    [
        (np.zeros((5, 3)), "shape"),
        (np.zeros((0, 5, 3)), "empty"),
        (np.zeros((2, 5, 2)), "shape"),
        (np.full((1, 2, 3), np.nan), "not finite"),
        (np.zeros((10_001, 1, 3)), "limit"),
    ],
)
def test_bad_clouds_are_refused(clouds, cause):
    with pytest.raises(ValueError, match=cause):
        chamfer_matrix(np.zeros((1, 4, 3)), clouds)
