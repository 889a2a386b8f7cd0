"""A worn garment from a style: draw a body, wrap it in a hull, trim the openings, add folds and drape it."""

from collections.abc import Iterator
from itertools import combinations, islice, repeat

import numpy as np
import trimesh
from scipy.spatial.distance import cdist

from ...geometry.topology import mesh_topology
from .body import BUST, NECK, random_body
from .borders import Cut, draw_cuts
from .drape import drape, facing_pairs
from .folds import flutes, wrinkles
from .pattern import FROM_WAIST, GAP, Pattern, draft_pattern
from .solids import LEVELS, ramp
from .style import Style, openings
from .surface import Connectivity, contour, largest_piece, sample_figure, trim

FACES = 10_000
ATTEMPTS = 100
# As shares of the longest side: the least distance between sheets that face each other, across an opening,
# and from one opening to the next.
LEAST_GAP, LEAST_OPENING, LEAST_STRAP = 0.045, 0.07, 0.025

_CHANCE_OF_MAN = {"dress": 0.04, "skirt": 0.04, "leggings": 0.15}


def make_garment(style: Style, rng: np.random.Generator) -> trimesh.Trimesh:
    """One manifold sheet, wound outward, with the style's openings. In metres, with +Y up and its front to +Z."""
    for _ in range(ATTEMPTS):
        garment = sew(style, repeat(rng))
        if find_fault(garment, openings(style)) is None:
            return garment
    raise RuntimeError(f"None of {ATTEMPTS} garments of the style {style} was sound.")


def find_fault(garment: trimesh.Trimesh, loops: int) -> str | None:
    """Why a coarse distance field could not hold this garment with its `loops` openings, if it couldn't."""
    topology = mesh_topology(garment)
    if not topology.is_clean(loops) or topology.handles:
        return "wrong topology"
    vertices, mesh = np.asarray(garment.vertices), Connectivity(np.asarray(garment.faces))
    size, normals = np.ptp(vertices, axis=0).max(), mesh.normals(vertices)
    if len(facing_pairs(vertices, normals, LEAST_GAP * size, 135)):
        return "sheets too close"
    if (np.einsum("ij,ij->i", *normals[mesh.edges.T]) < 0).any():
        return "a sharp crease"
    borders = [vertices[loop] for loop in mesh.loops()]
    if min(map(_width, borders)) < LEAST_OPENING * size:
        return "a narrow opening"
    if min(cdist(*pair).min() for pair in combinations(borders, 2)) < LEAST_STRAP * size:
        return "a narrow strap"
    return None


def _width(points: np.ndarray) -> float:
    """The extent of a loop along the shorter axis of its plane."""
    _, axes = np.linalg.eigh(np.cov(points.T))
    return float(np.ptp(points @ axes[:, 1]))


def sew(style: Style, streams: Iterator[np.random.Generator], fluted: bool = True) -> trimesh.Trimesh:
    """A garment that may have a fault. Each of its parts takes its random numbers from the next of the streams."""
    for_body, for_cuts, for_wrinkles, for_flutes, for_drape = islice(streams, 5)
    body = random_body(for_body, _CHANCE_OF_MAN.get(style["kind"], 0.4))
    pattern = draft_pattern(style, body, streams)
    cuts = draw_cuts(style, body, pattern, for_cuts)

    # A rough mesh gives the area, and so the spacing that yields the wanted number of faces.
    rough = trimesh.Trimesh(*_cut_out(pattern, cuts, *_box(pattern), pattern.size / 28), process=False)
    spacing = np.sqrt(2.9 * rough.area / FACES)
    low, high = rough.bounds + np.array([[-1], [1]]) * (0.03 * pattern.size + 2 * spacing)
    vertices, faces = _cut_out(pattern, cuts, low, high, spacing)
    mesh = Connectivity(faces)
    vertices = mesh.smooth(mesh.even_out(vertices, 5), 2)

    slack = pattern.lining.distance(*vertices.T)
    held = _held(style, pattern, vertices)
    heights = wrinkles(style, pattern, vertices, slack, for_wrinkles) * (1 - 0.8 * held)
    folds = flutes(style, pattern, vertices, for_flutes) if fluted else 0
    vertices = vertices + folds + heights[:, None] * mesh.normals(vertices)
    lining = sample_figure(pattern.lining, low, high, 1.3 * spacing)
    grip = np.repeat(held[:, None], 3, axis=1)
    if style["kind"] in ("jacket", "coat"):  # Stiffened fronts, which don't swing shut.
        grip[:, 0] = np.maximum(held, 0.3 * ramp(np.abs(vertices[:, 0]), 0.14, 0.05) * ramp(vertices[:, 2], 0, 0.05))
    vertices = drape(vertices, mesh, lining, grip, for_drape.uniform(0.015, 0.08), 0.96 * GAP)
    return trimesh.Trimesh(vertices * body.scale, faces, process=False)


def _box(pattern: Pattern) -> tuple[np.ndarray, np.ndarray]:
    """Corners of a box that is sure to hold the garment."""
    hull, bottom = pattern.hull, pattern.hem - 0.25
    reach = hull.trunk.radii[:, bottom < LEVELS].max() + 0.05
    if hull.leg is not None:
        reach = max(reach, (hull.leg.offset + hull.leg.radii[0])[bottom < LEVELS].max() + 0.05)
    low, high = np.array([-reach, bottom, -reach]), np.array([reach, pattern.top + 0.06, reach])
    if hull.arm is not None:
        cuff, margin = hull.arm.centres()[-1], hull.arm.radii.max() + 0.06
        low, high = np.minimum(low, cuff - margin), np.maximum(high, cuff + margin)
    return low, high


def _cut_out(
    pattern: Pattern, cuts: list[Cut], low: np.ndarray, high: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    vertices, faces = contour(sample_figure(pattern.hull, low, high, spacing))
    for cut in cuts:
        vertices, faces = trim(vertices, faces, cut(*vertices.T))
    return largest_piece(vertices, faces)


def _held(style: Style, pattern: Pattern, vertices: np.ndarray) -> np.ndarray:
    """(V,) how firmly the wearer grips the cloth: at the waistband, or else over the chest and shoulders."""
    x, y, _ = vertices.T
    if style["kind"] in FROM_WAIST:
        return ramp(y, pattern.top - 0.08, pattern.top - 0.02)
    lowest = BUST - 0.04 if style.get("sleeves") in ("strapless", "straps", "sleeveless") else BUST + 0.04
    return ramp(y, lowest, min(lowest + 0.12, pattern.top, NECK)) * ramp(np.abs(x), 0.25, 0.17)
