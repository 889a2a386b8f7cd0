"""What every reader returns, and the few things that they share."""

import glob
import io
import json
import re
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PureWindowsPath

import numpy as np

MAX_FILE_BYTES = 2**30
MAX_ELEMENTS = 20_000_000


@dataclass(frozen=True)
class Material:
    """An sRGB colour from 0 to 1, and an encoded image that is shown in its place."""

    colour: tuple[float, ...] = (0.8, 0.8, 0.8)
    image: bytes | Path | None = None


@dataclass
class Contents:
    """The triangles or points in a file.

    Attributes:
        vertices: (V, 3) float64.
        faces: (F, 3) int64; empty for a cloud.
        colours: (V, 3), from 0 to 1.
        uv: (F, 3, 2), for each corner of each face, with v upward.
        material_of: (F,) indices into `materials`. Without it, every face has the first.
        weld: The format repeats a vertex wherever normals or materials change, so repeats are not real seams.
    """

    vertices: np.ndarray
    faces: np.ndarray = field(default_factory=lambda: np.empty((0, 3), dtype=np.int64))
    colours: np.ndarray | None = None
    uv: np.ndarray | None = None
    materials: list[Material] = field(default_factory=list)
    material_of: np.ndarray | None = None
    weld: bool = False


def read_bytes(path: Path) -> bytes:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise ValueError(f"{path.name} has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")
    return path.read_bytes()


def decode(data: bytes) -> str:
    """UTF-8, -16 or -32 text, with any line endings. Other encodings differ only in comments and names."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors="replace").read()


def companion(path: Path, name: str) -> Path | None:
    """The file that a mesh file names, if it is in or under that file's folder.

    A name that leads elsewhere is sought in the folder itself, since tools often write paths of their own machine.
    As on Windows, letter case doesn't matter.
    """
    written = PureWindowsPath(name)  # takes both kinds of slash
    folders = path.parent.resolve(), path.resolve().parent  # these differ for a link, as in the Hub's cache
    for candidate in [written.name] if written.anchor else [written.as_posix(), written.name]:
        any_case = re.sub("[a-zA-Z]", lambda letter: f"[{letter[0]}{letter[0].swapcase()}]", glob.escape(candidate))
        for spelling in chain([candidate], glob.iglob(any_case, root_dir=path.parent)):  # noqa: PTH207
            found = (path.parent / spelling).resolve()
            if any(found.is_relative_to(folder) for folder in folders) and found.is_file():
                return found
    return None


def unit_colours(values: np.ndarray) -> np.ndarray:
    """Colours from 0 to 1, from a text format that leaves their range open."""
    return values / 255 if values.max(initial=0) > 1.001 else values
