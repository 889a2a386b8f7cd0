"""Textured views of a mesh from all round it, with masks and cameras, in the NeRF layout."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from ..geometry.files.save import mesh_texture
from ..geometry.raster import rasterize, sample_image
from ..geometry.sphere import bounding_sphere, camera_axes, spiral_directions
from ..geometry.threads import thread_map

VIEWS, SIZE = 93, 512
MAX_VIEWS, MAX_SIZE = 1000, 2048
FIELD_OF_VIEW = np.radians(40)

_GENERATOR = "udiff-pipelines"
_SUPERSAMPLING = 2
_DISTANCE = 1.04 / np.sin(FIELD_OF_VIEW / 2)  # In radii: the whole sphere is in every view.
_PLAIN = 204
_AMBIENT = 0.45
# Each row points towards a light, and its length is the light's strength. They stay put as the camera moves.
_LIGHTS = np.array([[0.2, 0.42, 0.28], [-0.3, 0.12, -0.2], [0.12, -0.2, -0.08]])


def check_views(count: int, size: int) -> None:
    if not 1 <= count <= MAX_VIEWS:
        raise ValueError(f"The number of views must be from 1 to {MAX_VIEWS:,}, not {count:,}.")
    if not 16 <= size <= MAX_SIZE:
        raise ValueError(f"A view's size must be from 16 to {MAX_SIZE:,} pixels, not {size:,}.")


def render_views(mesh: trimesh.Trimesh, folder: str | os.PathLike[str], count: int = VIEWS, size: int = SIZE) -> None:
    """Write `images/000.png` onward, whose alpha is the mask, and `transforms.json`.

    Cameras are camera-to-world matrices in the mesh's own coordinates, with OpenGL's axes. Views that this function
    wrote to the folder before are replaced; anyone else's are refused.
    """
    check_views(count, size)
    if not mesh.area > 0:
        raise ValueError("The mesh has no surface to render.")
    cameras, images = Path(folder) / "transforms.json", Path(folder) / "images"
    is_ours = cameras.is_file() and _GENERATOR.encode() in cameras.read_bytes()
    if not is_ours and (cameras.exists() or any(images.glob("*"))):
        raise FileExistsError(f"{folder} holds images or cameras from elsewhere. Name another folder.")
    images.mkdir(parents=True, exist_ok=True)

    scene, axes = _Scene(mesh, size * _SUPERSAMPLING), camera_axes(spiral_directions(count))
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = axes, scene.sphere.from_unit(_DISTANCE * axes[:, :, 2])
    names, focal = [f"{index:03}.png" for index in range(count)], scene.focal / _SUPERSAMPLING
    description = {
        "generator": _GENERATOR,
        "camera_angle_x": FIELD_OF_VIEW,
        **{"fl_x": focal, "fl_y": focal, "cx": size / 2, "cy": size / 2, "w": size, "h": size},
        "bounding_sphere": {"centre": scene.sphere.centre.tolist(), "radius": scene.sphere.scale},
        "frames": [
            {"file_path": f"images/{name}", "transform_matrix": pose.tolist()}
            for name, pose in zip(names, poses, strict=True)
        ],
    }
    # Nothing that was there is touched until every new view is ready.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as temporary:
        draft = Path(temporary)
        thread_map(lambda view: scene.draw(axes[view]).save(draft / names[view], compress_level=3), range(count))
        (draft / cameras.name).write_text(json.dumps(description, indent=1) + "\n")
        (draft / cameras.name).replace(cameras)
        for old in list(images.glob("[0-9][0-9][0-9].png")):
            old.unlink()
        for name in names:
            (draft / name).replace(images / name)


class _Scene:
    """A mesh in the unit sphere, lit once. A point of it has the same colour in every view of the same side."""

    def __init__(self, mesh: trimesh.Trimesh, side: int) -> None:
        self.side, self.focal = side, side / 2 / np.tan(FIELD_OF_VIEW / 2)
        self.sphere = bounding_sphere(mesh)
        unit = trimesh.Trimesh(self.sphere.to_unit(mesh.vertices), mesh.faces, process=False)
        self.points, self.faces = np.asarray(unit.vertices), np.asarray(unit.faces)
        self.normals = np.asarray(unit.face_normals)
        self.offsets = np.einsum("ij,ij->i", self.normals, self.points[self.faces[:, 0]])

        smooth = np.asarray(unit.vertex_normals)[self.faces]
        is_crease = np.einsum("fci,fi->fc", smooth, self.normals)[:, :, None] < 0.8
        facing = np.where(is_crease, self.normals[:, None], smooth).reshape(-1, 3) @ _LIGHTS.T
        lights = [np.minimum(_AMBIENT + np.maximum(sign * facing, 0).sum(axis=1), 1) for sign in (1, -1)]

        self.texture = None
        if texture := mesh_texture(mesh):
            texture = texture.convert("RGB")
            texture.thumbnail((2 * side, 2 * side))  # Finer detail would only flicker between views.
            self.texture = np.asarray(texture)
        looks = _corner_colours(mesh) if self.texture is None else np.asarray(mesh.visual.uv)[self.faces.ravel()]
        # For each corner of each face: the light on its front, the light on its back, and its UV or its colour.
        self.corners = np.column_stack([*lights, looks]).astype(np.float32)
        self.corner_faces = np.arange(len(self.corners)).reshape(-1, 3)

    def draw(self, axes: np.ndarray) -> Image.Image:
        right, up, backward = (self.points @ axes).T
        depth, middle = np.maximum(_DISTANCE - backward, 1e-3), self.side / 2
        projected = np.column_stack([middle + self.focal * right / depth, middle - self.focal * up / depth, depth])
        seen = rasterize(projected, self.faces, self.side, self.side, perspective=True)
        mask, values = seen.mask, seen.interpolate(self.corners, self.corner_faces)
        is_front = self.normals @ (_DISTANCE * axes[:, 2]) > self.offsets
        light = np.where(is_front[seen.face[mask]], values[:, 0], values[:, 1])
        colours = values[:, 2:] if self.texture is None else sample_image(self.texture, values[:, 2:])
        covered = np.full((len(light), 4), 255, np.uint8)
        covered[:, :3] = colours * light[:, None] + 0.5
        pixels = np.zeros(mask.shape, np.uint32)
        pixels[mask] = covered.view(np.uint32)[:, 0]
        return Image.fromarray(pixels[:, :, None].view(np.uint8)).reduce(_SUPERSAMPLING)


def _corner_colours(mesh: trimesh.Trimesh) -> np.ndarray:
    """(3F, 3) from 0 to 255, for a mesh with no texture."""
    if mesh.visual.kind == "vertex":
        return mesh.visual.vertex_colors[mesh.faces.ravel(), :3]
    if mesh.visual.kind == "face":
        return mesh.visual.face_colors[:, :3].repeat(3, axis=0)
    return np.full((mesh.faces.size, 3), _PLAIN)
