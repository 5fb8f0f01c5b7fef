"""Turn the scores around a solution into effects and interactions. Nothing here costs an evaluation."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes
from dsmga.linkage.pairs import Change, Rule, Square, interaction_of
from dsmga.methods.repeats import finite_samples
from dsmga.optimizer.explanation.surroundings import Flip, Reading, Surroundings
from dsmga.optimizer.results import Answer
from dsmga.structure import Effect, Explanation, Interaction

_MOST_LOOKUPS = 20_000


def in_order_of_importance(flips: list[Flip]) -> Iterator[tuple[Flip, Flip]]:
    """Yield all pairs among the first two flips, then among the first three, and so on."""
    return ((earlier, flip) for position, flip in enumerate(flips) for earlier in flips[:position])


class Findings:
    """The effects of the single flips that have a score, and on request the interactions between them."""

    def __init__(self, around: Surroundings, order: Iterable[int]) -> None:
        self._around = around
        self._centre = around.at() or Reading(FAILED)
        self._singles = {flip: found for flip in around.flips(order, _MOST_LOOKUPS) if (found := around.at(flip))}
        scored = {flip: single for flip, single in self._singles.items() if single.mean > FAILED}
        self._errors = around.clear_effects(self._centre, scored)
        self.effects: list[Effect] = []
        self.inert: list[Flip] = []
        self.required: list[int] = []
        tested: dict[int, list[Flip]] = defaultdict(list)
        for flip in self._singles:
            tested[flip[0]].append(flip)
        for variable, flips in tested.items():
            self._classify(variable, flips)
        self.effects.sort(key=lambda effect: (-abs(effect.size), effect.variable))

    def pairs(self, breadth: int) -> list[tuple[Flip, Flip]]:
        """Return the pairs among the `breadth` variables with the largest effects, the most important first."""
        return list(in_order_of_importance(([effect[:2] for effect in self.effects] + self.inert)[:breadth]))

    def loss(self, flip: Flip) -> float:
        return self._centre.mean - self._singles[flip].mean

    def explanation(self, answer: Answer, breadth: int, *, always: bool = False) -> Explanation | None:
        """Return what was found; or None if no flip has a score, unless `always`."""
        around = self._around
        if not self._singles and len(around.variables) and not always:
            return None
        readings = ((pair, around.at(*pair)) for pair in self.pairs(breadth))
        scored = [(pair, both) for pair, both in readings if both and self._is_square(pair, both)]
        rule = around.rule(len(scored))
        judged = {
            (min(a[0], b[0]), max(a[0], b[0])): self._interaction(min(a, b), max(a, b), both, rule)
            for (a, b), both in scored
        }
        doubted = {(min(a[0], b[0]), max(a[0], b[0])) for (a, b), _ in scored if around.may_interact(a, b)}
        known = {effect.variable for effect in self.effects} | {flip[0] for flip in self.inert} | set(self.required)
        untested = tuple(variable for variable in around.variables.tolist() if variable not in known)
        baseline = around.baseline
        start = np.empty(0) if baseline is None else finite_samples(around.context.archive, baseline)
        (solution, inactive), before = self._stated(around.centre), None if baseline is None else self._stated(baseline)
        return Explanation(
            solution=solution,
            score=answer.score,
            baseline=before and before[0],
            baseline_score=float(start[0]) if len(start) else None,
            effects=tuple(self.effects),
            interactions=tuple(sorted(filter(None, judged.values()), key=lambda pair: -abs(pair.size))),
            independent=tuple(sorted(pair for pair, found in judged.items() if found is None and pair not in doubted)),
            untested=untested,
            inert=tuple(sorted(flip[0] for flip in self.inert)),
            required=tuple(sorted(self.required)),
            modelled=around.modelled,
            infeasible=tuple(variable for variable in untested if around.is_blocked(variable)),
            error=answer.error,
            gain=answer.gain,
            inactive=inactive,
            baseline_inactive=before[1] if before else (),
        )

    def _stated(self, genes: Genes) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return a candidate as the archive has it, and its inactive variables."""
        is_active = self._around.context.active
        active = np.ones(len(genes), np.bool_) if is_active is None else is_active(genes)
        return tuple((genes * active).tolist()), tuple(np.flatnonzero(~active).tolist())

    def _classify(self, variable: int, flips: list[Flip]) -> None:
        """Compare a variable's choice with the best of those that make a difference."""
        scored = [flip for flip in flips if self._singles[flip].mean > FAILED]
        if clear := [flip for flip in scored if flip in self._errors]:
            best = min(clear, key=self.loss)
            self.effects.append(Effect(*best, self.loss(best), self._errors[best]))
        elif len(scored) < len(flips):
            self.required.append(variable)
        elif len(flips) == len(self._around.alternatives(variable)):
            self.inert.append(scored[0])

    def _is_square(self, pair: tuple[Flip, Flip], both: Reading) -> bool:
        """Whether all four scores of a pair are finite, so that its interaction is a number."""
        return math.isfinite(both.mean - sum(map(self.loss, pair)))

    def _interaction(self, first: Flip, second: Flip, both: Reading, rule: Rule[Reading]) -> Interaction | None:
        kept = self._around.centre.item
        one, other = Change(first[0], kept(first[0]), first[1]), Change(second[0], kept(second[0]), second[1])
        return interaction_of(one, other, Square(self._centre, self._singles[first], self._singles[second], both), rule)
