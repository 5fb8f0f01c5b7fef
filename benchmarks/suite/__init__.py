"""Evaluations to the optimum on a suite of cases, beside the best published methods."""
