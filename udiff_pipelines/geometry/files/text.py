"""The formats that are little more than rows of numbers: OFF and XYZ."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .contents import Contents, decode
from .polygons import triangulate

_MAX_HEADER_LINES = 20
# After a "#", these mark a broken cell, not a comment.
_SPREADSHEET_ERRORS = r"N/A|NAME\?|(?:DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|ERROR)!"


def number_table(lines: list[str], columns: Sequence[int], kind: str) -> np.ndarray:
    """Some columns of lines of numbers, as float64. `kind` says what a line is, for the error."""
    if not lines:
        return np.empty((0, len(columns)))
    try:
        if all(line.partition("#")[0].strip() for line in lines):  # NumPy would pass over a blank one
            return np.loadtxt(lines, usecols=columns, ndmin=2)
    except ValueError:
        pass
    index = next(index for index, line in enumerate(lines) if not _has_numbers(line, columns))
    raise ValueError(f"{kind} {index + 1:,} is cut short or is not {len(columns)} numbers: {lines[index][:80]!r}")


def read_off(data: bytes, path: Path) -> Contents:
    text = re.sub("#.*", "", decode(data)).lstrip()
    text = re.sub(r"^(ST)?C?N?OFF", "", text)  # the keyword is optional, and ModelNet runs it into the counts
    header, *lines = _filled_lines(text) or [""]
    if not (counts := re.match(r"\s*(\d+)\s+(\d+)", header)):
        raise ValueError("it doesn't start with OFF and the numbers of vertices and faces")
    vertex_count, face_count = map(int, counts.groups())
    if len(lines) < vertex_count + face_count:
        raise ValueError(f"it is truncated: {vertex_count:,} vertices and {face_count:,} faces are declared")
    vertices = number_table(lines[:vertex_count], range(3), "vertex")
    rows = [line.split() for line in lines[vertex_count : vertex_count + face_count]]
    sizes = np.array([row[0] for row in rows], dtype=np.int64)
    corners = np.array([field for row in rows for field in row[1 : 1 + int(row[0])]], dtype=np.int64)
    if len(corners) != sizes.sum():
        raise ValueError("it is truncated: a face has fewer corners than it declares")
    return Contents(vertices, corners[triangulate(vertices, corners, sizes)])


def read_xyz(data: bytes, path: Path) -> Contents:
    """The columns headed x, y and z, or else the first three."""
    text = re.sub(f'#(?={_SPREADSHEET_ERRORS})|#.*|"', "", decode(data))
    last = text.rstrip().rpartition("\n")[2]
    decimal_commas = ";" in last or (len(last.split()) >= 3 and not re.search(r",\s|\s,", last))
    lines = _filled_lines(text.replace(",", "." if decimal_commas else " ").replace(";", " "))
    columns: Sequence[int] = range(3)
    for start, line in enumerate(lines[:_MAX_HEADER_LINES]):
        if sum(_has_numbers(line, [column]) for column in columns) >= 2:  # a damaged first row is not a heading
            _check_widths(lines[start:])
            return Contents(number_table(lines[start:], columns, "point"))
        names = line.lower().lstrip("/ ").split()
        if {"x", "y", "z"} <= set(names):
            columns = [names.index(axis) for axis in "xyz"]
    raise ValueError("it doesn't start with rows of x, y and z")


def _check_widths(lines: list[str]) -> None:
    """An empty cell or a thousands separator would shift the columns."""
    width = len(lines[0].split())
    for index, line in enumerate(lines):
        if len(line.split()) != width:
            raise ValueError(
                f"point {index + 1:,} has {len(line.split())} columns, and the first {width}: {line[:80]!r}"
            )


def _filled_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _has_numbers(line: str, columns: Sequence[int]) -> bool:
    fields = line.partition("#")[0].split()
    try:
        np.loadtxt([fields[column] for column in columns])
    except IndexError, ValueError:
        return False
    return True
