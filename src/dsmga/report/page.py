"""The report: one HTML file that needs nothing else."""

from importlib.resources import files
from os import PathLike
from pathlib import Path

from dsmga.arrays import Group
from dsmga.messages import counted
from dsmga.records.digits import with_error
from dsmga.records.file_names import PAGE, check_extension
from dsmga.records.result import ResultRecord
from dsmga.records.structure import StructureRecord
from dsmga.report.answer import answer, meaning, set_apart, why
from dsmga.report.estimate import best_predicted, what_matters
from dsmga.report.evidence import course, evidence
from dsmga.report.explorer import explorer
from dsmga.report.front import front_section, runners_up_section
from dsmga.report.layout import Layout
from dsmga.report.markup import Content, Markup, joined, tag
from dsmga.report.payload import numbered_groups, packed
from dsmga.report.svg import tree_chart
from dsmga.version import __version__
from dsmga.wording.gains import baseline_text, gain_of_result
from dsmga.wording.phrases import headline, label, nouns

OPENING = '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="dsmga">'
"""How every report starts, by which one can be told from a user's own page."""

_SCRIPTS = ("model.js", "painter.js", "viewport.js", "panel.js", "main.js")
_BARS, _SHARES, _POINTS = 200, 15, 24


def write_report(path: str | PathLike[str], structure: StructureRecord, result: ResultRecord | None = None) -> None:
    """Write the report of a structure, or of the run that found it."""
    check_extension(path, PAGE)
    Path(path).write_bytes(_page(structure, result).encode())


def _page(structure: StructureRecord, result: ResultRecord | None) -> str:
    layout, numbers = Layout(structure), numbered_groups(structure)
    title, lead = _title_and_lead(structure, result)
    explained = structure.explanation is not None
    solution = answer(structure, result)
    sections: dict[str, Content] = {
        "The Pareto front": front_section(result, _POINTS),
        "The answer": solution,
        "Why it works": solution and why(structure, result, _BARS),
        "Runners-up": runners_up_section(result),
        "Best settings predicted": best_predicted(structure),
        "What matters": what_matters(structure, _SHARES),
        "Structure": joined(
            tag("p", headline(structure), " ", meaning(structure)) if explained or (result and not solution) else None,
            explorer(layout, numbers),
            set_apart(structure, 100),
        ),
        "Hierarchy": _hierarchy(layout, numbers),
        "The run": course(result) if result else None,
        "Evidence": evidence(structure),
    }
    main = tag(
        "main",
        tag("header", tag("h1", title), tag("p", lead, class_="lead")),
        [tag("section", tag("h2", heading), content) for heading, content in sections.items() if content],
        tag("footer", f"Written by dsmga {__version__}. This file holds all that it shows, and works offline."),
    )
    return joined(
        Markup(OPENING + '<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", title),
        tag("style", _asset("report.css")),
        Markup("</head>"),
        tag(
            "body",
            main,
            tag("script", packed(layout, numbers), id="data", type="application/json"),
            tag("script", map(_asset, _SCRIPTS), type="module"),
        ),
        Markup("</html>\n"),
    )


def _title_and_lead(structure: StructureRecord, result: ResultRecord | None) -> tuple[str, str]:
    if result is not None:
        better = "Higher" if result.direction == "maximize" else "Lower"
        baseline = structure.explanation and baseline_text(structure.explanation)
        contrast = f", and the baseline scores {baseline}" if baseline else ""
        sentences = f"{better} is better{contrast}.", gain_of_result(result), label(result.message, 2000)
        return result.verdict, " ".join(filter(None, sentences))
    everything = counted(len(structure.names), nouns(structure)[0])
    if (found := structure.explanation) is not None:
        return f"A solution that scores {with_error(found.score, found.error)}", f"What it owes to its {everything}."
    return f"The structure of {everything}", f"{headline(structure)} {meaning(structure)}"


def _hierarchy(layout: Layout, numbers: dict[Group, int]) -> Markup | None:
    structure = layout.structure
    if structure.compressions:
        text = (
            "A blue circle is a compression: from its generation on, the search treated its children as one gene. "
            "A grey one was found, but not compressed."
        )
    elif len(structure.levels) > 1:
        text = f"Each circle is a {nouns(structure)[1]} made of those below it."
    else:
        return None
    return joined(
        tag("p", text, " A circle's number is its level. Click it for its members."), tree_chart(layout, numbers)
    )


def _asset(name: str) -> Markup:
    return Markup((files("dsmga.report") / "assets" / name).read_text(encoding="utf-8"))
