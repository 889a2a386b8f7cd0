"""From one source file to one stored shape: upright, in the unit frame, and small."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh

from ..geometry.files import load_shape
from ..geometry.frame import Frame
from ..geometry.reduce import drop_unused, reduce_mesh, thin_points
from .dataset import PreparedData, Shape

MAX_ROWS = 33_000  # vertices and faces together, at 12 bytes each

_RECIPE = 1  # raise it when the same file would be stored differently


@dataclass(frozen=True)
class Outcome:
    """What became of a file: an `error`, or else its stored shape's `id` and a `digest` of its contents."""

    id: str = ""
    digest: str = ""
    reused: bool = False
    error: str = ""


def axes_rotation(up: str, front: str | None = None, usual_front: str = "+z") -> np.ndarray:
    """The (3, 3) rotation that takes `up` to +Y and `front` to +Z. With Z up, the usual front is -Y, as in Blender."""
    up_axis = _axis(up)
    if front is None:
        front = {1: "-y", -1: "+y"}.get(up_axis[2], "+z") if up_axis @ _axis(usual_front) else usual_front
    if up_axis @ (front_axis := _axis(front)):
        raise ValueError(f"The up axis {up} and the front axis {front} must be at right angles.")
    return np.array([np.cross(up_axis, front_axis), up_axis, front_axis])


def convert(data: PreparedData, folder: Path, name: str, rotation: np.ndarray) -> Outcome:
    """Store a file's shape, unless it is there already. Its id hashes all that decides it, so it can't be stale."""
    path = folder / name
    try:
        digest = _digest(path)
        recipe = repr((_RECIPE, MAX_ROWS, name, digest, rotation.tolist())).encode()
        readable = re.sub(r"[^a-z0-9]+", "-", path.stem.lower())[:40].strip("-") or "shape"
        id = f"{readable}-{hashlib.sha256(recipe).hexdigest()[:16]}"
        if data.shape_path(id).is_file():
            return Outcome(id, digest, reused=True)
        shape = _normalised(load_shape(path, appearance=False), rotation)
    except (ValueError, OSError, MemoryError) as error:
        return Outcome(error=str(error).removeprefix(f"Can't read {path}: ") or "it is too large for memory.")
    data.write_shape(id, shape)  # a full disk is no fault of this file's, so it stops the run
    return Outcome(id, digest)


def _axis(name: str) -> np.ndarray:
    if not re.fullmatch("[+-]?[xyz]", name.lower()):
        raise ValueError(f"An axis is one of +x, -x, +y, -y, +z and -z, not {name!r}.")
    return np.eye(3, dtype=int)["xyz".index(name[-1].lower())] * (-1 if name[0] == "-" else 1)


def _digest(path: Path) -> str:
    if path.suffix.lower() == ".gltf" or not path.is_file():  # a .gltf has its geometry in other files
        shape = load_shape(path, appearance=False)
        return hashlib.sha256(shape.vertices.tobytes() + np.asarray(getattr(shape, "faces", ())).tobytes()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _normalised(shape: Shape, rotation: np.ndarray) -> Shape:
    vertices = np.asarray(shape.vertices) @ rotation.T
    if isinstance(shape, trimesh.PointCloud):
        return trimesh.PointCloud(_to_unit(thin_points(_to_unit(vertices), MAX_ROWS)))
    vertices, faces = drop_unused(vertices, np.asarray(shape.faces))
    vertices, faces = reduce_mesh(_to_unit(vertices), faces, MAX_ROWS)
    first, second, third = vertices[faces.T]
    if not np.cross(second - first, third - first).any():
        raise ValueError("its faces have no area.")
    return trimesh.Trimesh(_to_unit(vertices), faces, process=False)


def _to_unit(points: np.ndarray) -> np.ndarray:
    return Frame.around(points).to_unit(points)
