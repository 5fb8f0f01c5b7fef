"""Turn typed records into JSON values and back. The type hints are the format, so a new field needs no code here."""

import inspect
import math
from collections.abc import Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from dsmga.messages import unknown

_SCALARS = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}
_NOT_FINITE = ("nan", "inf", "-inf")
_STORED_APART = ("lazy_estimate",)


def encode(value: Any, hint: Any) -> Any:
    """Return plain JSON values: a record becomes an object, and a mapping a list of pairs.

    >>> encode({(0, 1): math.inf}, Mapping[tuple[int, ...], float])
    [[[0, 1], 'inf']]
    """
    if value is None:
        return None
    if hint is float:
        return float(value) if math.isfinite(value) else str(float(value))
    if hint in _SCALARS:
        return hint(value)
    origin, arguments = _parts(hint)
    if origin is Literal:
        return value
    if origin in (Union, UnionType):
        return encode(value, _member(hint, isinstance(value, tuple)))
    if origin is Mapping:
        return [[encode(key, arguments[0]), encode(item, arguments[1])] for key, item in value.items()]
    if origin is tuple:
        return [encode(*pair) for pair in zip(value, _item_hints(hint, len(value)), strict=True)]
    return {name: encode(getattr(value, name), field) for name, field in _fields(hint).items()}


def decode(value: Any, hint: Any, where: str) -> Any:
    """Undo `encode`, or raise a ValueError that says where the value departs from `hint`.

    >>> decode([1, "2"], tuple[int, ...], "bus")
    Traceback (most recent call last):
    ValueError: bus[1] is '2', but must be a whole number.
    """
    if hint in _SCALARS:
        if hint is float and (value in _NOT_FINITE or (type(value) is int and abs(value) < 1e308)):
            return float(value)
        if hint is int and type(value) is float and value.is_integer():
            return int(value)
        _expect(type(value) is hint, value, where, _SCALARS[hint])
        return value
    origin, arguments = _parts(hint)
    if origin is Literal:
        _expect(value in arguments, value, where, f"one of {', '.join(map(repr, arguments))}")
        return value
    if origin in (Union, UnionType):
        absent = value is None and NoneType in arguments
        return None if absent else decode(value, _member(hint, isinstance(value, list)), where)
    if origin is Mapping:
        return dict(decode(value, tuple[tuple[arguments], ...], where))  # type: ignore[valid-type]
    if origin is tuple:
        _expect(isinstance(value, list), value, where, "a list")
        hints = _item_hints(hint, len(value))
        _expect(len(value) == len(hints), value, where, f"a list of {len(hints)}")
        return tuple(decode(item, hints[at], f"{where}[{at}]") for at, item in enumerate(value))
    return _decode_record(value, hint, where)


def _decode_record(value: Any, record: type, where: str) -> Any:
    fields = _fields(record)
    _expect(isinstance(value, dict), value, where, "an object")
    if strangers := value.keys() - fields.keys():
        raise ValueError(f"{where} has a field too many. {unknown('field', min(strangers)[:60], fields)}")
    if missing := _required(record) - value.keys():
        raise ValueError(f"{where} lacks the field {min(missing)!r}.")
    return record(**{name: decode(item, fields[name], f"{where}.{name}") for name, item in value.items()})


def _expect(holds: bool, value: Any, where: str, wanted: str) -> None:
    if not holds:
        raise ValueError(f"{where} is {value!r:.60}, but must be {wanted}.")


@cache
def _parts(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(hint), get_args(hint)


def _member(union: Any, is_sequence: bool) -> Any:
    """Besides None, a union holds one type, or a tuple and a record."""
    members = [argument for argument in _parts(union)[1] if argument is not NoneType]
    return next((one for one in members if (_parts(one)[0] is tuple) == is_sequence), members[0])


def _item_hints(hint: Any, length: int) -> tuple[Any, ...]:
    arguments = _parts(hint)[1]
    return arguments[:1] * length if arguments[-1] is ... else arguments


@cache
def _fields(record: type) -> dict[str, Any]:
    hints = get_type_hints(record)
    return {name: hints[name] for name in inspect.signature(record).parameters if name not in _STORED_APART}


@cache
def _required(record: type) -> set[str]:
    return {name for name, field in inspect.signature(record).parameters.items() if field.default is field.empty}
