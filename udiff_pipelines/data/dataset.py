"""Prepared data: what `udiff prepare` writes and training reads.

dataset.json               the format's version
index.jsonl                one `Record` a line; written last, so its presence means that the folder is complete
shapes/<id>.safetensors    `vertices` (V, 3) float32 in the unit frame; `faces` (F, 3) int32, empty for a cloud
cache/                     coefficients and embeddings, which training adds; safe to delete
"""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import trimesh
from safetensors.numpy import load_file, save_file

from ..atomic import atomic_path
from ..geometry.frame import Shape

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Record:
    """What is known of one shape.

    Attributes:
        id: Names the shape's file. It must change when the stored geometry does, since caches are keyed by it.
        source: The file that the shape came from, relative to the folder that was prepared.
        split: "train" or "test".
    """

    id: str
    source: str
    split: str = "train"
    texts: list[str] = field(default_factory=list)
    category: str | None = None


class PreparedData:
    """A folder of normalised shapes and their captions. Shapes are read from disk when asked for."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        marker = self.folder / "dataset.json"
        if not marker.is_file():
            raise FileNotFoundError(f"{folder} is not prepared data. Make it with `udiff prepare FOLDER -o {folder}`.")
        try:
            version = int(json.loads(marker.read_bytes())["format_version"])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{marker} was not written by `udiff prepare`.") from error
        if version > FORMAT_VERSION:
            raise ValueError(f"{folder} has data format {version}, which needs a newer udiff-pipelines.")

    @classmethod
    def create(cls, folder: str | os.PathLike[str]) -> Self:
        """Open prepared data, or start it in a new or empty folder."""
        marker = Path(folder) / "dataset.json"
        if not marker.exists():
            if any(not path.name.startswith(".") and path != marker for path in marker.parent.glob("*")):
                raise FileExistsError(f"{folder} holds other files. Name a new or empty folder.")
            with atomic_path(marker) as draft:
                draft.write_text(json.dumps({"format_version": FORMAT_VERSION}) + "\n")
        return cls(folder)

    @cached_property
    def records(self) -> list[Record]:
        index = self.folder / "index.jsonl"
        if not index.is_file():
            raise FileNotFoundError(f"{self.folder} is unfinished. Run the same `udiff prepare` command again.")
        return [Record(**json.loads(line)) for line in index.read_bytes().splitlines()]

    def split(self, name: str) -> list[Record]:
        return [record for record in self.records if record.split == name]

    def shape_path(self, id: str) -> Path:
        return self.folder / "shapes" / f"{id}.safetensors"

    def load(self, id: str) -> Shape:
        stored = load_file(self.shape_path(id))
        if len(stored["faces"]):
            return trimesh.Trimesh(stored["vertices"], stored["faces"], process=False)
        return trimesh.PointCloud(stored["vertices"])

    def write_shape(self, id: str, shape: Shape) -> None:
        """Store a mesh or cloud that is in the unit frame."""
        vertices = np.ascontiguousarray(shape.vertices, np.float32)
        faces = np.ascontiguousarray(getattr(shape, "faces", ()), np.int32).reshape(-1, 3)
        with atomic_path(self.shape_path(id)) as draft:
            save_file({"vertices": vertices, "faces": faces}, draft)

    def write_index(self, records: Iterable[Record]) -> None:
        with atomic_path(self.folder / "index.jsonl") as draft:
            draft.write_text("".join(json.dumps(asdict(record)) + "\n" for record in records))
        self.__dict__.pop("records", None)
