"""Captions, categories and splits from a user's tables and from the data sets' caption lists."""

import csv
import io
import json
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mode
from typing import Any

from ..geometry.files.contents import decode
from .layouts import Source

_TABLES = ("metadata.csv", "metadata.jsonl")
_CAPTION_LIST = re.compile(r"[^/]*(caption|cap3d|text2shape)[^/]*\.csv", re.IGNORECASE)
_COLUMNS = ("file_name", "text", "category", "group", "split")
_SYNONYMS = {"filename": "file_name", "file": "file_name", "caption": "text", "prompt": "text"}
_SPLITS = {"train": "train", "test": "test", "val": "test", "valid": "test", "validation": "test"}
_DELIMITERS = ",;\t|"
_MAX_TITLE_LINES = 20

Row = tuple[int, dict[str, Any]]


def find_tables(files: list[str]) -> list[str]:
    """The metadata files at any depth, and the caption lists at the top."""
    return [name for name in files if posixpath.basename(name).lower() in _TABLES or _CAPTION_LIST.fullmatch(name)]


def apply_table(table: Path, folder: Path, sources: list[Source]) -> list[str]:
    """Add what a table says to the sources, and return the names in it that match none of them."""
    by_key, by_name, in_any_case = defaultdict(list), {}, defaultdict(list)
    for source in sources:
        by_key[source.key].append(source)
        by_name[_normal(source.name)] = source
        in_any_case[_normal(source.name).casefold()].append(source)
    home = table.parent.relative_to(folder).as_posix() if table.is_relative_to(folder) else "."
    root = f"{_normal(folder.resolve().as_posix())}/"

    def named(name: str) -> list[Source]:
        for path in _normal(f"{home}/{name}"), _normal(name).removeprefix(root):
            if path in by_name:
                return [by_name[path]]
            if len(alike := in_any_case.get(path.casefold(), [])) == 1:
                return alike
        return by_key.get(name, [])

    unmatched = []
    try:
        for line, row in jsonl_rows(table) if table.suffix.lower() == ".jsonl" else _csv_rows(table, set(by_key)):
            if not (name := _cell(row.get("file_name"), line)):
                raise ValueError(f"line {line} has no file_name")
            if not (matches := named(name)):
                unmatched.append(name)
            for source in matches:
                _apply_row(row, line, source)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"Can't read {table}: {error}.") from error
    return list(dict.fromkeys(unmatched))


def _apply_row(row: dict[str, Any], line: int, source: Source) -> None:
    texts = row["text"] if isinstance(row.get("text"), list) else [row.get("text")]
    cleaned = (" ".join(unicodedata.normalize("NFC", _cell(text, line)).split()) for text in texts)
    source.texts = list(dict.fromkeys([*source.texts, *filter(None, cleaned)]))
    source.category = _cell(row.get("category"), line).lower() or source.category
    source.group = _cell(row.get("group"), line) or source.group
    if split := _cell(row.get("split"), line).lower():
        if split not in _SPLITS:
            raise ValueError(f"line {line} has the split {split!r}; use train or test")
        source.split = _SPLITS[split]


def _cell(value: Any, line: int) -> str:
    if isinstance(value, list | dict):
        raise ValueError(f"line {line} has {value!r} where one string belongs")
    return "" if value is None else str(value).strip()


def _normal(path: str) -> str:
    """One spelling for the paths that Windows, macOS and Linux write."""
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def _column_names(names: list[str]) -> list[str]:
    names = [re.sub(r"[\s-]+", "_", name.strip().lower()) for name in names]
    return [name if _SYNONYMS.get(name) in names else _SYNONYMS.get(name, name) for name in names]


def jsonl_rows(table: Path) -> Iterator[Row]:
    """Each object, with its line number, under the usual column names."""
    for line, text in enumerate(decode(table.read_bytes()).split("\n"), start=1):
        if not text.strip():
            continue
        try:
            row = json.loads(text)
        except ValueError as error:
            raise ValueError(f"line {line} is not JSON ({error})") from error
        if not isinstance(row, dict):
            raise ValueError(f'line {line} is not an object such as {{"file_name": "a.obj", "text": "a dress"}}')
        yield line, dict(zip(_column_names(list(row)), row.values(), strict=True))


def _csv_rows(table: Path, keys: set[str]) -> Iterator[Row]:
    """A table's header settles its delimiter. Without one, it is a data set's list of ids and captions."""
    from charset_normalizer import from_bytes

    decoded = from_bytes(table.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise ValueError("its encoding is unknown. Save it as UTF-8")
    lines = io.StringIO(str(decoded), newline="").readlines()
    for start, text in enumerate(lines[:_MAX_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            header = _column_names(next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), []))
            if "file_name" in header:
                return _headed_rows(lines, start, delimiter, header)
            if header[1:3] == ["modelid", "description"]:  # Text2Shape
                return _headed_rows(lines, start, delimiter, ["", "file_name", "text", *[""] * len(header[3:])])
    if table.name.lower() in _TABLES:
        raise ValueError("it has no header with a file_name column")
    return _listed_rows(lines, keys)


def _cells(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, with their line numbers."""
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    previous = start
    for cells in reader:
        line = start + reader.line_num
        if line > previous + 1 and sum(text.count('"') for text in lines[previous:line]) % 2:
            raise ValueError(f"line {previous + 1} opens a quote that is never closed")
        previous = line
        if any(cell.strip() for cell in cells):
            yield line, cells


def _headed_rows(lines: list[str], start: int, delimiter: str, header: list[str]) -> Iterator[Row]:
    if not set(header) & set(_COLUMNS[1:]):
        raise ValueError(f"its columns are {', '.join(header)}; it needs one named text or category")
    for line, cells in _cells(lines, start + 1, delimiter):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise ValueError(f"line {line} has more cells than the header. Quote a caption that holds {delimiter!r}")
        row: dict[str, Any] = dict(zip(header, cells, strict=False))
        row["text"] = [cell for name, cell in zip(header, cells, strict=False) if name == "text"]
        yield line, row


def _listed_rows(lines: list[str], keys: set[str]) -> Iterator[Row]:
    """An id and then its caption, as in Cap3D, or those two after a row number."""
    first_ids = (re.match(rf'"?[\w-]+"?([{_DELIMITERS}])', text) for text in lines[:_MAX_TITLE_LINES])
    delimiter = mode([found[1] for found in first_ids if found] or ",")
    for line, cells in _cells(lines, 0, delimiter):
        name, *rest = cells[1:3] if len(cells) > 2 and cells[1] in keys else cells
        if name in keys and any(cell.strip() for cell in rest[1:]):
            raise ValueError(
                f"line {line} has more than an id and a caption. Quote a caption that holds {delimiter!r}, or add a "
                "header that names the file_name and text columns"
            )
        yield line, {"file_name": name, "text": rest[:1]}
