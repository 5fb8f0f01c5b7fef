"""Searching under limits on metrics, and for the Pareto front of several scores."""
