"""Pictures of meshes, with no display or OpenGL."""

import textwrap
from collections.abc import Sequence

import numpy as np
import trimesh
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from scipy.spatial.transform import Rotation

from .files.save import mesh_texture
from .frame import Frame
from .raster import MAX_SIDE, Fragments, rasterize, sample_image

FRONT_COLOUR = (104, 156, 228)
BACK_COLOUR = (244, 178, 66)
BACKGROUND = (255, 255, 255)
SUPERSAMPLING = 2

_AMBIENT = 0.30
# Each row points towards a light, in camera axes, and its length is the light's strength.
_LIGHTS = np.array([[-0.30, 0.32, 0.42], [0.16, 0.0, 0.16], [0.0, 0.0, 0.10]], np.float32)


def view_rotation(azimuth: float, elevation: float) -> np.ndarray:
    """The (3, 3) rotation from world to camera axes: x right, y up, z towards the camera.

    Angles are in degrees. At (0, 0) the camera is on +Z; azimuth moves it towards +X, and elevation towards +Y.
    """
    return Rotation.from_euler("yx", [-azimuth, elevation], degrees=True).as_matrix()


def render_preview(mesh: trimesh.Trimesh, size: int = 512, azimuth: float = 25, elevation: float = 10) -> Image.Image:
    """A square orthographic view that the mesh fills. Without a texture, front faces are blue and back faces amber."""
    if not 0 < size <= MAX_SIDE // SUPERSAMPLING:
        raise ValueError(f"A preview's size must be from 1 to {MAX_SIDE // SUPERSAMPLING} pixels, not {size}.")
    if len(mesh.faces) == 0:
        raise ValueError("The mesh has no faces to draw.")
    side, faces, rotation = size * SUPERSAMPLING, np.asarray(mesh.faces), view_rotation(azimuth, elevation)
    points = np.asarray(mesh.vertices) @ rotation.T
    points = Frame.around(points[faces.ravel()]).to_unit(points)
    seen = rasterize((points * [1, -1, -1] + 0.5) * side, faces, side, side)
    mask = seen.mask

    face_normals = np.cross(points[faces[:, 1]] - points[faces[:, 0]], points[faces[:, 2]] - points[faces[:, 0]])
    face_normals = _unit(face_normals).astype(np.float32)[seen.face[mask]]
    is_front = face_normals[:, 2:] > 0
    normals = seen.interpolate(mesh.vertex_normals @ rotation.T, faces)
    # Where the smooth normal is far from the face's own, there is a crease or a fault in the winding.
    is_smooth = np.einsum("ij,ij->i", normals, face_normals)[:, None] > 0.6
    normals = _unit(np.where(is_smooth, normals, face_normals)) * np.where(is_front, np.float32(1), np.float32(-1))
    light = (_AMBIENT + np.maximum(normals @ _LIGHTS.T, 0).sum(axis=1)) * _exposure(seen)

    texture = mesh_texture(mesh)
    if texture is None:
        colours = np.where(is_front, np.array(FRONT_COLOUR, np.uint8), np.array(BACK_COLOUR, np.uint8))
    else:
        colours = sample_image(np.asarray(texture.convert("RGB")), seen.interpolate(mesh.visual.uv, faces))
    sheen = 22 * np.maximum(light - 0.55, 0)  # Lets folds show in black cloth.
    pixels = np.full((side, side, 3), BACKGROUND, np.uint8)
    pixels[mask] = np.minimum(colours * light[:, None] ** 0.75 + sheen[:, None], 255)
    return Image.fromarray(pixels).reduce(SUPERSAMPLING)


def contact_sheet(
    meshes: Sequence[trimesh.Trimesh],
    labels: Sequence[str] | None = None,
    columns: int = 8,
    size: int = 256,
    azimuth: float = 25,
    elevation: float = 10,
) -> Image.Image:
    """Previews in a grid, each with up to two lines of its label beneath."""
    if len(meshes) == 0 or columns < 1:
        raise ValueError("A contact sheet needs at least one mesh and one column.")
    if labels is not None and len(labels) != len(meshes):
        raise ValueError(f"There are {len(labels)} labels for {len(meshes)} meshes.")
    font_size = max(10, size // 20)
    font = ImageFont.load_default(font_size)
    cell_height = size if labels is None else size + 3 * font_size
    columns = min(columns, len(meshes))
    sheet = Image.new("RGB", (columns * size, -(-len(meshes) // columns) * cell_height), BACKGROUND)
    for index, mesh in enumerate(meshes):
        left, top = index % columns * size, index // columns * cell_height
        sheet.paste(render_preview(mesh, size, azimuth, elevation), (left, top))
        if labels is not None:
            lines = textwrap.fill(labels[index], max(4, 2 * size // font_size - 2), max_lines=2, placeholder="...")
            ImageDraw.Draw(sheet).text((left + size / 2, top + size), lines, "#333", font, "ma", 2, "center")
    return sheet


def _exposure(seen: Fragments) -> np.ndarray:
    """(N,) how much light reaches each covered pixel: less where it lies deeper than the pixels round it."""
    mask, side = seen.mask, len(seen.face)
    depth = np.where(mask, seen.depth / side, np.float32(0))
    window = side // 24 | 1
    coverage = ndimage.uniform_filter(mask.astype(np.float32), window)[mask]
    recess = depth[mask] - ndimage.uniform_filter(depth, window)[mask] / coverage
    return 1 - 0.35 * np.tanh(30 * np.maximum(recess, 0))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-30)[:, None]
