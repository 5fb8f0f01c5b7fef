"""Track down the missing terms behind a wrong prediction, by bisection weighted with learned odds."""

import math
from collections.abc import Callable

import numpy as np

from dsmga.arrays import Flags, Floats, Ints
from dsmga.methods.auto.guessing import Guesser
from dsmga.methods.auto.probe import Probe, Test
from dsmga.methods.base import Step
from dsmga.model.graph import RELATIONS, UNRELATED
from dsmga.model.odds import Odds, even_split
from dsmga.model.polynomial import MAX_ORDER, Key, key_of

_LIKELY = 0.02
_MOST_FAILURES = 2
_SHARES = np.array([-1e-3, 1e-3, 0.999, 1.001, 1.999, 2.001])
_NEGLIGIBLE_DOUBT = 0.2
_DEPTHS, _DEGREES, _LEANINGS, _PLACES = 4, 14, 7, 8
# Where each family of features begins. Each but the degree is kept apart by how much of the term is known.
_RELATION = 0
_DEGREE = _RELATION + _DEPTHS * RELATIONS
_CLEARED = _DEGREE + _DEGREES
_LEANING = _CLEARED + _DEPTHS * 2
_PLACE = _LEANING + 2 * _LEANINGS
_FEATURES = _PLACE + _DEPTHS * _PLACES


class Isolator:
    """Explains a wrong test by terms with one given variable in them."""

    def __init__(self, probe: Probe, guesser: Guesser, width: int) -> None:
        self._probe, self._guesser, self._width = probe, guesser, width
        self._odds = Odds(_FEATURES)
        related = np.flatnonzero(np.arange(_DEPTHS * RELATIONS) % RELATIONS != UNRELATED)
        self._odds.log_weights[_RELATION + related] = 1.0
        self._odds.log_weights[_CLEARED + 1] = -2.0
        # For each order: how often a term was complete there, and how often it got there.
        self._complete = [[1.0, 2.0] for _ in range(MAX_ORDER + 1)]
        self._doubt, self._retractions = 0.3, 0
        self.overflows = 0
        """How many terms turned out larger than `MAX_ORDER`."""

    def explain(self, tests: list[Test], variable: int, restore: Callable[[], Step[None]]) -> Step[bool]:
        """Add terms until all tests are predicted, as they were without `variable`. Each lies within the one before.

        Say whether that succeeded.
        """
        # Ever smaller wrong tests. They outlive one term, as does what right tests have cleared.
        wrong = tests[0]
        nested, cleared = list(tests), np.zeros(len(wrong.genes), np.bool_)
        places = np.zeros(len(wrong.genes), np.int64)
        places[wrong.variables] = np.arange(len(wrong.variables))
        while nested:
            if not self._probe.is_wrong(nested[-1]):
                cleared[nested.pop().variables] = True
                continue
            before, tests_before = self._probe.model.version, self._probe.tests
            key = yield from self._isolate(nested, variable, cleared, places)
            if key is not None and (key := (yield from self._confirm(key))):
                yield from self._guesser.follow(key, (self._probe.tests - tests_before) // self._width)
                yield from restore()
            if self._probe.model.version == before:
                return False
        return True

    def _isolate(self, nested: list[Test], variable: int, cleared: Flags, places: Ints) -> Step[Key | None]:
        """Grow a set of needed variables: each is the end of the shortest wrong prefix of those still suspected."""
        probe, source = self._probe, nested[-1].genes
        needed, suspects = [variable], nested[-1].variables[nested[-1].variables != variable]
        version = probe.model.version
        error = nested[-1].score - probe.model.predict(source)
        while len(suspects):
            members = np.array(needed)
            suspects, features, chances = self._rank(members, suspects, cleared, places, error)
            done, reached = self._complete[len(needed)]
            complete = 0.0 if key_of(needed, source) in probe.model.measured else done / reached
            by_length = np.concatenate(([complete], (1 - complete) * chances))
            lineup = np.concatenate((members, suspects))
            low, high, usable, failures = int(complete == 0), len(suspects), np.ones(len(by_length)), 0
            while low < high:
                if (cut := even_split(by_length, low, high, usable)) < 0:
                    return key_of(needed, source) if low == 0 else None
                test = yield from probe.test(lineup[: len(needed) + cut], source)
                if not math.isfinite(test.score):
                    usable[cut], failures = 0, failures + 1
                    if failures > _MOST_FAILURES:
                        return None
                    continue
                if probe.model.version != version and not probe.is_wrong(nested[-1]):
                    return None  # A search beside this one found the term first.
                if probe.is_wrong(test):
                    nested.append(test)
                    high = cut
                else:
                    cleared[suspects[:cut]] = True
                    low = cut + 1
            if complete:
                self._complete[len(needed)] = [0.99 * done + (high == 0), 0.99 * reached + 1]
            if high == 0:
                break
            if len(needed) == MAX_ORDER:
                self.overflows += 1
                return None
            self._odds.learn(features, chances, high - 1)
            needed.append(suspects.item(high - 1))
            suspects = suspects[: high - 1]
        return key_of(needed, source)

    def _confirm(self, key: Key) -> Step[Key | None]:
        """Add a term. Variables can seem needed because unknown terms cancel: check that while it keeps happening."""
        model = self._probe.model
        self._doubt = max(0.9 * self._doubt, float(model.retractions > self._retractions))
        self._retractions = model.retractions

        def doubted(whole: Key, part: Key) -> bool:
            return (len(part) == 1 and len(whole) == 2) or self._doubt > _NEGLIGIBLE_DOUBT

        term = yield from self._probe.measure_core(key, doubted)
        if term and term != key:
            self._doubt = 1.0
        return term

    def _rank(self, members: Ints, suspects: Ints, cleared: Flags, places: Ints, error: float) -> tuple[Ints, Ints, Floats]:
        """Return the suspects with the likeliest first, their features, and each one's chance to end the prefix."""
        graph, depth = self._probe.graph, min(len(members), _DEPTHS) - 1
        features = np.empty((len(suspects), 5), np.int64)
        relations = graph.relations(members, suspects)
        features[:, 0] = relations + (_RELATION + depth * RELATIONS)
        features[:, 1] = np.minimum(graph.degrees[suspects], _DEGREES - 1) + _DEGREE
        features[:, 2] = cleared[suspects] + (_CLEARED + depth * 2)
        # How much of the error a pair with each suspect would explain, if that pair made its leaning zero.
        shares = -2 * self._probe.model.variable_leanings[suspects] / error
        features[:, 3] = np.searchsorted(_SHARES, shares) + (_LEANING + _LEANINGS * (depth > 0))
        features[:, 4] = _PLACE
        alone = self._odds.chances(features)
        # Only likely suspects jump the queue. The sweep's own prefixes are known to be right, whereas another
        # subset may uncover terms that cancelled in them, and so mislead the search.
        likely = (alone > _LIKELY) & (relations != UNRELATED)
        order = np.lexsort((places[suspects], -alone * likely))
        features, alone = features[order], alone[order]
        # The last of several needed variables tends to come late, and the first of several terms early.
        ahead = np.minimum((alone.cumsum() - alone) * _PLACES, _PLACES - 1).astype(np.int64)
        features[:, 4] = ahead + (_PLACE + depth * _PLACES)
        return suspects[order], features, self._odds.chances(features)
