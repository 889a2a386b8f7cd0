"""PLY, binary or text, with polygons of any size."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .contents import Contents, Material, companion, decode, unit_colours
from .polygons import strip, triangulate

_BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}

Columns = dict[str, np.ndarray]


@dataclass
class _Element:
    """A table in the file. A list property is preceded by one for its length, named `<list> size`."""

    name: str
    count: int
    types: dict[str, np.dtype] = field(default_factory=dict)


def read_ply(data: bytes, path: Path) -> Contents:
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):  # a text editor's byte order mark
        data = decode(data).encode()
    if not data.lstrip().lower().startswith(b"ply"):
        raise ValueError('it doesn\'t start with "ply"')
    if not (end := re.search(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r)", data)):
        raise ValueError("it is truncated in its header")
    header, body = decode(data[: end.start()]), data[end.end() :]
    elements, is_text = _parse_header(header)
    if is_text:  # as float64 throughout, the text is one more binary layout
        body = np.array(body.rstrip(b"\0\x1a").split(), dtype=np.float64).tobytes()

    tables, offset = {}, 0
    for element in elements:
        tables[element.name], offset = _read_element(element, body, offset)
    vertex, face = tables.get("vertex", {}), tables.get("face", {})
    if (vertices := _stack(vertex, "x", "y", "z")) is None:
        raise ValueError("it has no vertices with x, y and z")
    contents = Contents(vertices)
    if (colours := _stack(vertex, "red", "green", "blue")) is not None:
        contents.colours = unit_colours(colours)

    if name := next((name for name in ("vertex_indices", "vertex_index") if name in face), None):
        corners = face[name].astype(np.int64)
        triangles = triangulate(vertices, corners, face[f"{name} size"].astype(np.int64))
        contents.faces = corners[triangles]
        if texture := re.search(r"(?i)comment TextureFile[ \t]+(.*\S)", header):
            contents.materials = [Material(image=companion(path, texture[1]))]
            if len(face.get("texcoord", ())) == 2 * len(corners):
                contents.uv = face["texcoord"].reshape(-1, 2)[triangles]
            for names in ("s", "t"), ("u", "v"), ("texture_u", "texture_v"):
                if (uv := _stack(vertex, *names)) is not None:
                    contents.uv = uv[contents.faces]
    elif "tristrips" in tables:
        contents.faces = _strip_faces(tables["tristrips"])
    elif any(map(len, face.values())):
        raise ValueError("its faces have no property named vertex_indices")
    return contents


def _parse_header(header: str) -> tuple[list[_Element], bool]:
    if not (encoding := re.search(rf"format\s+({'|'.join(_BYTE_ORDERS)})", header)):
        raise ValueError("its header names no known format")
    order = _BYTE_ORDERS[encoding[1]]

    def dtype(name: str) -> np.dtype:
        return np.dtype(_TYPES.get(name, name)).newbyteorder(order) if order else np.dtype(np.float64)  # type: ignore[arg-type]

    elements = []
    for line in header.splitlines():
        match line.split():
            case ["element", name, count] if count.isdigit():
                elements.append(_Element(name, int(count)))
            case ["property", "list", size_type, item_type, name] if elements:
                elements[-1].types |= {f"{name} size": dtype(size_type), name: dtype(item_type)}
            case ["property", item_type, name] if elements:
                elements[-1].types[name] = dtype(item_type)
            case ["element" | "property", *_]:
                raise ValueError(f"its header has a malformed line: {line!r}")
    return elements, order is None


def _read_element(element: _Element, body: bytes, offset: int) -> tuple[Columns, int]:
    """Each property as a flat array, and the offset after them. Rows are read at once if all are like the first."""
    if element.count == 0 or not element.types:
        return {name: np.empty(0) for name in element.types}, offset
    first, _ = _read_row(element, body, offset)
    layout = np.dtype([(name, values.dtype, values.shape) for name, values in first.items()])
    size_names = [name for name in first if name.endswith(" size")]
    table = np.frombuffer(body, layout, min(element.count, (len(body) - offset) // layout.itemsize), offset)
    if all((table[name] == first[name]).all() for name in size_names):
        if len(table) == element.count:
            return {name: table[name].ravel() for name in first}, offset + table.nbytes
        if not size_names:
            raise _truncated(element)
    rows = []
    for _ in range(element.count):
        row, offset = _read_row(element, body, offset)
        rows.append(list(row.values()))
    return {name: np.concatenate(column) for name, column in zip(first, zip(*rows, strict=True), strict=True)}, offset


def _read_row(element: _Element, body: bytes, offset: int) -> tuple[Columns, int]:
    row: Columns = {}
    size = 1
    for name, dtype in element.types.items():
        if not 0 <= size * dtype.itemsize <= len(body) - offset:
            raise _truncated(element)
        row[name] = np.frombuffer(body, dtype, size, offset)
        offset += row[name].nbytes
        size = int(row[name][0]) if name.endswith(" size") else 1
    return row, offset


def _truncated(element: _Element) -> ValueError:
    return ValueError(f"it is truncated: {element.count:,} {element.name} rows are declared")


def _stack(table: Columns, *names: str) -> np.ndarray | None:
    if not set(names) <= set(table):
        return None
    return np.stack([table[name] for name in names], axis=1, dtype=np.float64)


def _strip_faces(table: Columns) -> np.ndarray:
    """A strip ends with its row, or at an index of -1."""
    indices = np.insert(table["vertex_indices"].astype(np.int64), table["vertex_indices size"].cumsum().astype(int), -1)
    return np.concatenate([strip(part[part >= 0]) for part in np.split(indices, np.flatnonzero(indices < 0))])
