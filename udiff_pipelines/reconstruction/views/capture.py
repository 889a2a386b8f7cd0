"""Posed images, and the NeRF and NeuS layouts that they come in."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path, PureWindowsPath
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import trimesh
from numba import njit
from PIL import Image, ImageOps

from ...geometry.frame import Frame
from ...geometry.raster import Fragments, rasterize
from ...geometry.threads import thread_map

MIN_VIEWS = 12
USED_VIEWS, USED_SIDE = 150, 800  # More views are thinned out, and larger images are shrunk.

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_FROM_OPENGL = np.diag([1.0, -1, -1, 1])
_LENS_FIELDS = ("w", "h", "fl_x", "fl_y", "cx", "cy", "camera_angle_x")
_DISTORTIONS = ("k1", "k2", "k3", "k4", "p1", "p2")
_HARMLESS_DISTORTION = 1e-3


@dataclass(frozen=True)
class Capture:
    """V views of one object.

    Attributes:
        images: (V, H, W, 4) uint8, whose alpha is the mask.
        cameras: (V, 3, 4), from a point to its column and row times its depth, and its depth. The first pixel's
            centre is at (0.5, 0.5).
    """

    images: np.ndarray
    cameras: np.ndarray

    def __len__(self) -> int:
        return len(self.images)

    @cached_property
    def masks(self) -> np.ndarray:
        return self.images[..., 3] > 127

    @cached_property
    def unprojections(self) -> np.ndarray:
        """(V, 3, 3) from (column, row, 1) to the ray that is one unit deep."""
        return np.linalg.inv(self.cameras[:, :, :3])

    @cached_property
    def eyes(self) -> np.ndarray:
        """(V, 3) the cameras' positions."""
        return -(self.unprojections @ self.cameras[:, :, 3:])[..., 0]

    @cached_property
    def pixel_angles(self) -> np.ndarray:
        """(V,) the width of a pixel at a depth of one."""
        return np.linalg.norm(self.unprojections[:, :, 0], axis=1)

    @cached_property
    def pixel(self) -> float:
        """The usual width of a pixel at the origin."""
        return float(np.median(self.pixel_angles * self.cameras[:, 2, 3]))

    def in_frame(self, frame: Frame) -> Self:
        """The same views, of points that are given in a frame."""
        cameras = self.cameras.copy()
        cameras[:, :, 3] = self.cameras @ np.append(frame.centre, 1) / frame.scale
        return replace(self, cameras=cameras)

    def rays(self, view: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(..., 3) rays one unit deep, through the centres of some pixels."""
        return np.stack([columns + 0.5, rows + 0.5, np.ones(rows.shape)], axis=-1) @ self.unprojections[view].T

    def project(self, view: int, points: np.ndarray) -> np.ndarray:
        """The column, row and depth of (N, 3) points."""
        projected = points @ self.cameras[view, :, :3].T + self.cameras[view, :, 3]
        projected[:, :2] /= np.maximum(projected[:, 2:], 1e-6)
        return projected

    def draw(self, view: int, mesh: trimesh.Trimesh) -> Fragments:
        height, width = self.images.shape[1:3]
        return rasterize(self.project(view, np.asarray(mesh.vertices)), mesh.faces, height, width, perspective=True)


@njit(inline="always", error_model="numpy")
def project(camera: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    """`Capture.project`, for one point in a kernel."""
    depth = camera[2, 0] * x + camera[2, 1] * y + camera[2, 2] * z + camera[2, 3]
    column = (camera[0, 0] * x + camera[0, 1] * y + camera[0, 2] * z + camera[0, 3]) / depth
    row = (camera[1, 0] * x + camera[1, 1] * y + camera[1, 2] * z + camera[1, 3]) / depth
    return column, row, depth


@dataclass(frozen=True)
class _View:
    """An image's files, and its (3, 4) camera for an image of this width and height."""

    image: Path
    mask: Path | None
    camera: np.ndarray
    size: tuple[float, float]


def read_capture(path: Path) -> Capture:
    """The views in a folder, or those that one `transforms*.json` or `cameras*.npz` describes."""
    if path.is_dir():
        names = ("transforms.json", "transforms_train.json", "cameras_sphere.npz", "transforms*.json", "cameras*.npz")
        found = [file for name in names for file in sorted(path.glob(name))]
        if not found:
            raise FileNotFoundError(f"{path} has no cameras: no transforms*.json (NeRF) or cameras*.npz (NeuS).")
        path = found[0]
    try:
        views = _neus_views(path) if path.suffix.lower() == ".npz" else _nerf_views(path)
    except ValueError as error:
        raise ValueError(f"Can't read {path}: {error}") from error
    except (LookupError, TypeError, EOFError, BadZipFile) as error:
        raise ValueError(f"Can't read {path}: it is malformed ({type(error).__name__}: {error}).") from error
    if len(views) < MIN_VIEWS:
        raise ValueError(f"{path} has {len(views)} views, and a surface needs at least {MIN_VIEWS}.")
    views = [views[index] for index in np.sort(np.random.default_rng(0).permutation(len(views))[:USED_VIEWS])]
    images, cameras = zip(*thread_map(_load, views), strict=True)
    if len({image.shape for image in images}) > 1:
        raise ValueError(f"The images of {path} must all have one size.")
    return Capture(np.stack(images), np.stack(cameras))


def _nerf_views(path: Path) -> list[_View]:
    description = json.loads(path.read_bytes())
    return [_nerf_view(description | frame, path.parent) for frame in description["frames"]]


def _nerf_view(frame: dict[str, Any], folder: Path) -> _View:
    for name in (*_LENS_FIELDS, *_DISTORTIONS):
        if not isinstance(frame.get(name, 0), int | float):
            raise ValueError(f"its {name} is {json.dumps(frame[name])}, where a number belongs.")
    if any(abs(frame.get(name, 0)) > _HARMLESS_DISTORTION for name in _DISTORTIONS):
        raise ValueError("its lenses have distortion. Undistort the images first.")
    image = _find_image(folder, frame["file_path"])
    with Image.open(image) as opened:
        width, height = frame.get("w", opened.width), frame.get("h", opened.height)
    focal = frame.get("fl_x") or width / 2 / np.tan(frame["camera_angle_x"] / 2)
    lens = [
        [focal, 0, frame.get("cx", width / 2)],
        [0, frame.get("fl_y", focal), frame.get("cy", height / 2)],
        [0, 0, 1],
    ]
    pose = np.eye(4)
    pose[:3] = frame["transform_matrix"][:3]
    mask = _find_image(folder, frame["mask_path"]) if "mask_path" in frame else None
    return _View(image, mask, lens @ np.linalg.inv(pose @ _FROM_OPENGL)[:3], (width, height))


def _find_image(folder: Path, name: str) -> Path:
    name = PureWindowsPath(name).as_posix()  # Takes both kinds of slash.
    for suffix in ("", *_IMAGE_SUFFIXES):
        if (file := folder / (name + suffix)).is_file():
            return file
    raise FileNotFoundError(f"The cameras name the image {folder / name}, but there is no such file.")


def _neus_views(path: Path) -> list[_View]:
    """`world_mat` alone is used, since it maps from the coordinates that the result should have."""
    images, masks = (_listed(path.parent / name) for name in ("image", "mask"))
    with np.load(path) as arrays:
        count = sum(name.removeprefix("world_mat_").isdigit() for name in arrays)
        cameras = [arrays[f"world_mat_{index}"][:3] for index in range(count)]
    if len(images) != count or len(masks) not in (0, count):
        raise ValueError(f"its {count} cameras don't match the {len(images)} images and {len(masks)} masks.")
    to_corner = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # OpenCV puts the first pixel's centre at (0, 0).
    views = []
    for image, mask, camera in zip_longest(images, masks, cameras):
        with Image.open(image) as opened:
            views.append(_View(image, mask, to_corner @ camera * np.sign(np.linalg.det(camera[:, :3])), opened.size))
    return views


def _listed(folder: Path) -> list[Path]:
    """The images in a folder, with 2 before 10."""
    files = (file for file in folder.glob("[!.]*") if file.suffix.lower() in _IMAGE_SUFFIXES)
    return sorted(files, key=lambda file: (len(file.stem), file.stem))


def _load(view: _View) -> tuple[np.ndarray, np.ndarray]:
    """The image with its mask as alpha, and the camera that goes with it."""
    if not np.isfinite(view.camera).all() or np.linalg.matrix_rank(view.camera[:, :3]) < 3:
        raise ValueError(f"The camera of {view.image} is singular, or not finite.")
    try:
        image = Image.open(view.image).convert("RGBA")
        if view.mask:
            mask = Image.open(view.mask).convert("L").resize(image.size)
            image.putalpha(ImageOps.autocontrast(mask))  # Masks of 0 and 1 are common.
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"Can't read {view.image} or its mask: {error}") from error
    if not np.isclose(image.width * view.size[1], image.height * view.size[0], rtol=0.01):
        sizes = "{} x {} pixels, but its camera is for {:g} x {:g}".format(*image.size, *view.size)
        raise ValueError(f"The cameras don't match the images: {view.image} has {sizes}.")
    image.thumbnail((USED_SIDE, USED_SIDE))
    pixels = np.asarray(image)
    if not pixels[..., 3].min() <= 127 < pixels[..., 3].max():
        raise ValueError(f"{view.image} needs a mask that parts the object from its background: alpha, or a mask file.")
    camera = np.diag([*np.divide(image.size, view.size), 1]) @ view.camera
    return pixels, camera / np.linalg.norm(camera[2, :3])
