"""Which variables were changed and showed nothing, anywhere in a run."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from dsmga.archive import FAILED, Archive
from dsmga.arrays import Flags, Genes, Ints
from dsmga.methods.base import Context
from dsmga.methods.sampling import flipped
from dsmga.optimizer.explanation.squares import hash_weights
from dsmga.rounding import Rounding

_MOST_ROUNDS = 32
_WITNESSES_A_ROUND = 64
_RIVALS = 1_000
_BY_CHANCE = 2.5
"""Deviations."""
_FEASIBILITY_TESTS = 20_000


class _Classes(NamedTuple):
    """The evaluations whose candidate agrees with another one in everything but the suspects."""

    members: Ints
    leaders: Ints
    """For each member, the first evaluation of its class."""


def irrelevant(context: Context, suspects: Iterable[int]) -> tuple[int, ...]:
    """Return those suspects of which every choice was scored, and whose changes never moved a score or failed."""
    archive, sizes, idle, rounding = context.archive, context.levels, _movable(context, suspects), context.rounding()
    for _ in range(_MOST_ROUNDS):
        if not idle.any():
            break
        classes = _classes(archive, idle)
        if (blamed := _blamed(archive, classes, rounding)).size:
            idle[blamed] = False
        else:
            return tuple(np.flatnonzero(idle & (_choices_tried(archive, classes, sizes) == sizes)).tolist())
    return ()


def without_consequence(context: Context, suspects: Iterable[int]) -> tuple[int, ...]:
    """Return those suspects of which every choice was scored, and none failed more often than chance explains."""
    archive, sizes, idle = context.archive, context.levels, _movable(context, suspects)
    if not idle.any():
        return ()
    counts, failed = np.zeros((2, len(sizes), sizes.max())), archive.scores == FAILED
    for part, rows in archive.in_chunks(np.arange(len(archive))):
        np.add.at(counts, (failed[part, None].astype(int), np.flatnonzero(idle), rows[:, idle]), 1)
    expected = counts.sum(axis=0) * failed.mean()
    blamed = (counts[1] - expected > _BY_CHANCE * np.sqrt(expected / 2)).any(axis=1)
    return tuple(np.flatnonzero(idle & ~blamed & (np.count_nonzero(counts[0], axis=1) == sizes)).tolist())


def _movable(context: Context, suspects: Iterable[int]) -> Flags:
    idle = np.zeros(len(context.sizes), np.bool_)
    idle[list(suspects)] = True
    idle &= context.sizes > 1
    idle[list(context.scales)] = False  # No run scores every value of a range.
    if context.feasible is not None and idle.any():
        idle &= _free_to_change(context, context.feasible, idle)
    return idle


def _classes(archive: Archive, idle: Flags) -> _Classes:
    indices, weights = archive.first_evaluations(), hash_weights(len(idle))[~idle]
    hashes = np.concatenate([rows[:, ~idle].astype(np.uint64) @ weights for _, rows in archive.in_chunks(indices)])
    _, firsts, labels, counts = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    shared = counts[labels] > 1
    return _Classes(indices[shared], indices[firsts[labels[shared]]])


def _blamed(archive: Archive, classes: _Classes, rounding: Rounding) -> Ints:
    """Within a class all scores must agree. Where they don't, blame the fewest variables that set two apart."""
    scores, (members, leaders) = archive.scores, classes
    witnesses: list[Ints] = []
    for at in np.flatnonzero(scores[members] != scores[leaders]).tolist():
        if rounding.differ(score := scores.item(members[at]), scores.item(leaders[at])):
            peers = members[leaders == leaders[at]]
            rivals = peers[scores[peers] != score]
            rivals = rivals[np.argsort(np.abs(rivals - members[at]))[:_RIVALS]].tolist()
            rivals = [leaders[at], *(rival for rival in rivals if rounding.differ(score, scores.item(rival)))]
            differences = archive.rows(rivals) != archive.row(members[at])
            witnesses.append(np.flatnonzero(differences[differences.sum(axis=1).argmin()]))
            if len(witnesses) == _WITNESSES_A_ROUND:
                break
    # A wider difference may be explained by a narrower one, so it waits for the next round.
    fewest = min(map(len, witnesses), default=0)
    return np.array([variable for witness in witnesses if len(witness) == fewest for variable in witness], np.int64)


def _choices_tried(archive: Archive, classes: _Classes, sizes: Ints) -> Ints:
    """Count each variable's choices that were scored beside another of its choices."""
    scored = archive.scores[classes.members] > FAILED
    seen, leaders = np.zeros((len(sizes), sizes.max()), np.bool_), classes.leaders[scored]
    for part, rows in archive.in_chunks(classes.members[scored]):
        others = archive.rows(leaders[part].tolist())
        variables = np.nonzero(changed := rows != others)[1]
        seen[variables, rows[changed]] = seen[variables, others[changed]] = True
    return seen.sum(axis=1)


def _free_to_change(context: Context, feasible: Callable[[Genes], bool], idle: Flags) -> Flags:
    """The archive holds no infeasible candidates, so try the changes on scored ones. That costs no evaluation."""
    archive, free = context.archive, idle.copy()
    scored = np.flatnonzero(archive.scores > FAILED)
    stride = 1 + len(scored) * int((context.sizes[idle] - 1).sum()) // _FEASIBILITY_TESTS
    for genes in archive.rows([archive.best or 0, *scored[::stride].tolist()]):
        for variable in np.flatnonzero(free).tolist():
            others = (choice for choice in range(context.sizes[variable]) if choice != genes[variable])
            free[variable] = all(feasible(flipped(genes, [(variable, choice)])) for choice in others)
    return free
