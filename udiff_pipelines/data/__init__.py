"""Synthetic shapes, captions and prepared data."""
