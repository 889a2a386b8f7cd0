"""Choosing a look by the meaning of a prompt, through the encoder.

A prompt's embedding is mostly about the garment. So the directions in which garments, cuts and phrasings differ are
measured and taken out, and what is left is compared with the descriptions in the catalogue.

`python -m udiff_pipelines.texturing.matching` rebuilds the bundled index, for the default encoder.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save

from ..atomic import atomic_path
from .catalogue import CREATURES, FABRICS
from .colours import BASIC
from .look import Look
from .wording import CUTS, GARMENTS

BUNDLED_INDEX = Path(__file__).with_name("looks.safetensors")
LEAST_SIMILARITY = 0.28

_DIRECTIONS = 40
_PHRASINGS = (
    "a {cut} {garment}", "{garment}", "A {garment} with long sleeves", "a short-sleeved {garment}",
    "a photo of a {cut} {garment}", "a {garment} with a v-neck, {cut}", "I want a {garment} in {cut} style",
    "a 3D model of a {garment}", "make me a {cut} {garment} please", "a women's {garment}, front view, high quality",
    "a men's {garment} with buttons and pockets",
)  # fmt: skip


class TextEncoder(Protocol):
    """The part of `models.encoder.Encoder` that matching uses."""

    @property
    def name(self) -> str: ...

    def embed_texts(self, texts: Sequence[str]) -> Any: ...


def _texts() -> dict[str, list[str]]:
    garments, cuts = GARMENTS.split("|"), CUTS.split("|")
    return {
        "fabrics": [f"a {about} shirt" for about, _ in _descriptions(FABRICS)],
        "creatures": [f"a {about}" for about, _ in _descriptions(CREATURES)],
        "garments": [
            _PHRASINGS[index % len(_PHRASINGS)].format(garment=garment, cut=cuts[index % len(cuts)])
            for index, garment in enumerate(2 * garments)
        ],
        "colours": [f"a {name} shirt" for name in BASIC],
    }


def _descriptions(looks: Sequence[Look]) -> list[tuple[str, Look]]:
    return [(about, look) for look in looks for about in look.about.split("|") if about]


def texts_digest() -> str:
    """Changes whenever the index must be rebuilt."""
    return hashlib.sha256(repr(_texts()).encode()).hexdigest()


@dataclass(frozen=True)
class LookIndex:
    """One encoder's (N, D) embeddings of the catalogue's descriptions, and of prompts that describe no look."""

    fabrics: np.ndarray
    creatures: np.ndarray
    garments: np.ndarray
    colours: np.ndarray

    def nearest_fabric(self, embedding: np.ndarray, ignore_colour: bool) -> Look | None:
        """The look that a prompt's (D,) embedding describes, or None if it is far from them all."""
        centre = self.garments.mean(axis=0)
        nuisance = np.linalg.svd(self.garments - centre, full_matrices=False)[2][: min(_DIRECTIONS, len(centre) // 4)]
        if ignore_colour:
            nuisance = np.linalg.qr(np.vstack([nuisance, self.colours - centre]).T)[0].T
        vectors = np.vstack([embedding, self.fabrics]) - centre
        vectors -= vectors @ nuisance.T @ nuisance
        similarities = _unit(vectors[1:] - vectors[1:].mean(axis=0)) @ _unit(vectors[0])
        return _descriptions(FABRICS)[similarities.argmax()][1] if similarities.max() >= LEAST_SIMILARITY else None

    def nearest_creature(self, embedding: np.ndarray) -> Look:
        centre = self.creatures.mean(axis=0)
        return _descriptions(CREATURES)[(_unit(self.creatures - centre) @ (embedding - centre)).argmax()][1]


def load_index(encoder: TextEncoder) -> LookIndex:
    """The bundled index if it is this encoder's. Any other is built once, and kept in the Hugging Face cache."""
    with safe_open(BUNDLED_INDEX, "numpy") as bundled:
        is_bundled = bundled.metadata() == {"encoder": encoder.name, "texts": texts_digest()}
    path = BUNDLED_INDEX if is_bundled else _cache_path(encoder)
    if path.exists():
        embeddings = load_file(path)
    else:
        embeddings = embed_catalogue(encoder)
        with suppress(OSError):  # A read-only cache only costs time.
            save_index(embeddings, encoder.name, path)
    return LookIndex(**{name: vectors.astype(np.float32) for name, vectors in embeddings.items()})


def embed_catalogue(encoder: TextEncoder) -> dict[str, np.ndarray]:
    return {name: encoder.embed_texts(texts).cpu().half().numpy() for name, texts in _texts().items()}


def save_index(embeddings: dict[str, np.ndarray], encoder_name: str, path: Path) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(save(embeddings, {"encoder": encoder_name, "texts": texts_digest()}))


def _cache_path(encoder: TextEncoder) -> Path:
    from huggingface_hub import constants

    # A name won't do as the key: the weights in a folder can change.
    fingerprint = (encoder.embed_texts(["a dress"]).cpu().numpy() > 0).tobytes()
    key = hashlib.sha256(fingerprint + texts_digest().encode()).hexdigest()[:24]
    return Path(constants.HF_ASSETS_CACHE) / "udiff-pipelines" / f"looks-{key}.safetensors"


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


if __name__ == "__main__":
    from ..models.encoder import DEFAULT_ENCODER, Encoder

    save_index(embed_catalogue(Encoder()), DEFAULT_ENCODER, BUNDLED_INDEX)
