"""One mesh with the colours of a file's materials."""

import io
import logging

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual.material import PBRMaterial, SimpleMaterial, pack

from .contents import Contents, Material

_ATLAS_TILE = 1024

logger = logging.getLogger(__name__)


def plain_mesh(contents: Contents) -> trimesh.Trimesh:
    if not contents.weld:
        return trimesh.Trimesh(contents.vertices, contents.faces, process=False)
    first, merged = _distinct_rows(contents.vertices)
    return trimesh.Trimesh(contents.vertices[first], merged[contents.faces], process=False)


def coloured_mesh(contents: Contents) -> trimesh.Trimesh:
    """The mesh with its texture, or else its vertex colours, or else its materials' colours on its faces."""
    material_of = np.zeros(len(contents.faces), np.int64) if contents.material_of is None else contents.material_of
    if contents.uv is not None:
        images = {index: _open_image(contents.materials[index]) for index in np.unique(material_of).tolist()}
        if any(images.values()):
            return _textured_mesh(contents, np.nan_to_num(contents.uv), material_of, images)
    if contents.colours is not None:
        return trimesh.Trimesh(
            contents.vertices, contents.faces, vertex_colors=as_bytes(contents.colours), process=False
        )
    mesh = plain_mesh(contents)
    if contents.materials:
        mesh.visual.face_colors = as_bytes(np.array([material.colour for material in contents.materials]))[material_of]
    return mesh


def as_bytes(colours: np.ndarray) -> np.ndarray:
    return (np.nan_to_num(colours).clip(0, 1) * 255).round().astype(np.uint8)


def _textured_mesh(
    contents: Contents, corner_uv: np.ndarray, material_of: np.ndarray, images: dict[int, Image.Image | None]
) -> trimesh.Trimesh:
    """Several materials share one atlas. A vertex is repeated for each place that it has in the image."""
    if len({contents.materials[index].image for index in images}) == 1:
        texture = next(iter(images.values()))
    else:
        tiles, uvs = [], []
        for index, image in images.items():
            uv = corner_uv[material_of == index]
            swatch = Image.new("RGB", (4, 4), tuple(as_bytes(np.array(contents.materials[index].colour))))
            tiles.append(SimpleMaterial(image=image or swatch))
            uvs.append((uv - np.floor(uv.mean(axis=1, keepdims=True))).clip(0, 1).reshape(-1, 2))  # a tile can't repeat
        atlas, packed = pack(tiles, uvs, max_tex_size_individual=_ATLAS_TILE)
        texture = atlas.image
        corner_uv[np.argsort(material_of, kind="stable")] = packed.reshape(-1, 3, 2)
    corners = np.column_stack([contents.faces.ravel(), corner_uv.reshape(-1, 2)])
    distinct, faces = np.unique(corners, axis=0, return_inverse=True)
    material = PBRMaterial(baseColorTexture=texture, metallicFactor=0.0, doubleSided=True)
    visual = trimesh.visual.TextureVisuals(uv=distinct[:, 1:], material=material)
    vertices = contents.vertices[distinct[:, 0].astype(np.int64)]
    return trimesh.Trimesh(vertices, faces.reshape(-1, 3), visual=visual, process=False)


def _open_image(material: Material) -> Image.Image | None:
    source = material.image
    if source is None:
        return None
    try:
        with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
            return image.convert("RGBA" if image.has_transparency_data else "RGB")
    except (OSError, Image.DecompressionBombError) as error:
        logger.warning("A texture can't be read, and is left out: %s", error)
        return None


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row first stands, in order, and which of these each row is."""
    keys = np.ascontiguousarray(rows + 0.0).view(f"V{rows.shape[1] * rows.itemsize}").ravel()  # -0.0 + 0.0 is 0.0
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[inverse]
