"""A depth map for each view, by PatchMatch: each pixel seeks the plane on which the nearest views look alike."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from ...jit import compiled
from .capture import Capture
from .hull import MISMATCH, Hull

_LEAST_COVER = 0.8  # The share of each mask that the hull must explain.
_SAMPLES = 6000  # Pixels of a mask that get a depth.
_WINDOW = np.array([(row, column) for row in range(-4, 5, 2) for column in range(-4, 5, 2) if (row + column) % 4 == 0])
_LEAST_BASELINE = np.radians(8)
_RANK_WEIGHTS = np.array([0.22] * 4 + [0.03] * 4)  # From the best partner to the worst, whose view may be blocked.
_WORST = 5.0  # The cost of a partner that can't see the plane.
_HOPELESS = 0.5  # A plane is dropped if its first three partners all cost this much more than the best so far.
_GRAZING = 0.12  # The least cosine at which a view sees a plane.
_BRIGHTNESS_WEIGHT = 0.3  # Of an even difference over the window. It is all that plain cloth has to match by.

_SWEEPS = 4
_BORROWED = np.array([(0, 1), (1, 0), (0, 4), (4, 0)])  # The samples, back along a sweep, whose planes are tried.
_GUESSES = np.array([(200 * 0.3**index, 0.8 * 0.6**index) for index in range(6)])  # Pixels of depth, and tilt.

_kernel = compiled(error_model="numpy", fastmath=True)
_inline = njit(forceinline=True, error_model="numpy", fastmath=True)

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class DepthMap:
    """Planes for every `sample_stride`-th pixel of a view.

    Attributes:
        points: (h, w, 3) where each pixel's ray meets its plane.
        normals: (h, w, 3) facing the camera, or zero where there is no plane.
    """

    points: np.ndarray
    normals: np.ndarray


class _Rig(NamedTuple):
    """A view, and its P partners. They see the point at depth d behind its pixel p at `turns @ p + shifts / d`."""

    image: np.ndarray
    eye: np.ndarray
    unprojection: np.ndarray
    pixel: float
    stride: int
    others: np.ndarray
    baselines: np.ndarray
    turns: np.ndarray
    shifts: np.ndarray


def sample_stride(capture: Capture) -> int:
    return max(2, round(np.sqrt(np.count_nonzero(capture.masks) / len(capture) / _SAMPLES)))


def match_view(capture: Capture, hull: Hull, stride: int, view: int) -> DepthMap:
    """Start on the hull, which is already right wherever the object is convex, and search inside it."""
    front, mask = capture.draw(view, hull.mesh), capture.masks[view]
    if (cover := front.mask[mask].mean()) < _LEAST_COVER:
        raise ValueError(MISMATCH.format(f"the other masks rule out {1 - cover:.0%} of the mask of view {view}"))
    grid = np.s_[::stride, ::stride]
    wanted = (mask & front.mask)[grid]
    rays = capture.rays(view, *np.indices(wanted.shape) * stride)
    normals = np.asarray(hull.mesh.face_normals)[front.face[grid]] * wanted[..., None]
    normals *= -np.sign(np.vecdot(normals, rays))[..., None]
    depths = np.where(wanted, front.depth[grid] + hull.margin, 0).astype(np.float64)
    _search(_rig(capture, view, stride), hull.inside, np.argwhere(wanted), rays, depths, normals, view)
    return DepthMap(capture.eyes[view] + rays * depths[..., None], normals)


def _rig(capture: Capture, view: int, stride: int) -> _Rig:
    directions = capture.eyes / np.linalg.norm(capture.eyes, axis=1, keepdims=True)
    angles = np.arccos((directions @ directions[view]).clip(-1, 1))
    partners = np.argsort(np.where(angles < _LEAST_BASELINE, 2 * np.pi - angles, angles))[: len(_RANK_WEIGHTS)]
    eye, unprojection, cameras = capture.eyes[view], capture.unprojections[view], capture.cameras[partners]
    return _Rig(
        capture.images[view],
        eye,
        unprojection,
        capture.pixel,
        stride,
        others=capture.images[partners],
        baselines=capture.eyes[partners] - eye,
        turns=cameras[:, :, :3] @ unprojection,
        shifts=cameras @ np.append(eye, 1),
    )


@_kernel
def _search(
    rig: _Rig,
    inside: np.ndarray,
    samples: np.ndarray,
    rays: np.ndarray,
    depths: np.ndarray,
    normals: np.ndarray,
    seed: int,
) -> None:
    """Sweep to and fro. Each sample tries its neighbours' planes, then ever smaller random changes to its own."""
    np.random.seed(seed)  # noqa: NPY002 (Numba keeps this state for each thread.)
    height, width = depths.shape
    window, ranked = np.empty((len(_WINDOW), 5)), np.empty(len(rig.others))
    for sweep in range(_SWEEPS):
        way = -1 if sweep % 2 else 1
        for place in range(len(samples)):
            index = place if way > 0 else len(samples) - 1 - place
            row, column = samples[index, 0], samples[index, 1]
            count = _read_window(rig.image, row * rig.stride, column * rig.stride, window)
            ray, least = _at(rays, row, column), 2 * _WORST
            for trial in range(1 + len(_BORROWED) + len(_GUESSES)):
                depth, normal = depths[row, column], _at(normals, row, column)
                if trial > len(_BORROWED):
                    guess = trial - len(_BORROWED) - 1
                    depth += _GUESSES[guess, 0] * rig.pixel * _random()
                    normal = _tilted(normal, _GUESSES[guess, 1] * _random())
                elif trial > 0:
                    down, across = row - way * _BORROWED[trial - 1, 0], column - way * _BORROWED[trial - 1, 1]
                    if not (0 <= down < height and 0 <= across < width and depths[down, across] > 0):
                        continue
                    normal = _at(normals, down, across)
                    depth = depths[down, across] * _dot(normal, _at(rays, down, across)) / min(_dot(normal, ray), -1e-3)
                if _dot(normal, ray) < -_GRAZING and _is_inside(inside, rig.eye, ray, depth):
                    cost = _cost(rig, window, count, normal, depth, -depth * _dot(normal, ray), least, ranked)
                    if cost < least:
                        least, depths[row, column] = cost, depth
                        normals[row, column, 0], normals[row, column, 1], normals[row, column, 2] = normal


