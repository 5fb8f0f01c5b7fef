"""Regenerate the results of the two papers: `python -m benchmarks.reproduction`."""
