"""Where the shapes to score come from: files, prepared data, or a pipeline."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from ..data.dataset import PreparedData, Shape
from ..data.layouts import find_sources, list_files
from ..geometry.files import SHAPE_SUFFIXES, load_array, load_shape
from ..geometry.files.contents import MAX_ELEMENTS

logger = logging.getLogger(__name__)

# Shapes by name. Each is read when it is called for.
Stored = dict[str, Callable[[], Shape]]

_BATCH = 8


def is_prepared(path: Path) -> bool:
    return (path / "dataset.json").is_file()


def is_pipeline(source: str) -> bool:
    """Whether this is a checkpoint's folder, or else no path at all and so perhaps a bundled name or a Hub id."""
    return (Path(source) / "model_index.json").is_file() or not Path(source).exists()


def stored_shapes(path: Path, split: str = "test") -> Stored:
    """The meshes and clouds in a folder, at any depth, or in one file, or in a split of prepared data."""
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path}.")
    if is_prepared(path):
        data = PreparedData(path)
        if not (records := data.split(split)):
            raise ValueError(f"{path} has no shapes in its {split!r} split.")
        return {record.source: partial(data.load, record.id) for record in records}
    folder, files = (path, list(list_files(path))) if path.is_dir() else (path.parent, [path.name])
    shapes: Stored = {
        source.name: partial(load_shape, folder / source.name, appearance=False)
        for source in find_sources(folder, files)
    }
    for name in files:
        if name.lower().endswith(".npy"):
            shapes |= _array_shapes(folder, name)
    if not shapes:
        raise ValueError(f"{path} has no shapes. Their files must end in one of {', '.join(SHAPE_SUFFIXES)}, .npy.")
    return shapes


def _array_shapes(folder: Path, name: str) -> Stored:
    shape = load_array(folder / name).shape
    if len(shape) not in (2, 3) or shape[-1] != 3 or 0 in shape:
        raise ValueError(f"{folder / name} must have shape (points, 3) or (shapes, points, 3), not {shape}.")
    if shape[-2] > MAX_ELEMENTS:
        raise ValueError(f"{folder / name} has {shape[-2]:,} points a shape; the limit is {MAX_ELEMENTS:,}.")

    def cloud(index: int) -> Shape:
        return trimesh.PointCloud(np.array(load_array(folder / name).reshape(-1, *shape[-2:])[index], dtype=np.float64))

    if len(shape) == 2:
        return {name: partial(cloud, 0)}
    return {f"{name}[{index}]": partial(cloud, index) for index in range(shape[0])}


class Sampler:
    """Untextured meshes from a pipeline. `options` go to each call, and `empty` counts samples with no surface."""

    def __init__(self, source: str, seed: int, **options: Any) -> None:
        import torch

        from ..pipelines.udiff import UDiFFPipeline

        self.pipe = UDiFFPipeline.from_pretrained(source).to("cuda" if torch.cuda.is_available() else "cpu")
        self.pipe.set_progress_bar_config(disable=True)
        self.options = {name: self.pipe.config[name] if value is None else value for name, value in options.items()}
        self.generator = torch.Generator().manual_seed(seed)
        self.empty = 0

    def meshes(
        self, count: int, prompts: Sequence[str] = (), partial: Shape | None = None
    ) -> Iterator[trimesh.Trimesh]:
        """The surfaces of `count` samples, which take the prompts in turn."""
        for start in range(0, count, _BATCH):
            batch = range(start, min(start + _BATCH, count))
            latents = self.pipe(
                [prompts[index % len(prompts)] for index in batch] if prompts else None,
                partial=partial,
                num_shapes_per_prompt=1 if prompts else len(batch),
                generator=self.generator,
                output_type="latent",
                **self.options,
            ).meshes
            for index, latent in zip(batch, latents.split(1), strict=True):
                try:
                    yield self.pipe.extract_mesh(self.pipe.decode_latents(latent))
                except ValueError as error:
                    self.empty += 1
                    logger.warning("Sample %d is left out: %s", index, error)
