"""The training stages: codec, generator, fine predictor and sheet predictor."""
