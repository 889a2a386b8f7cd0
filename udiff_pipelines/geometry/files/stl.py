"""STL, binary or text."""

import re
from pathlib import Path

import numpy as np

from .contents import Contents, decode
from .text import number_table

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_stl(data: bytes, path: Path) -> Contents:
    count = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    if len(data) >= _HEADER + count * _FACET.itemsize:  # the first word is no guide: binary files say "solid" too
        vertices = np.frombuffer(data, _FACET, count, _HEADER)["corners"].reshape(-1, 3).astype(np.float64)
    else:
        text = decode(data).lower()
        vertices = number_table(
            re.findall(r"\svertex[ \t]+([^\r\n]*)", text.lstrip().partition("\n")[2]), range(3), "vertex"
        )
        if len(vertices) % 3 or not re.search(r"end ?solid", text[text.rfind("endfacet") + 1 :]):
            raise ValueError("it is truncated, or is not an STL file")
    return Contents(vertices, np.arange(len(vertices)).reshape(-1, 3), weld=True)
