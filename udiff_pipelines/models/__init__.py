"""Networks and codecs. Checkpoints store these module paths, so they must not move."""
