"""Captions for shapes, from an image-to-text model that is shown a render of each."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from skimage.measure import marching_cubes

from ..atomic import atomic_path
from ..geometry.distance import mesh_to_udf
from ..geometry.files import load_shape
from ..geometry.files.save import mesh_texture
from ..geometry.preview import render_preview
from .dataset import PreparedData, Shape

DEFAULT_CAPTIONER = "HuggingFaceTB/SmolVLM-256M-Instruct"

_QUESTION = "Describe the shape and style of this {} in one sentence."
_ANSWER = "A 3D model of"  # the reply is begun for the model, so that it goes straight to the object
_MAX_TOKENS = 30
_CLOUD_RESOLUTION = 128


class Captioner:
    """Any image-to-text model from transformers, by Hub id or folder: a chat model such as SmolVLM, or BLIP-2."""

    def __init__(self, name: str = DEFAULT_CAPTIONER, device: str | None = None) -> None:
        self.name, self.device = name, device
        self.model: Any = None
        self.processor: Any = None

    def load(self) -> None:
        if self.model is not None:
            return
        import torch
        from transformers import AutoModelForImageTextToText, AutoProcessor

        device = self.device or (f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")
        dtype = torch.float32 if device == "cpu" else "auto"
        try:
            self.processor = AutoProcessor.from_pretrained(self.name)
            self.model = AutoModelForImageTextToText.from_pretrained(self.name, dtype=dtype).to(device)
        except (OSError, ValueError, ImportError) as error:
            raise OSError(f"Can't load the captioner {self.name}: {error}") from error
        if hasattr(self.processor.image_processor, "do_image_splitting"):
            self.processor.image_processor.do_image_splitting = False  # tiles of a small render only cost time

    def describe(self, image: Image.Image, category: str | None = None) -> str:
        """What the model says of a picture, with nothing tidied."""
        self.load()
        prompt = None
        if self.processor.chat_template:
            question = _QUESTION.format(category.replace("_", " ") if category else "object")
            messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}]
            prompt = self.processor.apply_chat_template(messages, add_generation_prompt=True) + f" {_ANSWER}"
        inputs = self.processor(images=[image], text=prompt, return_tensors="pt").to(
            self.model.device, self.model.dtype
        )
        tokens = self.model.generate(**inputs, max_new_tokens=_MAX_TOKENS, do_sample=False)[0]
        start = inputs["input_ids"].shape[1] if prompt and not self.model.config.is_encoder_decoder else 0
        return self.processor.decode(tokens[start:], skip_special_tokens=True)

    def describe_stored(
        self, data: PreparedData, id: str, source: Path, rotation: np.ndarray, category: str | None
    ) -> str:
        """A stored shape's caption. It is kept in the data's cache, so that a stopped run resumes."""
        recipe = hashlib.sha256(repr((self.name, _QUESTION, category)).encode()).hexdigest()[:16]
        kept = data.folder / "cache" / "captions" / f"{id}-{recipe}.txt"
        if not kept.is_file():
            shape = load_shape(source)
            textured = isinstance(shape, trimesh.Trimesh) and mesh_texture(shape) is not None
            if textured:
                shape.vertices = shape.vertices @ rotation.T
            image = render_preview(shape) if textured else _grey_render(data.load(id))
            with atomic_path(kept) as draft:
                draft.write_text(tidy_caption(self.describe(image, category), textured), encoding="utf-8")
        return kept.read_text(encoding="utf-8")


def tidy_caption(text: str, coloured: bool) -> str:
    """The first sentence, less what it says of the picture itself: its background, and the grey of a bare shape."""
    text = re.split(r"[.\n](?:\s|$)", text.strip())[0]
    text = re.sub(r"(?i)\b(an? )?(3d|three-dimensional)[ -]?(model|render\w*|image|illustration)? of ", "", text)
    text = re.sub(r"(?i)^an? (\w+ ){0,3}(image|picture|photo\w*|render\w*|drawing) of ", "", text)
    text = re.sub(r"(?i),? (\w+ed |set )?(on|against|in|with) (an?|the) (\w+,? ){0,2}background\b.*", "", text)
    text = re.sub(r" (is|are) (shown|displayed|depicted)\b", "", text)
    text = re.sub(r"\b(\w+(?: \w+){0,3}?)(?:,? \1\b){2,}.*", r"\1", text)  # a small model can fall into a loop
    if not coloured:
        grey = r"(?:(?:light|dark)[ -])?(?:gr[ae]y|white|black|silver|metallic)(?:[ -]colou?r(?:ed)?)?"
        text = re.sub(rf"(?i)\b{grey}(?:(?:,| and|, and) {grey})*,? (?=\w)", "", text)
        text = re.sub(r"\ba (?=[aeio])", "an ", text)
    return " ".join(text.split()).rstrip(",")


def _grey_render(shape: Shape) -> Image.Image:
    """A cloud is drawn as a skin just round its points."""
    if isinstance(shape, trimesh.PointCloud):
        level = max(1.5 / _CLOUD_RESOLUTION, min(1.2 / np.sqrt(len(shape.vertices)), 0.04))
        shape = trimesh.Trimesh(*marching_cubes(mesh_to_udf(shape, _CLOUD_RESOLUTION), level)[:2], process=False)
    return render_preview(shape).convert("L").convert("RGB")
