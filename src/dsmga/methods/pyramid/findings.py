"""The structure that independent local optima show."""

from dataclasses import replace

import numpy as np

from dsmga.arrays import Genes
from dsmga.structure import Structure
from dsmga.structure.records import Evidence


def population_structure(optima: Genes, blank: Structure) -> Structure:
    text = f"{len(np.atleast_2d(optima))} local optima show no clean groups."
    return replace(blank, evidence=(Evidence("population", text, len(optima)),))
