"""The part of a page that gives the answer, and says why it works."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from dsmga.messages import counted
from dsmga.records.digits import with_error
from dsmga.records.result import ResultRecord
from dsmga.records.structure import StructureRecord
from dsmga.report import palette
from dsmga.report.effects import Bar, effect_bars, interaction_bars, term_bars
from dsmga.report.markup import Markup, joined, table, tag
from dsmga.wording.answer_text import metrics_line
from dsmga.wording.explanation_text import sentences
from dsmga.wording.phrases import choice, headline, is_clustering, is_tangled, label, members

_OPEN_SETTINGS = 12
_OPEN_BITS = 1024
_OPEN_BARS = 12
_NAMED_GAINS = 3
_LONGEST = 200


def answer(structure: StructureRecord, result: ResultRecord | None) -> Markup | None:
    """Show the solution: first what it changes in the baseline, if there is one, and then all of it."""
    found = structure.explanation
    values = _solution(structure, result)
    if values is None:
        return None
    if structure.choices is None:
        whole, short = tag("p", tag("code", "".join(values.values())), class_="bits"), len(values) <= _OPEN_BITS
    else:
        rows = [[label(text, _LONGEST) for text in row] for row in values.items()]
        whole, short = table(("Variable", "Setting"), rows), len(values) <= _OPEN_SETTINGS
    folded = tag("details", tag("summary", f"The whole solution: {counted(len(values), 'variable')}"), whole)
    metrics = tag("p", text) if result is not None and (text := metrics_line(result)) else None
    if result is not None and result.baseline is not None:
        inactive = np.flatnonzero(~result.trials.scoring.space.active(result.baseline))
        before = _texts(structure, result.baseline.tolist(), inactive.tolist())
    elif found is not None and found.baseline is not None:
        before = _texts(structure, found.baseline, found.baseline_inactive)
    else:
        return joined(whole if short else folded, metrics)
    changes = [
        (label(name, _LONGEST), label(before.get(name, "inactive"), _LONGEST), tag("b", label(new, _LONGEST)))
        for name, new in values.items()
        if before.get(name) != new
    ]
    if not changes:
        return joined(tag("p", "Keep the baseline as it is."), folded, metrics)
    listed = tag("div", table(("Variable", "From", "To"), changes), class_="scroll")
    return joined(tag("p", f"Make {counted(len(changes), 'change')} to the baseline:"), listed, folded, metrics)


def why(structure: StructureRecord, result: ResultRecord | None, most: int) -> Markup:
    """Give the explanation in sentences and bars or, without one, say what follows from the structure."""
    if (found := structure.explanation) is None:
        return tag("p", headline(structure), " ", meaning(structure))
    singles, pairs = effect_bars(structure, found, most), interaction_bars(structure, found, most)
    outdated = _solution(structure, result) != _texts(structure, found.solution, found.inactive)
    return joined(
        tag("p", "This was measured around another solution than the answer above.") if outdated else None,
        _largest_gains(singles),
        tag("ul", [tag("li", label(sentence, 2000)) for sentence in sentences(structure)]),
        _bars("Setting", "Its effect on the score", singles, singles + pairs),
        _bars("Settings together", "Beyond the sum of their parts", pairs, singles + pairs),
    )


def meaning(structure: StructureRecord) -> str:
    """Say what a reader can do with the groups."""
    if is_clustering(structure):
        return _cohesion(structure)
    if is_tangled(structure):
        return "No part can be settled alone, since a variable's best setting depends on its neighbours."
    if len(structure.levels) > 1:
        return "Settle each small group as a whole, then treat it as one variable in the level above."
    if structure.groups:
        return "Set a group's variables together: changing one of them alone can mislead."
    return ""


def set_apart(structure: StructureRecord, most: int) -> list[Markup]:
    """Name the bus, and the variables that showed no effect."""
    kinds = ("Bus: ", structure.bus), ("No effect showed: ", structure.irrelevant)
    return [tag("p", tag("b", title), members(structure, variables, most)) for title, variables in kinds if variables]


def largest_terms(structure: StructureRecord, most: int) -> Markup | None:
    """Show the model's largest terms."""
    bars = term_bars(structure, most)
    return _bars("Settings that leave the base point together", "Term", bars, bars)


def _largest_gains(bars: Sequence[Bar]) -> Markup | None:
    """Name the settings that stand out. Where many are about equal, naming three would mislead."""
    gains = [bar for bar in bars if bar.helps]
    floor = 1.2 * abs(gains[_NAMED_GAINS].size) if len(gains) > _NAMED_GAINS else 0
    named = [joined(tag("b", bar.label), f" ({_figure(bar)})") for bar in gains if abs(bar.size) > floor]
    return tag("p", "What counts most: ", Markup("; ".join(named)), ".") if named else None


def _cohesion(structure: StructureRecord) -> str:
    homes: list[set[int]] = [set() for _ in structure.names]
    for number, group in enumerate(structure.groups):
        for element in group:
            homes[element].add(number)
    bus, inside, total = set(structure.bus), 0.0, 0.0
    for row, column, weight in structure.links:
        if row not in bus and column not in bus:
            total += abs(weight)
            inside += 0 if homes[row].isdisjoint(homes[column]) else abs(weight)
    scope = "outside the bus " if bus else ""
    return f"By weight, {inside / total:.0%} of the links {scope}lie within modules." if inside else ""


def _solution(structure: StructureRecord, result: ResultRecord | None) -> dict[str, str] | None:
    if result is not None and result.x is not None:
        values = result.x.items() if isinstance(result.x, Mapping) else zip(structure.names, result.x, strict=True)
        return {name: str(value) or '""' for name, value in values}
    found = structure.explanation
    return _texts(structure, found.solution, found.inactive) if found else None


def _texts(structure: StructureRecord, genes: Iterable[int], inactive: Iterable[int]) -> dict[str, str]:
    absent = set(inactive)
    return {structure.names[one]: choice(structure, one, gene) for one, gene in enumerate(genes) if one not in absent}


def _figure(bar: Bar) -> str:
    return with_error(bar.size, bar.error, "+,") if bar.error else f"{bar.size:+,.6g}"


def _bars(subject: str, measure: str, bars: Sequence[Bar], scale: Sequence[Bar]) -> Markup | None:
    """The longest bar of `scale` gets the full width."""
    if not bars:
        return None
    longest = max(abs(bar.size) for bar in scale) or 1.0
    rows = []
    for bar in bars:
        colour = palette.VERMILLION if bar.helps is False else palette.BLUE
        style = f"display:inline-block;height:.7em;width:{12 * abs(bar.size) / longest:.2f}em;background:{colour}"
        verdict = {True: " helps", False: " hurts", None: ""}[bar.helps]
        rows.append((bar.label, _figure(bar), joined(tag("span", style=style), tag("small", verdict))))
    header = subject, measure, ""
    rest = tag(
        "details", tag("summary", f"The next {len(rows) - _OPEN_BARS:,}"), table(header, rows[_OPEN_BARS:], "bars")
    )
    return joined(table(header, rows[:_OPEN_BARS], "bars"), rest if len(rows) > _OPEN_BARS else None)
