"""Openings, pieces and winding of a triangle mesh, judged after merging vertices by position."""

from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

MERGE_DIGITS = 8


@dataclass(frozen=True)
class Topology:
    """How a mesh is connected.

    Attributes:
        loops: Boundary loops. Loops that touch at a vertex count as one.
        pieces: Groups of faces joined by edges.
        euler: Vertices minus edges plus faces.
        manifold: No edge is in more than two faces.
        consistent: The two faces on an edge run along it in opposite directions.
        outward: On the whole, the faces look away from the centre of the surface.
    """

    loops: int
    pieces: int
    euler: int
    manifold: bool
    consistent: bool
    outward: bool

    @property
    def handles(self) -> int:
        """The genus, if the mesh is manifold and consistent."""
        return (2 * self.pieces - self.loops - self.euler) // 2

    def is_right(self, loops: int) -> bool:
        """Whether the mesh has this many boundary loops, and is manifold and consistently wound."""
        return self.loops == loops and self.manifold and self.consistent

    def is_clean(self, loops: int) -> bool:
        """Whether the mesh is right, and also one piece wound outward."""
        return self.is_right(loops) and self.pieces == 1 and self.outward


def mesh_topology(mesh: trimesh.Trimesh) -> Topology:
    """Count a mesh's openings and pieces, and check its winding. Seams of repeated vertices are not borders."""
    vertices, faces = merge_by_position(mesh.vertices, mesh.faces)
    starts, ends = directed_edges(faces).T
    keys = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    _, edge_of, uses = np.unique(keys, return_inverse=True, return_counts=True)
    forward_uses = np.bincount(edge_of, starts < ends)
    on_border = uses[edge_of] == 1
    return Topology(
        loops=_count_components(starts[on_border], ends[on_border]),
        pieces=_count_components(edge_of, len(uses) + np.arange(len(edge_of)) // 3),
        euler=len(np.unique(faces)) - len(uses) + len(faces),
        manifold=bool((uses <= 2).all()),
        consistent=bool((forward_uses[uses == 2] == 1).all()),
        outward=bool(len(faces) and outward_flux(vertices, faces)[0] >= -1e-12),
    )


def merge_by_position(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join the (V, 3) vertices that coincide, and drop the (F, 3) faces that this collapses."""
    vertices = np.asarray(vertices, dtype=np.float64)
    _, first, merged = np.unique(vertices.round(MERGE_DIGITS) + 0.0, axis=0, return_index=True, return_inverse=True)
    faces = merged.reshape(-1)[np.asarray(faces, dtype=np.int64).reshape(-1, 3)]
    return vertices[first], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def directed_edges(faces: np.ndarray) -> np.ndarray:
    """The (3F, 2) edges of (F, 3) faces. Row 3f + k runs from corner k of face f to the next corner."""
    return faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def label_components(starts: np.ndarray, ends: np.ndarray, count: int) -> np.ndarray:
    """The (count,) component labels of the nodes of an undirected graph with these (E,) links."""
    graph = coo_array((np.ones(len(starts), dtype=bool), (starts, ends)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def label_pieces(faces: np.ndarray, vertex_count: int) -> np.ndarray:
    """The (F,) labels of (F, 3) faces, the same for those that are joined through their vertices."""
    return label_components(faces[:, :2].ravel(), faces[:, 1:].ravel(), vertex_count)[faces[:, 0]]


def outward_flux(vertices: np.ndarray, faces: np.ndarray, piece_of: np.ndarray | None = None) -> np.ndarray:
    """For each piece, the signed volume of the cones from its centre to its faces: positive if it is wound outward.

    `piece_of` (F,) labels the faces. Without it they are all one piece.
    """
    piece_of = np.zeros(len(faces), dtype=np.int64) if piece_of is None else piece_of
    first, second, third = (vertices[corner] for corner in faces.T)
    normals = np.cross(second - first, third - first) / 2
    areas = np.linalg.norm(normals, axis=1)
    centres = (first + second + third) / 3
    piece_areas = np.maximum(np.bincount(piece_of, areas), np.finfo(float).tiny)
    flux = np.zeros(len(piece_areas))
    for centre, normal in zip(centres.T, normals.T, strict=True):
        middle = np.bincount(piece_of, areas * centre) / piece_areas
        flux += np.bincount(piece_of, (centre - middle[piece_of]) * normal)
    return flux / 3


def _count_components(starts: np.ndarray, ends: np.ndarray) -> int:
    """The number of components among the nodes that have a link."""
    if not len(starts):
        return 0
    labels = label_components(starts, ends, max(starts.max(), ends.max()) + 1)
    return len(np.unique(labels[starts]))
