"""Spreading vertices evenly while they stay on the input's surface and seams."""

import math

import numpy as np

from .rings import (
    FREE,
    ON_SEAM,
    Records,
    along_seam,
    build,
    classify,
    is_bend,
    others,
    position,
    to_arrays,
)
from .vectors import (
    TINY,
    Vector,
    dot,
    helper,
    kernel,
    minus,
    nearest_on_segment,
    nearest_on_triangle,
    normal,
    squared_distance,
    step,
)

_CREASE = 0.85  # a ring's normals sum to less than this share of their lengths on a crease, which stays


def build_guide(vertices: Records, corners: Records) -> tuple[Records, Records]:
    """Classify a mesh's V vertices, and copy it to project on. Its seams are flat faces among V more vertices."""
    neighbours = np.empty((len(vertices), 2), dtype=np.int64)
    classify(vertices, corners, neighbours)
    vertices["home"] = np.arange(len(vertices))
    points, faces = to_arrays(vertices, corners)
    start, side = np.nonzero(neighbours >= 0)
    seams = len(points) + np.column_stack([start, start, neighbours[start, side]])
    return build(np.vstack([points, points]), np.vstack([faces, seams]))


@kernel
def relax_vertices(vertices: Records, corners: Records, guide: Records, guide_corners: Records) -> None:
    """Move each vertex along the surface to the centre of its faces, or along its seam to the middle."""
    for index in range(len(vertices)):
        vertex, old = vertices[index], position(vertices, index)
        if vertex.degree == 0:
            continue
        if vertex.kind == FREE:
            shift, layer = _shift_on_surface(vertices, corners, index), 0
        elif vertex.kind == ON_SEAM and not is_bend(vertices, corners, index):
            shift, layer = _shift_on_seam(vertices, corners, index), len(guide) // 2
        else:
            continue
        new, home = _project(guide, guide_corners, step(old, shift, 1.0), vertex.home + layer)
        on_tip = squared_distance(new, position(guide, home)) < 1e-10  # where other vertices would land too
        if not on_tip and squared_distance(old, new) < 1 and not _folds(vertices, corners, index, new):
            vertex.x, vertex.y, vertex.z = new
            vertex.home = home - layer


@helper
def _shift_on_surface(vertices: Records, corners: Records, vertex: int) -> Vector:
    centre = position(vertices, vertex)
    pull, facing, total = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), TINY
    corner = vertices[vertex].first
    while corner >= 0:
        second, third = others(corners, corner)
        b, c = position(vertices, second), position(vertices, third)
        face = normal(centre, b, c)
        area = math.sqrt(dot(face, face))
        pull = step(step(pull, minus(b, centre), area / 2), minus(c, centre), area / 2)
        facing, total = step(facing, face, 1.0), total + area
        corner = corners[corner].next
    if dot(facing, facing) <= (_CREASE * total) ** 2:
        return 0.0, 0.0, 0.0
    return step((0.0, 0.0, 0.0), step(pull, facing, -dot(pull, facing) / dot(facing, facing)), 1 / total)


@helper
def _shift_on_seam(vertices: Records, corners: Records, vertex: int) -> Vector:
    before, after, _ = along_seam(vertices, corners, vertex)
    centre = position(vertices, vertex)
    back, ahead = minus(position(vertices, before), centre), minus(position(vertices, after), centre)
    behind, in_front = math.sqrt(dot(back, back)), math.sqrt(dot(ahead, ahead))
    return step(
        (0.0, 0.0, 0.0), ahead if in_front > behind else back, abs(in_front - behind) / (2 * max(in_front, behind))
    )


@helper
def _project(guide: Records, corners: Records, point: Vector, home: int) -> tuple[Vector, int]:
    """The nearest point found by walking downhill from the vertex `home`, so never one on another layer of cloth."""
    nearest, least, searched = point, math.inf, -1
    while home != searched:
        searched, a = home, position(guide, home)
        corner = guide[searched].first
        while corner >= 0:
            second, third = others(corners, corner)
            b, c = position(guide, second), position(guide, third)
            rival = nearest_on_triangle(point, a, b, c)
            if squared_distance(point, rival) < least - 1e-12:
                nearest, least, home = rival, squared_distance(point, rival), searched
                if squared_distance(rival, nearest_on_segment(rival, b, c)) < 1e-12:  # it lies on the ring's rim
                    home = second if squared_distance(rival, b) < squared_distance(rival, c) else third
            corner = corners[corner].next
    return nearest, home


@helper
def _folds(vertices: Records, corners: Records, vertex: int, new: Vector) -> bool:
    """Whether moving a vertex would turn a face over, or nearly flatten one."""
    old = position(vertices, vertex)
    corner = vertices[vertex].first
    while corner >= 0:
        second, third = others(corners, corner)
        b, c = position(vertices, second), position(vertices, third)
        face = normal(old, b, c)
        if dot(face, normal(new, b, c)) < 0.2 * dot(face, face):
            return True
        corner = corners[corner].next
    return False
