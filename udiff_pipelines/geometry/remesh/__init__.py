"""Even triangles, by Botsch and Kobbelt's rounds of splitting, collapsing, flipping and relaxing."""

import numpy as np
import trimesh

from ..frame import Frame
from ..reduce import drop_unused
from ..topology import merge_by_position
from .edits import LONG, collapse_edges, flip_edges, split_edges
from .relax import build_guide, relax_vertices
from .rings import Records, build, to_arrays, with_room

__all__ = ["MAX_FACES", "remesh"]

MAX_FACES = 4_000_000

_FACE_AREA = np.sqrt(3) / 4  # of an equilateral triangle with unit edges
_TOLERANCE = 0.15  # how far one edit may move the surface, in edge lengths
_REGULARITY = (4.0, 4.0, 2.0, 1.0)  # for each round: see `flip_edges`
_BUDGET_TRIES = 12


def remesh(mesh: trimesh.Trimesh, edge_length: float | None = None, max_faces: int | None = None) -> trimesh.Trimesh:
    """The same surface in nearly equilateral triangles of one size, with its borders, junctions, topology and winding.

    Vertices are first merged by position. Colours and UVs are dropped. Parts thinner than an edge keep smaller faces.

    Args:
        edge_length: In the mesh's own units. The default keeps about as many faces as there are.
        max_faces: A budget. Edges are lengthened as far as it needs.
    """
    if edge_length is not None and not 0 < edge_length < np.inf:
        raise ValueError(f"The edge length must be above zero, not {edge_length}.")
    if max_faces is not None and max_faces < 1:
        raise ValueError(f"The face budget must be at least 1, not {max_faces}.")
    if len(mesh.faces) == 0:
        raise ValueError("The mesh has no faces.")
    frame = Frame.around(mesh.vertices)
    points, faces = merge_by_position(frame.to_unit(np.asarray(mesh.vertices)), mesh.faces)
    first, second, third = points[faces.T]
    unit_faces = np.linalg.norm(np.cross(second - first, third - first), axis=1).sum() / 2 / _FACE_AREA
    if unit_faces == 0:
        raise ValueError("The mesh has no area.")
    length = np.sqrt(unit_faces / len(faces)) if edge_length is None else edge_length / frame.scale
    length = max(length, np.sqrt(unit_faces / (0.9 * max_faces)) if max_faces else 0)
    if (expected := max(unit_faces / length**2, len(faces))) > MAX_FACES:
        raise ValueError(f"Remeshing would handle about {expected:,.0f} faces; the limit is {MAX_FACES:,}.")

    for attempt in range(_BUDGET_TRIES):
        new_points, new_faces = _remesh_to_unit_edges(points / length, faces, _TOLERANCE * 1.2**attempt)
        if max_faces is None or len(new_faces) <= max_faces:
            return trimesh.Trimesh(frame.from_unit(new_points * length), new_faces, process=False)
        length *= min(1.02 * np.sqrt(len(new_faces) / max_faces), 2)
    raise ValueError(
        f"The mesh's openings and pieces need about {len(new_faces):,} faces; the budget is {max_faces:,}."
    )


def _remesh_to_unit_edges(points: np.ndarray, faces: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    vertices, corners = build(points, faces)
    limit = np.linalg.norm(points[faces] - points[np.roll(faces, 1, axis=1)], axis=2).max()
    while limit > LONG:  # longest first, which makes the fewest slivers
        limit = max(limit / 1.3, LONG)
        vertices, corners = _split(vertices, corners, limit)
    guide = build_guide(vertices, corners)
    for regularity in _REGULARITY:
        vertices, corners = _split(vertices, corners, LONG)
        collapse_edges(vertices, corners, tolerance)
        flip_edges(vertices, corners, tolerance, regularity)
        relax_vertices(vertices, corners, *guide)
    flip_edges(vertices, corners, tolerance, 1.0)
    return drop_unused(*to_arrays(vertices, corners))


def _split(vertices: Records, corners: Records, limit: float) -> tuple[Records, Records]:
    """Halve edges until none is longer than `limit`, making room as that needs."""
    while True:
        counts = len(vertices), len(corners)
        if counts[1] > 3 * 4 * MAX_FACES:
            raise ValueError("The mesh's faces are too long and thin for this edge length. Choose a longer one.")
        vertices, corners = with_room(vertices), with_room(corners)
        vertex_count, corner_count = split_edges(vertices, corners, *counts, limit)
        vertices, corners = vertices[:vertex_count], corners[:corner_count]
        if vertex_count == counts[0]:
            return vertices, corners
