"""What the demo does, apart from how it looks: generating, retexturing and exporting."""

import logging
import secrets
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import torch
import trimesh

from ..geometry.files import file_stem, load_mesh, save_mesh
from ..geometry.preview import render_preview
from ..pipelines.inputs import check_number
from ..pipelines.udiff import UDiFFPipeline
from .limits import MAX_GUIDANCE, MAX_PROMPT_LENGTH, MAX_SEED, MAX_VARIANTS

FORMATS = ("GLB", "OBJ", "PLY", "STL")
THUMBNAIL_SIZE = 192

# Takes the share of the work that is done, and what comes next.
Report = Callable[[float, str], object]


@dataclass(frozen=True)
class Variant:
    """One result. Its mesh lives on disk, so an idle visitor costs next to no memory."""

    glb: Path
    checkpoint: str
    seed: int
    faces: int
    diagonal: float

    @property
    def thumbnail(self) -> Path:
        return self.glb.with_suffix(".png")

    def check(self) -> None:
        if not self.glb.is_file():
            raise FileNotFoundError(f"This shape has been cleared. Generate it again with seed {self.seed}.")

    def export(self, kind: str) -> Path:
        """The file to download in one of `FORMATS`. An OBJ is zipped with its material and image."""
        self.check()
        path = self.glb.with_suffix(".zip" if kind == "OBJ" else f".{kind.lower()}")
        if not path.exists():
            mesh = load_mesh(self.glb, appearance=kind != "STL")
            if kind == "OBJ":
                with tempfile.TemporaryDirectory() as draft:
                    save_mesh(mesh, Path(draft, path.stem + ".obj"))
                    shutil.make_archive(str(path.with_suffix("")), "zip", draft)
            else:
                save_mesh(mesh, path)
        return path


class Studio:
    """Runs visitors' requests, one at a time, on the pipelines that it was given. It never loads another."""

    def __init__(self, pipelines: Mapping[str, UDiFFPipeline], folder: Path) -> None:
        self.pipelines, self.folder = dict(pipelines), folder
        self._turn = threading.Lock()

    def generate(
        self,
        checkpoint: str,
        prompt: str,
        seed: int | None = None,
        count: int = 1,
        guidance: float | None = None,
        report: Report = lambda *_: None,
        **conditions: Any,
    ) -> tuple[list[Variant], list[str]]:
        """The shapes of `count` consecutive seeds, as `udiff generate` makes them, and the pipeline's notes."""
        if checkpoint not in self.pipelines:
            raise ValueError(f"Choose one of these checkpoints: {', '.join(self.pipelines)}.")
        pipe, first = self.pipelines[checkpoint], _checked_seed(seed)
        _check_prompt(prompt)
        check_number("variants", count, 1, MAX_VARIANTS)
        if guidance is not None:
            check_number("guidance", guidance, 0.0, MAX_GUIDANCE)
        seeds, steps = range(first, first + count), pipe.config.num_inference_steps

        def on_step_end(_pipe: UDiFFPipeline, step: int, *_: Any) -> None:
            report(0.6 * (step + 1) / steps, "Denoising" if step + 1 < steps else "Meshing and painting")

        report(0, "Reading your request")
        with self._turn, _collected_notes() as notes:
            (meshes,) = pipe(
                prompt.strip() or None,
                num_shapes_per_prompt=count,
                guidance_scale=guidance,
                image_guidance_scale=guidance,
                generator=[torch.Generator().manual_seed(seed) for seed in seeds],
                callback_on_step_end=on_step_end,
                return_dict=False,
                **conditions,
            )
        report(0.9, "Saving")
        return [self._store(mesh, prompt, checkpoint, seed) for mesh, seed in zip(meshes, seeds, strict=True)], notes

    def retexture(self, variant: Variant, prompt: str, seed: int | None = None) -> Variant:
        """The same triangles with a new look."""
        _check_prompt(prompt)
        if not prompt.strip():
            raise ValueError("Describe the new look first, such as “red tartan”.")
        variant.check()
        shape = load_mesh(variant.glb, appearance=False)
        with self._turn:
            mesh = self.pipelines[variant.checkpoint].paint(shape, prompt.strip(), seed=_checked_seed(seed))
        return self._store(mesh, prompt, variant.checkpoint, variant.seed)

    def _store(self, mesh: trimesh.Trimesh, prompt: str, checkpoint: str, seed: int) -> Variant:
        """The folder's name can't be guessed, which keeps the files from other visitors."""
        glb = self.folder / secrets.token_hex(16) / f"{file_stem(prompt, seed)}.glb"
        variant = Variant(glb, checkpoint, seed, len(mesh.faces), float(mesh.scale))
        save_mesh(mesh, glb)
        render_preview(mesh, THUMBNAIL_SIZE).save(variant.thumbnail, compress_level=1)
        return variant


def _check_prompt(prompt: str) -> None:
    if len(prompt) > MAX_PROMPT_LENGTH:
        raise ValueError(f"The prompt has {len(prompt):,} characters. Keep it to {MAX_PROMPT_LENGTH}.")


def _checked_seed(seed: int | None) -> int:
    seed = secrets.randbelow(10**6) if seed is None else seed
    check_number("seed", seed, 0, MAX_SEED)
    return seed


@contextmanager
def _collected_notes() -> Iterator[list[str]]:
    """After the block, the list holds what the pipeline warned of, such as a prompt unlike any that it knows."""
    logger, handler = logging.getLogger(UDiFFPipeline.__module__), BufferingHandler(capacity=100)
    notes: list[str] = []
    logger.addHandler(handler)
    try:
        yield notes
    finally:
        logger.removeHandler(handler)
        notes.extend(dict.fromkeys(record.getMessage() for record in handler.buffer))
