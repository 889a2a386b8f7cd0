"""Still frames of an animated glTF model."""

import copy
import json
import logging
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

from ...geometry.files import load_mesh
from ...geometry.files.appearance import coloured_mesh
from ...geometry.files.contents import read_bytes
from ...geometry.files.gltf import read_gltf
from ...geometry.files.gltf_data import Document, Json
from .fingerprint import Originals, fingerprint

logger = logging.getLogger(__name__)

_GOLDEN = (np.sqrt(5) - 1) / 2
_TRIES = 3


def count_clips(path: Path) -> int:
    if path.suffix.lower() not in (".glb", ".gltf"):
        return 0
    return len(Document(read_bytes(path), path).tree.get("animations") or ())


def load_poses(path: Path, most: int) -> Iterator[trimesh.Trimesh]:
    """The model at rest, then frames of its clips in turn: up to `most` meshes, no two of the same shape."""
    rest, originals = load_mesh(path), Originals()
    originals.original_of("rest", fingerprint(rest))
    yield rest
    if not count_clips(path):
        return
    document, found = Document(read_bytes(path), path), 1
    clips = document.tree["animations"]
    for attempt in range(_TRIES * most):
        if found == most:
            return
        # Steps of the golden ratio spread evenly, and never fall in with the beat of a loop.
        clip, share = attempt % len(clips), (attempt // len(clips) + 1) * _GOLDEN % 1
        try:
            mesh, name = posed_mesh(document, clips[clip], share), str(attempt)
            is_new = originals.original_of(name, fingerprint(mesh)) == name
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            logger.warning("A frame of clip %d in %s is left out: %r", clip, path, error)
            continue
        if is_new:
            found += 1
            yield mesh


def posed_mesh(document: Document, clip: Json, share: float) -> trimesh.Trimesh:
    """The scene at a share of the way through a clip. Its nodes are set to that moment, and it is read as any file."""
    times = [document.accessor(sampler["input"]).ravel().astype(float) for sampler in clip["samplers"]]
    start, end = min(keys[0] for keys in times), max(keys[-1] for keys in times)
    nodes = copy.deepcopy(document.tree["nodes"])
    for channel in clip["channels"]:
        target, sampler = channel["target"], clip["samplers"][channel["sampler"]]
        if "node" in target:  # Other channels animate materials, lights and cameras.
            values, keys = document.accessor(sampler["output"]).astype(float), times[channel["sampler"]]
            time, method = start + share * (end - start), sampler.get("interpolation", "LINEAR")
            nodes[target["node"]][target["path"]] = _sample(keys, values, time, method, target["path"]).tolist()
    text, binary = json.dumps(document.tree | {"nodes": nodes}).encode(), document.binary
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    return coloured_mesh(read_gltf(header + text + struct.pack("<I4s", len(binary), b"BIN") + binary, document.path))


def _sample(keys: np.ndarray, values: np.ndarray, time: float, method: str, path: str) -> np.ndarray:
    """A channel's value at a time. A cubic spline stores a tangent before and after each key's value."""
    values = values.reshape(len(keys), 3 if method == "CUBICSPLINE" else 1, -1)
    key = max(int(np.searchsorted(keys, time, side="right")) - 1, 0)
    if method == "STEP" or time <= keys[0] or key == len(keys) - 1:
        return values[key, values.shape[1] // 2]
    span, (before, after) = keys[key : key + 2], values[key : key + 2]
    if method == "CUBICSPLINE":
        return CubicHermiteSpline(span, [before[1], after[1]], [before[2], after[0]])(time)
    if path == "rotation":
        return Slerp(span, Rotation.from_quat([before[0], after[0]]))(time).as_quat()
    return before[0] + (after[0] - before[0]) * (time - span[0]) / (span[1] - span[0])
