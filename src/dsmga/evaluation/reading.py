"""The result that a journal holds, without its objective."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from dsmga.evaluation.database import open_to_read
from dsmga.evaluation.identity import restore_space
from dsmga.evaluation.journal import Journal, Packing
from dsmga.result import Result
from dsmga.space import Space
from dsmga.structure import Structure
from dsmga.structure.storage import from_document


def read_result(path: str | PathLike[str]) -> Result:
    """Return the result of the run in a journal, also of one that is still going or was killed.

    Such a run has every score so far, and the structure as it stood a moment before.
    Nothing is scored, and the journal is not changed.
    """
    with open_to_read(Path(path)) as database:
        return stored_result(Journal(Path(path), database))


def stored_result(journal: Journal, space: Space | None = None) -> Result:
    """`space` is the run's own, where that is at hand."""
    if (run := journal.fact("run")) is None:
        raise ValueError(f"{journal.path} holds no run yet.")
    space, direction = restore_space(run["space"]) if space is None else space, run["direction"]
    sign = {"maximize": 1.0, "minimize": -1.0}[direction]
    history: list[float] = []
    failures: dict[int, str] = {}
    best, best_gain = None, -np.inf
    for entry in journal.entries():
        score, cause = entry.outcome
        if sign * score > best_gain:
            best, best_gain = entry.packed, sign * score
        elif not sign * score > -np.inf:
            failures[len(history)] = cause or f"The objective returned {score}."
        history.append(np.nan if len(history) in failures else score)
    result = Result(
        x=None if best is None else space.decode(Packing(space, journal.path).unpack(best)),
        fun=np.nan if best is None else sign * best_gain + 0.0,
        fun_error=0.0,
        nfev=len(history),
        success=False,
        stop="running",
        message="The run is still going, or was killed.",
        direction=direction,
        history=np.array(history, np.float64),
        failures=failures,
        _structure=Structure(space.names, space.labels),
    )
    if (snapshot := journal.fact("result")) is None:
        return result
    result._structure = from_document(snapshot["structure"], str(journal.path))
    current = snapshot["nfev"] == result.nfev and snapshot["stop"] != "running"
    if current:
        result.success, result.stop, result.message = snapshot["success"], snapshot["stop"], snapshot["message"]
    # An older answer stands if it is as good, and under noise its mean is better than the luckiest draw.
    if snapshot["genes"] is not None and (current or snapshot["fun_error"] or snapshot["fun"] == result.fun):
        result.x = space.decode(np.array(snapshot["genes"], np.uint8))
        result.fun, result.fun_error = float(snapshot["fun"]), float(snapshot["fun_error"])
    else:  # What was measured around another candidate does not explain this one.
        result._structure = replace(result.structure, explanation=None)
    return result
