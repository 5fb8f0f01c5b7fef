"""Searching numeric ranges with the methods for separate choices."""
