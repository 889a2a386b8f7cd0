"""A triangle mesh from an implicit solid, trimmed along curves and evened out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from skimage.measure import marching_cubes

from ...geometry.topology import directed_edges, label_components
from .solids import Figure


@dataclass(frozen=True)
class Grid:
    """Signed distances at the points `origin + spacing * index`."""

    values: np.ndarray
    origin: np.ndarray
    spacing: float


def sample_figure(figure: Figure, low: np.ndarray, high: np.ndarray, spacing: float) -> Grid:
    """The figure's distances in a box. The side x < 0 is the mirror of the other."""
    x = np.arange(spacing / 2, high[0] + spacing, spacing, dtype=np.float32)
    y, z = (np.arange(low[axis], high[axis] + spacing, spacing, dtype=np.float32) for axis in (1, 2))
    half = figure.distance(x[:, None, None], y[:, None], z).astype(np.float32)
    return Grid(np.concatenate([half[::-1], half]), np.array([-x[-1], y[0], z[0]], dtype=np.float64), spacing)


class Connectivity:
    """The edges and neighbours of a set of (F, 3) faces, which use every vertex."""

    def __init__(self, faces: np.ndarray) -> None:
        self.faces, self.count = faces, int(faces.max()) + 1
        ends = np.sort(directed_edges(faces), axis=1)
        keys, uses = np.unique(ends[:, 0] * self.count + ends[:, 1], return_counts=True)
        self.edges = np.stack(np.divmod(keys, self.count), axis=1)
        self.border_edges = self.edges[uses == 1]
        self.on_border = np.bincount(self.border_edges.ravel(), minlength=self.count) > 0

    @cached_property
    def mean(self) -> csr_array:
        """The matrix that averages each vertex's neighbours; on a border, only those along it."""
        inner, border = (np.concatenate([edges, edges[:, ::-1]]) for edges in (self.edges, self.border_edges))
        rows, columns = np.concatenate([inner[~self.on_border[inner[:, 0]]], border]).T
        return csr_array((1 / np.bincount(rows)[rows], (rows, columns)), shape=(self.count, self.count))

    def loops(self) -> list[np.ndarray]:
        """The vertices of each opening, in no order."""
        labels = label_components(self.border_edges[:, 0], self.border_edges[:, 1], self.count)
        return [np.flatnonzero(labels == label) for label in np.unique(labels[self.on_border])]

    def normals(self, vertices: np.ndarray) -> np.ndarray:
        first, second, third = vertices[self.faces.T]
        areas = np.cross(second - first, third - first)
        return _unit(np.stack([np.bincount(self.faces.ravel(), np.repeat(axis, 3)) for axis in areas.T], axis=1))

    def even_out(self, vertices: np.ndarray, rounds: int) -> np.ndarray:
        """Slide each vertex towards the middle of its neighbours, along the surface or along its border."""
        start, end = self.border_edges.T
        neighbour = np.arange(self.count)
        neighbour[start], neighbour[end] = end, start
        for _ in range(rounds):
            middle, normals = self.mean @ vertices, self.normals(vertices)
            step, tangents = middle - vertices, _unit(middle - vertices[neighbour])
            along_surface = step - normals * np.einsum("ij,ij->i", step, normals)[:, None]
            along_border = tangents * np.einsum("ij,ij->i", step, tangents)[:, None]
            vertices = vertices + 0.7 * np.where(self.on_border[:, None], along_border, along_surface)
        return vertices

    def smooth(self, values: np.ndarray, rounds: int) -> np.ndarray:
        """Taubin's filter, which removes ripples a few edges long and shrinks nothing larger."""
        for weight in (0.5, -0.52) * rounds:
            values = values + weight * (self.mean @ values - values)
        return values


def contour(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The vertices and outward faces of the solid's surface."""
    vertices, faces, _, _ = marching_cubes(grid.values, 0.0)
    return grid.origin + grid.spacing * vertices.astype(np.float64), faces.astype(np.int64)


def trim(vertices: np.ndarray, faces: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut away the part of a mesh where `values`, taken as linear on each face, are positive."""
    gone = values[faces] > 0
    losses = gone.sum(axis=1)
    crossed = (losses == 1) | (losses == 2)
    keeps_tip = losses[crossed] == 2
    # Turn each crossed face so that its first corner, the tip, is alone on its side of the cut.
    tips = (gone[crossed] != keeps_tip[:, None]).argmax(axis=1)
    tip, left, right = np.take_along_axis(faces[crossed], (tips[:, None] + np.arange(3)) % 3, axis=1).T
    ends = np.sort(np.stack([np.tile(tip, 2), np.concatenate([left, right])], axis=1), axis=1)
    keys, crossing = np.unique(ends[:, 0] * len(vertices) + ends[:, 1], return_inverse=True)
    start, end = np.divmod(keys, len(vertices))
    share = (values[start] / (values[start] - values[end]))[:, None]
    on_left, on_right = (len(vertices) + crossing).reshape(2, -1)
    pieces = [
        faces[losses == 0],
        np.stack([tip, on_left, on_right], axis=1)[keeps_tip],
        np.stack([on_left, left, right], axis=1)[~keeps_tip],
        np.stack([on_left, right, on_right], axis=1)[~keeps_tip],
    ]
    return np.concatenate([vertices, (1 - share) * vertices[start] + share * vertices[end]]), np.concatenate(pieces)


def largest_piece(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The connected piece with the most faces, without unused vertices."""
    starts, ends = directed_edges(faces).T
    labels = label_components(starts, ends, len(vertices))
    keep = labels == np.bincount(labels[faces[:, 0]]).argmax()
    return vertices[keep], (np.cumsum(keep) - 1)[faces[keep[faces[:, 0]]]]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-30)[:, None]
