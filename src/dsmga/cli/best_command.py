"""What `dsmga tune` adds to a result: the best command, and its changes from the baseline."""

import shlex
from pathlib import Path
from typing import Any

from dsmga.cli.outputs import choices_as_json
from dsmga.cli.summary import Remarks
from dsmga.evaluation.command import objective as command
from dsmga.evaluation.command.line import Invocation
from dsmga.evaluation.command.pasting import posix_line, windows_line
from dsmga.messages import counted, listing
from dsmga.result import Result
from dsmga.wording.phrases import label


def remarks(result: Result, program: command.Command, journal: Path) -> Remarks:
    fields: dict[str, Any] = {"journal": str(journal)}
    if result.x is None:
        return Remarks(fields=fields)
    line, unit = program.line, program.reader.unit
    invocation = line.invocation(result.x, "{scratch}")

    def written(setting: Any) -> dict[str, Any]:
        """JSON gets numbers as numbers, unless that would not tell 3.1 from 3.10."""
        active = ((one, setting[one.name]) for one in line.space.variables if one.name in setting)
        return choices_as_json({one.name: one.value(text) if one.has_distinct_values else text for one, text in active})

    x = written(result.x)
    fields |= {"unit": unit or None, **invocation._asdict()}
    fields["command"] = windows_line(invocation.arguments) if command.WINDOWS else posix_line(line, result.x)

    lines = [f"Scores are in {unit}."] if unit else []
    if len(unread := program.unread or []) > 1:
        source = "the last number printed" if program.reader.pattern is None else "the pattern's first group"
        lines.append(f"The score is {source}. To choose among {listing(map(label, unread))}, add --score NAME --fresh.")
    if program.metrics is not None:
        fields["units"] = {name: one for name, one in program.units.get("metrics", {}).items() if one}
        lines += [f"{label(name)} is in {one}." for name, one in fields["units"].items()]
    path = windows_line([str(journal)]) if command.WINDOWS else shlex.quote(str(journal))
    if result.stop in ("error", "failures"):
        lines.append(f"The same line resumes the run from {path}.")
        title = "The best command so far"
    else:
        lines.append(f"For a page of this run: dsmga report {path}")
        title = "The best command"
    if (baseline := line.space.baseline) is not None:
        fields["changes"] = {name: x[name] for name in x if repr(result.x[name]) != repr(baseline[name])}
        title += f", with {counted(len(fields['changes']), 'change')} from the baseline"
    lines += [f"{title}:", fields["command"], *(_windows_surroundings(invocation) if command.WINDOWS else [])]
    return Remarks("\n".join(lines), fields, written)


def _windows_surroundings(invocation: Invocation) -> list[str]:
    """cmd and PowerShell share no way to quote or to set a variable, so say in words what the line leaves out."""
    return [
        "It ran without a shell, and needs this to run in the same way:",
        "  a new, empty folder in TEMP, TMP and TMPDIR, and in place of any {scratch}",
        *(f"  {name} not set" if text is None else f"  {name}={text}" for name, text in invocation.environment.items()),
    ]
