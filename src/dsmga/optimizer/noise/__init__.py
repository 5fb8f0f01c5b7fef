"""Measuring: how a run notices noise, and how it compares candidates in spite of it."""
