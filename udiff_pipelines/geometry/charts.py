"""UV charts for any triangle mesh: patches that face one axis are projected along it, and packed into a square."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import trimesh
from PIL import Image
from scipy.sparse import csr_array

from ..jit import compiled
from .frame import Frame
from .raster import Fragments, rasterize
from .topology import MERGE_DIGITS, directed_edges, label_components, label_pieces

MAX_FACES = 2_000_000
MIN_RESOLUTION, MAX_RESOLUTION = 64, 4096
MARGIN = 2  # Free texels round each chart.

_COLUMNS = 256  # Charts are packed on a grid of this many cells across, unless there are very many.
_TEXELS_PER_CHART = 100  # The texture grows until it has this many for each chart.
_LEAST_COSINE = 0.4  # A face is projected along no axis that shrinks it more than this.
_PEELS = 3
# For each axis of projection, the axes that become column, row and depth.
_AXES = np.array([[2, 1, 0], [0, 2, 1], [0, 1, 2]])
# Where a face is checked for being covered by another, in barycentric coordinates.
_PROBES = np.vstack([np.full((1, 3), 1 / 3), 0.1 + 0.7 * np.eye(3)])


@dataclass(frozen=True)
class Atlas:
    """A mesh's UV layout, and the point of the surface that each texel stands for.

    Attributes:
        mesh: The mesh that was unwrapped.
        points: (V, 3) its vertices in the unit frame, with those that coincide joined.
        faces: (F, 3) its faces as indices into `points`, without copies, and wound like their neighbours.
        corner_of: For each corner of `mesh.faces`, the flat index of the corner of `faces` that stands for it.
        uv: (F, 3, 2) texture coordinates of the corners of `faces`.
        texels: The layout, drawn with `faces`. Each chart runs on for one texel past its edge.
        nearest: (S, S) for every texel, the index of the nearest one among the N that are drawn.
        density: Texels to a unit of length.
    """

    mesh: trimesh.Trimesh
    points: np.ndarray
    faces: np.ndarray
    corner_of: np.ndarray
    uv: np.ndarray
    texels: Fragments
    nearest: np.ndarray
    density: float

    @cached_property
    def face_of(self) -> np.ndarray:
        """(N,) the face of each drawn texel."""
        return self.texels.face[self.texels.mask]

    @cached_property
    def piece_of(self) -> np.ndarray:
        """(F,) labels of the groups of faces that are joined."""
        return label_pieces(self.faces, len(self.points))

    @cached_property
    def normals(self) -> np.ndarray:
        """(F, 3) unit normals, smoothed over small wrinkles."""
        return trimesh.util.unitize(pooled(face_normals(self.points, self.faces), self.faces, 2))

    def at_texels(self, values: np.ndarray) -> np.ndarray:
        """(V, C) values at `points`, as (N, C) float32 values at the drawn texels."""
        return self.texels.interpolate(values, self.faces)

    def image(self, colours: np.ndarray) -> Image.Image:
        """The texture with these (N, 3) uint8 colours. Gaps repeat the nearest chart, so seams survive filtering."""
        return Image.fromarray(colours.take(self.nearest, axis=0))

    def textured(self, colours: np.ndarray, roughness: float = 0.9) -> trimesh.Trimesh:
        """The mesh, with its vertices split along seams, and a double-sided material of these (N, 3) uint8 colours."""
        corners, uv = np.asarray(self.mesh.faces).ravel(), self.uv.reshape(-1, 2)[self.corner_of]
        texel_of = (uv * len(self.nearest)).astype(np.int64) @ [1, len(self.nearest)]
        _, first, faces = np.unique(corners * self.nearest.size + texel_of, return_index=True, return_inverse=True)
        image = self.image(colours)
        image.encoderinfo = {"compress_level": 1}  # trimesh has no argument for this, and the default is slow.
        material = trimesh.visual.material.PBRMaterial(
            name="paint", baseColorTexture=image, doubleSided=True, metallicFactor=0.0, roughnessFactor=roughness
        )
        normals = np.asarray(self.mesh.vertex_normals)[corners[first]]
        # Where faces lie back to back their normals cancel, and glTF allows only unit ones.
        is_unit = np.linalg.norm(normals, axis=1, keepdims=True) > 0.99
        spare = self.normals[self.corner_of[first] // 3]
        spare = np.where(np.linalg.norm(spare, axis=1, keepdims=True) > 0.99, spare, [0.0, 1.0, 0.0])
        return trimesh.Trimesh(
            self.mesh.vertices[corners[first]],
            faces.reshape(-1, 3),
            vertex_normals=np.where(is_unit, normals, spare),
            visual=trimesh.visual.TextureVisuals(uv=uv[first], material=material),
            process=False,
        )


def unwrap(mesh: trimesh.Trimesh, resolution: int = 1024) -> Atlas:
    """Give every face its own place in a square texture. The mesh may be open, non-manifold or wound anyhow.

    The texture is `resolution` texels wide, or more if the mesh is in too many pieces to fit.
    """
    if not 0 < len(mesh.faces) <= MAX_FACES:
        raise ValueError(f"A mesh to paint needs from 1 to {MAX_FACES:,} faces, and this one has {len(mesh.faces):,}.")
    if not MIN_RESOLUTION <= resolution <= MAX_RESOLUTION:
        raise ValueError(f"A texture must be from {MIN_RESOLUTION} to {MAX_RESOLUTION} texels wide, not {resolution}.")
    points, welded = _weld(np.asarray(mesh.vertices), np.asarray(mesh.faces))
    first, face_of = trimesh.grouping.unique_rows(np.sort(welded, axis=1))  # Two-sided models have every face twice.
    faces = welded[first]
    pairs, agree = _neighbours(faces)
    is_flipped = _to_flip(pairs, agree, len(faces))
    faces[is_flipped] = faces[is_flipped, ::-1]
    corner_of = (3 * face_of[:, None] + (welded[:, :, None] == faces[face_of, None]).argmax(axis=2)).ravel()
    normals = face_normals(points, faces)
    if not normals.any():
        raise ValueError("The mesh has no area to paint: all its faces are lines or points.")

    group = _directions(normals, faces)
    corners = np.take_along_axis(points[faces], _AXES[group % 3, None], axis=2)
    for peel in range(_PEELS + 1):
        is_joined = group[pairs[0]] == group[pairs[1]]
        chart = label_components(pairs[0, is_joined], pairs[1, is_joined], len(faces))
        side = _side(resolution, chart.max() + 1)
        placed, density = _pack(corners, chart, side)
        texels = rasterize(placed.reshape(-1, 3), np.arange(faces.size), side, side)
        is_hidden = _is_hidden(placed, texels.depth)
        if peel == _PEELS or not is_hidden.any():
            break
        # A chart can wind over itself. What it hides moves to new charts, and in the end to one for each face.
        layer = 1 + np.arange(is_hidden.sum()) if peel == _PEELS - 1 else 1
        group[is_hidden] += 6 * (group.max() // 6 + layer)

    nearest = np.empty((side, side), np.int32)
    _extend(placed, texels.face, texels.weights, nearest)
    return Atlas(mesh, points, faces, corner_of, placed[..., :2] / [side, -side] + [0, 1], texels, nearest, density)


def face_normals(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(F, 3) normals, each as long as its face's area."""
    first, second, third = (points.take(corner, axis=0) for corner in faces.T)
    return np.cross(second - first, third - first) / 2


