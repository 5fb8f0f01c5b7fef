"""Measures of dependency between variables, and their thresholds."""
