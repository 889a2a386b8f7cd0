"""Analytic shapes to paint, and a way to read their textures back."""

import numpy as np
import trimesh
from skimage.measure import marching_cubes

from udiff_pipelines.geometry.raster import sample_image


def sheet(surface, columns=48, rows=24):
    """The mesh of `surface(u, v) -> (x, y, z)` over the unit square, joined where it meets itself."""
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    index = np.arange(u.size).reshape(u.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return trimesh.Trimesh(np.dstack(surface(u, v)).reshape(-1, 3), np.dstack([a, b, c, a, c, d]).reshape(-1, 3))


def tube(flare=0.0, **counts):
    def surface(u, v):
        radius = 0.2 + flare * (1 - v)
        return radius * np.sin(2 * np.pi * u), v, radius * np.cos(2 * np.pi * u)

    return sheet(surface, **counts)


def flat():
    return sheet(lambda u, v: (u, v, 0 * u), 4, 4)


def scroll():
    """Rolled up three times, so that most of it is hidden from every side."""
    return sheet(lambda u, v: ((0.1 + 0.2 * u) * np.sin(19 * u), v, (0.1 + 0.2 * u) * np.cos(19 * u)), 120, 6)


def limbs(*capsules):
    """The surface round some (start, end, radius) rods that lie in the plane z = 0, cut open at y = 0 and y = 1."""
    grid = np.stack(
        np.meshgrid(np.linspace(-0.8, 0.8, 65), np.linspace(0, 1, 41), np.linspace(-0.3, 0.3, 25), indexing="ij"), -1
    )
    distances = []
    for start, end, radius in capsules:
        offset, axis = grid - [*start, 0], np.array([*np.subtract(end, start), 0])
        distances.append(
            np.linalg.norm(offset - (offset @ axis / (axis @ axis)).clip(0, 1)[..., None] * axis, axis=-1) - radius
        )
    vertices, faces, *_ = marching_cubes(np.min(distances, axis=0), 1e-4, spacing=(0.025,) * 3)
    return trimesh.Trimesh(vertices - [0.8, 0, 0.3], faces)


def shirt():
    arms = [((0.1 * side, 0.86), (0.65 * side, 0.3), 0.08) for side in (-1, 1)]
    return limbs(((0, -1), (0, 0.76), 0.22), *arms)


def trousers():
    return limbs(((0, 0.85), (0, 2), 0.17), *(((0.08 * side, 0.8), (0.2 * side, -1), 0.09) for side in (-1, 1)))


def surface_colours(mesh, count=4000):
    """Random points of a textured mesh, and their colours."""
    points, faces = trimesh.sample.sample_surface(mesh, count, seed=0)
    weights = trimesh.triangles.points_to_barycentric(mesh.triangles[faces], points)
    uv = np.einsum("nk,nkc->nc", weights, mesh.visual.uv[mesh.faces[faces]])
    return points, sample_image(np.asarray(mesh.visual.material.baseColorTexture), uv).astype(float)
