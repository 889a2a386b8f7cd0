"""Finding the shapes in a folder, and what their paths say of them in the well-known data sets."""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..geometry.files import SHAPE_SUFFIXES
from ..geometry.files.contents import decode


@dataclass
class Source:
    """A shape's file, and what is known of it.

    Attributes:
        name: Its path from the folder, with forward slashes.
        key: What a data set's caption list calls it.
        front: The axis that its data set's shapes face. They all have +Y up.
        group: Shapes with the same group stay in one split.
        split: The split that the metadata asks for.
    """

    name: str
    key: str
    layout: str = "plain"
    front: str = "+z"
    group: str | None = None
    split: str | None = None
    category: str | None = None
    texts: list[str] = field(default_factory=list)


def _read_cloth_types(text: str) -> dict[str, str]:
    lines = (re.split(r"[\s,:;]+", line.strip()) for line in text.splitlines())
    return {garment: category for category, *garments in lines for garment in garments}


def _read_taxonomy(text: str) -> dict[str, str]:
    return {synset["synsetId"]: synset["name"].split(",")[0] for synset in json.loads(text)}


@dataclass(frozen=True)
class _Layout:
    """A pattern for the end of a path. It captures `key`, and may capture `group`, and `kind` to look up a category."""

    name: str
    pattern: str
    front: str = "+z"
    categories: tuple[str, Callable[[str], dict[str, str]]] | None = None


_CLOTH_TYPES = "cloth_type_list.txt", _read_cloth_types
_TAXONOMY = "taxonomy.json", _read_taxonomy
_POSE = r"(?P<key>(?P<group>(?P<kind>\d+))-\d+)"
_MODEL = r"(?P<kind>\d{8})/(?P<group>(?P<key>[^/]+))"
_SCAN, _REGISTERED = "Deep Fashion3D scan", "Deep Fashion3D mesh"
_LAYOUTS = (
    _Layout(_SCAN, rf"(?P<folder>\d+)/(?=(?P=folder)-){_POSE}\.ply", categories=_CLOTH_TYPES),
    _Layout(_REGISTERED, rf"{_POSE}/model_cleaned\.obj", categories=_CLOTH_TYPES),
    _Layout("ShapeNet v1", rf"{_MODEL}/model\.obj", "+x", _TAXONOMY),
    _Layout("ShapeNet v2", rf"{_MODEL}/models/model_normalized\.obj", "-z", _TAXONOMY),
    _Layout("GarmentCodeData", r"(?P<group>(?P<key>[^/]+))/(?P=key)_sim\.(ply|obj)"),
    _Layout("Objaverse", r"\d{3}-\d{3}/(?P<key>[^/]+)\.glb"),
)
_SYSTEM_FOLDERS = ("__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information")
_BY_PRODUCT = re.compile(r"(^|/)featureline_annotation/|_boxmesh\.\w+$")


def list_files(folder: Path) -> Iterator[str]:
    """Paths from the folder to the files under it, less hidden ones. A folder that links lead to is entered once."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True, onerror=_raise):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _SYSTEM_FOLDERS)
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from (prefix + name for name in sorted(files) if not name.startswith("."))


def find_sources(folder: Path, files: list[str]) -> list[Source]:
    """The shapes among these files. Each is judged by its own path, so a folder may hold part of a set, or many."""
    root, categories = folder.resolve(), cache(_find_categories)
    sources = []
    for name in files:
        if not name.lower().endswith(SHAPE_SUFFIXES) or _BY_PRODUCT.search(name):
            continue
        source, path = Source(name, Path(name).stem), f"{root.as_posix()}/{name}"
        for layout in _LAYOUTS:
            if match := re.search(f"/{layout.pattern}$", path):
                found = match.groupdict()
                source = Source(name, found["key"], layout.name, layout.front, found.get("group"))
                if layout.categories:
                    source.category = categories(path[: match.start() + 1], *layout.categories).get(found["kind"])
                if layout.categories is _TAXONOMY:
                    source.category = source.category or found["kind"]
                break
        sources.append(source)
    registered = {source.key for source in sources if source.layout == _REGISTERED}
    return [source for source in sources if not (source.layout == _SCAN and source.key in registered)]


def _find_categories(above_shapes: str, name: str, read: Callable[[str], dict[str, str]]) -> dict[str, str]:
    """A set's list of categories lies beside its shapes' folders, or up to two levels higher."""
    for folder in [Path(above_shapes), *Path(above_shapes).parents[:2]]:
        if (file := folder / name).is_file():
            try:
                return read(decode(file.read_bytes()))
            except (ValueError, LookupError, TypeError) as error:
                raise ValueError(f"Can't read the categories in {file}: {error!r}.") from error
    return {}


def _raise(error: OSError) -> None:
    raise error
