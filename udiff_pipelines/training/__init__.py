"""The training stages: wavelet, generator and fine predictor."""
