"""The container of glTF 2.0: its JSON, and the arrays and images that this points to."""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from .contents import MAX_ELEMENTS, companion, read_bytes

Json = dict[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_DRACO = "KHR_draco_mesh_compression"
_MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_READ = (_DRACO, *_MESHOPT, "KHR_mesh_quantization", "EXT_mesh_gpu_instancing")
_ONLY_LOOKS = ("material", "texture", "light", "technique")


class Document:
    """A glTF or GLB file. `tree` is its JSON."""

    def __init__(self, data: bytes, path: Path) -> None:
        self.path, self.binary = path, b""
        if data.startswith(b"glTF"):
            if len(data) < 20 or len(data) < struct.unpack_from("<I", data, 8)[0]:
                raise ValueError("it is truncated")
            json_end = 20 + struct.unpack_from("<I", data, 12)[0]
            data, self.binary = data[20:json_end], data[json_end + 8 :]
        try:
            self.tree: Json = json.loads(data.rstrip(b"\0") if self.binary else data)
        except ValueError as error:
            raise ValueError(f"it is truncated, or is not glTF ({error})") from error
        if not (version := str(self.tree["asset"]["version"])).startswith("2"):
            raise ValueError(f"it is glTF {version}; only 2.0 is read")
        for name in self.tree.get("extensionsRequired", []):
            if name not in _READ and not any(word in name for word in _ONLY_LOOKS):
                raise ValueError(f"it needs the extension {name}")
        self._buffers: dict[int, bytes] = {}

    def accessor(self, index: int) -> np.ndarray:
        """A (count, width) array."""
        accessor = self.tree["accessors"][index]
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        if count > 3 * MAX_ELEMENTS:
            raise ValueError(f"it has an array of {count:,} items; the limit is {3 * MAX_ELEMENTS:,}")
        values = self._array(accessor, count, width)
        if sparse := accessor.get("sparse"):
            rows = self._array(sparse["indices"], sparse["count"], 1).ravel()
            values[rows] = self._array(accessor | {"byteOffset": 0} | sparse["values"], sparse["count"], width)
        return _normalised(values, accessor)

    def primitive(self, primitive: Json) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """A primitive's attributes by name, and its (N,) indices."""
        draco = primitive.get("extensions", {}).get(_DRACO)
        packed = draco["attributes"] if draco else {}
        attributes = {name: self.accessor(index) for name, index in primitive["attributes"].items()}
        if draco:
            import DracoPy

            try:
                decoded = DracoPy.decode(bytes(self._view(draco["bufferView"])))
            except (DracoPy.EncodingFailedException, DracoPy.FileTypeException) as error:
                raise ValueError(f"its {_DRACO} data is damaged") from error
            for name, unique_id in packed.items():
                values = decoded.get_attribute_by_unique_id(unique_id)["data"]
                attributes[name] = _normalised(values, self.tree["accessors"][primitive["attributes"][name]])
            indices = np.asarray(getattr(decoded, "faces", ()))
        elif "indices" in primitive:
            indices = self.accessor(primitive["indices"])
        else:
            indices = np.arange(len(attributes["POSITION"]))
        return attributes, indices.ravel().astype(np.int64)

    def image(self, index: int) -> bytes | Path | None:
        image = self.tree["images"][index]
        return bytes(self._view(image["bufferView"])) if "bufferView" in image else self._resolve(image.get("uri", ""))

    def _array(self, source: Json, count: int, width: int) -> np.ndarray:
        dtype = np.dtype(_COMPONENTS[source["componentType"]])
        if "bufferView" not in source or count == 0:
            return np.zeros((count, width), dtype)
        data = self._view(source["bufferView"])[source.get("byteOffset", 0) :]
        stride = self.tree["bufferViews"][source["bufferView"]].get("byteStride") or width * dtype.itemsize
        if stride < 0 or (count - 1) * stride + width * dtype.itemsize > len(data):
            raise ValueError("it is truncated: an array runs past the end of its buffer")
        return np.ndarray((count, width), dtype, data, strides=(stride, dtype.itemsize)).copy()

    def _view(self, index: int) -> memoryview:
        view = self.tree["bufferViews"][index]
        name = next((name for name in _MESHOPT if name in view.get("extensions", {})), None)
        if name is None:
            return self._slice(view)
        try:
            from meshopt import decode_gltf_buffer
        except ImportError as error:
            raise ValueError(f"it uses {name}. To read that, run `pip install meshopt`") from error
        packed = view["extensions"][name]
        layout = packed["count"], packed["byteStride"], packed["mode"], packed.get("filter")
        return memoryview(decode_gltf_buffer(bytes(self._slice(packed)), *layout).tobytes())

    def _slice(self, view: Json) -> memoryview:
        if (index := view["buffer"]) not in self._buffers:
            uri = self.tree["buffers"][index].get("uri")
            if (source := self._resolve(uri) if uri else self.binary) is None:
                raise ValueError(f"its buffer {uri!r} is missing, or is outside its folder")
            self._buffers[index] = read_bytes(source) if isinstance(source, Path) else source
        return memoryview(self._buffers[index])[view.get("byteOffset", 0) :][: view["byteLength"]]

    def _resolve(self, uri: str) -> bytes | Path | None:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return companion(self.path, unquote(uri)) or companion(self.path, uri)


def _normalised(values: np.ndarray, accessor: Json) -> np.ndarray:
    if accessor.get("normalized") and values.dtype.kind in "iu":
        return np.maximum(values / np.iinfo(values.dtype).max, -1)
    return values
