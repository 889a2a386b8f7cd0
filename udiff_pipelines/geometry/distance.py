"""Exact truncated distance fields of meshes and point clouds.

The grid is cut into 4 x 4 x 4 blocks, again and again. Each block inherits only those of its parent's triangles that
could be nearest to one of its nodes, so a few dozen are left for the last 64 nodes. Every inner loop measures one
triangle against 64 points without a branch, which compiles to vector instructions.
"""

import numba
import numpy as np
import trimesh
from numba import float32
from numpy.typing import ArrayLike

from ..jit import compiled
from .threads import thread_map

MAX_RESOLUTION = 1024
MAX_ELEMENTS = 20_000_000
MAX_COORDINATE = 0.75

_SIDE = 4
_CHILDREN = _SIDE**3
_RIVALS = 2**12
_CELLS = np.indices((_SIDE,) * 3).reshape(3, _CHILDREN)

# The columns of a triangle's row. Its frame has the longest edge on the first axis and the apex on the second, so it is
# two right triangles back to back. An axis is a direction and an offset. A wing is a width, and its slope's cosine,
# sine and length.
_ALONG, _UP, _NORMAL, _LEFT, _RIGHT, _HEIGHT, _COLUMNS = 0, 4, 8, 12, 16, 20, 21

_kernel = compiled(fastmath=True, error_model="numpy")
_inline = numba.njit(forceinline=True, fastmath=True, error_model="numpy")

Vector = tuple[float, float, float]


def mesh_to_udf(
    mesh: trimesh.Trimesh | trimesh.PointCloud | ArrayLike, resolution: int = 256, truncation: float = 0.1
) -> np.ndarray:
    """The distance from each node of the grid `linspace(-0.5, 0.5, resolution)` to a shape in the unit frame.

    Args:
        mesh: Any triangles, connected or not, or a point cloud, which may be a bare (N, 3) array.
        resolution: Nodes along each axis.
        truncation: The value given to every node that is at least this far away.

    Returns:
        An (R, R, R) float32 array indexed [x, y, z].
    """
    if not isinstance(resolution, int | np.integer) or not 2 <= resolution <= MAX_RESOLUTION:
        raise ValueError(f"The resolution must be a whole number from 2 to {MAX_RESOLUTION}, not {resolution!r}.")
    if not truncation > 0:
        raise ValueError(f"The truncation must be above zero, not {truncation!r}.")
    triangles = _triangle_rows(*_checked_triangles(mesh))
    spacing = 1 / (int(resolution) - 1)
    reach = np.float32(min(truncation, 4 * MAX_COORDINATE))  # finite, and still beyond any distance in the frame
    field = np.full((resolution,) * 3, reach, dtype=np.float32)

    def fill(corner: Vector, size: int, candidates: np.ndarray) -> None:
        child_size = size // _SIDE
        needed = _needed_by_children(triangles, candidates, corner, child_size, spacing, reach)
        if child_size == _SIDE:
            _fill_leaves(field, triangles, candidates, needed, corner, spacing, reach)
            return

        def fill_child(child: int) -> None:
            if len(inherited := _inherited(candidates, needed, child)):
                fill(tuple(corners[child].tolist()), child_size, inherited)

        corners = corner + child_size * _CELLS.T
        thread_map(fill_child, np.flatnonzero(corners.max(axis=1) < resolution).tolist())

    root_size = _SIDE**2
    while root_size < resolution:
        root_size *= _SIDE
    fill((0, 0, 0), root_size, np.arange(len(triangles), dtype=np.int32))
    return field


