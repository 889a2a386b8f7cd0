"""The built-in painter. It needs no weights beyond the encoder's, and takes a fraction of a second."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import trimesh
from PIL import Image

from ..geometry.charts import unwrap
from ..geometry.topology import mesh_topology
from .canvas import Canvas
from .catalogue import ANY_PRINT, CREATURES, MATERIALS, NATURAL, PLAIN, PRINTS, THEMES
from .colours import colour
from .look import Look, Print, Scheme
from .matching import LookIndex, TextEncoder, load_index
from .photo import cut_swatch
from .prints import costumes, geometric
from .prints.drawing import Palette
from .wording import Wording, read_prompt

UNDYED = colour("#cfc8bb")


class FabricPainter:
    """Paints a mesh with a print, a weave and a palette that suit a prompt or a photo.

    Args:
        encoder: Matches the words that the painter doesn't know by name. Without one, they are ignored.
        resolution: The width of the texture, in texels.
    """

    def __init__(self, encoder: TextEncoder | None = None, resolution: int = 1024) -> None:
        self.encoder, self.resolution = encoder, resolution

    def paint(
        self,
        mesh: trimesh.Trimesh,
        prompt: str | None = None,
        *,
        prompt_embedding: Any = None,
        image: Image.Image | None = None,
        seed: int = 0,
        fabric: bool = True,
    ) -> trimesh.Trimesh:
        """A copy of the mesh with UVs and a double-sided texture.

        Args:
            mesh: In any coordinates, with +Y up and its front towards +Z.
            prompt: The colours, prints and materials that it names are obeyed, and win over those of `image`.
            prompt_embedding: The encoder's (D,) embedding of the prompt, if it is at hand.
            image: An RGB photo of a garment, to take the colours and print from.
            seed: Varies the layout of the print, and the colours that the prompt leaves open.
            fabric: False for what isn't cloth, which gets its natural colours and no print.
        """
        rng = np.random.default_rng(seed % 2**64)
        canvas = Canvas(unwrap(mesh, self.resolution), rng)
        look, palette = self.choose(prompt, rng, prompt_embedding=prompt_embedding, image=image, fabric=fabric)
        look.paint(canvas, palette)
        look.finish(canvas)
        return canvas.atlas.textured((canvas.pixels + 0.5).clip(0, 255).astype(np.uint8), look.roughness)

    def choose(
        self,
        prompt: str | None,
        rng: np.random.Generator,
        *,
        prompt_embedding: Any = None,
        image: Image.Image | None = None,
        fabric: bool = True,
    ) -> tuple[Look, Palette]:
        """The look and the palette that `paint` would use."""
        wording = read_prompt(prompt or "")
        named_colours = [*wording.grounds, *wording.figures]
        material = wording.named(MATERIALS) if fabric else None
        theme = wording.named(THEMES) if fabric else None
        look = wording.named(PRINTS) or theme if fabric else wording.named(CREATURES)
        base = material or (PLAIN if fabric else NATURAL)

        if image is not None and (look is None or not fabric):
            swatch = cut_swatch(image.convert("RGB"))
            if fabric:
                return replace(base, paint=swatch.paint), named_colours
            wording = replace(wording, grounds=wording.grounds or [swatch.colour])
        elif not wording.text and prompt_embedding is None:
            return base, [UNDYED]

        asks_for_plain = wording.denies or wording.named([PLAIN]) is not None
        if look is None and not asks_for_plain and (wording.says_more(material) or not wording.text):
            look = self._match(prompt, prompt_embedding, fabric, bool(named_colours))
        if look is None and fabric and not asks_for_plain:
            look = wording.named([ANY_PRINT])
        if look is None or (material and look.paint is geometric.plain):
            look = base
        if material:
            look = replace(look, finish=material.finish, roughness=material.roughness)
        if look.paint is geometric.plain and (len(named_colours) > 1 or wording.parts):
            grounds = wording.grounds or (look.palette(rng) if len(named_colours) == 1 else [])
            return replace(look, paint=_panels(wording)), [*grounds, *wording.figures]
        if theme and not named_colours and theme.paint is not look.paint:
            shades = theme.palette(rng)
            return look, shades if look.scheme is Scheme.TONAL else look.palette(rng, (), shades)
        return look, look.palette(rng, wording.grounds, wording.figures)

    def _match(self, prompt: str | None, embedding: Any, fabric: bool, ignore_colour: bool) -> Look | None:
        if self.encoder is None:
            return None
        if embedding is None:
            embedding = self.encoder.embed_texts([prompt or ""])[0]
        embedding = np.array(embedding.tolist(), np.float32)  # From an array, or a tensor of any type on any device.
        if embedding.shape != self._index.fabrics.shape[1:]:
            expected = self._index.fabrics.shape[1:]
            raise ValueError(f"`prompt_embedding` must have the encoder's shape, {expected}, not {embedding.shape}.")
        if fabric:
            return self._index.nearest_fabric(embedding, ignore_colour)
        return self._index.nearest_creature(embedding)

    @cached_property
    def _index(self) -> LookIndex:
        assert self.encoder is not None
        return load_index(self.encoder)


def seems_fabric(mesh: trimesh.Trimesh, prompt: str | None) -> bool:
    """A guess at whether a mesh is cloth: by the prompt's nouns, or else by whether it has openings."""
    wording = read_prompt(prompt or "")
    if wording.names_cloth or wording.named(CREATURES):
        return wording.names_cloth
    return wording.named(PRINTS + THEMES + MATERIALS) is not None or mesh_topology(mesh).loops > 0


def _panels(wording: Wording) -> Print:
    """Where the second colour of a plain garment goes."""
    if "sleeves" in wording.parts:
        return costumes.contrast_sleeves
    return costumes.contrast_trim if wording.parts else costumes.colour_block
