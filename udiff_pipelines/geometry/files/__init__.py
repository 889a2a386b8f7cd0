"""Reading and writing meshes and point clouds."""

from udiff_pipelines.geometry.files.load import SHAPE_SUFFIXES, load_mesh, load_points, load_shape
from udiff_pipelines.geometry.files.save import SAVE_SUFFIXES, check_mesh_path, save_mesh

__all__ = ["SAVE_SUFFIXES", "SHAPE_SUFFIXES", "check_mesh_path", "load_mesh", "load_points", "load_shape", "save_mesh"]
