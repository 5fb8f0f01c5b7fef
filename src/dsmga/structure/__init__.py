"""Which variables interact: plain data, the same from every source."""

from dsmga.structure.core import Structure
from dsmga.structure.explanation import Effect, Explanation, Interaction
from dsmga.structure.records import Compression, Evidence, Link, Term

__all__ = ["Compression", "Effect", "Evidence", "Explanation", "Interaction", "Link", "Structure", "Term"]
