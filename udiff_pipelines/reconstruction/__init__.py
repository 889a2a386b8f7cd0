"""Open surfaces from point clouds."""
