"""Seeded synthetic insects, with closed bodies, single-sheet wings and captions."""

from .captions import CAPTIONS, CATEGORIES, describe
from .creature import make_creature

__all__ = ["CAPTIONS", "CATEGORIES", "describe", "make_creature"]
