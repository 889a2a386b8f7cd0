import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist

from udiff_pipelines.evaluation.clouds import arrange
from udiff_pipelines.evaluation.transport import emd_matrix, emd_measure


def exact(a, b):
    return ot.emd2([], [], cdist(a, b), numItermax=10**7)


def assert_just_over(value, true):
    assert true * (1 - 1e-4) <= value <= true * 1.01


def test_two_single_points():
    assert emd_matrix([[[0, 0, 0]]], [[[0.1, 0, 0]]]) == pytest.approx(0.1)


@pytest.mark.parametrize("count", [2, 3, 15, 16, 17, 100, 333, 2048])
def test_agrees_with_an_exact_solver(count):
    rng = np.random.default_rng(count)
    a, b = rng.normal(size=(count, 3)), rng.uniform(-1.5, 1.5, size=(count, 3))
    assert_just_over(emd_matrix([a], [b]).item(), exact(a, b))


HARD_PAIRS = {
    "jittered": lambda a, b: (a, a[::-1] + 1e-3 * b),
    "far apart": lambda a, b: (a, b + 1000),
    "shifted copy": lambda a, b: (a, a + 0.01),
    "one point repeated": lambda a, b: (a, 0 * b),
    "two points repeated": lambda a, b: (0 * a, 0 * b + 1),
    "lattices": lambda a, b: (a.round(), b.round()),
    "a line": lambda a, b: (a * [1, 0, 0], b * [1, 0, 0]),
    "an outlier": lambda a, b: (np.vstack([a[1:], [500, 0, 0]]), np.vstack([b[1:], [500, 0, 0]])),
    "millimetres far from the origin": lambda a, b: (a * 1e-3 + 1e5, b * 1e-3 + 1e5),
}


@pytest.mark.parametrize("name", HARD_PAIRS)
def test_ties_and_extremes(name):
    a, b = HARD_PAIRS[name](*np.random.default_rng(0).normal(size=(2, 300, 3)))
    assert_just_over(emd_matrix([a], [b]).item(), exact(a, b))


def test_a_huge_shape_in_the_set_does_not_blur_the_others():
    a, b, c = np.random.default_rng(0).normal(size=(3, 200, 3))
    assert_just_over(emd_matrix([a], [b, 1e6 * c])[0, 0], exact(a, b))


def test_the_order_of_points_does_not_matter():
    a = np.random.default_rng(0).normal(size=(500, 3))
    assert emd_matrix([a], [a[::-1]]).item() == 0


@pytest.mark.parametrize("share", [-1, 0.5, 0.8, 0.95])
def test_stopping_early_gives_a_true_lower_bound(share):
    a, b = np.random.default_rng(0).normal(size=(2, 600, 3))
    b *= [2, 1, 0.5]
    true = exact(a, b)
    (bound,) = emd_measure(*arrange(a=[a], b=[b]))(np.array([0]), np.array([0]), share * true)
    assert share * true < bound <= true


@pytest.mark.parametrize(("n", "m", "cause"), [(4, 5, "one to one"), (20_000, 20_000, "at most")])
def test_unfit_clouds_are_refused(n, m, cause):
    with pytest.raises(ValueError, match=cause):
        emd_matrix(np.zeros((1, n, 3)), np.zeros((1, m, 3)))
