"""The flags that name scores and limits."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from dsmga.result import Direction

_DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(("min", "minimize", "minimise"), "minimize"),
    **dict.fromkeys(("max", "maximize", "maximise"), "maximize"),
}


def score_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--score` and `--limit`, which the command's function receives as `scores` and `limits`."""
    score = click.option(
        "--score",
        "scores",
        multiple=True,
        metavar="NAME[:min|:max]",
        help="The metric to optimise. Give two or three for their Pareto front.",
    )
    limit = click.option(
        "--limit", "limits", multiple=True, metavar="EXPRESSION", help="A further constraint, such as 'ms <= 50'."
    )
    return score(limit(command))


def parsed_scores(texts: Iterable[str], direction: Direction | None) -> dict[str, Direction] | None:
    """Return the `score` keyword. A name without a direction of its own has `direction`.

    >>> parsed_scores(["size,speed:max"], "minimize")
    {'size': 'minimize', 'speed': 'maximize'}
    """
    scores: dict[str, Direction] = {}
    for text in [part.strip() for given in texts for part in given.split(",")]:
        name, _, suffix = text.replace("=", ":").rpartition(":")
        name, own = (
            (text[: len(name)], _DIRECTIONS[suffix.lower()]) if suffix.lower() in _DIRECTIONS else (text, direction)
        )
        if not name or name in scores:
            raise click.UsageError("Give --score each metric's name once, as in --score size --score speed:max.")
        if own is None:
            raise click.UsageError(f"Say which values of {name} are better: write {name}:min or {name}:max.")
        scores[name] = own
    return scores or None
