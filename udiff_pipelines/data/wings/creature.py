"""Assemble a creature so that a 64^3 distance field can hold it: nothing too thin, and no two sheets too close."""

from dataclasses import replace

import numpy as np
import trimesh
from scipy.spatial import KDTree

from .anatomy import ANATOMIES
from .body import body_bounds, body_distance, mesh_body
from .wing import Wing, mesh_wing, trim_wing

# Lengths, as shares of the creature's longest side.
MIN_RADIUS = 0.025
CLEARANCE = 0.045
ROOT_REACH = 0.2
BLEND = 0.02
BODY_SPACING = 0.022
# Near its root a wing need only draw away from other surfaces at this slope.
ROOT_SLOPE = 0.35
# Anatomies are drawn about one unit long.
WING_SPACING = 0.028
MIRROR = np.array([-1, 1, 1])


def make_creature(category: str, rng: np.random.Generator) -> trimesh.Trimesh:
    """An insect of random pose and proportions, about one unit across, with +Y up and its head towards +Z.

    The body is one closed surface. Each wing is a separate single sheet that ends on the body.
    """
    if category not in ANATOMIES:
        raise ValueError(f"Unknown creature {category!r}. Choose from: {', '.join(ANATOMIES)}.")
    while True:
        parts, wings = ANATOMIES[category](rng)
        creature = _assemble(np.concatenate(parts), _mid_beat(wings, rng), build=rng.uniform(0.88, 1.12, 3))
        if creature is not None:
            nose_up = np.radians(rng.triangular(-10, 0, 32))
            return creature.apply_transform(trimesh.transformations.rotation_matrix(-nose_up, (1, 0, 0)))


def _mid_beat(wings: list[Wing], rng: np.random.Generator) -> list[Wing]:
    """The wings at a random moment of one shared stroke, all a little larger or smaller."""
    flap, sweep, size = rng.uniform(-30, 25), rng.uniform(-15, 15), rng.uniform(0.88, 1.15)
    return [
        replace(it, flap=it.flap + flap, sweep=it.sweep + sweep, length=it.length * size, width=it.width * size)
        for it in wings
    ]


def _assemble(parts: np.ndarray, wings: list[Wing], build: np.ndarray) -> trimesh.Trimesh | None:
    """The creature stretched by `build` along each axis, or None if this pose crowds a wing or a leg."""
    parts["ends"] *= build
    parts["radii"] *= build[:2].mean()
    sheets = [mesh_wing(wing, WING_SPACING) for wing in wings]
    for sheet in sheets:
        sheet.vertices = sheet.vertices * build
    right = np.vstack([sheet.vertices for sheet in sheets])
    size = np.ptp(np.vstack([right, right * MIRROR, body_bounds(parts)]), axis=0).max()
    parts["radii"] = np.maximum(parts["radii"], MIN_RADIUS * size)

    heights = [body_distance(parts, sheet.vertices, BLEND * size) for sheet in sheets]
    exposed = [sheet.vertices[height > 0] for sheet, height in zip(sheets, heights, strict=True)]
    for i, (wing, sheet, height) in enumerate(zip(wings, sheets, heights, strict=True)):
        root = sheet.vertices[height <= 0]
        if not len(root) or np.linalg.norm(root - wing.hinge * build, axis=1).max() > ROOT_REACH * size:
            return None
        other_wings = np.vstack(exposed[:i] + exposed[i + 1 :] + [points * MIRROR for points in exposed])
        gap = np.minimum(height[height > 0], KDTree(other_wings).query(exposed[i])[0])
        from_root = KDTree(root).query(exposed[i])[0] - 1.5 * WING_SPACING
        if (gap < np.minimum(CLEARANCE * size, ROOT_SLOPE * from_root)).any():
            return None

    body = mesh_body(parts, BLEND * size, BODY_SPACING * size)
    if len(body.vertices) - len(body.faces) // 2 != 2:  # By Euler's formula, limbs have met and made a handle.
        return None
    sheets = [trim_wing(sheet, height) for sheet, height in zip(sheets, heights, strict=True)]
    left = [trimesh.Trimesh(sheet.vertices * MIRROR, sheet.faces[:, ::-1], process=False) for sheet in sheets]
    return trimesh.util.concatenate([body, *sheets, *left])
