"""Clusterings of a dependency structure matrix."""
