"""Put a setting into a command's arguments and environment."""

import difflib
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from dsmga.evaluation.space_file import SpaceFile, Variable
from dsmga.messages import unknown

REST = "{}"
"""The argument that stands for all variables that have no place of their own."""

_SCRATCH = "scratch"
_FIELD = re.compile(r"(?<!\$)\{\{([^{}]+)\}\}|(?<!\$)\{([^{}]+)\}")
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}


class Invocation(NamedTuple):
    """In `environment`, None stands for a variable that is removed."""

    arguments: list[str]
    environment: dict[str, str | None]


class CommandLine:
    """A command with placeholders, and the space that fills them."""

    def __init__(self, template: Sequence[str], space: SpaceFile) -> None:
        self.template, self.space = list(template), space
        self._variables = {variable.name: variable for variable in space.variables}
        self._placed = {field[2] for word in template for field in _FIELD.finditer(word) if field[2]}
        for name in sorted(self._placed - {*self._variables, _SCRATCH}):
            if self._reads_as_field(name):
                advice = f"Write {{{{{name}}}}} to keep the braces."
                raise ValueError(f"In the command: {unknown('variable', name, [*self._variables, _SCRATCH])} {advice}")
        self._words = self.template if REST in self.template else [*self.template, REST]
        if (script := _script_position(self.template)) is not None:
            self._check_script(template[script])
            if self._words[script + 1] == REST and not re.search(r"\$\{?0", template[script]):
                # `sh -c` takes the next argument for $0, and "$@" would silently lack the first variable.
                self._words = [*self._words[: script + 1], "sh", *self._words[script + 1 :]]

    def invocation(self, setting: Mapping[str, Any], scratch: str) -> Invocation:
        rest: list[str] = []
        environment: dict[str, str | None] = {}
        for variable in self.space.variables:
            index = _index(variable, setting)
            omitted = self.space.omit_baseline and index == (variable.baseline or 0)
            if variable.env is not None:
                environment[variable.env] = None if omitted else variable.texts[index]
            elif variable.name not in self._placed and not omitted:
                rest += variable.words[index]
        arguments: list[str] = []
        for word in self._words:
            arguments += rest if word == REST else self._filled(word, setting, scratch)
        return Invocation(arguments, environment)

    def to_paste(self, setting: Mapping[str, Any]) -> str:
        """Return the line that a POSIX shell turns into the same invocation, with this folder for scratch."""
        arguments, environment = self.invocation(setting, ".")
        if any("TMPDIR" in word for word in arguments):
            environment = {"TMPDIR": ".", **environment}
        assignments = [f"{name}={shlex.quote(text)}" for name, text in environment.items() if text is not None]
        return " ".join([*assignments, shlex.join(arguments)])

    def _filled(self, word: str, setting: Mapping[str, Any], scratch: str) -> Sequence[str]:
        if (whole := _FIELD.fullmatch(word)) and (variable := self._variables.get(whole[2])):
            index = _index(variable, setting)
            text = variable.texts[index]
            return variable.words[index] if variable.spelled_out or text is None else [text]

        def fill(field: re.Match[str]) -> str:
            if field[1] is not None and self._reads_as_field(field[1]):
                return f"{{{field[1]}}}"
            if (variable := self._variables.get(field[2])) is not None:
                return variable.texts[_index(variable, setting)] or ""
            return scratch if field[2] == _SCRATCH else field[0]

        return [_FIELD.sub(fill, word)]

    def _reads_as_field(self, name: str) -> bool:
        """Other braces, such as awk's, are the command's own."""
        return bool(difflib.get_close_matches(name, [*self._variables, _SCRATCH], cutoff=0.8))

    def _check_script(self, script: str) -> None:
        """Refuse to write a value into a shell's script if the shell would read more into it than text."""
        for field in _FIELD.finditer(script):
            for text in self._variables[field[2]].texts if field[2] in self._variables else ():
                if text and shlex.quote(text) != text:
                    raise ValueError(
                        f"The shell would parse {text!r}, a choice of {field[2]!r}, as part of its script. "
                        f"Pass it as an argument instead: sh -c '... \"$1\" ...' sh {field[0]}"
                    )


def _script_position(words: list[str]) -> int | None:
    """Find the script of `sh -c SCRIPT`."""
    shell = next((index for index, word in enumerate(words) if PurePath(word).name in _SHELLS), len(words))
    flags = (index for index in range(shell + 1, len(words) - 1) if re.fullmatch(r"-[a-z]*c[a-z]*", words[index]))
    return next((index + 1 for index in flags if words[shell + 1].startswith("-")), None)


def _index(variable: Variable, setting: Mapping[str, Any]) -> int:
    """1, 1.0 and true are equal, but may all be choices."""
    value = setting[variable.name]
    return next(index for index, choice in enumerate(variable.choices) if repr(choice) == repr(value))
