"""Benchmarks that run from sources of shapes to a report. `TASKS` lists them for `udiff evaluate`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import trimesh
from tqdm import tqdm

from ..data.dataset import PreparedData, Shape
from ..geometry.frame import Frame
from ..geometry.sampling import surface_points
from ..geometry.sphere import bounding_sphere
from . import transport
from .clouds import MAX_SHAPES
from .generation import DISTANCES, generation_metrics, set_scores, total_mutual_difference, unidirectional_hausdorff
from .light_field import light_field, light_field_measure
from .report import Report
from .sources import Sampler, Stored, is_pipeline, is_prepared, stored_shapes

GENERATED_SHAPES, COMPLETIONS = 1000, 10
MAX_POINTS = 100_000

NORMALISATIONS: dict[str, Callable[[Shape], Frame]] = {
    "unit-frame": lambda shape: Frame.around(shape.bounds),
    "unit-sphere": bounding_sphere,
    "none": lambda shape: Frame(np.zeros(3), 1.0),
}


@dataclass(frozen=True)
class Settings:
    """How a benchmark is run.

    Attributes:
        count: Shapes to score, or completions of each partial shape. By default, all that a folder has; from a
            pipeline, 1,000 shapes or 10 completions.
        points: Points sampled on each shape.
        distances: Any of "cd", "emd" and "lfd".
        normalisation: How each shape is placed before it is measured. Completions stay as they are.
        split: The part of prepared data to use as the reference.
        prompts: What a pipeline is asked for, in turn. Without any, it is unconditional.
        captions: Whether to add the first caption of each reference shape to the prompts.
        steps, guidance_scale: A pipeline's settings, if not its own defaults.
    """

    count: int | None = None
    points: int = 2048
    distances: Sequence[str] = ("cd", "emd")
    normalisation: str = "unit-frame"
    split: str = "test"
    seed: int = 0
    prompts: Sequence[str] = ()
    captions: bool = False
    steps: int | None = None
    guidance_scale: float | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if not self.distances or not set(self.distances) <= {*DISTANCES, "lfd"}:
            raise ValueError(f"The distances must be among cd, emd and lfd, not {','.join(self.distances)!r}.")
        if self.normalisation not in NORMALISATIONS:
            raise ValueError(f"The normalisation is one of {', '.join(NORMALISATIONS)}, not {self.normalisation!r}.")
        most = transport.MAX_POINTS if "emd" in self.distances else MAX_POINTS
        if not 1 <= self.points <= most:
            raise ValueError(f"A shape takes from 1 to {most:,} points with these distances, not {self.points:,}.")
        if self.count is not None and not 1 <= self.count <= MAX_SHAPES:
            raise ValueError(f"The count must be from 1 to {MAX_SHAPES:,}, not {self.count:,}.")
        if self.seed < 0:
            raise ValueError(f"The seed must not be negative, as {self.seed} is.")


def evaluate_generation(source: str, reference: Path, settings: Settings) -> Report:
    """COV, MMD and 1-NNA of a pipeline's or a folder's shapes against the reference shapes."""
    rng, reference_rng = np.random.default_rng(settings.seed).spawn(2)
    references = _chosen(stored_shapes(reference, settings.split), None, rng)
    sampler, prompts = _sampler(source, settings), _prompts(reference, settings)
    if sampler:
        count = settings.count or GENERATED_SHAPES
        shapes = _numbered(sampler.meshes(count, prompts))
    else:
        stored = _chosen(stored_shapes(Path(source), settings.split), settings.count, rng)
        count, shapes = len(stored), _loaded(stored)
    theirs, their_fields = _features(_loaded(references), len(references), settings, reference_rng)
    ours, our_fields = _features(shapes, count, settings, rng)

    by_points = [name for name in settings.distances if name != "lfd"]
    scores = generation_metrics(ours, theirs, by_points, settings.progress)
    if "lfd" in settings.distances:
        scores |= set_scores(our_fields, their_fields, light_field_measure, "lfd", settings.progress)
    facts = _facts(source, reference, settings, sampler, prompts) | {
        "generated_shapes": len(ours),
        "reference_shapes": len(theirs),
        "normalisation": settings.normalisation,
    }
    return Report("generation", scores, facts | {name: _VARIANTS[name] for name in settings.distances})


def evaluate_completion(source: str, partials: Path, settings: Settings) -> Report:
    """UHD and TMD, averaged over partial shapes. A folder holds the completions of `a/b.ply` under `a/b/`."""
    if settings.captions:
        raise ValueError("Partial shapes have no captions. Give a prompt instead.")
    rng, parts = np.random.default_rng(settings.seed), stored_shapes(partials, settings.split)
    sampler = _sampler(source, settings)
    folders = {name: Path(source) / PurePosixPath(name).with_suffix("") for name in parts}
    stored = {} if sampler else {name: _chosen(stored_shapes(folders[name]), settings.count, rng) for name in parts}
    scores, sizes = [], set()
    for name, part in tqdm(_loaded(parts), total=len(parts), unit="shape", disable=not settings.progress, leave=False):
        if sampler:
            shapes = _numbered(sampler.meshes(settings.count or COMPLETIONS, settings.prompts, part))
        else:
            shapes = _loaded(stored[name])
        clouds = [_points(shape_name, shape, settings.points, rng) for shape_name, shape in shapes]
        if len(clouds) < 2:
            raise ValueError(f"TMD needs at least two completions of each shape, and {name} has {len(clouds)}.")
        given = part.vertices if isinstance(part, trimesh.PointCloud) else _points(name, part, settings.points, rng)
        scores.append((unidirectional_hausdorff(given, clouds), total_mutual_difference(clouds)))
        sizes.add(len(clouds))
    uhd, tmd = np.mean(scores, axis=0).tolist()
    facts = _facts(source, partials, settings, sampler, list(settings.prompts)) | {
        "partial_shapes": len(parts),
        "completions_each": min(sizes) if len(sizes) == 1 else f"{min(sizes)} to {max(sizes)}",
        "normalisation": "none",
        "cd": _VARIANTS["cd"],
    }
    return Report("completion", {"uhd": uhd, "tmd": tmd}, facts)


TASKS: dict[str, Callable[[str, Path, Settings], Report]] = {
    "generation": evaluate_generation,
    "completion": evaluate_completion,
}

_VARIANTS = {
    "cd": "mean squared nearest distance, summed over both directions",
    "emd": f"mean distance under a one-to-one matching, at most {transport.TOLERANCE:.0%} over the least",
    "lfd": "LFD-style, unquantised: not comparable with published LFD",
}


def _sampler(source: str, settings: Settings) -> Sampler | None:
    if is_pipeline(source):
        return Sampler(
            source, settings.seed, num_inference_steps=settings.steps, guidance_scale=settings.guidance_scale
        )
    if settings.prompts or settings.captions or (settings.steps, settings.guidance_scale) != (None, None):
        raise ValueError(f"Prompts, captions, steps and guidance are for a pipeline, but {source} holds shapes.")
    return None


def _prompts(reference: Path, settings: Settings) -> list[str]:
    records = PreparedData(reference).split(settings.split) if settings.captions else []
    captions = [record.texts[0] for record in records if record.texts]
    if settings.captions and not captions:
        raise ValueError(f"The {settings.split} split of {reference} has no captions.")
    return [*settings.prompts, *captions]


def _facts(
    source: str, reference: Path, settings: Settings, sampler: Sampler | None, prompts: list[str]
) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "source": source,
        "reference": str(reference),
        "points": settings.points,
        "seed": settings.seed,
    }
    if is_prepared(reference):
        facts["split"] = settings.split
    if sampler:
        facts |= sampler.options | {"prompts": prompts or "none", "empty_samples": sampler.empty}
    return facts


def _chosen(stored: Stored, count: int | None, rng: np.random.Generator) -> Stored:
    """`count` of the shapes at random, or all of them."""
    if count is None:
        if len(stored) > MAX_SHAPES:
            raise ValueError(f"A set has {len(stored):,} shapes, and the limit is {MAX_SHAPES:,}.")
        return stored
    if count > len(stored):
        raise ValueError(f"{count:,} shapes were asked for, but there are only {len(stored):,}.")
    return {name: stored[name] for name in sorted(rng.choice(list(stored), count, replace=False).tolist())}


def _loaded(stored: Stored) -> Iterator[tuple[str, Shape]]:
    return ((name, load()) for name, load in stored.items())


def _numbered(meshes: Iterable[Shape]) -> Iterator[tuple[str, Shape]]:
    return ((f"sample {index}", mesh) for index, mesh in enumerate(meshes))


def _features(
    shapes: Iterable[tuple[str, Shape]], count: int, settings: Settings, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The shapes' normalised clouds, and their light fields if those are wanted. Meshes are let go one by one."""
    clouds, fields = [], []
    for name, shape in tqdm(shapes, total=count, unit="shape", disable=not settings.progress, leave=False):
        points = _points(name, shape, settings.points, rng)
        try:
            clouds.append(NORMALISATIONS[settings.normalisation](shape).to_unit(points))
            if "lfd" in settings.distances:
                fields.append(light_field(shape))
        except ValueError as error:
            raise ValueError(f"Can't score {name}. {error}") from error
    if not clouds:
        raise ValueError("None of the pipeline's samples has a surface.")
    return np.array(clouds), np.array(fields)


def _points(name: str, shape: Shape, count: int, rng: np.random.Generator) -> np.ndarray:
    if not np.isfinite(shape.vertices).all():
        raise ValueError(f"Can't score {name}: it has a coordinate that is not finite.")
    if isinstance(shape, trimesh.Trimesh):
        if not shape.area > 0:
            raise ValueError(f"Can't score {name}: its faces have no area.")
    elif len(shape.vertices) < count:  # Repeating points would raise its distances.
        raise ValueError(f"Can't score {name}: it has {len(shape.vertices):,} points, not {count:,}. Lower `--points`.")
    return surface_points(shape, count, rng)
