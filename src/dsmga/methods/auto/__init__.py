"""The default method."""

from dsmga.methods.auto.search import Auto

__all__ = ["Auto"]
