"""What a journal remembers of a run's space and method, as plain JSON values."""

import dataclasses
import json
import re
import shlex
from typing import Any

import numpy as np

from dsmga.messages import listing
from dsmga.methods import NAMES, Method, resolve
from dsmga.result import Direction
from dsmga.space import Space, Variable
from dsmga.space.variables import Choice, Int, Real


def describe_run(space: Space, direction: Direction, command: dict[str, Any] | None) -> dict[str, Any]:
    """Return all that must stay the same for stored scores to mean the same."""
    variables: Any = len(space)
    if space.variables is not None:
        variables = {name: _described(variable) for name, variable in space.variables.items()}
    return {"space": variables, "direction": direction, "command": command}


def difference(stored: dict[str, Any], current: dict[str, Any]) -> str | None:
    """Say how a run differs from the one that a journal holds, if it does."""
    if stored["direction"] != current["direction"]:
        return f"its direction is {stored['direction']}, not {current['direction']}"
    if json.dumps(stored["space"]) != json.dumps(current["space"]):
        return f"the space has changed: {_space_difference(stored['space'], current['space'])}"
    was, now = stored["command"], current["command"]
    if was == now:
        return None
    if was is None:
        return "its objective is a Python function"
    if now is None or was["arguments"] != now["arguments"]:
        return f"the command has changed: it was `{shlex.join(was['arguments'])}`"
    if was["score"] != now["score"]:
        return f"the score has changed: it was {was['score']}"
    return "the space has changed: its values reach the command in another form"


def same(first: Any, second: Any) -> bool:
    """Whether two plain values are equal, if NaN is taken to equal itself."""
    return bool(first == second) or json.dumps(first) == json.dumps(second)


def restore_space(stored: Any) -> Space:
    """Return a space that prints like the original. Choices that are not plain values come back as text."""
    if not isinstance(stored, dict):
        return Space(stored)
    return Space({name: _restored(variable) for name, variable in stored.items()})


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
    choices = list(map(_plain, variable.choices))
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


def _restored_choices(values: list[Any]) -> list[Any]:
    choices = [value["text"] if isinstance(value, dict) else value for value in values]
    if len(set(map(repr, choices))) < len(choices):  # Two lambdas, say, read the same.
        return [f"{choice} ({index})" for index, choice in enumerate(choices)]
    return choices


def _space_difference(was: Any, now: Any) -> str:
    if not isinstance(was, dict) or not isinstance(now, dict):
        before, after = ("named choices" if isinstance(space, dict) else f"{space:,} bits" for space in (was, now))
        return f"it had {before}, and now has {after}"
    if added := [name for name in now if name not in was]:
        return f"it lacked {listing(map(repr, added))}"
    if removed := [name for name in was if name not in now]:
        return f"it also had {listing(map(repr, removed))}"
    for name, choices in was.items():
        if json.dumps(choices) != json.dumps(now[name]):
            if isinstance(choices, dict):
                return f"{name!r} was {_restored(choices)!r:.200}"
            return f"the choices of {name!r} were {json.dumps(choices):.200}"
    return f"its variables were in the order {listing(was)}"
