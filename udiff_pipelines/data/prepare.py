"""From a folder of meshes or point clouds to prepared data."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..geometry.files import SHAPE_SUFFIXES
from .convert import Outcome, axes_rotation, convert
from .dataset import PreparedData, Record
from .layouts import Source, find_sources, list_files
from .metadata import apply_table, find_tables
from .workers import Ranks, process_map

if TYPE_CHECKING:
    from .captioning import Captioner

_CRASHED = Outcome(error="reading it ended the process, perhaps for lack of memory.")


@dataclass(frozen=True)
class Summary:
    """What a run made. Printed, it is a short report.

    Attributes:
        layouts: The number of shapes in each layout that was recognised.
        reused: Shapes that an earlier run had stored.
        skipped: The cause, for each file that could not be used.
        unmatched: Names in the metadata that match no file.
    """

    records: list[Record]
    layouts: dict[str, int]
    reused: int
    skipped: dict[str, str]
    unmatched: list[str]

    def __str__(self) -> str:
        splits = Counter(record.split for record in self.records)
        categories = Counter(record.category for record in self.records if record.category)
        commonest = [f"{name} ({count:,})" for name, count in categories.most_common()]
        captions = [len(record.texts) for record in self.records]
        lines = [
            f"Shapes: {len(self.records):,} ({splits['train']:,} train, {splits['test']:,} test)"
            + (f", of which {self.reused:,} were already prepared" if self.reused else ""),
            f"Layouts: {_some([f'{name} ({count:,})' for name, count in self.layouts.items()])}",
            f"Captions: {sum(captions):,}; shapes without one: {captions.count(0):,}",
            f"Categories: {len(categories):,} {_some(commonest, '[]')}",
        ]
        if self.unmatched:
            lines.append(f"Names in the metadata with no file: {len(self.unmatched):,} {_some(self.unmatched, '[]')}")
        lines.append(f"Skipped: {len(self.skipped):,}")
        lines += [f"  {name}: {cause}" for name, cause in self.skipped.items()]
        return "\n".join(line.rstrip() for line in lines)


def prepare(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    up: str = "+y",
    front: str | None = None,
    metadata: str | os.PathLike[str] | None = None,
    test_fraction: float = 0.05,
    seed: int = 0,
    captioner: Captioner | None = None,
    workers: int | None = None,
    progress: Callable[..., Iterable[Any]] = lambda items, **_: items,
) -> Summary:
    """Make `output` hold the shapes under `folder`, reusing whatever an earlier run left that is still right.

    Args:
        up: The axis that points up in the files.
        front: The axis that the shapes face. The default is their data set's, or +z, or -y when z is up.
        metadata: A table or caption list to read in place of those found in the folder.
        test_fraction: The share of garments, or other groups, that are held out.
        seed: Chooses the split.
        captioner: Describes the shapes that have no caption.
        workers: Processes on this rank. The default is its share of the cores.
        progress: Wraps each long loop, as `tqdm` does.
    """
    folder, output = Path(folder), Path(output)
    axes_rotation(up, front)
    if not 0 <= test_fraction < 1:
        raise ValueError(f"The test fraction must be at least 0 and under 1, not {test_fraction}.")
    if workers is not None and workers < 1:
        raise ValueError(f"There must be at least one worker, not {workers}.")
    if output.exists() and not output.is_dir():
        raise NotADirectoryError(f"{output} is a file. Name a new or empty folder.")
    if folder.resolve().is_relative_to(output.resolve()):
        raise FileExistsError(f"The output {output} would hold the source files. Name a new or empty folder.")
    sources, unmatched = _read_folder(folder, metadata)

    ranks = Ranks()
    if ranks.index == 0:
        PreparedData.create(output)
    ranks.gather([])
    data = PreparedData(output)
    if captioner is not None and not all(source.texts for source in sources):
        captioner.load()

    rotations = {usual: axes_rotation(up, front, usual) for usual in {source.front for source in sources}}
    jobs = [(data, folder, source.name, rotations[source.front]) for source in ranks.share(sources)]
    converting = process_map(convert, jobs, workers or ranks.cores, _CRASHED)
    outcomes = ranks.gather(list(progress(converting, total=len(jobs), desc="Preparing")))
    skipped = {source.name: outcome.error for source, outcome in zip(sources, outcomes, strict=True) if outcome.error}
    stored = [(source, outcome) for source, outcome in zip(sources, outcomes, strict=True) if not outcome.error]
    if not stored:
        raise ValueError(f"No file in {folder} can be used. {_some([': '.join(item) for item in skipped.items()])}")

    if captioner is not None and (bare := [pair for pair in stored if not pair[0].texts]):
        texts = [
            captioner.describe_stored(data, outcome.id, folder / source.name, rotations[source.front], source.category)
            for source, outcome in progress(ranks.share(bare), desc="Captioning")
        ]
        for (source, _), text in zip(bare, ranks.gather(texts), strict=True):
            source.texts = [text] if text else []

    groups = [source.group or outcome.digest for source, outcome in stored]  # so copies of a file stay together
    splits = _split(groups, [source.split for source, _ in stored], test_fraction, seed)
    records = [
        Record(outcome.id, source.name, split, source.texts, source.category)
        for (source, outcome), split in zip(stored, splits, strict=True)
    ]
    if ranks.index == 0:
        data.write_index(records)
        _remove_stale(data, records)
    ranks.gather([])
    layouts = Counter(source.layout for source, _ in stored)
    return Summary(records, dict(layouts), sum(outcome.reused for outcome in outcomes), skipped, unmatched)


def _read_folder(folder: Path, metadata: str | os.PathLike[str] | None) -> tuple[list[Source], list[str]]:
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder.")
    files = list(list_files(folder))
    if not (sources := find_sources(folder, files)):
        raise ValueError(f"{folder} holds no shapes: no file under it ends in {', '.join(SHAPE_SUFFIXES)}.")
    tables = [folder / name for name in find_tables(files)] if metadata is None else [Path(metadata)]
    return sources, [name for table in tables for name in apply_table(table, folder, sources)]


def _split(groups: list[str], asked: list[str | None], test_fraction: float, seed: int) -> list[str]:
    """Hold out the groups whose seeded hashes are lowest, so that adding files moves few of the others."""
    chosen = {group: split for group, split in zip(groups, asked, strict=True) if split}
    free = sorted(set(groups) - set(chosen), key=lambda group: hashlib.sha256(ascii((seed, group)).encode()).digest())
    held_out = min(round(test_fraction * len(free)), len(free) - 1)
    chosen |= {group: "test" if place < held_out else "train" for place, group in enumerate(free)}
    return [split or chosen[group] for group, split in zip(groups, asked, strict=True)]


def _remove_stale(data: PreparedData, records: list[Record]) -> None:
    current = {data.shape_path(record.id) for record in records}
    example = data.shape_path(records[0].id)
    for path in set(example.parent.glob(f"*{example.suffix}")) - current:
        path.unlink()


def _some(items: list[str], brackets: str = "", limit: int = 8) -> str:
    listed = ", ".join(items[:limit] + ["..."] * (len(items) > limit))
    return listed and brackets[:1] + listed + brackets[1:]
