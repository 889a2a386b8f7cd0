"""Mesh files that show the same colours, from both sides, wherever they are opened."""

import io
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from PIL import Image
from trimesh.transformations import translation_matrix
from trimesh.visual.material import PBRMaterial

from ...atomic import atomic_path

# Further than this many of its own sizes from the origin, float32 would move a mesh's vertices visibly.
_FAR = 200


def check_mesh_path(path: str | os.PathLike[str], points: ArrayLike | None = None) -> None:
    """Raise now what `save_mesh` would raise later, for a mesh that spans these (N, 3) points if they are known."""
    path = Path(path)
    if path.is_dir():
        raise IsADirectoryError(f"Can't write {path}: it is a folder. Name a file, such as {path / 'mesh.glb'}.")
    if path.suffix.lower() not in SAVE_SUFFIXES:
        raise ValueError(f"Can't write {path}: the name must end in one of {', '.join(SAVE_SUFFIXES)}.")
    if points is not None and path.suffix.lower() in (".ply", ".stl") and _is_far(points):
        raise ValueError(f"Can't write {path}: the mesh is too far from the origin for its 7 digits. Use GLB or OBJ.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise type(error)(f"Can't write {path} in {folder}: {error.strerror}.") from error


def save_mesh(mesh: trimesh.Trimesh, path: str | os.PathLike[str]) -> None:
    """Write a mesh in the format that the suffix names, making its folder if need be.

    A texture goes inside a GLB, beside an OBJ as a material and an image, and into a PLY's vertex colours.
    """
    path = Path(path)
    if len(mesh.faces) == 0 or not np.isfinite(mesh.vertices).all():
        raise ValueError(f"Can't write {path}: the mesh has no faces, or has coordinates that are not finite.")
    check_mesh_path(path, mesh.bounds)
    for name, content in _WRITERS[path.suffix.lower()](mesh, path.name).items():
        with atomic_path(path.with_name(name)) as draft:
            draft.write_bytes(content)


def file_stem(prompt: str | None, seed: int) -> str:
    """A name for a generated shape that is safe on every system, such as a-red-dress-7."""
    words = "-".join(re.findall(r"[a-z0-9]+", (prompt or "").lower()))[:40].strip("-")
    return f"{words or 'shape'}-{seed}"


def mesh_texture(mesh: trimesh.Trimesh) -> Image.Image | None:
    """The image that the mesh's UVs point into, if it has both."""
    if getattr(mesh.visual, "uv", None) is None:
        return None
    material = mesh.visual.material
    return getattr(material, "baseColorTexture", None) or getattr(material, "image", None)


def _is_far(points: ArrayLike) -> bool:
    points = np.asarray(points)
    return bool(points.size and np.abs(points).max() > _FAR * np.linalg.norm(np.ptp(points, axis=0)) > 0)


def _glb(mesh: trimesh.Trimesh, name: str) -> dict[str, bytes]:
    texture = mesh_texture(mesh)
    if texture and not isinstance(mesh.visual.material, PBRMaterial):  # trimesh would tint it grey
        mesh = mesh.copy(include_cache=True)
        mesh.visual.material = PBRMaterial(baseColorTexture=texture, metallicFactor=0.0)
    scene = trimesh.Scene()
    if _is_far(mesh.bounds):  # A node's place is stored as text, with all its digits.
        middle = mesh.bounds.mean(axis=0)
        scene.add_geometry(mesh.copy().apply_translation(-middle), transform=translation_matrix(middle))
    else:
        scene.add_geometry(mesh)
    return {name: trimesh.exchange.gltf.export_glb(scene, include_normals=True, tree_postprocessor=_show_both_sides)}


def _show_both_sides(tree: dict[str, Any]) -> None:
    tree["materials"] = tree.get("materials") or [{}]
    for material in tree["materials"]:
        material["doubleSided"] = True
        material.setdefault("pbrMetallicRoughness", {}).setdefault("metallicFactor", 0.0)
    for primitive in tree["meshes"][0]["primitives"]:
        primitive.setdefault("material", 0)


def _obj(mesh: trimesh.Trimesh, name: str) -> dict[str, bytes]:
    """The OBJ comes last, so that it never names a file that isn't there yet."""
    texture = mesh_texture(mesh)
    if texture is None:
        return {name: trimesh.exchange.obj.export_obj(mesh, include_texture=False, header=None).encode()}
    stem = re.sub(r"[\s#]", "_", Path(name).stem)  # many readers end a name at either
    image = io.BytesIO()
    texture.convert("RGBA" if texture.has_transparency_data else "RGB").save(image, "PNG", compress_level=3)
    material = f"newmtl {stem}\nKa 0 0 0\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {stem}_texture.png\n"
    text = (
        f"mtllib {stem}.mtl\nusemtl {stem}\n"
        + _lines("v %.13g %.13g %.13g\n", mesh.vertices)
        + _lines("vt %.7g %.7g\n", mesh.visual.uv)
        + _lines("f %d/%d %d/%d %d/%d\n", np.repeat(mesh.faces + 1, 2, axis=1))
    )
    return {f"{stem}_texture.png": image.getvalue(), f"{stem}.mtl": material.encode(), name: text.encode()}


def _lines(line: str, rows: np.ndarray) -> str:
    return line * len(rows) % tuple(rows.ravel().tolist())


def _ply(mesh: trimesh.Trimesh, name: str) -> dict[str, bytes]:
    if texture := mesh_texture(mesh):
        colours = trimesh.visual.uv_to_color(mesh.visual.uv, texture)
        mesh = trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=colours, process=False)
    return {name: trimesh.exchange.ply.export_ply(mesh, vertex_normal=False)}


def _stl(mesh: trimesh.Trimesh, name: str) -> dict[str, bytes]:
    return {name: trimesh.exchange.stl.export_stl(mesh)}


_WRITERS = {".glb": _glb, ".obj": _obj, ".ply": _ply, ".stl": _stl}
SAVE_SUFFIXES = tuple(_WRITERS)
