"""What `dsmga tune` adds to a result: the best command, and its changes from the baseline."""

import shlex
from pathlib import Path
from typing import Any

from dsmga.cli.outputs import choices_as_json
from dsmga.cli.summary import Remarks
from dsmga.evaluation.command import objective as command
from dsmga.evaluation.command.pasting import windows_line
from dsmga.evaluation.command.tuned import tuned
from dsmga.messages import counted, listing
from dsmga.result import Result
from dsmga.wording.phrases import label


def remarks(result: Result, program: command.Command, journal: Path) -> Remarks:
    fields: dict[str, Any] = {"journal": str(journal)}
    if result.x is None:
        return Remarks(fields=fields)
    line, unit = program.line, program.reader.unit
    invocation, subject = line.invocation(result.x, "{scratch}"), tuned(line, result.x, program.units)

    def written(setting: Any) -> dict[str, Any]:
        """JSON gets numbers as numbers, unless that would not tell 3.1 from 3.10."""
        active = ((one, setting[one.name]) for one in line.space.variables if one.name in setting)
        return choices_as_json({one.name: one.value(text) if one.has_distinct_values else text for one, text in active})

    x = written(result.x)
    fields |= {"unit": unit or None, **invocation._asdict()}
    fields["command"] = windows_line(invocation.arguments) if command.WINDOWS else subject.command

    lines = subject.note.splitlines()
    if len(unread := program.unread or []) > 1:
        source = "the last number printed" if program.reader.pattern is None else "the pattern's first group"
        lines.append(f"The score is {source}. To choose among {listing(map(label, unread))}, add --score NAME --fresh.")
    if program.metrics is not None:
        fields["units"] = {name: one for name, one in program.units.get("metrics", {}).items() if one}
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
    return Remarks("\n".join([*lines, f"{title}:", subject.command]), fields, written, subject)
