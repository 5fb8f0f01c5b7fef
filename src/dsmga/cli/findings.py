"""What `tell` and `analyze` share: the flags for reading a table, and for handing over what it shows."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dsmga.cli.options import OUTPUT_FILE
from dsmga.cli.outputs import check_outputs, choices_as_json, echo_json, write_output

if TYPE_CHECKING:
    from dsmga.structure import Structure


@dataclass(frozen=True)
class FindingsOptions:
    sheet: str | None
    encoding: str | None
    report: Path | None
    save_structure: Path | None
    as_json: bool

    def check_outputs(self, inputs: list[Path], journal: Path | None = None) -> None:
        check_outputs({"--journal": journal, "--report": self.report, "--save-structure": self.save_structure}, inputs)

    def present(self, structure: "Structure | None", opening: str, closing: str, facts: Mapping[str, Any]) -> None:
        """Print the structure between two paragraphs, or as JSON with further `facts`, and write the files."""
        if self.as_json:
            click.echo(opening, err=True)
            echo_json({**facts, **({} if structure is None else _as_json(structure))})
        else:
            click.echo("\n\n".join(filter(None, [opening, str(structure or ""), closing])))
        if structure is None:
            return
        write_output(self.save_structure, structure.save)
        write_output(self.report, structure.report)


def findings_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared flags to a command's function, which receives them together as `options`."""

    @click.option("--sheet", metavar="NAME", help="The sheet to read, if several have scores.")
    @click.option("--encoding", metavar="NAME", help="Of a text file, such as cp1252.  [default: utf-8]")
    @click.option("--report", type=OUTPUT_FILE, help="Write an HTML page of what the scores show.")
    @click.option("--save-structure", type=OUTPUT_FILE, help="Write the learned structure, for --structure.")
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of the summary.")
    @functools.wraps(command)
    def bundled(**values: Any) -> None:
        options = FindingsOptions(*(values.pop(field.name) for field in fields(FindingsOptions)))
        command(options=options, **values)

    return bundled


def _as_json(structure: "Structure") -> dict[str, Any]:
    from dsmga.structure.storage import to_document

    estimate, best = structure.estimate, structure.best_predicted
    assert estimate is not None, "It was made from scores."
    return {
        "importance": dict(structure.importance),
        "interactions": [pair._asdict() for pair in structure.interactions],
        "best_predicted": choices_as_json(best) if isinstance(best, dict) else None if best is None else best.tolist(),
        "predicted_score": estimate.best and estimate.best.score,
        "r2": estimate.r2,
        "confounded": [[structure.names[variable] for variable in group] for group in estimate.confounded],
        "structure": to_document(structure),
    }
