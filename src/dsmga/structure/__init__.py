"""Which variables interact: the same class from every source, with its file format."""

from dsmga.records.estimate import Estimate
from dsmga.records.explanation import Effect, Explanation, Gain, Interaction
from dsmga.records.parts import Compression, Evidence, Link, Schema, Term
from dsmga.structure.core import Structure

__all__ = [
    "Compression",
    "Effect",
    "Estimate",
    "Evidence",
    "Explanation",
    "Gain",
    "Interaction",
    "Link",
    "Schema",
    "Structure",
    "Term",
]
