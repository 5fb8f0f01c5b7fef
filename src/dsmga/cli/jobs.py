"""What the arguments of `dsmga solve` stand for."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from dsmga import problems
from dsmga.cli.function import FileFunction
from dsmga.cli.summary import Remarks
from dsmga.messages import counted
from dsmga.result import Direction, Result
from dsmga.space import SpaceLike
from dsmga.space.file import SpaceFile, read_space
from dsmga.structure.file_format import read_json


@dataclass(frozen=True)
class Job:
    """An objective with its space, and the file that it came from."""

    objective: Callable[[Any], Any]
    space: SpaceLike
    direction: Direction
    path: Path | None = None
    space_file: SpaceFile | None = None

    @property
    def baseline(self) -> dict[str, Any] | None:
        return None if self.space_file is None else self.space_file.for_function().baseline

    def optimum(self) -> float | None:
        problem = self.objective
        return (
            problem.optimum if isinstance(problem, problems.Problem) and problem.direction == self.direction else None
        )

    def remark(self, result: Result) -> Remarks:
        """Say what the score means for this kind of problem."""
        if isinstance(self.objective, problems.MaxSat):
            return _on_clauses(self.objective, result)
        if isinstance(self.objective, problems.MaxCut):
            return Remarks("The score is the weight of the cut. The file's node 1 is x0.")
        if (optimum := self.optimum()) is None:
            return Remarks()
        text = "That is the known optimum." if result.fun == optimum else f"The known optimum is {optimum:.15g}."
        return Remarks(text, {"optimum": optimum})


def names_a_function(argument: str) -> bool:
    return argument.endswith(".py") or argument.rpartition(":")[0].endswith(".py")


def function_job(
    address: str, bits: int | None, space: Path | None, direction: Direction | None, catch: tuple[str, ...]
) -> Job:
    function = FileFunction(address, catch)
    if direction is None:
        raise click.UsageError(f"Say which scores of {address} are better: add --minimize or --maximize.")
    if bits is not None and space is None:
        return Job(function, bits, direction, function.path)
    if space is not None and bits is None:
        variables = read_space(space)
        return Job(function, variables.for_function().choices, direction, function.path, variables)
    raise click.UsageError(f"Say what {address} takes: add either --bits COUNT or --space FILE.")


def problem_job(argument: str, direction: Direction | None) -> Job:
    path = Path(argument)
    if not path.exists() and re.fullmatch(r"[\w-]+(:[^/\\]*)?", argument):
        problem = problems.parse(argument)
        return Job(problem, problem.n, direction or problem.direction)
    problem = problems.read(path)
    if direction not in (None, problem.direction):
        score = "unsatisfied weight" if isinstance(problem, problems.MaxSat) else "weight of the cut"
        raise click.UsageError(
            f"The score of {path} is the {score}, which is {problem.direction}d. Drop --{direction}."
        )
    return Job(problem, problem.n, problem.direction, path)


def read_start(text: str, space: SpaceFile | None) -> tuple[Any, Path | None]:
    """Return the candidate that `--x0` gives, and its file if it has one. Names left out keep their baseline."""
    path = None
    if re.fullmatch(r"[01,\s]+", text):
        start: Any = [int(bit) for bit in re.findall("[01]", text)]
    elif text.lstrip().startswith(("[", "{")):
        try:
            start = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f'--x0 is not valid JSON: {error}. Write it like \'{{"level": "-O2"}}\'.') from None
    elif (path := Path(text)).exists():
        start = read_json(path)
        start = start["x"] if isinstance(start, dict) and {"x", "nfev"} <= start.keys() else start
    else:
        raise ValueError(f"--x0 is {text!r:.60}. Give bits such as 0110, JSON, or a file that --json wrote.")
    if start is None:
        raise ValueError(f"--x0 {text} holds no candidate. Leave it out.")
    if space is not None and isinstance(start, dict):
        for variable in space.variables:
            if variable.name in start and (index := variable.find(start[variable.name])) is not None:
                start[variable.name] = variable.value(variable.choice(index))
        start = (space.for_function().baseline or {}) | start
    return start, path


def _on_clauses(formula: problems.MaxSat, result: Result) -> Remarks:
    if result.x is None:
        return Remarks(fields={"hard_violated": None})
    unsatisfied, hard = formula.unsatisfied(result.x), formula.hard_violated(result.x)
    text = f"{unsatisfied:,} of {counted(formula.clauses, 'clause')} unsatisfied"
    if formula.hard_clauses:
        text += f", {hard:,} of them hard" + ", so this is not a valid solution" * bool(hard)
    return Remarks(f"{text}. The file's variable 1 is x0.", {"hard_violated": hard})
