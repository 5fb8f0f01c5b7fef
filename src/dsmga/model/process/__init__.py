"""A Gaussian process over choices, for hundreds of scores."""
