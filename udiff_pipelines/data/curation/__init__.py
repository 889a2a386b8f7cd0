"""From a large, noisy collection of captioned models to a small, clean data set."""

from .export import Export
from .run import Summary, curate

__all__ = ["Export", "Summary", "curate"]
