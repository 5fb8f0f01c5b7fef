"""The default method as a sampler for Optuna."""

from dsmga.messages import require

require("optuna", "optuna")

from dsmga.integrations.optuna.sampler import Sampler  # noqa: E402

__all__ = ["Sampler"]
