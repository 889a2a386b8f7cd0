"""Choosing models by their captions, and laying the choice out for a person to review."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import trimesh
from tqdm import tqdm

from ...atomic import atomic_path
from ...geometry.files import load_mesh
from ...geometry.files.contents import decode
from ...geometry.files.save import mesh_texture
from ...geometry.preview import contact_sheet
from ..layouts import Source
from ..workers import process_map
from .fingerprint import Fingerprint, Originals, fingerprint
from .keywords import Keywords, Match
from .poses import count_clips

_SHEET_COLUMNS, _SHEET_MODELS, _SHEET_TEXTURE = 6, 24, (512, 512)
_HEADER = """\
# The models to keep, under their categories. Look through sheets/, where each has the number that it has here.
# To drop a model, delete its line or put # before it. Then run the same command again.
"""


@dataclass
class Candidate:
    """A model whose caption has a keyword, and why it is dropped, if it is."""

    source: Source
    match: Match
    fault: str = ""


@dataclass(frozen=True)
class _Inspection:
    """A model's fingerprint and its number of animation clips, or else what is wrong with it."""

    mark: Fingerprint | None = None
    clips: int = 0
    fault: str = ""


def select(
    folder: Path, sources: Iterable[Source], keywords: Keywords, workers: int, progress: bool
) -> list[Candidate]:
    """The matching models by category, with the doubtful ones last in each. Only these files are opened."""
    candidates = [Candidate(source, match) for source in sources if (match := keywords.find(source.texts))]
    crashed = _Inspection(fault="reading it crashed the process.")
    results = process_map(_inspect, [(folder / each.source.name,) for each in candidates], workers, crashed)
    inspected = list(zip(candidates, tqdm(results, "Checking", len(candidates), disable=not progress), strict=True))
    # Of two copies, the original is the one beyond doubt, or else the one with more poses to give.
    inspected.sort(key=lambda pair: (bool(pair[0].match.doubt), -pair[1].clips))
    originals = Originals()
    for each, found in inspected:
        if found.mark is None:
            each.fault = f"broken: {' '.join(found.fault.split())}"
        elif (original := originals.original_of(each.source.name, found.mark)) != each.source.name:
            each.fault = f"duplicate of {original}"
    return sorted(candidates, key=lambda each: (each.match.category, bool(each.fault), bool(each.match.doubt)))


def write_review(folder: Path, candidates: Sequence[Candidate], keep_list: Path, sheets: Path) -> None:
    """Write the contact sheets, and then the keep list, where dropped models are comments."""
    for old in list(sheets.glob("*-[0-9][0-9][0-9].png")):
        old.unlink()
    lines = [_HEADER]
    for category, group in groupby(candidates, lambda each: each.match.category):
        lines.append(f"[{category}]")
        shown = []
        for number, each in enumerate(group, start=1):
            doubt = f'(check "{each.match.doubt}") ' if each.match.doubt else ""
            label = f"{number}. {doubt}{each.source.texts[0]}"
            lines.append(f"# {each.source.name}  # {each.fault}" if each.fault else f"{each.source.name}  # {label}")
            if not each.fault:
                shown.append((folder / each.source.name, label))
        lines.append("")
        for page, start in enumerate(range(0, len(shown), _SHEET_MODELS), start=1):
            paths, labels = zip(*shown[start : start + _SHEET_MODELS], strict=True)
            with atomic_path(sheets / f"{category}-{page:03}.png") as draft:
                contact_sheet(list(map(_small_mesh, paths)), labels, _SHEET_COLUMNS, 300, 35, 30).save(draft)
    with atomic_path(keep_list) as draft:
        draft.write_text("\n".join(lines), encoding="utf-8")


def read_keep_list(path: Path, sources: Iterable[Source]) -> list[Source]:
    """The listed models, each given the category that it stands under."""
    by_name = {source.name: source for source in sources}
    kept, category = {}, None
    for number, line in enumerate(decode(path.read_bytes()).splitlines(), start=1):
        text = re.split(r"^\s*#|\s\s#|\t#", line)[0].strip()
        if text not in by_name:
            text = text.partition(" #")[0].rstrip().replace("\\", "/")
        if text in by_name:
            kept[text], by_name[text].category = by_name[text], category
        elif heading := re.fullmatch(r"\[(.+)\]", text):
            category = heading[1].strip()
        elif text:
            raise ValueError(f"Line {number} of {path} names {text!r}, which is not among the models.")
    return list(kept.values())


def _inspect(path: Path) -> _Inspection:
    try:
        return _Inspection(fingerprint(load_mesh(path)), count_clips(path))
    except (ValueError, OSError, MemoryError) as error:
        cause = str(error).removeprefix(f"Can't read {path}: ").replace(str(path), "it")
        return _Inspection(fault=cause or "it is too large for memory.")


def _small_mesh(path: Path) -> trimesh.Trimesh:
    mesh = load_mesh(path)
    if texture := mesh_texture(mesh):
        texture.thumbnail(_SHEET_TEXTURE)
    return mesh
