"""What each stage learns from. An example depends only on the run's seed and its place in the stream."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from ..data.dataset import Record
from ..geometry.splat import splat_points
from .captions import Captions
from .coefficients import Coefficients, vary

Example = dict[str, Any]
ExampleMaker = Callable[[Record, np.random.Generator], Example]

PARTIAL_SHARE = 0.25


@dataclass(frozen=True)
class Stream(Dataset):
    """An endless run of examples, with the records shuffled anew for each epoch."""

    records: Sequence[Record]
    make: ExampleMaker
    seed: int

    def __getitem__(self, position: int) -> Example:
        epoch, place = divmod(position, len(self.records))
        record = self.records[_shuffled(len(self.records), self.seed, epoch)[place]]
        return self.make(record, np.random.default_rng([self.seed, epoch, place]))


@lru_cache(maxsize=4)
def _shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)


def field_example(cache: Coefficients, record: Record, rng: np.random.Generator) -> Example:
    return {"udf": cache.codec.field_of(vary(cache.data.load(record.id), rng.random() < 0.5, rng))}


def generator_example(
    cache: Coefficients, captions: Captions | None, use_partials: bool, record: Record, rng: np.random.Generator
) -> Example:
    variant = int(rng.integers(cache.variants))
    example: Example = {"coarse": cache.read(record, "coarse", variant), "noise_level": rng.random(dtype=np.float32)}
    if captions is not None:
        example["condition"] = captions.draw(record, rng)
    if use_partials:
        is_given = rng.random() < PARTIAL_SHARE
        points = crop(cache.read(record, "points", variant).numpy(), rng) if is_given else np.empty((0, 3))
        nearness = splat_points(points, example["coarse"].shape[-1], cache.codec.config.resolution)
        example["partial"] = torch.from_numpy(nearness)[None]
    return example


def fine_example(cache: Coefficients, record: Record, rng: np.random.Generator) -> Example:
    example = {name: cache.read(record, name) for name in ("coarse", "fine")}
    return example | {"noise_level": rng.random(dtype=np.float32), "denoised": rng.random() < 0.5}


def crop(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What a user might have of a shape: the points on one side of a plane or two, thinned out."""
    points = points[: int(len(points) * rng.uniform(0.3, 1))].astype(np.float32)
    for _ in range(1 + (rng.random() < 0.2)):
        # Cuts are most often level, and otherwise follow another axis or lie at random.
        axis = rng.choice(4, p=[0.12, 0.55, 0.12, 0.21])
        heights = points[:, axis] * rng.choice([-1, 1]) if axis < 3 else (points * rng.normal(size=3)).sum(axis=1)
        points = points[heights <= heights.min() + np.ptp(heights) * rng.uniform(0.25, 0.8)]
    return points
