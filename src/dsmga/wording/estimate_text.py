"""An estimate as plain sentences and small tables."""

import heapq
import math
from typing import NamedTuple

from dsmga.messages import counted, listing
from dsmga.records.digits import with_error
from dsmga.records.estimate import Estimate
from dsmga.records.parts import Evidence
from dsmga.records.structure import StructureRecord
from dsmga.wording.phrases import choice, label, members

_LEAST_SHOWN = 0.001
_BEST_SETTINGS = 30


class Share(NamedTuple):
    """A row of a table of shares. `figure` is the share with its error, as text."""

    subject: str
    share: float
    figure: str


def titles(estimate: Estimate) -> tuple[str, str]:
    """Return the headings of the variables' shares and of the pairs'."""
    mark = "" if estimate.is_exact else ", estimated"
    return (
        f"Importance{mark} (share of the score's variance, interactions included)",
        f"Strongest interactions{mark} (share of the variance)",
    )


def leading_variables(structure: StructureRecord, estimate: Estimate, most: int) -> list[Share]:
    """Return the most important variables. Where the model hardly predicts, only those that stand out from chance."""
    shares, errors = estimate.importance, estimate.importance_errors
    ranked = heapq.nlargest(most, range(len(shares)), key=shares.__getitem__)
    least = _LEAST_SHOWN * min(1, 10 * max(shares))
    shown = [one for one in ranked if shares[one] > (least if estimate.predicts else max(least, 3 * errors[one]))]
    if not (
        estimate.predicts or estimate.r2 > 0.05 or estimate.tested >= 1_000 or estimate.model != "Gaussian process"
    ):
        return []
    return [Share(label(structure.names[one]), shares[one], _percent(shares[one], errors[one])) for one in shown]


def other_variables(estimate: Estimate, shown: list[Share]) -> str:
    if not shown or not (rest := sorted(estimate.importance, reverse=True)[len(shown) :]):
        return ""
    return (
        f"and {len(rest):,} more, none above {_percent(max(rest[0], _LEAST_SHOWN * min(1, 10 * shown[0].share)), 0.0)}"
    )


def leading_pairs(structure: StructureRecord, estimate: Estimate, most: int) -> list[Share]:
    return [
        Share(
            " with ".join(label(structure.names[variable]) for variable in pair[:2]),
            pair.share,
            _percent(pair.share, pair.error) + " (uncertain)" * (not pair.clear),
        )
        for pair in estimate.pairs[:most]
    ]


def best_settings(structure: StructureRecord, estimate: Estimate) -> list[tuple[str, str]]:
    """Return the name and the value of each active variable in the best candidate predicted."""
    if (best := estimate.best) is None or not estimate.predicts:
        return []
    active = (variable for variable in range(len(structure.names)) if variable not in best.inactive)
    return [(label(structure.names[one]), label(choice(structure, one, best.genes[one]))) for one in active]


def best_sentences(structure: StructureRecord, estimate: Estimate) -> list[str]:
    if not (settings := best_settings(structure, estimate)):
        return []
    return [listing((f"{name} = {value}" for name, value in settings), _BEST_SETTINGS), best_score(estimate)]


def best_score(estimate: Estimate) -> str:
    best = estimate.best
    assert best is not None
    status = (
        "The table has these settings." if best.tried else "The table lacks these settings: measure them to be sure."
    )
    score = with_error(best.score, best.deviation) if best.deviation > 1e-6 * abs(best.score) else f"{best.score:.6g}"
    return f"A measurement there should score {score}. {status}"


def provenance(estimate: Estimate) -> str:
    """Say which model it is, and how well it predicted."""
    scores = counted(estimate.rows, "score")
    if estimate.is_exact:
        return f"The shares come from {'the exact model' if estimate.model == 'exact model' else f'all {scores}'}."
    if not estimate.deviation:
        return "One score tells nothing of other candidates." if estimate.rows == 1 else f"All {scores} are the same."
    if estimate.model == "mean":
        return f"No model predicts these {scores} better than their mean does: they are too few or too noisy."
    model = f"{estimate.model} fitted to {scores}" if estimate.model != "partial model" else "partial model"
    if math.isnan(estimate.r2):
        return f"The {model} could not be tested on held-out candidates, so the data may be too thin to trust it."
    tested = counted(estimate.tested, "held-out score")
    record = f"{_explained(estimate.r2)} of the variance of {tested} (R² = {_r2(estimate)})"
    if estimate.predicts:
        return f"The {model} predicted {record}."
    return f"No model predicts these scores well: they are too few or too noisy. The {model} predicted {record}."


def sources_beside_estimate(structure: StructureRecord) -> list[Evidence]:
    """Return the evidence, less the sentence that is given with the estimate."""
    said = structure.estimate and provenance(structure.estimate)
    return [source for source in structure.evidence if source.text != said]


def caveats(structure: StructureRecord, estimate: Estimate) -> list[str]:
    """Say where the data are too thin, and what was left out."""
    lines = []
    if estimate.is_thin:
        lines.append(
            "The scores crowd in a part of the space, and elsewhere the data are too thin: over all of it the model "
            f"expects to predict {_explained(estimate.reach)} of the variance. dsmga.discover spreads them out."
        )
    for group in estimate.confounded[:8]:
        lines.append(f"The data cannot tell these apart, since they change together: {members(structure, group)}.")
    if estimate.confounded:
        lines.append("Their shares may belong to any of them.")
    if estimate.constant and not estimate.is_exact and estimate.rows > 1:
        lines.append(f"Constant in all scored rows, so of unknown effect: {members(structure, estimate.constant)}.")
    if estimate.untried and not estimate.is_exact:
        lines.append(f"Some choices have no score, and are guessed at: {members(structure, estimate.untried)}.")
    if estimate.failed:
        lines.append(f"Left out, since they have no score: {counted(estimate.failed, 'evaluation')}.")
    if (penalty := estimate.predictor.penalty) is not None:
        lines.append(
            f"Taken for a penalty, and counted as just beyond all others: {counted(penalty.rows, 'score')} of about "
            f"{penalty.edge - penalty.shift:.3g} or more extreme."
        )
    if estimate.rescaled:
        lines.append("The shares are those of the scores after a rescaling that keeps their order.")
    return lines


def _r2(estimate: Estimate) -> str:
    return f"{estimate.r2:.2f}" if estimate.r2 < 0.99 else f"{math.floor(estimate.r2 * 1e3 + 1e-9) / 1e3:.3f}"


def _explained(share: float) -> str:
    return "none" if share < 0.005 else "all" if share == 1 else "over 99%" if share > 0.99 else f"{share:.0%}"


def _percent(share: float, error: float) -> str:
    """Write a share, with its standard error unless that is too small to show.

    >>> _percent(0.6234, 0.041), _percent(0.00412, 0.0), _percent(1.0, 0.00001)
    ('62% ± 4', '0.41%', '100%')
    """
    if error < 5e-4 * min(1.0, 10 * share):
        return f"{100 * share:.{3 if share >= 0.1 else 2}g}%"
    return with_error(100 * share, 100 * error).replace(" ±", "% ±")
