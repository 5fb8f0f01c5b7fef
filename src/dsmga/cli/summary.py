"""Run a search for a command, and hand over its result however it ends."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import click

from dsmga.cli.options import RunOptions
from dsmga.cli.outputs import choices_as_json, echo_json, stdout_to_stderr
from dsmga.messages import counted
from dsmga.records.digits import with_error
from dsmga.result import Result
from dsmga.structure.storage import to_document
from dsmga.wording.gains import gain_of_result
from dsmga.wording.phrases import label


class Remarks(NamedTuple):
    """What one command adds to the result: text that ends the summary, and fields for the JSON object."""

    text: str = ""
    fields: Mapping[str, Any] = {}


def run_and_present(search: Callable[[], Result], options: RunOptions, remark: Callable[[Result], Remarks]) -> None:
    """Print the result of `search` and write the files asked for, also after Ctrl-C or an error.

    The command fails if no candidate got a score, or failures stopped the run. A missed target is a regular end.
    """
    try:
        with stdout_to_stderr():
            result = search()
    except BaseException as error:
        if isinstance(partial := getattr(error, "result", None), Result) and partial.x is not None:
            _present(partial, options, remark(partial))
        raise
    if result.x is None:
        if options.as_json:
            echo_json({**_fields(result), **remark(result).fields})
        raise click.ClickException(result.message)
    _present(result, options, remark(result))
    if result.stop == "failures":
        raise click.exceptions.Exit(1)


def _present(result: Result, options: RunOptions, remarks: Remarks) -> None:
    try:
        if options.as_json:
            echo_json({**_fields(result), **remarks.fields})
        else:
            click.echo("\n\n".join(filter(None, [str(result.structure), _answer(result), remarks.text])))
    finally:
        for path, write in (options.save_structure, result.structure.save), (options.report, result.report):
            if path is not None:
                write(path)
                click.echo(f"Wrote {shlex.quote(str(path))}", err=True)


def _fields(result: Result) -> dict[str, Any]:
    x = result.x
    return {
        "x": None if x is None else choices_as_json(x) if isinstance(x, Mapping) else x.tolist(),
        **{name: getattr(result, name) for name in ("fun", "fun_error", "nfev", "success", "stop", "message")},
        "gain": result.gain and asdict(result.gain),
        "direction": result.direction,
        "failures": len(result.failures),
        "structure": to_document(result.structure),
    }


def _answer(result: Result) -> str:
    """Give `x` in full, since the terminal may hold its only copy, and the score last, where the eye lands."""
    if isinstance(result.x, Mapping):
        x = ", ".join(f"{label(name, 1000)}={label(str(value), 1000)}" for name, value in result.x.items())
    else:
        x = "".join(map(str, result.x.tolist()))
    lines = [f"x = {x}"]
    if result.failures:
        lines.append(f"{len(result.failures):,} failed. The last: {result.failures[max(result.failures)]}")
    score = with_error(result.fun, result.fun_error) if result.fun_error else f"{result.fun:.15g}"
    lines.append(f"Best score {score} after {counted(result.nfev, 'evaluation')}. {result.message}")
    return "\n".join(filter(None, [*lines, gain_of_result(result)]))
