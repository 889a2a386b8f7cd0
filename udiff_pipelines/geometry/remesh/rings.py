"""A mesh that can be edited in place, manifold or not.

It is two record arrays. Corner 3f + k is corner k of face f, and the corners at each vertex form a linked list: its
ring. An edge is a seam unless exactly two faces run along it, in opposite directions: so borders and junctions are.
"""

from typing import Any

import numpy as np

from .vectors import Vector, dot, helper, kernel, minus

# `first` starts the ring, `degree` counts it, `home` is a nearby vertex of the input, and `mark` is scratch space.
VERTEX = np.dtype(
    [(name, "f8") for name in "xyz"] + [(name, "i8") for name in ("first", "degree", "kind", "home", "mark")]
)
CORNER = np.dtype([("vertex", "i8"), ("next", "i8")])

# A vertex is on no seam, on one that passes through, or where seams end or meet.
FREE, ON_SEAM, PINNED = 0, 1, 2

_BEND = 0.75  # the cosine of the turn past which a seam has a bend

Records = Any


def build(points: np.ndarray, faces: np.ndarray) -> tuple[Records, Records]:
    vertices, corners = np.zeros(len(points), VERTEX), np.zeros(faces.size, CORNER)
    vertices["x"], vertices["y"], vertices["z"] = points.T
    vertices["first"] = vertices["mark"] = -1
    corners["vertex"] = faces.ravel()
    _link(vertices, corners)
    return vertices, corners


def with_room(records: Records) -> Records:
    """A copy that is twice as long, with its second half unset."""
    longer = np.empty(2 * len(records), records.dtype)
    longer[: len(records)] = records
    return longer


def to_arrays(vertices: Records, corners: Records) -> tuple[np.ndarray, np.ndarray]:
    """(V, 3) points, used or not, and the (F, 3) faces that are left."""
    faces = corners["vertex"].reshape(-1, 3)
    return np.column_stack([vertices[axis] for axis in "xyz"]), faces[faces[:, 0] >= 0]


@kernel
def _link(vertices: Records, corners: Records) -> None:
    for corner in range(len(corners)):
        attach(vertices, corners, corner, corners[corner].vertex)


@kernel
def classify(vertices: Records, corners: Records, seam_neighbours: np.ndarray) -> None:
    """Set each vertex's kind, and note in (V, 2) `seam_neighbours` where its seam leads."""
    for vertex in range(len(vertices)):
        before, after, more = along_seam(vertices, corners, vertex)
        vertices[vertex].kind = FREE if before < 0 else PINNED if after < 0 or more else ON_SEAM
        seam_neighbours[vertex, 0], seam_neighbours[vertex, 1] = before, after


@helper
def position(vertices: Records, vertex: int) -> Vector:
    return vertices[vertex].x, vertices[vertex].y, vertices[vertex].z


@helper
def following(corner: int) -> int:
    return corner - 2 if corner % 3 == 2 else corner + 1


@helper
def others(corners: Records, corner: int) -> tuple[int, int]:
    """The next two vertices round a corner's face."""
    second = following(corner)
    return corners[second].vertex, corners[following(second)].vertex


@helper
def attach(vertices: Records, corners: Records, corner: int, vertex: int) -> None:
    corners[corner].vertex, corners[corner].next = vertex, vertices[vertex].first
    vertices[vertex].first = corner
    vertices[vertex].degree += 1


@helper
def detach(vertices: Records, corners: Records, corner: int) -> None:
    vertex = vertices[corners[corner].vertex]
    if vertex.first == corner:
        vertex.first = corners[corner].next
    else:
        earlier = vertex.first
        while corners[earlier].next != corner:
            earlier = corners[earlier].next
        corners[earlier].next = corners[corner].next
    vertex.degree -= 1
    corners[corner].vertex = -1


@helper
def edge_faces(vertices: Records, corners: Records, start: int, end: int) -> tuple[int, int]:
    """The number of faces on an edge and, unless it is a seam, `start`'s corner in the one that runs backward."""
    forward, backward, twin = 0, 0, -1
    corner = vertices[start].first
    while corner >= 0:
        second, third = others(corners, corner)
        forward += second == end
        if third == end:
            backward, twin = backward + 1, corner
        corner = corners[corner].next
    return forward + backward, twin if forward == 1 and backward == 1 else -1


@helper
def is_seam(vertices: Records, corners: Records, start: int, end: int) -> bool:
    count, twin = edge_faces(vertices, corners, start, end)
    return count > 0 and twin < 0


@helper
def along_seam(vertices: Records, corners: Records, vertex: int) -> tuple[int, int, bool]:
    """Two vertices that seams join this one to, or -1 for each that is missing, and whether there are more."""
    before, after, more = -1, -1, False
    corner = vertices[vertex].first
    while corner >= 0:
        for other in others(corners, corner):
            if other != before and other != after and is_seam(vertices, corners, vertex, other):
                more |= after >= 0
                before, after = other, before
        corner = corners[corner].next
    return before, after, more


@helper
def is_bend(vertices: Records, corners: Records, vertex: int) -> bool:
    """Whether the seam through a vertex turns sharply there, as at the point of a collar."""
    before, after, _ = along_seam(vertices, corners, vertex)
    centre = position(vertices, vertex)
    back, ahead = minus(position(vertices, before), centre), minus(position(vertices, after), centre)
    return -dot(back, ahead) <= _BEND * np.sqrt(dot(back, back) * dot(ahead, ahead))
