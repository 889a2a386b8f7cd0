"""Reading and writing meshes and point clouds."""

from .load import SHAPE_SUFFIXES, load_array, load_mesh, load_points, load_shape
from .save import SAVE_SUFFIXES, check_mesh_path, file_stem, save_mesh

__all__ = [
    "SAVE_SUFFIXES",
    "SHAPE_SUFFIXES",
    "check_mesh_path",
    "file_stem",
    "load_array",
    "load_mesh",
    "load_points",
    "load_shape",
    "save_mesh",
]
