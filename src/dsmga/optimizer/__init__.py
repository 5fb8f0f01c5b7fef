"""Drives one method: the only place that counts, caches, keeps the best, flips the sign and stops."""

from dsmga.optimizer.ask_tell import Optimizer
from dsmga.optimizer.requests import Request

__all__ = ["Optimizer", "Request"]
