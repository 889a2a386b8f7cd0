"""Captions for garments.

They come from one fixed pool, so that many garments share each caption. A caption that named one garment alone would
let the generator learn it by heart, and the pool also bounds the time spent in the text encoder.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from . import vocabulary as words
from .style import TRAITS, Style, random_style

POOL_SIZE = 10_000
CAPTIONS_PER_GARMENT = 16


@dataclass(frozen=True)
class Caption:
    text: str
    claims: dict[str, list[str]]
    """The values of each trait that the text allows."""

    def fits(self, style: Style) -> bool:
        return all(style.get(trait) in values for trait, values in self.claims.items())


def describe(style: Style, rng: np.random.Generator) -> list[str]:
    """Several captions that are true of the style."""
    captions, rarity = _fitting(tuple(style.items()))
    count = min(CAPTIONS_PER_GARMENT, len(captions))
    return [captions[index] for index in rng.choice(len(captions), count, replace=False, p=rarity / rarity.sum())]


@cache
def caption_pool() -> dict[str, list[Caption]]:
    """Every caption, by kind."""
    rng = np.random.default_rng(0)
    pool: dict[str, list[Caption]] = {kind: [] for kind in TRAITS}
    for _ in range(POOL_SIZE):
        style = random_style(rng)
        pool[style["kind"]].append(_write(style, rng))
    return pool


@cache
def _fitting(traits: tuple[tuple[str, str], ...]) -> tuple[list[str], np.ndarray]:
    """The captions that fit a style, and how rarely each fits: detailed ones must be favoured to be used at all."""
    style = dict(traits)
    captions = [caption for caption in caption_pool()[style["kind"]] if caption.fits(style)]
    rarity = np.ones(len(captions))
    for index, caption in enumerate(captions):
        for trait, values in caption.claims.items():
            weights = TRAITS[style["kind"]][trait]
            rarity[index] *= sum(weights.values()) / sum(weights[value] for value in values)
    return [caption.text for caption in captions], rarity


def _write(style: Style, rng: np.random.Generator) -> Caption:
    def pick(alternatives: str) -> str:
        return str(rng.choice(alternatives.split("|")))

    def maybe(alternatives: str, chance: float) -> list[str]:
        return [pick(alternatives)] if rng.random() < chance else []

    kind = style["kind"]
    nouns = [
        Caption(noun, {trait: values.split("|") for trait, values in implied.items()})
        for group, implied in words.NOUNS[kind].items()
        for noun in group.split("|")
    ]
    nouns = [noun for noun in nouns if noun.fits(style)]
    noun = nouns[rng.integers(len(nouns))]

    claims = dict(noun.claims)
    before: list[str] = []
    after: list[str] = []
    for trait, chance in words.MENTIONS.items():
        if style.get(trait) == "level":  # Any other hem is always named, so nobody gets one unasked.
            claims[trait] = ["level"]
        goes_without_saying = len(claims.get(trait, ())) == 1
        if trait in style and rng.random() < chance * (0.05 if goes_without_saying else 1):
            phrases = words.PHRASES[trait]
            phrase = pick(phrases.get(f"{kind}:{style[trait]}") or phrases[style[trait]])
            (after if phrase.startswith(("with ", "that ")) else before).append(phrase)
            claims[trait] = [style[trait]]

    before += maybe(words.MOODS, 0.22) + maybe(words.COLOURS, 0.35)
    rng.shuffle(before)
    after.sort(reverse=True)
    after[1:] = [phrase.replace("with ", "and ") for phrase in after[1:]]
    text = " ".join([*before, *maybe(words.FABRICS, 0.3), noun.text, *after, *maybe(words.ENDINGS, 0.25)])
    if rng.random() < 0.7:
        is_pair = kind in words.PLURAL_KINDS and noun.text.endswith("s")
        takes_an = text[0] in "aeiouAI" and not text.startswith(("one", "uni"))
        text = ("a pair of " if is_pair else "an " if takes_an else "a ") + text
        text = " ".join([*maybe(words.OPENINGS, 0.15), text])
    return Caption(text.replace(" ,", ","), claims)
