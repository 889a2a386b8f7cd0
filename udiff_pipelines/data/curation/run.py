"""The steps of curation, in order. Once there is a keep list, it alone says what is kept."""

import json
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ...atomic import atomic_path
from ...geometry.threads import core_count
from ..layouts import Source, find_sources, list_files
from ..metadata import apply_table, find_tables
from .export import Export, export_models
from .keywords import INSECTS, Keywords
from .selection import read_keep_list, select, write_review

KEEP_LIST, SHEETS, MARKER = "keep.txt", "sheets", "curation.json"


@dataclass
class Summary:
    """What a run found and did: `counts` by name, in the order of the steps."""

    output: Path
    counts: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        lines = [f"{count:>9,} {name}" for name, count in self.counts.items() if count or name == "kept"]
        advice = f"Review {self.output / SHEETS}, edit {self.output / KEEP_LIST}, and run this again to apply it."
        return "\n".join([*lines, advice])


def curate(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str],
    captions: str | os.PathLike[str] | None = None,
    keywords: str | None = None,
    export: Export | None = Export(),  # noqa: B008  (It is frozen.)
    workers: int | None = None,
    progress: bool = False,
) -> Summary:
    """Select models, unless `output` has a keep list already, and then write out those that it lists.

    Args:
        captions: A table of captions. By default, those in the folder.
        keywords: As `Keywords` takes them. By default, ten insects.
        export: What to write for each model, or None to stop for review.
    """
    folder, output = Path(folder), Path(output)
    matcher = Keywords(INSECTS if keywords is None else keywords)
    if workers is not None and workers < 1:
        raise ValueError(f"There must be at least one worker, not {workers}.")
    _check_output(output, keywords)
    summary = Summary(output)
    sources = _captioned_sources(folder, output, captions, summary.counts)

    if not (output / KEEP_LIST).exists():
        candidates = select(folder, sources, matcher, workers or core_count(), progress)
        if not candidates:
            raise ValueError(f"No caption of the {len(sources):,} models has any of these: {keywords or INSECTS}.")
        with atomic_path(output / MARKER) as draft:
            draft.write_text(json.dumps({"keywords": keywords or INSECTS}) + "\n")
        write_review(folder, candidates, output / KEEP_LIST, output / SHEETS)
        faults = Counter(each.fault.split()[0] for each in candidates if each.fault)
        summary.counts |= {
            "match a keyword": len(candidates),
            "broken": faults["broken:"],
            "duplicates": faults["duplicate"],
            "marked to check": sum(bool(each.match.doubt) for each in candidates if not each.fault),
        }
    kept = read_keep_list(output / KEEP_LIST, sources)
    summary.counts["kept"] = len(kept)
    if export is not None:
        if not kept:  # A list that was emptied by accident must not take all the shapes with it.
            raise ValueError(f"{output / KEEP_LIST} keeps no model. Read its comments, or delete it to select again.")
        summary.counts["shapes, counting poses"] = export_models(folder, kept, output, export, progress)
    return summary


def _check_output(output: Path, keywords: str | None) -> None:
    if not (output / MARKER).is_file():
        if output.is_file() or any(not path.name.startswith(".") for path in output.glob("*")):
            raise FileExistsError(f"{output} holds other files. Name a new or empty folder.")
    elif (output / KEEP_LIST).exists() and keywords not in (
        None,
        json.loads((output / MARKER).read_bytes())["keywords"],
    ):
        raise ValueError(f"{output / KEEP_LIST} was made with other keywords. Delete it to select again.")


def _captioned_sources(
    folder: Path, output: Path, captions: str | os.PathLike[str] | None, counts: dict[str, int]
) -> list[Source]:
    if not folder.is_dir():
        raise NotADirectoryError(f"There is no folder {folder}.")
    files = list(list_files(folder))
    if output.resolve().is_relative_to(folder.resolve()):
        ours = f"{output.resolve().relative_to(folder.resolve()).as_posix()}/"
        files = [name for name in files if not name.startswith(ours)]
    sources = find_sources(folder, files)
    if not sources:
        raise ValueError(f"{folder} has no models.")
    tables = [folder / name for name in find_tables(files)] if captions is None else [Path(captions)]
    if not tables:
        raise ValueError(f"{folder} has no captions. Name a CSV of ids and captions with `--captions`.")
    unmatched = {name for table in tables for name in apply_table(table, folder, sources)}
    counts |= {
        "models": len(sources),
        "have no caption": sum(not source.texts for source in sources),
        "captioned ids have no model": len(unmatched),
    }
    if not any(source.texts for source in sources):
        raise ValueError(f"No id in {', '.join(map(str, tables))} names a model, such as {sources[0].key!r}.")
    return sources
