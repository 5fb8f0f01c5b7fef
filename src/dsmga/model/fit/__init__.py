"""The sparse fit: a regression on products of variables, for scores that are noisy, warped or not quite sparse."""
