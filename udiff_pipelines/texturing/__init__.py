"""Painters, which give a mesh its texture."""