def _checked_triangles(shape: trimesh.Trimesh | trimesh.PointCloud | ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """(V, 3) vertices and (F, 3) faces. Each point of a cloud is a triangle whose corners coincide."""
    if isinstance(shape, trimesh.Scene | str):
        raise ValueError(f"Expected a mesh or point cloud, not a {type(shape).__name__}. load_mesh reads a file.")
    vertices = np.array(getattr(shape, "vertices", shape), dtype=np.float64, order="C")
    if vertices.size == 0:
        raise ValueError("The shape is empty.")
    if vertices.ndim != 2 or vertices.shape[1] != 3:
        raise ValueError(f"Points must have shape (N, 3), not {vertices.shape}.")
    faces = np.array(shape.faces if hasattr(shape, "faces") else np.arange(len(vertices)).repeat(3), dtype=np.int64)
    faces = np.ascontiguousarray(faces.reshape(-1, 3))
    if len(faces) == 0:
        raise ValueError("The mesh has no faces. For a point cloud, pass its vertices.")
    if len(faces) > MAX_ELEMENTS:
        raise ValueError(f"The shape has {len(faces):,} faces or points; the limit is {MAX_ELEMENTS:,}.")
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError("The mesh has faces that refer to missing vertices.")
    extent = np.abs(vertices).max(axis=1)[faces].max()
    if not np.isfinite(extent):
        raise ValueError("The shape has coordinates that are not finite.")
    if extent > MAX_COORDINATE:
        raise ValueError(
            f"The shape reaches {extent:.3g} from the origin, but the grid ends at 0.5. "
            "Move it into the unit frame first, with udiff_pipelines.geometry.frame.to_unit_frame."
        )
    return vertices, faces


@_inline
def _dot(a: tuple[float, ...], b: tuple[float, ...]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_inline
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@_inline
def _edge(vertices: np.ndarray, start: int, end: int) -> Vector:
    return (
        vertices[end, 0] - vertices[start, 0],
        vertices[end, 1] - vertices[start, 1],
        vertices[end, 2] - vertices[start, 2],
    )


@_inline
def _direction(vector: Vector, fallback: Vector) -> Vector:
    if _dot(vector, vector) < 1e-18:
        vector = fallback
    scale = 1 / np.sqrt(_dot(vector, vector))
    return vector[0] * scale, vector[1] * scale, vector[2] * scale


@_kernel
def _triangle_rows(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """An (F, _COLUMNS) table. The frames are found in float64, and any will do for a sliver, a segment or a point."""
    rows = np.empty((len(faces), _COLUMNS), dtype=np.float32)
    for face in range(len(faces)):
        longest, first = -1.0, 0
        for corner in range(3):
            edge = _edge(vertices, faces[face, corner], faces[face, (corner + 1) % 3])
            if _dot(edge, edge) > longest:
                longest, first = _dot(edge, edge), corner
        start = faces[face, first]
        base = _edge(vertices, start, faces[face, (first + 1) % 3])
        apex = _edge(vertices, start, faces[face, (first + 2) % 3])
        along = _direction(base, (1.0, 0.0, 0.0))
        sideways = _cross(along, (1.0, 0.0, 0.0) if abs(along[0]) < 0.5 else (0.0, 1.0, 0.0))
        normal = _direction(_cross(along, apex), sideways)
        up = _cross(normal, along)
        left, height = max(_dot(apex, along), 0.0), max(_dot(apex, up), 0.0)
        right = max(np.sqrt(longest) - left, 0.0)

        origin = vertices[start, 0], vertices[start, 1], vertices[start, 2]
        for column, axis, shift in ((_ALONG, along, left), (_UP, up, 0.0), (_NORMAL, normal, 0.0)):
            rows[face, column], rows[face, column + 1], rows[face, column + 2] = axis
            rows[face, column + 3] = -_dot(axis, origin) - shift
        for column, width in ((_LEFT, left), (_RIGHT, right)):
            cosine, sine, _ = _direction((width, height, 0.0), (1.0, 0.0, 0.0))
            rows[face, column], rows[face, column + 1], rows[face, column + 2] = width, cosine, sine
            rows[face, column + 3] = np.sqrt(width * width + height * height)
        rows[face, _HEIGHT] = height
    return rows


@_inline
def _four(triangles: np.ndarray, face: int, column: int) -> tuple[float, ...]:
    return (
        triangles[face, column],
        triangles[face, column + 1],
        triangles[face, column + 2],
        triangles[face, column + 3],
    )


@_inline
def _row(triangles: np.ndarray, face: int) -> tuple[float, ...]:
    """As a tuple, a row stays in registers while the points go by."""
    axes = _four(triangles, face, _ALONG) + _four(triangles, face, _UP) + _four(triangles, face, _NORMAL)
    return axes + _four(triangles, face, _LEFT) + _four(triangles, face, _RIGHT) + (triangles[face, _HEIGHT],)


@_inline
def _coordinate(row: tuple[float, ...], axis: int, x: float, y: float, z: float) -> float:
    return row[axis] * x + row[axis + 1] * y + row[axis + 2] * z + row[axis + 3]


@_inline
def _local_offset(row: tuple[float, ...], x: float, y: float, z: float) -> Vector:
    """From the triangle's nearest point to (x, y, z), in its frame. That point is in the wing on the same side."""
    along, up = _coordinate(row, _ALONG, x, y, z), _coordinate(row, _UP, x, y, z)
    zero = float32(0)
    on_left = along < zero
    width = row[_LEFT] if on_left else row[_RIGHT]
    cosine = row[_LEFT + 1] if on_left else row[_RIGHT + 1]
    sine = row[_LEFT + 2] if on_left else row[_RIGHT + 2]
    length = row[_LEFT + 3] if on_left else row[_RIGHT + 3]
    outward, above_apex = abs(along), up - row[_HEIGHT]
    down_slope = min(max(outward * cosine - above_apex * sine, zero), length)
    under_slope = min(up, outward * sine + above_apex * cosine) < zero
    gap_outward = max(outward - width, zero) if under_slope else outward - down_slope * cosine
    gap_up = min(up, zero) if under_slope else above_apex + down_slope * sine
    return -gap_outward if on_left else gap_outward, gap_up, _coordinate(row, _NORMAL, x, y, z)


@_inline
def _offset(row: tuple[float, ...], x: float, y: float, z: float) -> Vector:
    """From the triangle's nearest point to (x, y, z), along the grid's axes."""
    local = _local_offset(row, x, y, z)
    return (
        _dot(local, (row[_ALONG], row[_UP], row[_NORMAL])),
        _dot(local, (row[_ALONG + 1], row[_UP + 1], row[_NORMAL + 1])),
        _dot(local, (row[_ALONG + 2], row[_UP + 2], row[_NORMAL + 2])),
    )


@_inline
def _child_centres(corner: Vector, child_size: int, spacing: float) -> np.ndarray:
    centres = np.empty((3, _CHILDREN), dtype=np.float32)
    for axis in range(3):
        for child in range(_CHILDREN):
            node = corner[axis] + _CELLS[axis, child] * child_size + (child_size - 1) / 2
            centres[axis, child] = node * spacing - 0.5
    return centres


@_inline
def _bits(value: float) -> np.int32:
    """Positive floats sort as their bits do, and a running minimum of integers compiles to faster code."""
    return np.float32(value).view(np.int32)


@_inline
def _nearest_offsets(triangles: np.ndarray, candidates: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(4, 64): the offset to each centre from about the nearest candidate, and its square. Any would be safe."""
    stride = len(candidates) // _RIVALS + 1
    keys = np.full(_CHILDREN, 2**31 - 1, dtype=np.int32)  # the squared distance's high bits, then the rival's number
    for rival in range((len(candidates) - 1) // stride + 1):
        row = _row(triangles, candidates[rival * stride])
        for child in range(_CHILDREN):
            offset = _local_offset(row, centres[0, child], centres[1, child], centres[2, child])
            keys[child] = min(keys[child], np.int32(_bits(_dot(offset, offset)) & -_RIVALS | rival))
    nearest = np.empty((4, _CHILDREN), dtype=np.float32)
    for child in range(_CHILDREN):
        row = _row(triangles, candidates[keys[child] % _RIVALS * stride])
        offset = _offset(row, centres[0, child], centres[1, child], centres[2, child])
        nearest[0, child], nearest[1, child], nearest[2, child] = offset
        nearest[3, child] = _dot(offset, offset)
    return nearest


@_kernel
def _needed_by_children(
    triangles: np.ndarray, candidates: np.ndarray, corner: Vector, child_size: int, spacing: float, reach: float
) -> np.ndarray:
    """A (C, 64) mask of the candidates that may be nearest, and within reach, somewhere in each child of a block.

    Let a and b lead to a child's centre from a triangle and from the nearest triangle of all. Anywhere in the child, a
    cube of half-width h, the first's squared distance exceeds the second's by at least |a|^2 - |b|^2 - 2h |a - b|_1,
    less a slack for its nearest point sliding over it.
    """
    centres = _child_centres(corner, child_size, spacing)
    nearest = _nearest_offsets(triangles, candidates, centres)
    half_width = float32((child_size - 1) / 2 * spacing)
    radius = float32(np.sqrt(3) * half_width)
    rounding = float32(2e-6)
    needed = np.empty((len(candidates), _CHILDREN), dtype=np.bool_)
    for index in range(len(candidates)):
        row = _row(triangles, candidates[index])
        slide = min(row[_LEFT] + row[_RIGHT], radius)
        slack = slide * (radius + radius - slide) + rounding * radius
        for child in range(_CHILDREN):
            x, y, z = _offset(row, centres[0, child], centres[1, child], centres[2, child])
            squared = x * x + y * y + z * z
            distance = np.sqrt(squared)
            apart = abs(x - nearest[0, child]) + abs(y - nearest[1, child]) + abs(z - nearest[2, child])
            may_win = squared - nearest[3, child] <= (half_width + half_width) * apart + slack + rounding * distance
            in_reach = squared - half_width * (abs(x) + abs(y) + abs(z)) <= reach * distance
            needed[index, child] = may_win & in_reach
    return needed


@_kernel
def _inherited(candidates: np.ndarray, needed: np.ndarray, child: int) -> np.ndarray:
    kept = np.empty(len(candidates), dtype=np.int32)
    count = np.uint64(0)
    for index in range(len(candidates)):
        kept[count] = candidates[index]
        count += np.uint64(needed[index, child])
    return kept[:count]


@_kernel
def _fill_leaves(
    field: np.ndarray,
    triangles: np.ndarray,
    candidates: np.ndarray,
    needed: np.ndarray,
    corner: Vector,
    spacing: float,
    reach: float,
) -> None:
    """Write the distances in a block of 64 leaves, each of 64 nodes."""
    for leaf in range(_CHILDREN):
        inherited = _inherited(candidates, needed, leaf)
        if len(inherited) == 0:
            continue
        i, j, k = (
            corner[0] + _SIDE * _CELLS[0, leaf],
            corner[1] + _SIDE * _CELLS[1, leaf],
            corner[2] + _SIDE * _CELLS[2, leaf],
        )
        nodes = _child_centres((i, j, k), 1, spacing)
        least = np.full(_CHILDREN, 2**31 - 1, dtype=np.int32)
        for candidate in inherited:
            row = _row(triangles, candidate)
            for node in range(_CHILDREN):
                offset = _local_offset(row, nodes[0, node], nodes[1, node], nodes[2, node])
                least[node] = min(least[node], _bits(_dot(offset, offset)))
        for node in range(_CHILDREN):
            x, y, z = i + _CELLS[0, node], j + _CELLS[1, node], k + _CELLS[2, node]
            if max(x, y, z) < len(field):
                field[x, y, z] = min(np.sqrt(np.int32(least[node]).view(np.float32)), reach)
