"""One mesh or point cloud from a file, in the file's own coordinates.

The readers are this package's own because trimesh, Assimp and miniply each silently misread or refuse common files:
concave or mixed polygons, triangle fans, instances and skins.
"""

import os
from pathlib import Path

import numpy as np
import trimesh

from .appearance import as_bytes, coloured_mesh, plain_mesh
from .contents import Contents, read_bytes
from .gltf import read_gltf
from .obj import read_obj
from .ply import read_ply
from .polygons import check_finite, check_indices
from .stl import read_stl
from .text import read_off, read_xyz

_READERS = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".obj": read_obj,
    ".off": read_off,
    ".ply": read_ply,
    ".stl": read_stl,
    ".xyz": read_xyz,
}
SHAPE_SUFFIXES = tuple(_READERS)


def load_shape(path: str | os.PathLike[str], appearance: bool = True) -> trimesh.Trimesh | trimesh.PointCloud:
    """The file's triangles as one mesh or, if it has none, its points.

    With `appearance`, colours and base-colour textures are kept, and vertices are repeated along a texture's seams.
    """
    contents = _read(Path(path))
    if len(contents.faces):
        return coloured_mesh(contents) if appearance else plain_mesh(contents)
    colours = as_bytes(contents.colours) if appearance and contents.colours is not None else None
    return trimesh.PointCloud(contents.vertices, colors=colours)


def load_mesh(path: str | os.PathLike[str], appearance: bool = True) -> trimesh.Trimesh:
    """As `load_shape`, but a file without faces is an error."""
    shape = load_shape(path, appearance)
    if not isinstance(shape, trimesh.Trimesh):
        raise ValueError(f"{path} holds points but no faces. `udiff reconstruct` makes a mesh from a point cloud.")
    return shape


def load_points(path: str | os.PathLike[str]) -> np.ndarray:
    """The (N, 3) float64 points of a cloud, or the vertices of a mesh."""
    return np.array(load_shape(path, appearance=False).vertices, dtype=np.float64)


def load_array(path: str | os.PathLike[str]) -> np.ndarray:
    """The array in an .npy file, which is read only as it is used."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a whole .npy array of numbers: {error}") from error


def _read(path: Path) -> Contents:
    if not path.exists():
        raise FileNotFoundError(f"Can't read {path}: there is no such file.")
    if path.is_dir():
        raise IsADirectoryError(f"Can't read {path}: it is a folder, not a mesh or point cloud.")
    if path.suffix.lower() not in _READERS or not path.is_file():
        raise ValueError(f"Can't read {path}: a shape's file must end in one of {', '.join(SHAPE_SUFFIXES)}.")
    try:
        data = read_bytes(path)
        if not data.strip():
            raise ValueError("it is empty")
        if data.startswith(b"version https://git-lfs"):
            raise ValueError("it is a Git LFS pointer. Fetch the file with `git lfs pull`")
        with np.errstate(invalid="ignore", over="ignore"):
            contents = _READERS[path.suffix.lower()](data, path)
        if len(contents.vertices) == 0:
            raise ValueError("it holds no faces or points")
        check_finite(contents.vertices)
        check_indices(contents.faces, contents.vertices)
    except ValueError as error:
        raise ValueError(f"Can't read {path}: {error}.") from error
    except (LookupError, TypeError, AttributeError, OverflowError, RuntimeError) as error:
        raise ValueError(f"Can't read {path}: it is malformed ({type(error).__name__}: {error}).") from error
    return contents
