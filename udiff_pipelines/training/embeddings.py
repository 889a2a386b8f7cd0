"""Captions' embeddings, kept on disk so that each caption goes through the encoder once."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from tqdm.auto import tqdm

from ..atomic import atomic_path
from ..models.encoder import Encoder

TEXTS_PER_FILE = 256


def cached_embeddings(texts: Sequence[str], encoder: Encoder, cache: Path, device: torch.device) -> torch.Tensor:
    """The (N, D) half-precision embeddings of the texts. The encoder loads only if one is not in the cache."""
    folder = cache / "embeddings" / digest(encoder.name)
    known: dict[str, torch.Tensor] = {}
    for path in sorted(folder.glob("[!.]*.safetensors")):
        with safe_open(path, "pt") as file:
            known.update(zip(json.loads(file.metadata()["texts"]), file.get_tensor("embeddings"), strict=True))

    missing = [text for text in dict.fromkeys(texts) if text not in known]
    with tqdm(total=len(missing), desc="Embedding captions", disable=not missing) as progress:
        for start in range(0, len(missing), TEXTS_PER_FILE):
            batch = missing[start : start + TEXTS_PER_FILE]
            embeddings = encoder.embed_texts(batch, device).half().cpu()
            with atomic_path(folder / f"{digest(batch)}.safetensors") as draft:
                save_file({"embeddings": embeddings}, draft, {"texts": json.dumps(batch)})
            known.update(zip(batch, embeddings, strict=True))
            progress.update(len(batch))
    return torch.stack([known[text] for text in texts])


def digest(content: object) -> str:
    """A short name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
