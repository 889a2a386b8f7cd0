"""Measures of generated and reconstructed shapes."""
