"""The frozen CLIP-style encoder, which puts texts and images in one space."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
import transformers
from PIL import Image
from torch.nn.functional import normalize

DEFAULT_ENCODER = "google/siglip-base-patch16-224"

# The classes of each family: its text tower, its image tower, and its image processor.
FAMILIES = {
    "siglip": ("SiglipTextModel", "SiglipVisionModel", "SiglipImageProcessorPil"),
    "clip": ("CLIPTextModelWithProjection", "CLIPVisionModelWithProjection", "CLIPImageProcessorPil"),
}


@contextmanager
def _quiet() -> Iterator[None]:
    """A model's file holds both towers, and transformers would list every weight of the one that isn't asked for."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    hook = transformers.logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
        transformers.logging.set_tqdm_hook(hook)


class Encoder:
    """A CLIP or SigLIP model, by Hub id or folder. Each tower loads when it is first needed."""

    def __init__(self, name: str = DEFAULT_ENCODER) -> None:
        self.name = name

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str], device: torch.device | str = "cpu") -> torch.Tensor:
        """(N, D) unit vectors. Words past the tower's context are dropped."""
        tower = self._text_tower.to(device)
        length = tower.config.max_position_embeddings
        embeddings = []
        for start in range(0, len(texts), 16):
            # SigLIP reads its embedding off the last position, so it needs all the padding that it was trained with.
            batch = [_valid(text) for text in texts[start : start + 16]]
            tokens = self._tokenizer(
                batch, padding="max_length", truncation=True, max_length=length, return_tensors="pt"
            )
            embeddings.append(_embedding(tower(input_ids=tokens.input_ids.to(device))))
        return torch.cat(embeddings)

    @torch.no_grad()
    def embed_images(self, images: Sequence[Image.Image], device: torch.device | str = "cpu") -> torch.Tensor:
        """(N, D) unit vectors of RGB images."""
        pixels = self._image_processor(list(images), return_tensors="pt").pixel_values
        tower = self._image_tower.to(device)
        return torch.cat([_embedding(tower(pixel_values=batch.to(device))) for batch in pixels.split(16)])

    @cached_property
    def _classes(self) -> list[str]:
        family = self._load(transformers.AutoConfig).model_type
        if family not in FAMILIES:
            raise ValueError(f"The encoder '{self.name}' is a {family} model. Name a CLIP or SigLIP model.")
        return list(FAMILIES[family])

    @cached_property
    def _tokenizer(self) -> Any:
        return self._load(transformers.AutoTokenizer)

    @cached_property
    def _text_tower(self) -> Any:
        return self._load_tower(self._classes[0], "text_config")

    @cached_property
    def _image_tower(self) -> Any:
        return self._load_tower(self._classes[1], "vision_config")

    @cached_property
    def _image_processor(self) -> Any:
        return self._load(getattr(transformers, self._classes[2]))

    def _load_tower(self, class_name: str, section: str) -> Any:
        whole = self._load(transformers.AutoConfig)
        config = getattr(whole, section)
        if whole.model_type == "clip":
            config.projection_dim = whole.projection_dim
        tower = self._load(getattr(transformers, class_name), config=config, dtype=torch.float32)
        return tower.eval().requires_grad_(False)

    @_quiet()
    def _load(self, loader: Any, **options: Any) -> Any:
        """Load from the local cache, which needs no network, or else from the Hub."""
        try:
            return loader.from_pretrained(self.name, local_files_only=True, **options)
        except OSError, ValueError, TypeError:
            pass
        try:
            return loader.from_pretrained(self.name, **options)
        except OSError as error:
            raise OSError(
                f"Can't load the encoder '{self.name}'. It downloads from huggingface.co on first use: check its name "
                "and your connection, or name a local copy with `encoder_id=` (`--encoder` on the command line)."
            ) from error


def _valid(text: str) -> str:
    """Without the stray bytes that a terminal in another encoding leaves, which tokenizers crash on."""
    return text.encode(errors="ignore").decode()


def _embedding(output: Any) -> torch.Tensor:
    """CLIP's projected embedding or SigLIP's pooled one, at unit length."""
    name = next(name for name in ("text_embeds", "image_embeds", "pooler_output") if name in output)
    return normalize(output[name], dim=-1)
