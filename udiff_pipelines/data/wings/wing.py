"""Single-sheet wings: an outline, filled with triangles, cambered, posed and cut off where it enters the body."""

from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.interpolate import CubicSpline
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation
from skimage.measure import points_in_poly

# Points round a wing as (span, chord), each within about +-1. The hinge is at (-1, 0), and +chord is the front edge.
Outline = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Wing:
    """The wing on the +X side. With every angle (in degrees) at zero it lies flat and points along +X."""

    outline: Outline
    hinge: tuple[float, float, float]
    length: float
    width: float  # The length of one unit of chord.
    sweep: float  # Towards the tail.
    flap: float  # Up, about the body's long axis.
    rise: float = 0.0  # Of the tip, before the sweep.
    twist: float = 0.0  # Of the front edge, upward.
    camber: float = 0.4  # Radians through which the sheet bends down from its middle to its edge.


def mesh_wing(wing: Wing, spacing: float) -> trimesh.Trimesh:
    """The whole sheet, facing up, with edges about `spacing` long."""
    size = np.array([wing.length / 2, wing.width])
    flat, faces = _fill(np.array(wing.outline) * size, spacing)
    # Wrap the outline on a sphere, as one lays a cloth on a ball. The hinge goes along as the last point.
    span, chord = np.vstack([flat / size, (-1, 0)]).T
    angle = wing.camber * np.hypot(span, chord)
    shrink = np.sinc(angle / np.pi)
    domed = np.column_stack([span * shrink, np.cos(angle) / wing.camber, chord * shrink]) * size[[0, 1, 1]]
    turn = Rotation.from_euler("z", wing.flap, degrees=True) * Rotation.from_euler(
        "xzy", [-wing.twist, wing.rise, wing.sweep], degrees=True
    )
    return trimesh.Trimesh(turn.apply(domed[:-1] - domed[-1]) + wing.hinge, faces[:, ::-1], process=False)


def trim_wing(sheet: trimesh.Trimesh, height: np.ndarray) -> trimesh.Trimesh:
    """The part of a sheet that is outside the body, given its vertices' (N,) signed distances from the body."""
    outside = height > 0
    edges = np.vstack([sheet.edges, sheet.edges[:, ::-1]])
    inner, outer = edges[~outside[edges[:, 0]] & outside[edges[:, 1]]].T
    # Each sunk vertex beside the cut moves to the mean of the points where its edges leave the body.
    share = height[inner] / (height[inner] - height[outer])
    steps = share[:, None] * (sheet.vertices[outer] - sheet.vertices[inner])
    vertices = np.array(sheet.vertices)
    np.add.at(vertices, inner, 0.9 * steps / np.bincount(inner)[inner, None])
    used, faces = np.unique(sheet.faces[outside[sheet.faces].any(axis=1)], return_inverse=True)
    return trimesh.Trimesh(vertices[used], faces.reshape(-1, 3), process=False)


def _fill(corners: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) vertices and anticlockwise faces inside the smooth closed curve through (K, 2) corners."""
    loop = np.vstack([corners, corners[0]])
    travelled = np.append(0, np.linalg.norm(np.diff(loop, axis=0), axis=1).cumsum())
    stops = np.linspace(0, travelled[-1], round(1.3 * travelled[-1] / spacing), endpoint=False)
    rim = CubicSpline(travelled, loop, bc_type="periodic")(stops)
    axes = (np.arange(low, high, spacing) for low, high in zip(rim.min(axis=0), rim.max(axis=0), strict=True))
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    clear_of_rim = np.linalg.norm(grid[:, None] - rim, axis=2).min(axis=1) > 0.6 * spacing
    vertices = np.vstack([rim, grid[points_in_poly(grid, rim) & clear_of_rim]])
    faces = Delaunay(vertices).simplices
    return vertices, faces[points_in_poly(vertices[faces].mean(axis=1), rim)]
