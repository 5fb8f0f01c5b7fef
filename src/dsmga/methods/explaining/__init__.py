"""Explain a solution by flipping its variables, alone and in pairs."""

from dsmga.methods.explaining.given import Explain

__all__ = ["Explain"]
