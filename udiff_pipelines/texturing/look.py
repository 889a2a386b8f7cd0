"""A look: a print, a finish, and the palettes that suit them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from .canvas import Canvas
from .colours import WHITE, colour, lightness, mix, standing_out, tone
from .prints import finishes
from .prints.drawing import Palette

Print = Callable[[Canvas, Palette], None]


class Scheme(Enum):
    """How named colours replace those of a palette."""

    MOTIF = auto()  # Figures on a ground. Whichever of the two is not named stays, if it still shows.
    EVEN = auto()  # Equal partners, such as stripes. Two named colours are the whole palette.
    TONAL = auto()  # Shades that blend. The palette is filled up with tones of the named colours.


@dataclass(frozen=True)
class Look:
    """One entry of the catalogue.

    Attributes:
        names: A regular expression for the words that ask for it outright.
        paint: Its print.
        palettes: Alternatives, separated by "/", each a list of colour names or codes with the ground first.
        about: Descriptions, separated by "|". The encoder compares a prompt's other words with them.
    """

    names: str
    paint: Print
    palettes: str
    about: str = ""
    scheme: Scheme = Scheme.MOTIF
    finish: Callable[[Canvas], None] = finishes.cotton
    roughness: float = 0.9

    def palette(self, rng: np.random.Generator, grounds: Palette = (), figures: Palette = ()) -> list[np.ndarray]:
        """One of the look's palettes, with the colours that were named for the ground and for the figures on it."""
        choices = [[colour(name.replace("_", " ")) for name in choice.split()] for choice in self.palettes.split("/")]
        own = choices[rng.integers(len(choices))]
        named = [*grounds, *figures]
        if not named:
            return own
        if self.scheme is Scheme.TONAL:
            if len(named) == 1:
                steps = np.array([lightness(shade) for shade in own])
                return [tone(named[0], step) for step in 0.8 * (steps - np.median(steps))]
            extras = [tone(mix(named[0], named[1], 0.5), 0.08), tone(min(named, key=lightness), -0.14)]
            return named + extras[: max(0, len(own) - len(named))] if len(own) > 3 else named
        if len(own) == 1 or (len(named) > 1 and (grounds or self.scheme is Scheme.EVEN)):
            return named
        if not grounds and self.scheme is Scheme.MOTIF:
            return [standing_out(own[0], figures[0]), *figures]
        if self.scheme is Scheme.EVEN:
            pair = [named[0], WHITE if lightness(named[0]) < 0.9 else standing_out(min(own, key=lightness), named[0])]
            return pair[::-1] if lightness(own[0]) > 0.9 > lightness(named[0]) else pair
        # A palette whose ground is already near the named one has the figures that suit it best.
        own = min(choices, key=lambda choice: float(np.linalg.norm(choice[0] - named[0])))
        return [named[0], *(standing_out(shade, named[0]) for shade in own[1:])]
