"""Drawing a mesh onto points, as a sheet that can crease would bend."""

import numpy as np
import trimesh
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.spatial import KDTree

from ..geometry.threads import thread_count

_ROUNDS = 10
_STEPS = 50  # Of conjugate gradients, in each round.
_BEND = 0.07  # In radians: the angle at an edge that costs as much as missing a point by the noise.
_CREASE = 0.008  # In radians: an edge gives way more and more once it is bent this far.
_POWER = 0.65  # A half would minimise the sum of the angles. More gathers them into creases.
_LEAST_NOISE = 0.01  # In edge lengths.
_CURVED_ROUNDS = 2
_CURVE = 0.12  # As `_BEND`, for an edge's departure from the curvature round it.
_BLUR = 3  # Rings of faces.
_DAMPING = 1e-4
_NARROWING = 0.06  # In edge lengths: how much nearer a point must be, in each round, to keep its pull.


def fit_to_points(mesh: trimesh.Trimesh, points: np.ndarray, noise: float) -> trimesh.Trimesh:
    """Move the vertices of an even mesh along their normals, to pass by (N, 3) points with the least bending.

    It is least squares, reweighted in each round so that far points lose their pull and bent edges their stiffness.
    That turns noise on a smooth surface into facets, so noisy points get a blend with a fit that keeps its curves.
    """
    vertices, normals, facing = np.asarray(mesh.vertices), np.asarray(mesh.vertex_normals), mesh.face_normals
    edge = np.sqrt(4 / np.sqrt(3) * mesh.area / len(mesh.faces))
    noise = max(noise, _LEAST_NOISE * edge)

    def along(directions: np.ndarray, indices: np.ndarray, weights: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """Weighted sums of vertices, each seen along a direction: their rates as the vertices move, and values."""
        rates, values = (weights * np.einsum("rci,ri->rc", each[indices], directions) for each in (normals, vertices))
        starts = np.arange(0, indices.size + 1, indices.shape[1])
        return sparse.csr_array((rates.ravel(), indices.ravel(), starts), (len(indices), len(vertices))), values.sum(1)

    points, nearest, shares = _footings(mesh, points, 2 * edge + 4 * noise)
    pull, heights = along(facing[nearest], mesh.faces[nearest], shares)
    misses = heights - np.vecdot(points, facing[nearest])
    hinges = np.column_stack([mesh.face_adjacency_edges, mesh.face_adjacency_unshared])
    across = trimesh.util.unitize(facing[mesh.face_adjacency].sum(axis=1))
    bend, angles = along(across, hinges, _hinge_stencils(vertices[hinges]))

    rates = sparse.vstack([pull, bend], "csr")
    transposed = rates.T.tocsr()

    def settle(moves: np.ndarray, rest: np.ndarray | float, stiffness: np.ndarray, tolerance: float) -> np.ndarray:
        trust = (1 + ((misses + pull @ moves) / (3 * noise + tolerance * edge)) ** 2) ** -2
        weighted = transposed.copy()
        weighted.data *= np.concatenate([trust, noise**2 * stiffness])[weighted.indices]
        system = weighted @ rates + _DAMPING * sparse.eye_array(len(vertices), format="csr")
        force = weighted @ np.concatenate([-misses, rest - angles])
        return cg(system, force, moves, rtol=1e-4, maxiter=_STEPS, M=sparse.diags_array(1 / system.diagonal()))[0]

    creased, stiffness = np.zeros(len(vertices)), np.full(len(angles), _BEND**-2)
    for remaining in range(_ROUNDS, 0, -1):
        creased = settle(creased, 0, stiffness, _NARROWING * remaining)
        stiffness = _BEND**-2 * (1 + ((angles + bend @ creased) / _CREASE) ** 2) ** -_POWER
    curved = creased
    for _ in range(_CURVED_ROUNDS):
        rest = _rounded_angles(vertices + curved[:, None] * normals, mesh)
        curved = settle(curved, rest, np.full(len(angles), _CURVE**-2), _NARROWING * 3)
    share = 0.6 * noise**2 / (noise**2 + (0.1 * edge) ** 2)
    moves = share * curved + (1 - share) * creased
    limit = edge + 2 * noise
    return trimesh.Trimesh(vertices + moves.clip(-limit, limit)[:, None] * normals, mesh.faces, process=False)


def _footings(mesh: trimesh.Trimesh, points: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (M, 3) points within reach of the mesh, their (M,) faces, and (M, 3) barycentric coordinates in those."""
    tree = KDTree(mesh.triangles_center, balanced_tree=False)
    gaps, nearest = tree.query(points, distance_upper_bound=reach, workers=thread_count())
    points, nearest = points[gaps < reach], nearest[gaps < reach]
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = trimesh.triangles.points_to_barycentric(mesh.triangles[nearest], points)
    is_over = (shares > -1).all(axis=1)
    return points[is_over], nearest[is_over], shares[is_over]


def _hinge_stencils(corners: np.ndarray) -> np.ndarray:
    """(H, 4) weights that turn the heights of an edge's two ends and two wing tips into the angle at the edge."""
    along, wings = corners[:, 1:2] - corners[:, :1], corners[:, 2:] - corners[:, :1]
    feet = np.vecdot(wings, along) / np.maximum(np.vecdot(along, along), 1e-30)
    spans = np.linalg.norm(wings - feet[..., None] * along, axis=2)
    tips = 1 / np.maximum(spans, 0.3 * np.median(spans))
    return np.column_stack([-np.vecdot(1 - feet, tips), -np.vecdot(feet, tips), tips])


def _rounded_angles(vertices: np.ndarray, mesh: trimesh.Trimesh) -> np.ndarray:
    """(H,) the angles between adjacent faces of the mesh with these vertices, once their normals are blurred."""
    corners = vertices[mesh.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    incidence = mesh.faces_sparse.tocsr().astype(float)
    share = 1 / np.asarray(incidence.sum(axis=1))
    for _ in range(_BLUR):
        normals = incidence.T @ (share * (incidence @ normals))
    normals = trimesh.util.unitize(normals)
    first, second = mesh.face_adjacency.T
    across = trimesh.util.unitize(np.cross(np.diff(vertices[mesh.face_adjacency_edges], axis=1)[:, 0], normals[first]))
    across *= np.sign(np.vecdot(across, (corners[second] - corners[first]).sum(axis=1)))[:, None]
    return np.vecdot(normals[first] - normals[second], across)
