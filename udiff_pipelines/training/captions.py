"""The conditions that the generator is trained on, from the data's captions and categories."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ..data.dataset import Record
from ..data.garments.vocabulary import NOUNS
from ..models.caption_bank import CaptionBank
from ..models.encoder import Encoder
from .embeddings import cached_embeddings

MAX_PROTOTYPES = 768
# How often a shape is shown with no condition, its category, the mean of its captions, or one caption.
SHARES = {"nothing": 0.12, "category": 0.06, "prototype": 0.07, "caption": 0.75}
# The most noise that a standardised caption gets. It stands in for words that training never sees.
MAX_JITTER = 1.0


class Captions:
    """The standardised embeddings of all the records' texts, and the bank that the pipeline keeps of them.

    A bank that is passed in, from a checkpoint being tuned, keeps its standardisation and all that it knew.
    """

    def __init__(
        self, records: Sequence[Record], encoder: Encoder, cache: Path, device: torch.device, base: CaptionBank | None
    ) -> None:
        texts = list(dict.fromkeys(text for record in records for text in texts_of(record)))
        self.rows = {text: row for row, text in enumerate(texts)}
        embeddings = cached_embeddings(texts, encoder, cache, device).float()
        if base is None:
            base = CaptionBank(embeddings.shape[1], num_prototypes=0)
            # A handful of texts can't show how texts spread, and one alone would be standardised to nothing.
            base.mean.copy_((embeddings.sum(dim=0) / (len(texts) + 1)).half())
            base.scale.copy_((embeddings - base.mean).square().mean().sqrt().half())
        self.conditions = base.from_texts(embeddings).numpy()

        described = [record for record in records if texts_of(record)]
        chosen = np.random.default_rng(0).permutation(len(described))[:MAX_PROTOTYPES]
        prototypes = torch.from_numpy(np.stack([self.prototype(described[index]) for index in chosen]))
        categories = dict(zip(base.config.categories, base.category_embeddings, strict=True))
        for name in sorted({record.category for record in records if record.category}):
            categories[name] = torch.from_numpy(self.conditions[self.rows[_spoken(name)]])
        self.bank = CaptionBank(embeddings.shape[1], len(base.prototypes) + len(prototypes), list(categories))
        self.bank.load_state_dict(
            {
                "mean": base.mean,
                "scale": base.scale,
                "prototypes": torch.cat([base.prototypes, prototypes]),
                "category_embeddings": torch.stack(list(categories.values())) if categories else prototypes[:0],
            }
        )

    def prototype(self, record: Record) -> np.ndarray:
        return self.conditions[[self.rows[text] for text in record.texts or texts_of(record)]].mean(axis=0)

    def draw(self, record: Record, rng: np.random.Generator) -> np.ndarray:
        """One (D,) condition that is true of the record."""
        texts, choice = texts_of(record), list(SHARES)[rng.choice(len(SHARES), p=list(SHARES.values()))]
        if choice == "nothing" or not texts:
            return np.zeros_like(self.conditions[0])
        if choice == "prototype":
            condition = self.prototype(record)
        else:
            condition = self.conditions[self.rows[texts[-1 if choice == "category" else rng.integers(len(texts))]]]
        return jittered(condition, rng)


def jittered(condition: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return condition + MAX_JITTER * rng.random() * rng.standard_normal(len(condition), dtype=np.float32)


def texts_of(record: Record) -> list[str]:
    """The record's captions, and last its category."""
    return [*record.texts, _spoken(record.category)] if record.category else record.texts


def names_clothes(records: Sequence[Record]) -> bool:
    """Whether most of the records that have a caption or category are called by a garment's name."""
    names = {name for groups in NOUNS.values() for group in groups for name in group.split("|")}
    words = [set(re.findall(r"[\w-]+", " ".join(texts_of(record)).lower())) for record in records]
    return 2 * sum(bool(names & said) for said in words) >= sum(map(bool, words))


def _spoken(category: str) -> str:
    return category.replace("_", " ")
