"""Wavefront OBJ and its materials."""

import re
from pathlib import Path

import numpy as np

from .contents import Contents, Material, companion, decode, read_bytes, unit_colours
from .polygons import triangulate
from .text import number_table


def read_obj(data: bytes, path: Path) -> Contents:
    positions: list[str] = []
    texels: list[str] = []
    corners: list[str] = []
    polygons: list[int] = []  # for each: its corners, its material, and the positions and texels that came before it
    names = {"": 0}
    library: dict[str, Material] = {}
    material = 0
    for line in decode(data).replace("\\\n", " ").replace("\t", " ").split("\n"):
        keyword, _, rest = line.lstrip().partition(" ")
        if keyword == "v":
            positions.append(rest)
        elif keyword == "f":
            fields = rest.partition("#")[0].split()
            corners += fields
            polygons += len(fields), material, len(positions), len(texels)
        elif keyword == "vt":
            texels.append(rest)
        elif keyword == "usemtl":
            material = names.setdefault(rest.strip(), len(names))
        elif keyword == "mtllib":
            for name in dict.fromkeys([rest.strip(), *rest.split()]):  # one name with spaces, or several
                library |= _read_materials(path, name)

    vertices = number_table(positions, range(3), "vertex")
    contents = Contents(vertices)
    if all(len(rest.partition("#")[0].split()) >= 6 for rest in positions):
        contents.colours = unit_colours(number_table(positions, range(3, 6), "vertex"))
    if not polygons:
        return contents

    sizes, material_of, positions_before, texels_before = np.array(polygons).reshape(-1, 4).T
    if sizes[-1] < 3 and not data.endswith(b"\n"):
        raise ValueError("it is truncated in its last face")
    vertex_of = _indices([corner.partition("/")[0] for corner in corners], positions_before.repeat(sizes))
    triangles = triangulate(vertices, vertex_of, sizes)
    contents.faces = vertex_of[triangles]
    if library:
        contents.materials = [library.get(name, Material()) for name in names]
        contents.material_of = material_of.repeat(sizes)[triangles[:, 0]]
    if texels and any(material.image for material in contents.materials):
        texel_of = _indices([f"{corner}/".split("/")[1] or "1" for corner in corners], texels_before.repeat(sizes))
        uv = number_table([f"{rest.partition('#')[0]} 0" for rest in texels], range(2), "texture coordinate")
        contents.uv = uv.take(texel_of[triangles], axis=0, mode="clip")
    return contents


def _indices(fields: list[str], count_before: np.ndarray) -> np.ndarray:
    """OBJ counts from one, or backward from the latest item."""
    try:
        indices = np.array(fields, dtype=np.int64)
    except ValueError as error:
        raise ValueError(f"a face has a corner that is not a whole number ({error})") from error
    return np.where(indices < 0, indices + count_before, indices - 1)


def _read_materials(path: Path, name: str) -> dict[str, Material]:
    """The colours and images in an MTL file. Whatever is missing or malformed is left plain."""
    if (file := companion(path, name)) is None:
        return {}
    materials = {}
    for block in re.split(r"(?m)^[ \t]*newmtl[ \t]+", decode(read_bytes(file)))[1:]:
        colour = re.search(r"(?m)^[ \t]*Kd" + r"[ \t]+(\d*\.?\d+)" * 3, block)
        # Options such as "-s 1 1 1" come before the image's name, which may have spaces.
        image = re.search(r"(?mi)^[ \t]*map_Kd(?:[ \t]+-\w+(?:[ \t]+(?:[-\d.]+|on|off)(?=[ \t]))+)*[ \t]+(.*\S)", block)
        materials[block.partition("\n")[0].strip()] = Material(
            tuple(map(float, colour.groups())) if colour else Material.colour,
            companion(path, str(Path(name).parent / image[1])) if image else None,
        )
    return materials
