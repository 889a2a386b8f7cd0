"""Scores of a set of generated shapes, each given as a cloud of points."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from .chamfer import chamfer_matrix, chamfer_measure
from .clouds import Clouds, arrange, checked_clouds
from .neighbours import Measure, Search

DISTANCES: dict[str, Callable[[Clouds, Clouds], Measure]] = {"cd": chamfer_measure}


def generation_metrics(
    generated: ArrayLike, reference: ArrayLike, distances: Sequence[str] = tuple(DISTANCES)
) -> dict[str, float]:
    """COV, MMD and 1-NNA of two (S, N, 3) sets of clouds, taken as they are, under each of the distances.

    The keys are `cov_cd`, `mmd_cd`, `nna_cd` and so on. Shares are fractions, and distances are unscaled.
    """
    measures = {name: _distance(name) for name in distances}
    ours, theirs = arrange(generated=generated, reference=reference)
    across = {name: measure(ours, theirs) for name, measure in measures.items()}
    scores: dict[str, float] = {}
    for name, measure in measures.items():
        three = set_scores(across[name], measure(ours, ours), measure(theirs, theirs), len(ours), len(theirs))
        scores |= {f"{metric}_{name}": value for metric, value in three.items()}
    return scores


def set_scores(
    across: Measure, among_generated: Measure, among_reference: Measure, generated: int, reference: int
) -> dict[str, float]:
    """`cov`, `mmd` and `nna` for sets of these sizes, under any distance. In 1-NNA a tie goes to the other set."""
    search = Search(across, generated, reference)
    covered, to_reference = search.nearest(axis=1)
    _, to_generated = search.nearest(axis=0)
    stays_home = [
        Search(among_generated, generated, generated, within=True).has_nearer(to_reference),
        Search(among_reference, reference, reference, within=True).has_nearer(to_generated),
    ]
    return {
        "cov": len(np.unique(covered)) / reference,
        "mmd": float(to_generated.mean()),
        "nna": float(np.concatenate(stays_home).mean()),
    }


def nearest_shapes(queries: ArrayLike, pool: ArrayLike, distance: str = "cd") -> tuple[np.ndarray, np.ndarray]:
    """For each of (Q, N, 3) clouds, the index of the nearest of (S, M, 3) clouds, and the distance to it."""
    measure = _distance(distance)
    rows, columns = arrange(queries=queries, pool=pool)
    return Search(measure(rows, columns), len(rows), len(columns)).nearest(axis=1)


def unidirectional_hausdorff(partial: ArrayLike, completions: ArrayLike) -> float:
    """UHD: the largest distance from (P, 3) partial points to a completion, averaged over (K, N, 3) completions."""
    (partial,) = checked_clouds(np.asarray(partial)[None], "partial[None]")
    return float(
        np.mean([KDTree(cloud).query(partial)[0].max() for cloud in checked_clouds(completions, "completions")])
    )


def total_mutual_difference(completions: ArrayLike) -> float:
    """TMD: 2 / (K - 1) times the sum of Chamfer distances over the pairs of (K, N, 3) completions."""
    completions = checked_clouds(completions, "completions")
    if len(completions) < 2:
        raise ValueError("TMD needs at least two completions of a shape.")
    return float(chamfer_matrix(completions, completions).sum() / (len(completions) - 1))


def _distance(name: str) -> Callable[[Clouds, Clouds], Measure]:
    if name not in DISTANCES:
        raise ValueError(f"Unknown distance {name!r}. Choose from: {', '.join(DISTANCES)}.")
    return DISTANCES[name]
