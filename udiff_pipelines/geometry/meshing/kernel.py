"""How the mesher compiles its loops, and the steps that they share."""

import numba
import numpy as np

from ...jit import compiled

kernel = compiled(error_model="numpy")
inline = numba.njit(forceinline=True, error_model="numpy")


@inline
def unite(parents: np.ndarray, first: int, second: int) -> None:
    """Join two sets. A parent always comes before its child, so a root is the first member of its set."""
    while parents[first] != parents[second]:
        if parents[first] < parents[second]:
            first, second = second, first
        parent = parents[first]
        parents[first] = parents[second]
        first = parent


@inline
def flatten(parents: np.ndarray) -> None:
    """Point every member at its root."""
    for member in range(len(parents)):
        parents[member] = parents[parents[member]]


@inline
def face_normal(vertices: np.ndarray, faces: np.ndarray, face: int) -> tuple[float, float, float]:
    """The normal whose length is twice the face's area."""
    a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
    ux, uy, uz = vertices[b, 0] - vertices[a, 0], vertices[b, 1] - vertices[a, 1], vertices[b, 2] - vertices[a, 2]
    vx, vy, vz = vertices[c, 0] - vertices[a, 0], vertices[c, 1] - vertices[a, 1], vertices[c, 2] - vertices[a, 2]
    return uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
