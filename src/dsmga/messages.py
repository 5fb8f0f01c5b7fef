"""Wording that error messages and summaries share."""

import difflib
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that a name is unknown, and offer its near matches or else the known names.

    >>> unknown("method", "piramid", ["auto", "pyramid"])
    "Unknown method 'piramid'. Did you mean 'pyramid'?"
    """
    names = list(known)
    if near := difflib.get_close_matches(str(name), names):
        return f"Unknown {kind} {name!r}. Did you mean {' or '.join(map(repr, near))}?"
    return f"Unknown {kind} {name!r}. Choose from {listing(map(repr, names))}."


def listing(items: Iterable[str], most: int = 12) -> str:
    """Join items with commas, and count those past the first `most`.

    >>> listing("abcde", most=3)
    'a, b, c and 2 more'
    """
    words = list(items)
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def counted(count: int, noun: str) -> str:
    """Write a count with its noun.

    >>> counted(1, "group"), counted(1200, "group")
    ('1 group', '1,200 groups')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {module.partition('.')[0]}, which comes with dsmga's {extra!r} extra. "
            f'In your copy of dsmga, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