@_inline
def _read_window(image: np.ndarray, row: int, column: int, window: np.ndarray) -> int:
    """Fill in the column, row and colour of the object's pixels round this one. Returns their number."""
    count = 0
    for index in range(len(_WINDOW)):
        down, across = row + _WINDOW[index, 0], column + _WINDOW[index, 1]
        if 0 <= down < image.shape[0] and 0 <= across < image.shape[1] and image[down, across, 3] > 127:
            window[count, 0], window[count, 1] = across + 0.5, down + 0.5
            for channel in range(3):
                window[count, 2 + channel] = image[down, across, channel]
            count += 1
    return count


@_inline
def _cost(
    rig: _Rig,
    window: np.ndarray,
    count: int,
    normal: Vector,
    depth: float,
    clearance: float,
    least: float,
    ranked: np.ndarray,
) -> float:
    """How unlike the window its partners look, on a plane that is `clearance` below the eye."""
    back = rig.unprojection
    nearness = (
        -_dot(normal, (back[0, 0], back[1, 0], back[2, 0])) / clearance,
        -_dot(normal, (back[0, 1], back[1, 1], back[2, 1])) / clearance,
        -_dot(normal, (back[0, 2], back[1, 2], back[2, 2])) / clearance,
    )
    for other in range(len(ranked)):
        baseline = rig.baselines[other, 0], rig.baselines[other, 1], rig.baselines[other, 2]
        is_facing = clearance + _dot(normal, baseline) > _GRAZING * depth
        cost = _unlikeness(rig, other, window, count, nearness) if is_facing else _WORST
        rank = other
        while rank > 0 and ranked[rank - 1] > cost:
            ranked[rank] = ranked[rank - 1]
            rank -= 1
        ranked[rank] = cost
        if other == 2 and ranked[0] > least + _HOPELESS:
            return 2 * _WORST
    total = 0.0
    for rank in range(len(ranked)):
        total += ranked[rank] * _RANK_WEIGHTS[rank]
    return total


@_inline
def _unlikeness(rig: _Rig, other: int, window: np.ndarray, count: int, nearness: Vector) -> float:
    """The log of the colours' difference in one partner. A pixel's inverse depth is its product with `nearness`."""
    height, width = rig.others.shape[1:3]
    red = green = blue = squares = 0.0
    for index in range(count):
        pixel = window[index, 0], window[index, 1], 1.0
        near = _dot(nearness, pixel)
        scale = 1 / (_dot(_at(rig.turns, other, 2), pixel) + rig.shifts[other, 2] * near)
        x = (_dot(_at(rig.turns, other, 0), pixel) + rig.shifts[other, 0] * near) * scale - 0.5
        y = (_dot(_at(rig.turns, other, 1), pixel) + rig.shifts[other, 1] * near) * scale - 0.5
        if not (0 <= x < width - 1 and 0 <= y < height - 1):
            return _WORST
        gaps = (
            _bilinear(rig.others, other, x, y, 0) - window[index, 2],
            _bilinear(rig.others, other, x, y, 1) - window[index, 3],
            _bilinear(rig.others, other, x, y, 2) - window[index, 4],
        )
        red, green, blue, squares = red + gaps[0], green + gaps[1], blue + gaps[2], squares + _dot(gaps, gaps)
    variance = (squares - (1 - _BRIGHTNESS_WEIGHT) * (red**2 + green**2 + blue**2) / count) / (3 * count)
    return min(np.log(1 + 4 * variance) / 2, _WORST)


@_inline
def _bilinear(images: np.ndarray, image: int, x: float, y: float, channel: int) -> float:
    left, top, one = np.uint32(x), np.uint32(y), np.uint32(1)
    across, down = x - left, y - top
    upper = (1 - across) * images[image, top, left, channel] + across * images[image, top, left + one, channel]
    lower = (1 - across) * images[image, top + one, left, channel] + across * images[
        image, top + one, left + one, channel
    ]
    return (1 - down) * upper + down * lower


@_inline
def _is_inside(inside: np.ndarray, eye: np.ndarray, ray: Vector, depth: float) -> bool:
    x, y, z = eye[0] + depth * ray[0], eye[1] + depth * ray[1], eye[2] + depth * ray[2]
    half = (len(inside) - 1) / 2
    if depth <= 0 or max(abs(x), abs(y), abs(z)) >= 1:
        return False
    return inside[round((x + 1) * half), round((y + 1) * half), round((z + 1) * half)]


@_inline
def _tilted(normal: Vector, tilt: float) -> Vector:
    x, y, z = normal[0] + tilt * _random(), normal[1] + tilt * _random(), normal[2] + tilt * _random()
    length = np.sqrt(x * x + y * y + z * z) + 1e-12
    return x / length, y / length, z / length


@_inline
def _random() -> float:
    return 2 * np.random.random() - 1  # noqa: NPY002


@_inline
def _at(vectors: np.ndarray, row: int, column: int) -> Vector:
    return vectors[row, column, 0], vectors[row, column, 1], vectors[row, column, 2]


@_inline
def _dot(first: Vector, second: Vector) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]
