"""The part of a page that says where the findings come from."""

from dsmga.messages import counted
from dsmga.records.structure import StructureRecord
from dsmga.report.bars import Row, bar_table
from dsmga.report.effects import term_bars
from dsmga.report.markup import Markup, bullets, folded, joined, tag
from dsmga.wording.estimate_text import sources_beside_estimate
from dsmga.wording.gains import number
from dsmga.wording.phrases import citation, is_clustering, is_fitted

_TERMS = 100


def sources(structure: StructureRecord) -> Markup | None:
    """List the sources of the structure's claims."""
    return bullets([citation(source) for source in sources_beside_estimate(structure)])


def evidence(structure: StructureRecord) -> Markup:
    """Give the sources, say what an empty cell means, and show the model if there is one."""
    if is_clustering(structure):
        is_minimised = structure.clustering is None or structure.clustering.method == "mdl"
        length = structure.description_length if is_minimised else None
        note = None if length is None else f"The clustering's description length is {length:,.1f} bits."
    elif structure.complete:
        note = "An empty cell is a pair that is independent."
    elif is_fitted(structure) and structure.explanation is None:
        note = "An empty cell is a pair in which no interaction stood out. That does not prove it independent."
    else:
        note = "An empty cell is a pair that is untested, unless pointing at it says that it is independent."
    rows = [
        Row((bar.label, number(bar.size, bar.error, "+")), bar.size, bar.error) for bar in term_bars(structure, _TERMS)
    ]
    every = sum(bool(term.variables) for term in structure.terms)
    summary = f"The {f'{len(rows)} largest of the ' * (len(rows) < every)}model's {counted(every, 'term')}"
    terms = bar_table(("Settings that leave the base point together", "Term"), rows)
    return joined(sources(structure), note and tag("p", note), terms and folded(summary, terms))
