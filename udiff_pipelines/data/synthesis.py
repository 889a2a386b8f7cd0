"""Folders of synthetic shapes with captions, laid out as `udiff prepare` reads them."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import trimesh
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from ..atomic import atomic_path
from ..geometry.threads import core_count
from . import wings
from .garments import captions
from .garments.garment import make_garment
from .garments.style import random_style
from .metadata import jsonl_rows
from .wings.creature import make_creature
from .workers import process_map

MAX_COUNT = 1_000_000
# Starting a process costs about as much as making this many shapes.
SHAPES_PER_WORKER = 16

# A shape's row of metadata, and what builds its mesh.
Design = tuple[dict[str, object], Callable[[], trimesh.Trimesh]]


def design_garment(rng: np.random.Generator) -> Design:
    style = random_style(rng)
    words, cloth = rng.spawn(2)
    row: dict[str, object] = {"category": style["kind"], "text": captions.describe(style, words), "style": style}
    return row, partial(make_garment, style, cloth)


def design_creature(rng: np.random.Generator) -> Design:
    category, texts = wings.describe(rng)
    return {"category": category, "text": texts}, partial(make_creature, category, rng)


KINDS = {"garments": design_garment, "wings": design_creature}


def design(kind: str, seed: int, index: int) -> Design:
    """One shape of a set. It doesn't depend on the set's size."""
    return KINDS[kind](np.random.default_rng([seed, index]))


def synthesize(kind: str, count: int, folder: str | os.PathLike[str], seed: int = 0) -> None:
    """Write `count` meshes and their `metadata.jsonl`, on all cores.

    Meshes from an earlier start are kept with their rows, which a user or another release may have written.
    """
    if kind not in KINDS:
        raise ValueError(f"Can't synthesise '{kind}'. Choose from: {', '.join(KINDS)}.")
    if not 1 <= count <= MAX_COUNT or seed < 0:
        raise ValueError(f"The count must be from 1 to {MAX_COUNT:,}, and the seed can't be negative.")
    folder, prefix = Path(folder), f"{kind}-{seed}-"
    earlier = {path.name for path in folder.glob("[!.]*")}
    meshes = {name for name in earlier if name.startswith(prefix)}
    if earlier - meshes - ({"metadata.jsonl"} if meshes else set()):
        raise FileExistsError(f"{folder} holds other files. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)

    # A smaller count than last time must not take the other meshes' captions away.
    indices = sorted({*range(count), *(int(Path(name).stem.removeprefix(prefix)) for name in meshes)})
    jobs = [(kind, seed, folder, index) for index in indices]
    workers = max(1, min(core_count(), count // SHAPES_PER_WORKER))
    table = folder / "metadata.jsonl"
    kept = {row.get("file_name"): row for _, row in jsonl_rows(table)} if table.exists() else {}
    with threadpool_limits(1), atomic_path(table) as draft, draft.open("w") as metadata:
        for row in tqdm(process_map(_write, jobs, workers, crashed=None), desc=f"Making {kind}", total=len(jobs)):
            if row is None:
                raise MemoryError("A worker was killed, probably for lack of memory. Run the command again to resume.")
            name = row["file_name"]
            print(json.dumps(kept.get(name, row) if name in meshes else row), file=metadata)


def _write(kind: str, seed: int, folder: Path, index: int) -> dict[str, object]:
    row, build = design(kind, seed, index)
    path = folder / f"{kind}-{seed}-{index:06}.ply"
    if not path.exists():
        with atomic_path(path) as draft:
            build().export(draft)
    return {"file_name": path.name} | row
