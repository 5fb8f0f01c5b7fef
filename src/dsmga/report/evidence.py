"""The part of a page that says where the findings come from."""

from collections import Counter

from dsmga.messages import counted
from dsmga.records.result import ResultRecord
from dsmga.records.structure import StructureRecord
from dsmga.report import palette
from dsmga.report.answer import largest_terms
from dsmga.report.explorer import key
from dsmga.report.markup import Markup, joined, table, tag
from dsmga.report.svg import progress_chart
from dsmga.wording.estimate_text import sources_beside_estimate
from dsmga.wording.phrases import citation, is_clustering, is_fitted, label

_TERMS = 100
_CAUSES = 10


def sources(structure: StructureRecord) -> Markup | None:
    """List the sources of the structure's claims."""
    items = [tag("li", citation(source)) for source in sources_beside_estimate(structure)]
    return tag("ul", items) if items else None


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
        note = "An empty cell is a pair that is untested, unless hovering over it says that it is independent."
    summary = tag("summary", f"The largest of the model's {counted(len(structure.terms), 'term')}")
    terms = largest_terms(structure, _TERMS)
    return joined(sources(structure), note and tag("p", note), terms and tag("details", summary, terms))


def course(result: ResultRecord) -> Markup:
    """Show how the run went, and what failed."""
    chart = progress_chart(result)
    legend = [
        key(palette.BLUE, "luckiest so far" if result.fun_error else "best so far"),
        key(palette.GREY, "single scores"),
        key(palette.ORANGE, "the answer, measured afresh") if result.fun_error else None,
        key(palette.VERMILLION, "failed") if result.failures else None,
    ]
    causes = Counter(result.failures.values()).most_common(_CAUSES)
    failures = joined(
        tag("p", f"{len(result.failures):,} of {counted(result.nfev, 'evaluation')} failed."),
        table(("Times", "Cause"), ((f"{count:,}", label(cause, 600)) for cause, count in causes)),
    )
    figure = chart and tag("figure", chart, tag("figcaption", legend, class_="legend"))
    return joined(figure, failures if causes else None)
