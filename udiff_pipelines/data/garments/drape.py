"""Cloth settling under gravity, by position-based dynamics in many small steps."""

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree

from ...jit import compiled
from .surface import Connectivity, Grid

STEPS = 200
# In each step, with lengths as shares of the garment's longest side.
_GRAVITY, _DAMPING, _STRETCH, _COMPRESSION, _TETHER = 6e-5, 0.96, 0.75, 0.25, 3e-4


def drape(
    vertices: np.ndarray, mesh: Connectivity, lining: Grid, held: np.ndarray, stiffness: float, gap: float
) -> np.ndarray:
    """Where the cloth comes to rest.

    Args:
        vertices: (V, 3) its shape without gravity.
        mesh: How they are joined.
        lining: The solid that it rests on.
        held: (V, 3) along each axis, from 0 where it hangs free to 1 where a waistband or the shoulders grip it.
        stiffness: The share of a sharp change in its bending that is undone in a step.
        gap: How close sheets that face each other may come, as a share of the longest side.
    """
    size = np.ptp(vertices, axis=0).max()
    pairs = facing_pairs(vertices, mesh.normals(vertices), 1.6 * gap * size, 115)
    rest = (vertices - lining.origin) / lining.spacing
    # A sweep that runs steadily across the cloth would pump energy into it, so the edges are taken out of order.
    edges = mesh.edges[np.argsort(np.arange(len(mesh.edges)) * 0.618034 % 1, kind="stable")]
    edge_lengths = np.linalg.norm(rest[edges[:, 0]] - rest[edges[:, 1]], axis=1)
    distances = lining.values / np.float32(lining.spacing)
    floor = np.minimum(map_coordinates(distances, rest.T, order=1, mode="nearest"), 0)
    links = np.concatenate([edges, pairs]).astype(np.uint32)
    lengths = np.concatenate([edge_lengths, np.full(len(pairs), gap * size / lining.spacing)])
    tether, gravity = _TETHER + 0.3 * held**2, _GRAVITY * size / lining.spacing
    gripped = rest[held[:, 1] > 0.8 * held[:, 1].max()]
    leashes, nearest = cKDTree(gripped).query(rest)
    anchors, leashes = gripped[nearest], 1.005 * leashes + 0.1

    positions, previous = rest.copy(), rest.copy()
    for _ in range(STEPS):
        moved = positions - rest
        bending = moved - mesh.mean @ moved
        _advance(positions, previous, moved, bending - mesh.mean @ bending, tether, stiffness, gravity)
        _keep_lengths(positions, links, lengths, len(edges))
        _keep_within(positions, anchors, leashes)
        _push_out(positions, distances, floor)
    return vertices + lining.spacing * mesh.smooth(positions - rest, 4)


def facing_pairs(vertices: np.ndarray, normals: np.ndarray, reach: float, degrees: float) -> np.ndarray:
    """The (P, 2) vertices within `reach` of each other whose normals are more than `degrees` apart."""
    pairs = cKDTree(vertices).query_pairs(reach, output_type="ndarray")
    pairs = pairs[np.einsum("ij,ij->i", normals[pairs[:, 0]], normals[pairs[:, 1]]) < np.cos(np.radians(degrees))]
    return pairs[np.lexsort(pairs.T)]


@compiled()
def _advance(
    positions: np.ndarray,
    previous: np.ndarray,
    moved: np.ndarray,
    kinks: np.ndarray,
    tether: np.ndarray,
    stiffness: float,
    gravity: float,
) -> None:
    """A damped Verlet step. `kinks` is the bi-Laplacian of how far the vertices have `moved` from their tethers."""
    for vertex in range(len(positions)):
        for axis in range(3):
            now = positions[vertex, axis]
            pull = tether[vertex, axis] * moved[vertex, axis] + stiffness * kinks[vertex, axis] + gravity * (axis == 1)
            positions[vertex, axis] = now + _DAMPING * (now - previous[vertex, axis]) - pull
            previous[vertex, axis] = now


@compiled()
def _keep_lengths(positions: np.ndarray, links: np.ndarray, lengths: np.ndarray, edge_count: int) -> None:
    """Edges resist stretch more than compression. The links after them only keep their ends apart."""
    for link in range(len(links)):
        first, second = links[link, 0], links[link, 1]
        dx = positions[second, 0] - positions[first, 0]
        dy = positions[second, 1] - positions[first, 1]
        dz = positions[second, 2] - positions[first, 2]
        # Half the strain, to first order, without a square root.
        squared = lengths[link] * lengths[link]
        share = 0.5 - squared / (squared + dx * dx + dy * dy + dz * dz + 1e-12)
        share = max(_STRETCH * share, _COMPRESSION * share) if link < edge_count else _STRETCH * min(share, 0.0)
        positions[first, 0] += share * dx
        positions[first, 1] += share * dy
        positions[first, 2] += share * dz
        positions[second, 0] -= share * dx
        positions[second, 1] -= share * dy
        positions[second, 2] -= share * dz


@compiled()
def _keep_within(positions: np.ndarray, anchors: np.ndarray, leashes: np.ndarray) -> None:
    """No vertex gets farther from where the cloth is gripped than it began, or long cloth would stretch like rubber."""
    for vertex in range(len(positions)):
        squared = 0.0
        for axis in range(3):
            squared += (positions[vertex, axis] - anchors[vertex, axis]) ** 2
        if squared > leashes[vertex] ** 2:
            excess = 1 - leashes[vertex] / np.sqrt(squared)
            for axis in range(3):
                positions[vertex, axis] -= excess * (positions[vertex, axis] - anchors[vertex, axis])


@compiled()
def _push_out(positions: np.ndarray, distances: np.ndarray, floor: np.ndarray) -> None:
    """Move each vertex that is deeper in the solid than its `floor` up the trilinear distance's gradient."""
    for vertex in range(len(positions)):
        x, y, z = positions[vertex, 0], positions[vertex, 1], positions[vertex, 2]
        i, j, k = int(x), int(y), int(z)
        if min(x, y, z) < 0 or i > distances.shape[0] - 2 or j > distances.shape[1] - 2 or k > distances.shape[2] - 2:
            continue
        distance = slope_x = slope_y = slope_z = 0.0
        for di in range(2):
            weight_x = x - i if di else 1 - x + i
            for dj in range(2):
                weight_y = y - j if dj else 1 - y + j
                near, far = distances[i + di, j + dj, k], distances[i + di, j + dj, k + 1]
                value = near + (z - k) * (far - near)
                distance += weight_x * weight_y * value
                slope_x += (2 * di - 1) * weight_y * value
                slope_y += (2 * dj - 1) * weight_x * value
                slope_z += weight_x * weight_y * (far - near)
        if distance < floor[vertex]:
            push = (floor[vertex] - distance) / max(slope_x * slope_x + slope_y * slope_y + slope_z * slope_z, 0.5)
            positions[vertex, 0] += push * slope_x
            positions[vertex, 1] += push * slope_y
            positions[vertex, 2] += push * slope_z
