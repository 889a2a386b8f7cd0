"""Scores for reconstructed surfaces, each against its own ground truth."""

import logging
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np
import trimesh
from scipy.spatial import KDTree
from tqdm import tqdm

from ..data.dataset import Shape
from ..geometry.frame import Frame
from ..geometry.sampling import surface_points
from ..geometry.threads import thread_count
from .benchmark import NORMALISATIONS, Settings
from .report import Report
from .sources import Stored, stored_shapes

logger = logging.getLogger(__name__)

POINTS = 100_000
THRESHOLDS = (0.005, 0.01)

_NORMAL_NEIGHBOURS = 16
# Each score's heading, and the factor that it is shown with.
_COLUMNS = {
    "chamfer_l1_mean": ("Chamfer-L1 x1e3, mean", 1e3),
    "chamfer_l1_median": ("median", 1e3),
    "chamfer_l2_mean": ("Chamfer-L2 x1e4, mean", 1e4),
    "chamfer_l2_median": ("median", 1e4),
    "normal_consistency": ("Normal consistency %", 100),
    **{f"f_score_{threshold}": (f"F-score {threshold} %", 100) for threshold in THRESHOLDS},
}

Scores = dict[str, float]


@dataclass(frozen=True)
class ReconstructionReport(Report):
    """A report that also has the sampling floor, each shape's own scores, and the cause of each failure."""

    floor: Scores = field(default_factory=dict)
    shapes: dict[str, Scores] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        table = score_table({self.settings["source"]: self.scores, "Sampling floor": self.floor})
        facts = ", ".join(f"{name.replace('_', ' ')}: {value}" for name, value in self.settings.items())
        return f"{table}\n\n{facts}"


def evaluate_reconstruction(source: str, reference: Path, settings: Settings) -> ReconstructionReport:
    """Score each reference shape against the result of the same name, whatever its suffix.

    Both are placed by the reference's frame. A result that is missing, unreadable or empty gets `failure_scores`.
    """
    if settings.count or settings.prompts or settings.captions or settings.steps or settings.guidance_scale:
        raise ValueError("Reconstruction scores every reference shape. It takes no count, prompts, steps or guidance.")
    references, results = stored_shapes(reference, settings.split), stored_shapes(Path(source), settings.split)
    names = _partners(references, results)
    shapes, floors, failures = {}, [], {}
    for name, load in tqdm(references.items(), unit="shape", disable=not settings.progress, leave=False):
        truth = load()
        try:
            frame = NORMALISATIONS[settings.normalisation](truth)
            floors.append(reconstruction_metrics(truth, truth, frame, settings.points, settings.seed))
        except ValueError as error:
            raise ValueError(f"Can't score against {name}. {error}") from error
        try:
            if name not in names:
                raise ValueError("There is no result of this name.")
            shapes[name] = reconstruction_metrics(results[names[name]](), truth, frame, settings.points, settings.seed)
        except (ValueError, OSError) as error:
            logger.warning("%s counts as a failure. %s", name, error)
            shapes[name], failures[name] = failure_scores(truth, frame), str(error)
    facts = {"source": source, "reference": str(reference), "shapes": len(shapes), "points": settings.points}
    facts |= {"normalisation": settings.normalisation, "seed": settings.seed}
    scores = summarise(list(shapes.values()), len(failures))
    return ReconstructionReport("reconstruction", scores, facts, summarise(floors), shapes, failures)


def reconstruction_metrics(
    shape: Shape, reference: Shape, frame: Frame | None = None, points: int = POINTS, seed: int = 0
) -> Scores:
    """Chamfer-L1 and -L2, normal consistency and F-scores, in a frame which by default is the reference's unit frame.

    The two shapes are sampled independently, so a shape against itself gives the sampling floor.
    """
    frame = frame or Frame.around(reference.bounds)
    rng = np.random.default_rng(seed)
    truth, ours = (_oriented_points(each, frame, points, rng) for each in (reference, shape))
    ways = []
    for (starts, start_normals), (ends, end_normals) in ((ours, truth), (truth, ours)):
        distances, nearest = KDTree(ends, balanced_tree=False).query(starts, workers=thread_count())
        cosines = np.abs(np.vecdot(start_normals, end_normals[nearest]))
        ways.append([each.mean() for each in (distances, distances**2, cosines, *(distances < t for t in THRESHOLDS))])
    precision, recall = np.array(ways)[:, 3:]
    f_scores = 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
    return _named(*np.mean(ways, axis=0)[:3], *f_scores)


