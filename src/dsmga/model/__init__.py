"""The sparse model of a score, and its solver."""
