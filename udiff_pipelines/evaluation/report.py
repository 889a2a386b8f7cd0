"""The result of a benchmark, as JSON and as a table."""

import json
import os
from dataclasses import asdict, dataclass
from typing import Any

from .. import __version__
from ..atomic import atomic_path

_SHARES = ("cov_", "nna_")


@dataclass(frozen=True)
class Report:
    """Scores, and every setting that they depend on. Shares are fractions, and distances are unscaled."""

    task: str
    scores: dict[str, float]
    settings: dict[str, Any]

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_path(path) as draft:
            draft.write_text(json.dumps(asdict(self) | {"version": __version__}, indent=2) + "\n")

    def __str__(self) -> str:
        scores = {
            name.replace("nna", "1-nna").replace("_", "-").upper(): format(
                value, ".1%" if name.startswith(_SHARES) else ".4g"
            )
            for name, value in self.scores.items()
        }
        settings = {name.replace("_", " "): _brief(value) for name, value in self.settings.items()}
        return f"{_table('Score', scores)}\n\n{_table('Setting', settings)}"


def _brief(value: Any) -> str:
    return (
        (f"{len(value)} (in the JSON)" if len(value) > 3 else "; ".join(value))
        if isinstance(value, list)
        else str(value)
    )


def _table(heading: str, cells: dict[str, str]) -> str:
    """Markdown, with its columns lined up."""
    rows = [(heading, "Value"), *cells.items()]
    left, right = (max(map(len, column)) for column in zip(*rows, strict=True))
    rows.insert(1, ("-" * left, "-" * right))
    return "\n".join(f"| {name:{left}} | {value:{right}} |" for name, value in rows)
