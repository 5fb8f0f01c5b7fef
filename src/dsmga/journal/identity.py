"""What a journal remembers of a run's space and method, as plain JSON values."""

import ast
import dataclasses
import hashlib
import json
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Integral
from numbers import Real as Number
from typing import Any

import numpy as np

from dsmga.methods import NAMES, Method, resolve
from dsmga.records.scoring import Scoring
from dsmga.result import Direction
from dsmga.space import Space, Variable
from dsmga.space.file import SpaceFile
from dsmga.space.rules import Domain
from dsmga.space.scale import Scale
from dsmga.space.variables import Choice, Int, Real

_LONGEST_LITERAL = 10_000


def describe_run(scoring: Scoring, direction: Direction, command: dict[str, Any] | None) -> dict[str, Any]:
    """Return what the stored scores mean."""
    space = scoring.space
    expressions = [*(rule.expression for rule in space.constraints.rules), *space.metric_limits]
    return {
        "space": describe_space(space),
        "direction": direction,
        "command": command,
        "scores": scoring.directions or None,
        "constraints": [expression.text for expression in expressions],
    }


def describe_space(space: Space) -> Any:
    if space.variables is None:
        return len(space)
    return {name: _described(variable) for name, variable in space.variables.items()}


def as_compared(described: Any) -> str:
    """Return a description as text that is equal for equal spaces. A choice is known by its text alone."""
    text = json.dumps(described)
    return json.dumps(json.loads(text, object_hook=_without_literal)) if '"literal"' in text else text


def passing_digest(file: SpaceFile, values: Mapping[str, Domain] | None = None) -> str:
    """Return a digest of how a file's values reach a command: all of them, or only `values` and in their order."""
    forms = []
    for one in file.variables:
        words, texts, baseline = one.words, one.texts, one.baseline
        if values is not None:
            if (domain := values.get(one.name)) is None:
                continue
            examples = (domain.low, domain.high) if isinstance(domain, Scale) else domain
            if one.range is None and not set(map(repr, examples)) <= set(map(repr, one.choices)):
                return ""
            words, texts = zip(*(one.passed({one.name: value}) for value in examples), strict=True)
            if baseline is not None and isinstance(domain, Scale):
                baseline = domain.find(one.choice(baseline))
            elif baseline is not None:
                baseline = next((at for at, value in enumerate(examples) if one.index(value) == baseline), -1)
        forms.append((words, texts, one.env, file.omit_baseline and baseline))
    return hashlib.sha256(ascii(forms).encode()).hexdigest()


def command_difference(was: dict[str, Any] | None, now: dict[str, Any] | None) -> str | None:
    """Say how an objective differs from the one that a journal holds, if it does. None is a Python function."""
    if was is None:
        return None if now is None else "its objective is a Python function"
    if now is None or was["arguments"] != now["arguments"]:
        return f"the command has changed: it was `{shlex.join(was['arguments'])}`"
    if was["score"] != now["score"]:
        return f"the score has changed: it was {was['score']}"
    if was["passing"] not in (None, now["passing"]):
        return "the space has changed: its values reach the command in another form"
    return None


def same(first: Any, second: Any) -> bool:
    """Whether two plain values are equal, if NaN is taken to equal itself."""
    return bool(first == second) or json.dumps(first) == json.dumps(second)


def restore_space(stored: Any, constraints: Iterable[str] | None = None) -> Space:
    """Return a space that prints like the original, and whose conditions hold for the same genes.

    A choice that Python cannot write as a literal comes back as text.
    """
    if not isinstance(stored, dict):
        return Space(stored, constraints)
    return Space({name: _restored(variable) for name, variable in stored.items()}, constraints)


def restore_scoring(run: dict[str, Any], space: Space | None = None) -> Scoring:
    """Return how a stored run was scored, in its own space or in the same one with the user's own choices."""
    space = space or restore_space(run["space"], run.get("constraints"))
    return Scoring(space, run["direction"], run.get("scores"))


def describe_method(method: Method) -> dict[str, Any]:
    names: list[str] = [field.name for field in dataclasses.fields(method)] if dataclasses.is_dataclass(method) else []
    return {"name": method.name, "settings": {name: _plain(getattr(method, name)) for name in names}}


def restore_method(stored: dict[str, Any]) -> Method:
    """Undo `describe_method`. A setting that this version lacks is dropped."""
    if stored["name"] in NAMES:
        method: Any = resolve(stored["name"])
        defaults = describe_method(method)["settings"]
        changed = {
            name: value for name, value in stored["settings"].items() if not same(defaults.get(name, value), value)
        }
        if not any(isinstance(value, dict) for value in changed.values()):
            return dataclasses.replace(method, **changed)
    raise ValueError(f"The journal cannot rebuild its method {stored['name']!r}. Pass it again, as `method`.")


def _described(variable: Variable) -> Any:
    """A plain list of choices is a list. Anything more is an object."""
    if not isinstance(variable, Choice):
        return {"kind": type(variable).__name__, **dataclasses.asdict(variable)}
    choices = list(map(_described_choice, variable.choices))
    return choices if variable.when is None else {"kind": "Choice", "choices": choices, "when": variable.when}


def _restored(stored: Any) -> Variable:
    if isinstance(stored, list):
        return Choice(_restored_choices(stored))
    if stored["kind"] == "Choice":
        return Choice(_restored_choices(stored["choices"]), when=stored["when"])
    return (Int if stored["kind"] == "Int" else Real)(**{name: stored[name] for name in stored.keys() - {"kind"}})


def _plain(value: Any) -> Any:
    """Keep numbers and text. Anything else becomes {"text": ...}, less what differs from process to process."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or type(value) in (bool, int, float, str):
        return value
    text = repr(sorted(map(repr, value))) if isinstance(value, set | frozenset) else repr(value)
    return {"text": re.sub(r" at 0x[0-9a-fA-F]+", "", text)}


def _described_choice(value: Any) -> Any:
    """A condition may compare a tuple or an enum with a literal, so a reader needs more of it than its text."""
    if isinstance(plain := _plain(value), dict) and isinstance(value, str | Number | Decimal | tuple | list | dict):
        with suppress(ValueError, SyntaxError, RecursionError):
            if len(literal := repr(_as_literal(value))) <= _LONGEST_LITERAL:
                ast.literal_eval(literal)
                return plain | {"literal": literal}
    return plain


def _as_literal(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Number | Decimal):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, tuple | list):
        return (tuple if isinstance(value, tuple) else list)(map(_as_literal, value))
    if isinstance(value, dict):
        return {_as_literal(key): _as_literal(item) for key, item in value.items()}
    return _plain(value)["text"]


def _without_literal(fields: dict[str, Any]) -> dict[str, Any]:
    return {"text": fields["text"]} if isinstance(fields.get("literal"), str) else fields


def _restored_choices(values: list[Any]) -> list[Any]:
    choices = [
        (ast.literal_eval(one["literal"]) if "literal" in one else one["text"]) if isinstance(one, dict) else one
        for one in values
    ]
    counts = Counter(map(repr, choices))  # Two lambdas, say, read the same.
    return [f"{choice} ({index})" if counts[repr(choice)] > 1 else choice for index, choice in enumerate(choices)]
