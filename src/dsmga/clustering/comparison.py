"""Set a proposal beside today's modules, and name its groups."""

from collections import Counter
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dsmga.arrays import Group, Ints
from dsmga.clustering.wishes import element_index, may_share
from dsmga.messages import counted
from dsmga.records.clustering import CurrentModules, Move, Wishes
from dsmga.records.interfaces import homes_of, single_moves
from dsmga.records.parts import Link

_MOST_MOVES = 10

Named = dict[str, Group]


def checked_current(current: Any, names: Sequence[str]) -> Named:
    """Return today's modules by name, from any of the forms that `cluster` takes."""
    if isinstance(current, str | PathLike):
        from dsmga.sheets.current import read_current

        current = read_current(Path(current), names, None)[0]
    if not isinstance(current, Iterable):
        raise TypeError(f"current must give each element's module, such as {{'Pump': 'Water'}}, not {current!r}.")
    keyed = hasattr(current, "items")
    entries = list(current.items() if hasattr(current, "items") else enumerate(current))
    if all(isinstance(value, Iterable) and not isinstance(value, str) for _, value in entries):
        entries = [(one, key if keyed else f"Module {key + 1}") for key, group in entries for one in group]
    elif not keyed and len(entries) != len(names):
        raise ValueError(f"The matrix has {counted(len(names), 'element')}, but current has {len(entries):,}.")
    home: dict[int, str] = {}
    places = {name: index for index, name in enumerate(names)}
    for element, module in entries:
        index = element_index(element, places, "current")
        # An empty cell of a DataFrame reads "nan" or "<NA>".
        if str(module) not in ("", "None", "nan", "<NA>") and home.setdefault(index, str(module)) != str(module):
            raise ValueError(f"current puts {names[index]!r} in both {home[index]!r} and {str(module)!r}.")
    if not home:
        raise ValueError("current gives no element a module.")
    modules: dict[str, list[int]] = {}
    for index in sorted(home):
        modules.setdefault(home[index], []).append(index)
    return {name: tuple(members) for name, members in modules.items()}


def compared(current: Named, proposal: Sequence[Group], links: Sequence[Link], wishes: Wishes) -> CurrentModules:
    groups, homes = tuple(current.values()), homes_of(proposal)
    agreement = None
    if all(len(modules) == 1 for modules in homes.values()):
        pairs = [(module, min(homes[one], default=-1 - one)) for module, group in enumerate(groups) for one in group]
        agreement = adjusted_rand_index(np.array(pairs))
    return CurrentModules(tuple(current), groups, agreement, _best_moves(groups, links, wishes))


def adjusted_rand_index(labels: Ints) -> float:
    """Compare the two partitions in the columns of `labels`: 1 if they are the same, and about 0 by chance."""
    counts = (np.unique(part, axis=0, return_counts=True)[1] for part in (labels, labels[:, 0], labels[:, 1]))
    both, first, second = (float(count @ (count - 1)) for count in counts)
    by_chance = first * second / max(len(labels) * (len(labels) - 1), 1)
    return 1.0 if both == first == second else (both - by_chance) / ((first + second) / 2 - by_chance)


def _best_moves(groups: Sequence[Group], links: Sequence[Link], wishes: Wishes) -> tuple[Move, ...]:
    """Return the best move of each of the elements that gain most."""
    homes, best = homes_of(groups), dict[int, Move]()
    rounding = 1e-9 * max((abs(link.weight) for link in links), default=0)
    for move in sorted(single_moves(links, groups), key=lambda move: (-move.gain, -move.links, move)):
        if move.gain <= rounding or len(best) == _MOST_MOVES:
            break
        partners = {one for group in wishes.together if move.element in group for one in group} - {move.element}
        own = wishes._replace(apart=tuple(group for group in wishes.apart if move.element in group))
        leaves_partner = any(homes[one] & homes[move.element] for one in partners)
        if not leaves_partner and may_share(own, (*groups[move.module], move.element)):
            best.setdefault(move.element, move)
    return tuple(best.values())


def named_groups(groups: Sequence[Group], links: Sequence[Link], names: Sequence[str], current: Named) -> list[str]:
    """Name each group after the module of today that it mostly is, or else after its most linked element."""
    partners: list[list[int]] = [[] for _ in names]
    for row, column, weight in links:
        if weight > 0:
            partners[row].append(column)
            partners[column].append(row)
    today = {element: name for name, group in current.items() for element in group}
    titles: list[str] = []
    taken = {"Bus"}
    for module, group in enumerate(groups):
        inside = Counter(partner for one in group for partner in partners[one])
        centres = [names[one] for one in sorted(group, key=inside.__getitem__, reverse=True)]
        options = [f"Around {centre}" for centre in centres]
        for name, shared in Counter(today[one] for one in group if one in today).most_common(1):
            if 2 * shared > len(group):
                options = [name] * (2 * shared > len(current[name])) + [f"{name}, around {one}" for one in centres]
        titles.append(next((one for one in options if one not in taken), f"Module {module + 1}"))
        taken.add(titles[-1])
    return titles
