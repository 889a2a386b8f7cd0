"""Telling copies of a mesh, however they were moved, turned, scaled, reordered or saved."""

from collections import defaultdict

import numpy as np
import trimesh

_TOLERANCE = 1e-3
_QUANTILES = np.linspace(0, 1, 33)

# The number of faces, and measures of the shape.
Fingerprint = tuple[int, np.ndarray]


def fingerprint(mesh: trimesh.Trimesh) -> Fingerprint:
    """The shape's spread along its own axes, and the spreads of its edges' lengths and its corners' radii."""
    corners = np.asarray(mesh.vertices)[mesh.faces]
    edges = corners - np.roll(corners, 1, axis=1)
    areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    if not 0 < areas.sum() < np.inf:
        raise ValueError("its faces have no area.")
    points, weights = corners.reshape(-1, 3), areas.repeat(3)
    points = points - np.average(points, axis=0, weights=weights)
    spreads = np.sqrt(np.linalg.eigvalsh(np.cov(points.T, aweights=weights, ddof=0)).clip(0))
    lengths = [np.quantile(np.linalg.norm(vectors, axis=-1), _QUANTILES) for vectors in (points, edges)]
    return len(corners), np.concatenate([spreads, *lengths]) / np.linalg.norm(spreads)


class Originals:
    """The distinct meshes met so far."""

    def __init__(self) -> None:
        self._by_faces: dict[int, dict[str, np.ndarray]] = defaultdict(dict)

    def original_of(self, name: str, mark: Fingerprint) -> str:
        """The name of the first mesh with this fingerprint. If there was none, this one becomes it."""
        faces, measures = mark
        for other, known in self._by_faces[faces].items():
            if np.abs(known - measures).max() < _TOLERANCE:
                return other
        self._by_faces[faces][name] = measures
        return name