def failure_scores(reference: Shape, frame: Frame) -> Scores:
    """As if every point were as far off as the reference's box is long from corner to corner."""
    diagonal = np.linalg.norm(np.ptp(reference.bounds, axis=0)) / frame.scale
    return _named(diagonal, diagonal**2, 0, *np.zeros(len(THRESHOLDS)))


def summarise(shapes: list[Scores], failures: int = 0) -> Scores:
    """The mean of each score over the shapes, and the median too for Chamfer distances."""
    summary: Scores = {}
    for name in shapes[0]:
        values = [scores[name] for scores in shapes]
        if name.startswith("chamfer"):
            summary |= {f"{name}_mean": float(np.mean(values)), f"{name}_median": float(np.median(values))}
        else:
            summary[name] = float(np.mean(values))
    return summary | {"failures": failures}


def score_table(methods: dict[str, Scores]) -> str:
    """Markdown, with a row for each method's summary."""
    rows = [["Method", *(heading for heading, _ in _COLUMNS.values()), "Failures"]]
    for method, scores in methods.items():
        cells = [f"{scores[name] * factor:.{2 if factor == 100 else 3}f}" for name, (_, factor) in _COLUMNS.items()]
        rows.append([method, *cells, str(scores["failures"])])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in rows)


def _named(*values: float | np.floating) -> Scores:
    names = ["chamfer_l1", "chamfer_l2", "normal_consistency", *(f"f_score_{threshold}" for threshold in THRESHOLDS)]
    return dict(zip(names, map(float, values), strict=True))


def _partners(references: Stored, results: Stored) -> dict[str, str]:
    """The name of the result for each reference that has one."""
    if len(references) == len(results) == 1:
        return dict(zip(references, results, strict=True))
    by_stem: dict[str, list[str]] = {}
    for name in results:
        by_stem.setdefault(_stem(name), []).append(name)
    partners = {}
    for name in references:
        found = [name] if name in results else by_stem.get(_stem(name), [])
        if len(found) > 1:
            raise ValueError(f"{' and '.join(found)} could each be the result for {name}. Keep one of them.")
        if found:
            partners[name] = found[0]
    if not partners:
        raise ValueError(f"No result has the name of a reference shape, such as {next(iter(references))}.")
    return partners


def _stem(name: str) -> str:
    """The name without its suffix, but with its place in an array of shapes."""
    return name if name.endswith("]") else str(PurePosixPath(name).with_suffix(""))


def _oriented_points(shape: Shape, frame: Frame, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` points in the frame, and their normals. Those of a cloud come from its points' neighbours."""
    if len(shape.vertices) == 0 or not np.isfinite(shape.vertices).all():
        raise ValueError("The shape is empty, or has a coordinate that is not finite.")
    shape = frame.shape_to_unit(shape)
    if isinstance(shape, trimesh.Trimesh):
        if not shape.area > 0:
            raise ValueError("The shape's faces have no area.")
        points, faces = trimesh.sample.sample_surface(shape, count, seed=int(rng.integers(2**32)))
        return np.asarray(points), shape.face_normals[faces]
    points = surface_points(shape, min(count, len(shape.vertices)), rng)
    ranks = np.arange(min(_NORMAL_NEIGHBOURS, len(points))) + 1
    near = points[KDTree(points).query(points, ranks, workers=thread_count())[1]]
    near -= near.mean(axis=1, keepdims=True)
    return points, np.linalg.eigh(near.mT @ near)[1][:, :, 0]
