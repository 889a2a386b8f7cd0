import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from udiff_pipelines.evaluation.generation import (
    generation_metrics,
    nearest_shapes,
    total_mutual_difference,
    unidirectional_hausdorff,
)
from udiff_pipelines.evaluation.transport import emd_matrix


def ellipsoids(count, seed, points=96):
    rng = np.random.default_rng(seed)
    clouds = rng.normal(size=(count, points, 3))
    return clouds / np.linalg.norm(clouds, axis=2, keepdims=True) * rng.uniform(0.05, 0.5, (count, 1, 3))


def chamfer(a, b):
    squared = cdist(a, b, "sqeuclidean")
    return squared.min(axis=0).mean() + squared.min(axis=1).mean()


def exact_emd(a, b):
    costs = cdist(a, b)
    return costs[linear_sum_assignment(costs)].mean()


def by_definition(generated, reference, distance):
    pool, count = [*generated, *reference], len(generated)
    matrix = np.array([[np.inf if a is b else distance(a, b) for b in pool] for a in pool])
    across, is_generated = matrix[:count, count:], np.arange(len(pool)) < count
    coverage = len(set(across.argmin(axis=1))) / len(reference)
    return coverage, across.min(axis=0).mean(), (is_generated[matrix.argmin(axis=1)] == is_generated).mean()


@pytest.mark.parametrize(("count", "reference_count"), [(1, 1), (1, 5), (25, 14)])
def test_pruned_search_matches_the_definitions(count, reference_count):
    generated, reference = ellipsoids(count, 0), ellipsoids(reference_count, 1, points=70)
    scores = generation_metrics(generated, reference, ["cd"])
    assert list(scores) == ["cov_cd", "mmd_cd", "nna_cd"]
    assert list(scores.values()) == pytest.approx(by_definition(generated, reference, chamfer), rel=1e-5)


def test_both_distances_by_default():
    generated, reference = ellipsoids(12, 2), ellipsoids(9, 3)
    scores = generation_metrics(generated, reference)
    assert list(scores) == ["cov_cd", "mmd_cd", "nna_cd", "cov_emd", "mmd_emd", "nna_emd"]
    assert list(scores.values())[3:] == pytest.approx(by_definition(generated, reference, exact_emd), rel=0.01)


def test_pruning_never_changes_the_nearest_by_emd():
    queries, pool = ellipsoids(8, 0, points=300), ellipsoids(20, 1, points=300)
    matrix = emd_matrix(queries, pool)
    indices, distances = nearest_shapes(queries, pool, "emd")
    np.testing.assert_array_equal(indices, matrix.argmin(axis=1))
    np.testing.assert_array_equal(distances, matrix.min(axis=1))


def test_a_copy_of_the_reference_is_never_told_apart():
    shapes = ellipsoids(6, 0)
    assert list(generation_metrics(shapes, shapes).values()) == [1, 0, 0] * 2


def test_a_collapsed_generator_covers_one_reference():
    scores = generation_metrics(ellipsoids(1, 0).repeat(8, axis=0) + 5, ellipsoids(8, 1), ["cd"])
    assert (scores["cov_cd"], scores["nna_cd"]) == (1 / 8, 1)


def test_nearest_shapes():
    queries, pool = ellipsoids(5, 0), ellipsoids(30, 1)
    matrix = np.array([[chamfer(a, b) for b in pool] for a in queries])
    indices, distances = nearest_shapes(queries, pool)
    np.testing.assert_array_equal(indices, matrix.argmin(axis=1))
    np.testing.assert_allclose(distances, matrix.min(axis=1), rtol=1e-5)


def test_uhd_looks_only_from_the_partial_shape():
    completions = [[[0, 0, 0], [1, 0.1, 0], [9, 9, 9]], [[0, 0.3, 0], [1, 0, 0], [9, 9, 9]]]
    assert unidirectional_hausdorff([[0, 0, 0], [1, 0, 0]], completions) == pytest.approx(0.2)


def test_tmd():
    a, b, c = completions = ellipsoids(3, 0)
    assert total_mutual_difference(completions) == pytest.approx(chamfer(a, b) + chamfer(a, c) + chamfer(b, c))
    with pytest.raises(ValueError, match="two completions"):
        total_mutual_difference(completions[:1])


def test_unknown_distance():
    with pytest.raises(ValueError, match="Choose from: cd"):
        generation_metrics(ellipsoids(1, 0), ellipsoids(1, 0), ["hausdorff"])
