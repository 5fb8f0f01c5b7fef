"""What was tuned and the best command, for the terminal and the report alike."""

import shlex
from collections.abc import Mapping
from typing import Any

from dsmga.evaluation.command import objective
from dsmga.evaluation.command.line import CommandLine, Setting
from dsmga.evaluation.command.pasting import posix_line, windows_line
from dsmga.records.subject import Subject
from dsmga.space.file_variable import Variable
from dsmga.wording.phrases import label


def tuned(line: CommandLine, setting: Setting | None, units: Mapping[str, Any]) -> Subject:
    """`units` are those of `Command`. A journal's best may have a choice that the space has lost, and so no command."""
    name, notes = shlex.join(line.template), [f"Scores are in {units['name']}."] if units.get("name") else []
    notes += [f"{label(metric)} is in {unit}." for metric, unit in units.get("metrics", {}).items() if unit]
    variables = {one.name: one for one in line.space.variables}
    if setting is None or not all(_has(variables.get(key), value) for key, value in setting.items()):
        return Subject(name, "\n".join(notes))
    arguments, environment = line.invocation(setting, "{scratch}")
    command = "\n".join(_on_windows(arguments, environment)) if objective.WINDOWS else posix_line(line, setting)
    passed = (_passed(variables[key], setting, arguments, environment) for key in variables)
    return Subject(name, "\n".join(notes), command, tuple(passed))


def _has(variable: Variable | None, value: Any) -> bool:
    return variable is not None and (variable.range is not None or repr(value) in map(repr, variable.choices))


def _passed(variable: Variable, setting: Setting, arguments: list[str], environment: Mapping[str, str | None]) -> str:
    """Return nothing for a value that is left out, or that fills a placeholder within an argument."""
    if variable.env is not None:
        return "" if (text := environment[variable.env]) is None else f"{variable.env}={shlex.quote(text)}"
    words = variable.passed(setting)[0]
    return shlex.join(words) if all(word in arguments for word in words) else ""


def _on_windows(arguments: list[str], environment: Mapping[str, str | None]) -> list[str]:
    """cmd and PowerShell share no way to quote or to set a variable, so say in words what the line leaves out."""
    return [
        windows_line(arguments),
        "It ran without a shell, and needs this to run in the same way:",
        "  a new, empty folder in TEMP, TMP and TMPDIR, and in place of any {scratch}",
        *(f"  {name} not set" if text is None else f"  {name}={text}" for name, text in environment.items()),
    ]
