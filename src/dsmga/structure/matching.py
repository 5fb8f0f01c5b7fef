"""Fit a structure that the user gave to the variables of a space."""

from dataclasses import replace
from typing import Any

from dsmga.structure.core import Structure


def align(given: Any, blank: Structure) -> Structure:
    """Return `given`, a structure or a list of groups, in the variable order of `blank`."""
    if isinstance(given, Structure):
        return given
    return replace(blank, groups=tuple(tuple(sorted(group)) for group in given))
