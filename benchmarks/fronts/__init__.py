"""Pareto fronts beside Optuna's."""
