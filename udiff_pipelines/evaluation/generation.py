"""Scores of a set of generated shapes, each given as a cloud of points."""

from collections.abc import Callable, Sequence, Sized

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from tqdm import tqdm

from .chamfer import chamfer_matrix, chamfer_measure
from .clouds import Clouds, arrange, checked_clouds
from .neighbours import Measure, Search
from .transport import emd_measure

DISTANCES: dict[str, Callable[[Clouds, Clouds], Measure]] = {"cd": chamfer_measure, "emd": emd_measure}


def generation_metrics(
    generated: ArrayLike, reference: ArrayLike, distances: Sequence[str] = ("cd", "emd"), progress: bool = False
) -> dict[str, float]:
    """COV, MMD and 1-NNA of two (S, N, 3) sets of clouds, taken as they are, under each of the distances.

    The keys are `cov_cd`, `mmd_cd`, `nna_cd`, `cov_emd` and so on. Shares are fractions, and distances are unscaled.
    """
    ours, theirs = arrange(generated=generated, reference=reference)
    measures = {name: _distance(name) for name in distances}
    for measure in measures.values():
        measure(ours, theirs)  # Refuses unfit clouds before any of the long work.
    scores: dict[str, float] = {}
    for name, measure in measures.items():
        scores |= set_scores(ours, theirs, measure, name, progress)
    return scores


def set_scores[Shapes: Sized](
    generated: Shapes,
    reference: Shapes,
    measure: Callable[[Shapes, Shapes], Measure],
    name: str,
    progress: bool = False,
) -> dict[str, float]:
    """`cov_NAME`, `mmd_NAME` and `nna_NAME` under any distance. In 1-NNA a tie goes to the other set."""
    passes = 4 * len(generated) + 3 * len(reference)
    with tqdm(total=passes, desc=name.upper(), disable=not progress, leave=False) as bar:

        def search(a: Shapes, b: Shapes, within: bool) -> Search:
            return Search(measure(a, b), len(a), len(b), within, tick=bar.update)

        across = search(generated, reference, within=False)
        covered, to_reference = across.nearest(axis=1)
        _, to_generated = across.nearest(axis=0)
        own_set_is_nearer = [
            search(generated, generated, within=True).has_nearer(to_reference),
            search(reference, reference, within=True).has_nearer(to_generated),
        ]
    return {
        f"cov_{name}": len(np.unique(covered)) / len(reference),
        f"mmd_{name}": float(to_generated.mean()),
        f"nna_{name}": float(np.concatenate(own_set_is_nearer).mean()),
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