def sum_at_vertices(values: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """For each vertex, the sum of the (F, ...) values of its faces."""
    return csr_array((np.ones(faces.size), faces.ravel(), np.arange(0, faces.size + 1, 3))).T @ values


def pooled(values: np.ndarray, faces: np.ndarray, rings: int) -> np.ndarray:
    """For each face, a weighted sum of the (F, ...) values of those within this many rings of it."""
    for _ in range(rings):
        values = sum_at_vertices(values, faces)[faces].sum(axis=1)
    return values


def _weld(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The used vertices in the unit frame, joined by position. Unlike `merge_by_position`, this keeps every face."""
    used = np.flatnonzero(np.bincount(faces.ravel()))
    points = Frame.around(vertices[used]).to_unit(vertices[used])
    first, joined = trimesh.grouping.unique_rows(points, digits=MERGE_DIGITS - 2)
    index = np.zeros(len(vertices), np.int64)
    index[used] = joined
    return points[first], index[faces]


def _neighbours(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (2, E) pairs of faces that have an edge to themselves, and (E,) whether the two are wound alike."""
    starts, ends = directed_edges(faces).T
    keys = np.minimum(starts, ends) * faces.size + np.maximum(starts, ends)
    order = keys.argsort()
    repeats = np.pad(np.diff(keys[order]) == 0, 1)
    at = np.flatnonzero(repeats[1:-1] & ~repeats[:-2] & ~repeats[2:])
    edges = np.stack([order[at], order[at + 1]])
    return edges // 3, starts[edges[0]] != starts[edges[1]]


def _to_flip(pairs: np.ndarray, agree: np.ndarray, count: int) -> np.ndarray:
    """(F,) the faces to turn over. Each face has two sides: join the sides that meet, and keep one of each sheet."""
    if agree.all():
        return np.zeros(count, bool)
    others = pairs[1] + count * ~agree
    sheet = label_components(
        np.r_[pairs[0], pairs[0] + count], np.r_[others, (others + count) % (2 * count)], 2 * count
    )
    return sheet[:count] > sheet[count:]


def _directions(normals: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(F,) which of +X, +Y, +Z, -X, -Y, -Z each face looks along. Faces follow their neighbours where they can."""
    smooth = pooled(normals, faces, 4)
    own, shared = np.hstack([normals, -normals]), np.hstack([smooth, -smooth])
    is_allowed = own >= _LEAST_COSINE * np.linalg.norm(normals, axis=1, keepdims=True)
    return np.where(is_allowed, shared, -np.inf).argmax(axis=1)


def _side(resolution: int, charts: int) -> int:
    if _TEXELS_PER_CHART * charts > MAX_RESOLUTION**2:
        raise _too_many(charts)
    side = resolution
    while side**2 < _TEXELS_PER_CHART * charts:
        side *= 2
    return min(side, MAX_RESOLUTION)


def _too_many(charts: int) -> ValueError:
    return ValueError(f"The mesh is in too many pieces to paint: it needs {charts:,} charts. Weld or simplify it.")


def _pack(corners: np.ndarray, chart: np.ndarray, side: int) -> tuple[np.ndarray, float]:
    """Move (F, 3, 3) projected corners into a texture, in texels, at nearly the largest scale that fits."""
    count = chart.max() + 1
    low, high = np.full((2, count), np.inf), np.full((2, count), -np.inf)
    for axis in range(2):
        np.minimum.at(low[axis], chart.repeat(3), corners[..., axis].ravel())
        np.maximum.at(high[axis], chart.repeat(3), corners[..., axis].ravel())
    sizes = (high - low).T
    flat = corners[..., :2] - low.T[chart, None]
    order = np.argsort(-sizes[:, 1], kind="stable")
    columns = min(side // 2, max(_COLUMNS, 4 * int(count**0.5)))
    cell = side / columns

    offsets, best = np.empty((count, 2)), None
    fits, fails = 0.0, (side - 2 * MARGIN - cell) / sizes.max()
    for _ in range(12):
        scale = (fits + fails) / 2
        widths = ((sizes[:, 0] * scale + 2 * MARGIN) / cell).astype(np.int64) + 1
        starts = np.r_[0, widths.cumsum()]
        tops, bottoms = np.full(starts[-1], np.inf), np.zeros(starts[-1])
        _outline(flat, chart, scale, cell, starts, tops, bottoms)
        if _drop(order, starts, tops, bottoms, np.zeros(columns), offsets) <= side:
            fits, best = scale, offsets * [cell, 1] + MARGIN
        else:
            fails = scale
        if fits > 0.98 * fails:
            break
    if best is None:
        raise _too_many(count)
    return np.dstack([flat * fits + best[chart, None], corners[..., 2] * fits]), fits


def _is_hidden(placed: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """(F,) whether some part of a face lies well behind what its texel shows."""
    probes = _PROBES @ placed
    drawn = depth[probes[..., 1].astype(np.int64), probes[..., 0].astype(np.int64)]
    return (probes[..., 2] - drawn > 1 / _LEAST_COSINE).any(axis=1)


@compiled()
def _outline(
    flat: np.ndarray,
    chart: np.ndarray,
    scale: float,
    cell: float,
    starts: np.ndarray,
    tops: np.ndarray,
    bottoms: np.ndarray,
) -> None:
    """The first and last row that each chart takes in each of its columns of cells, margins included."""
    for face in range(len(flat)):
        left = min(flat[face, 0, 0], flat[face, 1, 0], flat[face, 2, 0]) * scale
        right = max(flat[face, 0, 0], flat[face, 1, 0], flat[face, 2, 0]) * scale + 2 * MARGIN
        top = min(flat[face, 0, 1], flat[face, 1, 1], flat[face, 2, 1]) * scale
        bottom = max(flat[face, 0, 1], flat[face, 1, 1], flat[face, 2, 1]) * scale + 2 * MARGIN
        start, end = starts[chart[face]], starts[chart[face] + 1]
        for column in range(start + int(left / cell), min(start + int(right / cell) + 1, end)):
            tops[column], bottoms[column] = min(tops[column], top), max(bottoms[column], bottom)


@compiled()
def _drop(
    order: np.ndarray, starts: np.ndarray, tops: np.ndarray, bottoms: np.ndarray, filled: np.ndarray, out: np.ndarray
) -> float:
    """Slide each chart up against those placed before it, at the column where it goes furthest. Returns the height."""
    height, cursor = 0.0, 0
    for rank, chart in enumerate(order):
        start, width = starts[chart], starts[chart + 1] - starts[chart]
        best_row, best_column = np.inf, 0
        # After the first few thousand, charts are specks, and try only a window that sweeps across the texture.
        room = len(filled) - width + 1
        cursor = cursor + width if rank > 2000 and cursor + width < room else 0
        for column in range(cursor, min(cursor + 48, room) if rank > 2000 else room):
            row = 0.0
            for step in range(width):
                row = max(row, filled[column + step] - tops[start + step])
                if row >= best_row:
                    break
            if row < best_row:
                best_row, best_column = row, column
        for step in range(width):
            filled[best_column + step] = max(filled[best_column + step], best_row + bottoms[start + step])
            height = max(height, filled[best_column + step])
        out[chart, 0], out[chart, 1] = best_column, best_row
    return height


@compiled()
def _extend(placed: np.ndarray, face: np.ndarray, weights: np.ndarray, nearest: np.ndarray) -> None:
    """Run each chart on past its edge, as far as a bilinear lookup reads, and point every texel at a drawn one."""
    side = len(face)
    gap = np.zeros((side, side), np.float32)
    # Walk along every edge, and give the free texels round it to its face, with weights that continue its plane.
    for index in range(len(placed)):
        ax, ay = placed[index, 0, 0], placed[index, 0, 1]
        bx, by = placed[index, 1, 0], placed[index, 1, 1]
        cx, cy = placed[index, 2, 0], placed[index, 2, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        for edge in range(3):
            x, y = placed[index, edge, 0], placed[index, edge, 1]
            dx, dy = placed[index, (edge + 1) % 3, 0] - x, placed[index, (edge + 1) % 3, 1] - y
            steps = int(2 * max(abs(dx), abs(dy))) + 1
            for step in range(4 * steps):
                along = step // 4 / steps
                column, row = int(x + along * dx - 0.5) + step % 2, int(y + along * dy - 0.5) + step // 2 % 2
                if face[row, column] >= 0 and gap[row, column] == 0:
                    continue
                px, py = column + 0.5, row + 0.5
                wa = wb = 0.0
                if abs(area) > 1e-3:
                    wa = ((bx - px) * (cy - py) - (by - py) * (cx - px)) / area
                    wb = ((cx - px) * (ay - py) - (cy - py) * (ax - px)) / area
                if abs(area) <= 1e-3 or abs(wa) + abs(wb) > 30:  # A sliver's plane can't be trusted so far.
                    wa = 1 - along if edge == 0 else along if edge == 2 else 0.0
                    wb = along if edge == 0 else 1 - along if edge == 1 else 0.0
                distance = 1 + abs(px - x - along * dx) + abs(py - y - along * dy) + 1 / (1 + abs(area))
                if face[row, column] < 0 or distance < gap[row, column]:
                    face[row, column], gap[row, column] = index, distance
                    weights[row, column, 0], weights[row, column, 1], weights[row, column, 2] = wa, wb, 1 - wa - wb

    # Two sweeps, in opposite directions, carry the nearest drawn texel by city-block distance.
    count = 0
    for row in range(side):
        for column in range(side):
            is_drawn = face[row, column] >= 0
            nearest[row, column], gap[row, column] = count if is_drawn else 0, 0 if is_drawn else 4 * side
            count += is_drawn
    for way in (1, -1):
        first = 1 if way == 1 else side - 2
        for row in range(first - way, first + way * (side - 1), way):
            for column in range(first - way, first + way * (side - 1), way):
                if gap[row, column] == 0:
                    continue
                if 0 <= row - way < side and gap[row - way, column] + 1 < gap[row, column]:
                    nearest[row, column], gap[row, column] = nearest[row - way, column], gap[row - way, column] + 1
                if 0 <= column - way < side and gap[row, column - way] + 1 < gap[row, column]:
                    nearest[row, column], gap[row, column] = nearest[row, column - way], gap[row, column - way] + 1
