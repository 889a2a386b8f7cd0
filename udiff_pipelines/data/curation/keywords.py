"""Finding categories in captions, by whole words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

INSECTS = "bee,butterfly,dragonfly/dragon fly,beetle,mosquito,fly,grasshopper,ladybug/lady bug,cricket,moth"

# After any other word, the keyword may be describing something else, as in "a beetle car".
_HARMLESS = re.compile(
    r"and|or|with|without|in|on|at|of|from|for|near|under|over|above|atop|is|are|has|have|that|which|made|"
    r"insects?|bugs?|models?|characters?|creatures?|3d|\w{2,}[^w]ing|(?!shaped|themed|patterned|inspired)\w{3,}ed"
)


@dataclass(frozen=True)
class Match:
    """A category, and the phrase that casts doubt on it, if any does."""

    category: str
    doubt: str = ""


class Keywords:
    """Categories with commas between them, each perhaps with synonyms after slashes: "bat,bird/owl/eagle"."""

    def __init__(self, text: str = INSECTS) -> None:
        groups = [[words for name in group.split("/") if (words := _words(name))] for group in text.split(",")]
        self._category_of = {form: names[0] for names in groups for name in names for form in _forms(name)}
        if not self._category_of:
            raise ValueError(f'There are no keywords in {text!r}. Write them as in "bat,bird/owl".')
        longest_first = "|".join(sorted(self._category_of, key=len, reverse=True)).replace(" ", r"[\s_-]+")
        self._pattern = re.compile(rf"(?<![^\W_])({longest_first})(?![^\W_])(?=(?:[ -](\w+))?)")

    def find(self, captions: Sequence[str]) -> Match | None:
        """The first keyword that is beyond doubt, or else the first."""
        matches = [
            Match(
                self._category_of[_words(word)], f"{word} {after}" if after and not _HARMLESS.fullmatch(after) else ""
            )
            for caption in captions
            for word, after in self._pattern.findall(caption.casefold())
        ]
        return min(matches, key=lambda match: bool(match.doubt), default=None)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _forms(name: str) -> list[str]:
    """The name and its regular plurals."""
    if re.search("[^aeiou]y$", name):
        return [name, f"{name[:-1]}ies"]
    return [name, f"{name}s", *([f"{name}es"] if re.search("(s|x|z|ch|sh|o)$", name) else [])]
