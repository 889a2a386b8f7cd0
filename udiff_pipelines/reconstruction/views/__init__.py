"""A textured open surface from posed images."""

import os
from pathlib import Path

import trimesh
from tqdm import tqdm

from ...geometry.charts import unwrap
from ...geometry.remesh import remesh
from ...geometry.threads import thread_map
from ..points import surface_through
from .baking import bake
from .capture import read_capture
from .fusion import Consensus
from .hull import Hull, locate
from .stereo import DepthMap, match_view, sample_stride

__all__ = ["reconstruct_views"]

_NOISE = 0.25  # In pixels. Neighbouring depths err together, so the points look more exact than they are.


def reconstruct_views(
    path: str | os.PathLike[str], max_faces: int | None = None, progress: bool = False
) -> trimesh.Trimesh:
    """The object in some masked views, as a textured sheet with its openings, in the cameras' coordinates.

    Args:
        path: A folder in the NeRF or NeuS layout, or its file of cameras.
        max_faces: The most triangles that the mesh may have.
        progress: Whether to show a progress bar.

    Raises:
        ValueError: The views can't be read, have no masks, or don't match their cameras.
    """
    capture = read_capture(Path(path))
    with tqdm(desc="Carving", total=len(capture), unit="view", disable=not progress, leave=False) as bar:
        frame = locate(capture)
        capture = capture.in_frame(frame)
        hull, stride = Hull(capture), sample_stride(capture)

        def match(view: int) -> DepthMap:
            depths = match_view(capture, hull, stride, view)
            bar.update()
            return depths

        bar.set_description("Matching")
        consensus = Consensus(capture, hull, thread_map(match, range(len(capture))), stride)
        bar.set_description("Meshing")
        mesh = surface_through(consensus.points(), _NOISE * capture.pixel, consensus.is_empty)
        if max_faces is not None and len(mesh.faces) > max_faces:
            mesh = remesh(mesh, max_faces=max_faces)
        bar.set_description("Texturing")
        atlas = unwrap(trimesh.Trimesh(frame.from_unit(mesh.vertices), mesh.faces, process=False))
        return atlas.textured(bake(capture, mesh, atlas))
