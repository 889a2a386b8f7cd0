"""Inputs to try. The pictures and parts were made from the package's own synthetic garments."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .uploads import Placement

SAMPLES = Path(__file__).resolve().with_name("samples")
GARMENTS, WINGS = "udiff-garments", "udiff-wings"
DEFAULT_SHARE = 0.5


@dataclass(frozen=True)
class Example:
    """`photo` and `part` name files in `SAMPLES`."""

    prompt: str = ""
    checkpoint: str = GARMENTS
    photo: str | None = None
    part: str | None = None
    placement: Placement = Placement.TOP
    share: float = DEFAULT_SHARE

    @property
    def label(self) -> str:
        kind, name = ("Photo", self.photo) if self.photo else ("Part", self.part)
        return f"{kind}: {Path(name).stem.replace('-', ' ')}" if name else self.prompt

    @property
    def inputs(self) -> list[Any]:
        photo, part = (name and str(SAMPLES / name) for name in (self.photo, self.part))
        return [self.prompt, self.checkpoint, photo, part, self.placement.value, self.share]


EXAMPLES = [
    Example("a camouflage slip dress"),
    Example("a red tartan pleated skirt"),
    Example("wide denim trousers"),
    Example("a Spiderman t-shirt"),
    Example("a long leopard print coat"),
    Example("a floral jumpsuit"),
    Example("a monarch butterfly", WINGS),
    Example("a blue dragonfly", WINGS),
    Example("a ladybug", WINGS),
    Example(photo="striped-top.jpg"),
    Example(photo="dotted-dress.jpg"),
    Example("a navy floral dress", part="bodice.ply", share=0.4),
    Example("khaki trousers", part="legs.ply", placement=Placement.BOTTOM),
]
