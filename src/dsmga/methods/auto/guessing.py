"""Find terms without searching: try those that a new term suggests, at one evaluation each."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from dsmga.arrays import Ints
from dsmga.methods.auto.probe import Probe
from dsmga.methods.base import Step
from dsmga.model.polynomial import MAX_ORDER, Key, literal

Kind = tuple[str, int, bool]

_WORTHWHILE = 0.2
"""A search costs about five evaluations more than a guess, so a rarer kind of guess does not pay."""
_MEMORY = 0.97


class Guesser:
    """Keeps a fading hit rate for each kind of guess, and makes only the guesses whose kind pays."""

    def __init__(self, probe: Probe, sizes: Ints) -> None:
        self._probe, self._sizes = probe, sizes.tolist()
        self._records: defaultdict[Kind, list[float]] = defaultdict(lambda: [1.0, 1.5])
        self._declined: dict[Key, Kind] = {}
        self._claimed: set[Key] = set()

    def follow(self, found: Key) -> Step[None]:
        """Given a term that a search found, measure what it suggests, and what those suggest, smallest first."""
        if (kind := self._declined.pop(found, None)) is not None:
            self._note(kind, hit=True)
        queue = sorted((len(key), key, way) for key, way in self._suggestions(found, searched=True))
        while queue:
            _, key, way = heapq.heappop(queue)
            if key in self._claimed or key in self._probe.model.measured:
                continue
            kind = way, len(key), self._all_faces_are_terms(key)
            hits, tries = self._records[kind]
            if hits < _WORTHWHILE * tries:
                self._declined[key] = kind
                continue
            self._claimed.add(key)
            hit = bool((yield from self._probe.measure([key])))
            self._note(kind, hit)
            if hit:
                for suggested, how in self._suggestions(key, searched=False):
                    heapq.heappush(queue, (len(suggested), suggested, how))

    def _note(self, kind: Kind, hit: bool) -> None:
        record = self._records[kind]
        record[:] = _MEMORY * record[0] + hit, _MEMORY * record[1] + 1

    def _suggestions(self, key: Key, searched: bool) -> Iterator[tuple[Key, str]]:
        base, neighbours = self._probe.model.base, self._probe.graph.neighbours
        for at, one in enumerate(key if len(key) > 1 else ()):
            face = key[:at] + key[at + 1 :]
            if len(face) > 1:
                yield face, "part of a found term" if searched else "part"
            for choice in range(self._sizes[one >> 8]):
                if choice != base.item(one >> 8) and choice != one & 255:
                    yield (*key[:at], literal(one >> 8, choice), *key[at + 1 :]), "other choice"
        if 1 < len(key) < MAX_ORDER:
            for variable in set.intersection(*(neighbours[one >> 8] for one in key)):
                for choice in range(self._sizes[variable]):
                    if choice != base.item(variable):
                        yield tuple(sorted((*key, literal(variable, choice)))), "common neighbour"

    def _all_faces_are_terms(self, key: Key) -> bool:
        terms = self._probe.model.terms
        return all(key[:at] + key[at + 1 :] in terms for at in range(len(key)))
