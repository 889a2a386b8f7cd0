"""Passes that split, collapse and flip edges. None changes the topology. Lengths are in units of the target length."""

import math

from .rings import (
    FREE,
    ON_SEAM,
    PINNED,
    Records,
    along_seam,
    attach,
    detach,
    edge_faces,
    following,
    is_bend,
    is_seam,
    others,
    position,
)
from .vectors import (
    dot,
    helper,
    kernel,
    minus,
    nearest_on_segment,
    nearest_on_triangle,
    normal,
    quality,
    squared_distance,
    step,
)

SHORT, LONG = 0.75, 1.4
_SLIVER = 0.01  # the quality below which a face's normal means little


@kernel
def split_edges(
    vertices: Records, corners: Records, vertex_count: int, corner_count: int, limit: float
) -> tuple[int, int]:
    """Halve the edges longer than `limit` while the arrays have room, and return the new counts."""
    for edge in range(corner_count):
        start, end = corners[edge].vertex, corners[following(edge)].vertex
        if start < 0 or squared_distance(position(vertices, start), position(vertices, end)) <= limit * limit:
            continue
        count, twin = edge_faces(vertices, corners, start, end)
        if vertex_count == len(vertices) or corner_count + 3 * count > len(corners):
            break
        middle, origin = vertices[vertex_count], position(vertices, start)
        middle.x, middle.y, middle.z = step(origin, minus(position(vertices, end), origin), 0.5)
        middle.first, middle.degree, middle.mark = -1, 0, -1
        middle.kind = FREE if twin >= 0 else ON_SEAM
        middle.home = vertices[start if vertices[start].kind <= vertices[end].kind else end].home
        corner = vertices[start].first
        while corner >= 0:  # each face on the edge keeps its half at `start`, and a copy takes the other
            second, third = others(corners, corner)
            if second == end or third == end:
                attach(vertices, corners, corner_count, vertex_count)
                attach(vertices, corners, corner_count + 1, second)
                attach(vertices, corners, corner_count + 2, third)
                corner_count += 3
                far = following(corner) if second == end else following(following(corner))
                detach(vertices, corners, far)
                attach(vertices, corners, far, vertex_count)
            corner = corners[corner].next
        vertex_count += 1
    return vertex_count, corner_count


@kernel
def collapse_edges(vertices: Records, corners: Records, tolerance: float) -> None:
    """Merge the ends of each short edge, at whichever changes the surface less, if that is within `tolerance`."""
    for edge in range(len(corners)):
        gone, kept = corners[edge].vertex, corners[following(edge)].vertex
        if gone < 0 or (gone > kept and vertices[gone].kind == FREE):  # its twin stands for it
            continue
        if squared_distance(position(vertices, gone), position(vertices, kept)) >= SHORT * SHORT:
            continue
        error, reverse = _collapse_error(vertices, corners, gone, kept), _collapse_error(vertices, corners, kept, gone)
        if reverse < error:
            gone, kept, error = kept, gone, reverse
        if error > tolerance * tolerance or not _keeps_topology(vertices, corners, gone, kept):
            continue
        for _ in range(vertices[gone].degree):
            corner = vertices[gone].first
            second, third = others(corners, corner)
            detach(vertices, corners, corner)
            if second == kept or third == kept:
                detach(vertices, corners, following(corner))
                detach(vertices, corners, following(following(corner)))
            else:
                attach(vertices, corners, corner, kept)


@helper
def _collapse_error(vertices: Records, corners: Records, gone: int, kept: int) -> float:
    """The squared distance from the lost vertex to what is left; infinite if a face folds or stretches too far."""
    old, new = position(vertices, gone), position(vertices, kept)
    if vertices[gone].kind == PINNED:
        return math.inf
    error = math.inf
    if vertices[gone].kind == ON_SEAM:
        before, after, _ = along_seam(vertices, corners, gone)
        if (kept != before and kept != after) or is_seam(vertices, corners, before, after):
            return math.inf
        if is_bend(vertices, corners, gone) and vertices[kept].kind == ON_SEAM and not is_bend(vertices, corners, kept):
            return math.inf
        error = squared_distance(old, nearest_on_segment(old, position(vertices, before), position(vertices, after)))
    corner = vertices[gone].first
    while corner >= 0:
        second, third = others(corners, corner)
        if second != kept and third != kept:
            b, c = position(vertices, second), position(vertices, third)
            if max(squared_distance(new, b), squared_distance(new, c)) > LONG * LONG:
                return math.inf
            spoiled = dot(normal(old, b, c), normal(new, b, c)) <= 0 or quality(new, b, c) < _SLIVER
            if spoiled and quality(old, b, c) > _SLIVER:
                return math.inf
            if vertices[gone].kind == FREE:
                error = min(error, squared_distance(old, nearest_on_triangle(old, new, b, c)))
        corner = corners[corner].next
    return error


@helper
def _keeps_topology(vertices: Records, corners: Records, gone: int, kept: int) -> bool:
    """The link condition: the ends share no neighbour but the tips of the edge's faces, and those keep enough faces."""
    stamp = gone * len(vertices) + kept
    corner = vertices[kept].first
    while corner >= 0:
        second, third = others(corners, corner)
        vertices[second].mark = vertices[third].mark = stamp
        corner = corners[corner].next
    surplus, starved = 0, False
    corner = vertices[gone].first
    while corner >= 0:
        second, third = others(corners, corner)
        if second == kept or third == kept:
            tip = vertices[second + third - kept]
            surplus -= 1
            starved |= tip.degree <= (3 if tip.kind == FREE else 1)
        for other in (second, third):
            surplus += vertices[other].mark == stamp
            vertices[other].mark = -1
        corner = corners[corner].next
    return surplus == 0 and not starved


@kernel
def flip_edges(vertices: Records, corners: Records, tolerance: float, regularity: float) -> None:
    """Swap a quad's diagonal where that improves its worse triangle, or brings its vertices nearer to six faces each.

    Each step towards six is worth a factor of `regularity` in quality.
    """
    for edge in range(len(corners)):
        start = corners[edge].vertex
        end, left = others(corners, edge)
        if start < 0 or start > end:
            continue
        _, twin = edge_faces(vertices, corners, start, end)
        if twin < 0:
            continue
        right = corners[following(twin)].vertex
        a, b = position(vertices, start), position(vertices, end)
        c, d = position(vertices, left), position(vertices, right)
        gain = (
            _excess(vertices, start) + _excess(vertices, end) - _excess(vertices, left) - _excess(vertices, right) - 2
        )
        worth = regularity if gain > 0 else 1 / regularity if gain < 0 else 1.0
        if worth * min(quality(a, d, c), quality(b, c, d)) <= 1.001 * min(quality(a, b, c), quality(a, d, b)):
            continue
        across = normal((0.0, 0.0, 0.0), minus(d, c), minus(b, a))  # at right angles to both diagonals
        if dot(across, minus(c, a)) ** 2 > tolerance * tolerance * dot(across, across):
            continue
        if dot(normal(a, d, c), normal(b, c, d)) <= 0 or left == right or edge_faces(vertices, corners, left, right)[0]:
            continue
        detach(vertices, corners, following(edge))
        attach(vertices, corners, following(edge), right)
        detach(vertices, corners, twin)
        attach(vertices, corners, twin, left)


@helper
def _excess(vertices: Records, vertex: int) -> int:
    return vertices[vertex].degree - (6 if vertices[vertex].kind == FREE else 3)
