"""Twins: garments on one body, in one pose, whose styles differ in one trait."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import trimesh

from .garment import find_fault, sew
from .style import TRAITS, Style, openings

OPENED = {"top": "jacket", "dress": "coat"}


def make_twins(styles: list[Style], seed: int) -> list[tuple[Style, trimesh.Trimesh]]:
    """The garments of these styles that come out sound, when each part of each has the same random numbers."""
    sewn = [(style, sew(style, _streams(seed))) for style in styles]
    return [(style, garment) for style, garment in sewn if find_fault(garment, openings(style)) is None]


def ironed(style: Style, seed: int) -> trimesh.Trimesh:
    """The garment that `make_twins` gives for this style and seed, without its pleats or other long folds."""
    return sew(style, _streams(seed), fluted=False)


def rivals(style: Style) -> list[Style]:
    """The styles that are easily taken for this one: with another neckline, or the next sleeves, length or cut."""
    found = []
    for trait, weights in TRAITS[style["kind"]].items():
        if trait in style and trait != "hem":
            for distance, value in enumerate(weights, -list(weights).index(style[trait])):
                is_next = abs(distance) == 1 or {value, style[trait]} == {"a-line", "pleated"}
                if distance and (is_next or trait == "neckline"):
                    found.append(_with_right_neckline(style | {trait: value}))
    return found


def opened(style: Style) -> Style | None:
    """The jacket or coat that is this top or dress with its front open, if there is one."""
    kind = OPENED.get(style["kind"])
    if kind is None or any(style[trait] not in values for trait, values in TRAITS[kind].items()):
        return None
    return {"kind": kind} | {trait: style[trait] for trait in TRAITS[kind]}


def _streams(seed: int) -> Iterator[np.random.Generator]:
    return (np.random.default_rng([seed, part]) for part in count())


def _with_right_neckline(style: Style) -> Style:
    if style.get("sleeves") in ("strapless", "straps"):
        return {trait: value for trait, value in style.items() if trait != "neckline"}
    return {"neckline": "crew"} | style if "neckline" in TRAITS[style["kind"]] else style
