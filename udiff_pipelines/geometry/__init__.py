"""Files, frames, distance fields, meshing and rendering, on plain arrays."""
