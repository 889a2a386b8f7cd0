"""Seeded synthetic insects, with closed bodies, single-sheet wings and captions."""

from udiff_pipelines.data.wings.captions import CAPTIONS, CATEGORIES, describe

__all__ = ["CAPTIONS", "CATEGORIES", "describe"]
