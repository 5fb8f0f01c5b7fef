"""A Gaussian process that makes the most of a few hundred evaluations."""

from dsmga.methods.surrogate.search import SurrogateSearch
from dsmga.methods.surrogate.share import surrogate_share

__all__ = ["SurrogateSearch", "surrogate_share"]
