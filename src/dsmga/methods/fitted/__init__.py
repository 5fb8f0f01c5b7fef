"""The search for imperfect scores: fit random candidates, solve the fit, and test what it cannot decide."""
