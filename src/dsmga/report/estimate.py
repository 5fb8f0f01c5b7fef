"""The part of a page that says what matters over the whole space, and how well that is known."""

from dsmga.records.structure import StructureRecord
from dsmga.report.bars import Row, bar_table
from dsmga.report.markup import Markup, bullets, joined, table, tag
from dsmga.wording import estimate_text
from dsmga.wording.estimate_text import Share


def what_matters(structure: StructureRecord, most: int | None = None) -> Markup | None:
    """Give the shares of all or the `most` important variables and pairs, and then the model's record and caveats."""
    if (estimate := structure.estimate) is None:
        return None
    variables = estimate_text.leading_variables(structure, estimate, most or len(structure.names))
    pairs = estimate_text.leading_pairs(structure, estimate, most or len(estimate.pairs))
    titles, weaker = estimate_text.titles(estimate), len(estimate.pairs) - len(pairs)
    rest = (
        estimate_text.other_variables(estimate, variables) if estimate.predicts else "No other stands out from chance."
    )
    notes = ["± and whiskers give one standard error."] * any("±" in one.figure for one in variables + pairs)
    top = max((one.share + one.error for one in variables + pairs), default=1.0)
    return joined(
        _bars("Variable", titles[0], variables, rest, top),
        _bars("Pair", titles[1], pairs, f"and {weaker:,} more" * bool(weaker), top),
        tag("p", " ".join([estimate_text.provenance(estimate), *notes])),
        bullets(estimate_text.caveats(structure, estimate)),
    )


def best_predicted(structure: StructureRecord) -> Markup | None:
    if (estimate := structure.estimate) is None or not (settings := estimate_text.best_settings(structure, estimate)):
        return None
    return joined(tag("p", estimate_text.best_score(estimate)), table(("Variable", "Setting"), settings))


def _bars(subject: str, title: str, shares: list[Share], rest: str, top: float) -> Markup | None:
    rows = [Row((one.subject, one.figure), one.share, one.error) for one in shares]
    bars = bar_table((subject, "Share"), rows, (0, top))
    return bars and joined(tag("h3", title), bars, tag("p", rest) if rest else None)
