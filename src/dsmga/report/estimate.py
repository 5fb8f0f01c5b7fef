"""The part of a page that says what matters over the whole space, and how well that is known."""

from dsmga.records.structure import StructureRecord
from dsmga.report import palette
from dsmga.report.markup import Markup, joined, table, tag
from dsmga.wording import estimate_text
from dsmga.wording.estimate_text import Share


def what_matters(structure: StructureRecord, most: int) -> Markup | None:
    """Give the model's record and its caveats, and then the shares of variables and pairs as bars."""
    if (estimate := structure.estimate) is None:
        return None
    variables = estimate_text.leading_variables(structure, estimate, most)
    rest, titles = estimate_text.other_variables(estimate, variables), estimate_text.titles(estimate)
    caveats = estimate_text.caveats(structure, estimate)
    return joined(
        tag("p", estimate_text.provenance(estimate)),
        tag("ul", [tag("li", line) for line in caveats]) if caveats else None,
        _bars("Variable", titles[0], variables, rest),
        _bars("Pair", titles[1], estimate_text.leading_pairs(structure, estimate, most)),
    )


def best_predicted(structure: StructureRecord) -> Markup | None:
    if (estimate := structure.estimate) is None or not (settings := estimate_text.best_settings(structure, estimate)):
        return None
    listed = tag("div", table(("Variable", "Setting"), settings), class_="scroll")
    return joined(tag("p", estimate_text.best_score(estimate)), listed)


def _bars(subject: str, title: str, shares: list[Share], rest: str = "") -> Markup | None:
    if not shares:
        return None
    style = f"display:inline-block;height:.7em;background:{palette.BLUE};width:"
    rows = [(one.subject, one.figure, tag("span", style=f"{style}{12 * one.share:.2f}em")) for one in shares]
    return joined(
        tag("p", tag("b", title)), table((subject, "Share", ""), [*rows, *[(rest, "", "")] * bool(rest)], "bars")
    )
