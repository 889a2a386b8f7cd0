"""The rasteriser. It draws views of a mesh, and UV layouts for baking, and reads images back at points."""

from dataclasses import dataclass

import numpy as np

from ..jit import compiled

MAX_SIDE = 8192


@dataclass(frozen=True)
class Fragments:
    """What each pixel sees.

    Attributes:
        face: (H, W) int32, the nearest face, or -1 for none.
        weights: (H, W, 3) float32, barycentric coordinates in that face.
        depth: (H, W) float32, infinite where there is no face.
    """

    face: np.ndarray
    weights: np.ndarray
    depth: np.ndarray

    @property
    def mask(self) -> np.ndarray:
        """(H, W) bool, the covered pixels."""
        return self.face >= 0

    def interpolate(self, values: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """Blend (V, C) vertex values over (F, 3) faces. Returns (N, C) float32, in the order of `image[mask]`."""
        values = np.ascontiguousarray(values, dtype=np.float32)
        blended = np.empty((np.count_nonzero(self.mask), values.shape[1]), np.float32)
        _interpolate(self.face.ravel(), self.weights.reshape(-1, 3), values, _checked(faces, len(values)), blended)
        return blended


def rasterize(points: np.ndarray, faces: np.ndarray, height: int, width: int, perspective: bool = False) -> Fragments:
    """Draw both sides of every face, with a depth test.

    Args:
        points: (V, 3) column, row and depth. The first pixel's centre is at (0.5, 0.5), and less depth is nearer.
        faces: (F, 3) indices into `points`.
        perspective: Whether column and row were divided by depth. Weights and depths are then corrected for it,
            and faces that reach behind the camera are left out.
    """
    if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
        raise ValueError(f"An image's sides must be from 1 to {MAX_SIDE} pixels, not {width} x {height}.")
    points = np.ascontiguousarray(points, dtype=np.float64)
    if points.shape[1:] != (3,) or not np.isfinite(points).all():
        raise ValueError("The points to draw must be finite, with shape (V, 3).")
    shape = (height, width)
    seen = Fragments(np.full(shape, -1, np.int32), np.zeros((*shape, 3), np.float32), np.full(shape, np.inf, "f4"))
    _rasterize(points, _checked(faces, len(points)), perspective, seen.face, seen.weights, seen.depth)
    return seen


def sample_image(image: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """Read a repeating (H, W, C) uint8 image bilinearly at (N, 2) UVs, where v runs upwards. Returns (N, C) uint8."""
    colours = np.empty((len(uv), image.shape[2]), np.uint8)
    _sample(np.array(image, dtype=np.uint8, order="C"), np.ascontiguousarray(uv, dtype=np.float32), colours)
    return colours


def _checked(faces: np.ndarray, vertex_count: int) -> np.ndarray:
    faces = np.ascontiguousarray(faces, dtype=np.int64).reshape(-1, 3)
    if faces.size and not 0 <= faces.min() <= faces.max() < vertex_count:
        raise ValueError("A face refers to a vertex that doesn't exist.")
    return faces


@compiled()
def _rasterize(
    points: np.ndarray, faces: np.ndarray, perspective: bool, face: np.ndarray, weights: np.ndarray, depth: np.ndarray
) -> None:
    """Test each pixel in a face's bounding box by the signed areas that it makes with the three edges."""
    height, width = face.shape
    slack = -1e-9  # A pixel exactly on a shared edge must belong to at least one side.
    for index in range(len(faces)):
        a, b, c = faces[index, 0], faces[index, 1], faces[index, 2]
        ax, ay, az = points[a, 0], points[a, 1], points[a, 2]
        bx, by, bz = points[b, 0], points[b, 1], points[b, 2]
        cx, cy, cz = points[c, 0], points[c, 1], points[c, 2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if abs(area) < 1e-12 or (perspective and min(az, bz, cz) <= 0):
            continue
        per_area = 1 / area
        left, right = max(min(ax, bx, cx) - 0.5, 0.0), min(max(ax, bx, cx) + 0.5, width)
        top, bottom = max(min(ay, by, cy) - 0.5, 0.0), min(max(ay, by, cy) + 0.5, height)
        if left > right or top > bottom:
            continue
        for row in range(int(np.ceil(top)), int(bottom)):
            y = row + 0.5
            for column in range(int(np.ceil(left)), int(right)):
                x = column + 0.5
                wa = ((bx - x) * (cy - y) - (by - y) * (cx - x)) * per_area
                wb = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) * per_area
                wc = 1 - wa - wb
                if wa < slack or wb < slack or wc < slack:
                    continue
                if perspective:
                    z = 1 / (wa / az + wb / bz + wc / cz)
                    wa, wb, wc = wa * z / az, wb * z / bz, wc * z / cz
                else:
                    z = wa * az + wb * bz + wc * cz
                if z < depth[row, column]:
                    depth[row, column], face[row, column] = z, index
                    weights[row, column, 0], weights[row, column, 1], weights[row, column, 2] = wa, wb, wc


@compiled()
def _interpolate(face: np.ndarray, weights: np.ndarray, values: np.ndarray, faces: np.ndarray, out: np.ndarray) -> None:
    count = 0
    for pixel in range(len(face)):
        if face[pixel] >= 0:
            a, b, c = faces[face[pixel], 0], faces[face[pixel], 1], faces[face[pixel], 2]
            wa, wb, wc = weights[pixel, 0], weights[pixel, 1], weights[pixel, 2]
            for channel in range(values.shape[1]):
                out[count, channel] = wa * values[a, channel] + wb * values[b, channel] + wc * values[c, channel]
            count += 1


@compiled()
def _sample(image: np.ndarray, uv: np.ndarray, out: np.ndarray) -> None:
    height, width, channels = image.shape
    for index in range(len(uv)):
        u, v = uv[index, 0] - np.floor(uv[index, 0]), uv[index, 1] - np.floor(uv[index, 1])
        if not u + v >= 0:  # Not a number.
            u = v = 0.0
        x, y = u * width + 0.5, (1 - v) * height + 0.5
        right, bottom = int(x), int(y)
        across, down = x - right, y - bottom
        left, top = right - 1 if right else width - 1, bottom - 1 if bottom else height - 1
        right, bottom = right if right < width else 0, bottom if bottom < height else 0
        for channel in range(channels):
            upper = (1 - across) * image[top, left, channel] + across * image[top, right, channel]
            lower = (1 - across) * image[bottom, left, channel] + across * image[bottom, right, channel]
            out[index, channel] = int((1 - down) * upper + down * lower + 0.5)
