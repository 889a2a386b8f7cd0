"""Arithmetic on 3-tuples, for compiled loops."""

import numba

from ...jit import compiled

Vector = tuple[float, float, float]

# Nothing here allocates, so arrays are passed without counting references, which would take most of the time.
kernel = compiled(error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
helper = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)

TINY = 1e-30


@helper
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def step(start: Vector, direction: Vector, amount: float) -> Vector:
    return start[0] + amount * direction[0], start[1] + amount * direction[1], start[2] + amount * direction[2]


@helper
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def squared_distance(a: Vector, b: Vector) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2


@helper
def normal(a: Vector, b: Vector, c: Vector) -> Vector:
    """A triangle's normal, twice as long as its area."""
    u, v = minus(b, a), minus(c, a)
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]


@helper
def quality(a: Vector, b: Vector, c: Vector) -> float:
    """The square of a triangle's area over the sum of its squared edges, scaled to be 1 if it is equilateral."""
    area = normal(a, b, c)
    return (
        12 * dot(area, area) / ((squared_distance(a, b) + squared_distance(b, c) + squared_distance(c, a)) ** 2 + TINY)
    )


@helper
def nearest_on_segment(point: Vector, a: Vector, b: Vector) -> Vector:
    edge = minus(b, a)
    return step(a, edge, min(max(dot(minus(point, a), edge) / (dot(edge, edge) + TINY), 0.0), 1.0))


@helper
def nearest_on_triangle(point: Vector, a: Vector, b: Vector, c: Vector) -> Vector:
    """The foot of the point if that is inside, or else the nearest point of an edge. A degenerate triangle will do."""
    u, v, offset = minus(b, a), minus(c, a), minus(point, a)
    uu, uv, vv, along_u, along_v = dot(u, u), dot(u, v), dot(v, v), dot(offset, u), dot(offset, v)
    whole, weight_b, weight_c = uu * vv - uv * uv, vv * along_u - uv * along_v, uu * along_v - uv * along_u
    if weight_b > 0 and weight_c > 0 and weight_b + weight_c < whole:
        return step(step(a, u, weight_b / whole), v, weight_c / whole)
    nearest = nearest_on_segment(point, b, c)
    for end in (b, c):
        rival = nearest_on_segment(point, a, end)
        if squared_distance(point, rival) < squared_distance(point, nearest):
            nearest = rival
    return nearest
