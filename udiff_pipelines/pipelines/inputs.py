"""The pipeline's arguments, checked and brought into one form before any long work."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import torch
import trimesh
from numpy.typing import ArrayLike
from PIL import Image

from ..geometry.files import load_shape
from ..geometry.frame import Frame, Shape
from ..images import load_photo

MAX_SHAPES = 100_000
MAX_PROMPT_LENGTH = 10_000

type ShapeLike = Shape | np.ndarray | torch.Tensor | str | os.PathLike[str]


@dataclass(frozen=True)
class Request:
    """What is asked of one shape. `partial` and `mesh` are in the unit frame, and `frame` leads back out of it."""

    prompt: str = ""
    negative_prompt: str = ""
    category: str | None = None
    image: Image.Image | None = None
    partial: Shape | None = None
    mesh: Shape | None = None
    frame: Frame | None = None


def make_requests(count: int | None, partial_bounds: ArrayLike | None, **arguments: Any) -> list[Request]:
    """Pair up arguments that are each one value or a list. `count`, if known, is the length that lists must have."""
    given = {name: value for name, value in arguments.items() if value is not None}
    lists = {name: value for name, value in given.items() if isinstance(value, list | tuple)}
    lengths = {name: len(value) for name, value in lists.items()} | ({} if count is None else {"prompt_embeds": count})
    if len(set(lengths.values())) > 1 or 0 in lengths.values():
        raise ValueError(f"Lists of conditions must have one length, and not be empty. Their lengths: {lengths}.")
    count = next(iter(lengths.values()), 1)
    check_number("the number of prompts", count, 1, MAX_SHAPES)
    columns = {
        name: [_READERS[name](item, name) for item in value] if name in lists else [_READERS[name](value, name)] * count
        for name, value in given.items()
    }
    box = None if partial_bounds is None else _box(partial_bounds, "partial" in given)
    return [_framed(box, **{name: column[row] for name, column in columns.items()}) for row in range(count)]


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> None:
    """Refuse all but a number from `low` to `high`. It must be whole if `low` is an int."""
    kind, word = (Integral, "whole number") if isinstance(low, int) else (Real, "number")
    if not isinstance(value, kind) or not math.isfinite(value) or not low <= float(value) <= high:
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"`{name}` must be a {word} {span}, not {value!r}.")


def draw_seeds(generator: torch.Generator | Sequence[torch.Generator] | None, count: int) -> list[int]:
    """One seed a shape, so that a shape depends neither on its batch nor on the model's device."""
    generators = list(generator) if isinstance(generator, Sequence) else [generator] * count
    if not all(source is None or isinstance(source, torch.Generator) for source in generators):
        raise TypeError("`generator` must be a torch.Generator or a list of them: torch.Generator().manual_seed(0).")
    if len(generators) != count:
        raise ValueError(f"There are {len(generators)} generators for {count} shapes. Pass one, or one a shape.")
    return [
        int(torch.randint(2**31, (), generator=source, device=getattr(source, "device", None))) for source in generators
    ]


def _text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"`{name}` must be a string or a list of strings, not {type(value).__name__}.")
    if len(value) > MAX_PROMPT_LENGTH:
        raise ValueError(f"`{name}` has {len(value):,} characters. The limit is {MAX_PROMPT_LENGTH:,}.")
    return value.strip()


def _shape(value: Any, name: str) -> Shape:
    if isinstance(value, str | os.PathLike):
        return load_shape(value)
    if not isinstance(value, trimesh.Trimesh | trimesh.PointCloud | np.ndarray | torch.Tensor):
        raise TypeError(f"`{name}` must be a Trimesh, a path or an (N, 3) array, not {type(value).__name__}.")
    points = np.asarray(value.detach().cpu() if isinstance(value, torch.Tensor) else getattr(value, "vertices", value))
    if points.ndim != 2 or points.shape[1] != 3 or not len(points) or not np.isfinite(points).all():
        raise ValueError(f"`{name}` needs finite points of shape (N, 3). Its points have shape {points.shape}.")
    return value if len(getattr(value, "faces", ())) else trimesh.PointCloud(points)


_READERS: dict[str, Any] = {
    "prompt": _text,
    "negative_prompt": _text,
    "category": _text,
    "image": lambda value, _: load_photo(value),
    "partial": _shape,
    "mesh": _shape,
}


def _box(bounds: ArrayLike, has_partial: bool) -> Frame:
    corners = np.asarray(bounds, dtype=np.float64)
    if not has_partial:
        raise ValueError("`partial_bounds` needs a `partial` shape.")
    if corners.size != 6:
        raise ValueError("`partial_bounds` must be two opposite corners: [[x0, y0, z0], [x1, y1, z1]].")
    return Frame.around(corners.reshape(2, 3))


def _framed(box: Frame | None, partial: Shape | None = None, mesh: Shape | None = None, **rest: Any) -> Request:
    frame = box or (None if mesh is None else Frame.around(mesh.bounds))
    shapes = {name: shape for name, shape in (("partial", partial), ("mesh", mesh)) if shape is not None}
    for name, shape in shapes.items():
        shapes[name] = shape if frame is None else frame.shape_to_unit(shape)
        if np.abs(shapes[name].bounds).max() > 0.5 + 1e-6:
            place = "the unit frame, -0.5 to 0.5" if frame is None else "the box of the whole shape"
            raise ValueError(
                f"`{name}` reaches outside {place}. Give the box that the whole shape should fill, in the same "
                "coordinates, as `partial_bounds` (`--partial-bounds` on the command line)."
            )
    return Request(**shapes, frame=frame, **rest)
