"""Seeded synthetic garments, with captions."""
