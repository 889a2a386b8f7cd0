"""Prints, each a function that paints a canvas in a palette: the ground first, then any number of other colours."""
