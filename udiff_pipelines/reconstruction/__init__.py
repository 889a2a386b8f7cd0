"""Open surfaces from point clouds and from posed images."""
