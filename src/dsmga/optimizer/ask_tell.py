"""The `Optimizer` class."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from dsmga.archive import FAILED, Archive
from dsmga.arrays import Genes
from dsmga.messages import counted, unknown
from dsmga.methods import resolve
from dsmga.methods.base import BATCH_CELLS, HEARTBEAT, Context, Method, Step
from dsmga.methods.campaign import Campaign
from dsmga.methods.sampling import at_varied_density
from dsmga.optimizer.checks import checked_count, checked_scores
from dsmga.optimizer.requests import OpenBatch, Request
from dsmga.optimizer.stopping import REJECTIONS_IN_A_ROW, Ending, Limits
from dsmga.result import Direction, Result, Stop
from dsmga.space import Candidates, Space, SpaceLike, count_candidates
from dsmga.structure import Structure
from dsmga.structure.matching import align

_SIGNS = {"maximize": 1.0, "minimize": -1.0}
_SPARE_TRIES = 200


class Optimizer:
    """A search whose loop is yours: ask for candidates, score them anywhere, and tell the scores.

    The keywords are those of `maximize`.

    Examples
    --------
    >>> optimizer = Optimizer(12, direction="maximize", target=12, rng=0)
    >>> while not optimizer.done:
    ...     candidates = optimizer.ask()
    ...     optimizer.tell(candidates, candidates.sum(axis=1))
    >>> optimizer.result.fun
    12.0
    """

    def __init__(
        self,
        space: SpaceLike | Space,
        direction: Direction = "maximize",
        *,
        method: str | Method = "auto",
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        target: float | None = None,
        rng: int | np.random.Generator | None = None,
        batch_size: int | None = None,
        x0: Any = None,
        structure: Any = None,
        feasible: Callable[[Any], bool] | None = None,
        noisy: bool | None = None,
        explain: bool = True,
    ) -> None:
        if direction not in _SIGNS:
            raise ValueError(unknown("direction", direction, _SIGNS))
        if feasible is not None and not callable(feasible):
            raise TypeError(f"feasible is {feasible!r}. Pass a function that takes a candidate and returns a bool.")
        self.space = space if isinstance(space, Space) else Space(space)
        self.direction, self._sign = direction, _SIGNS[direction]
        self.method = resolve(method)
        self.limits = Limits(max_evaluations, max_seconds, target, self._sign)
        self.planned_evaluations = self.limits.evaluations
        """The budget that the method plans for. With only `max_seconds`, the first timings fix it."""
        self.archive = Archive(self.space.sizes)
        self._feasible, self._rejections = feasible, 0
        self._total = count_candidates(self.space.sizes)
        blank = Structure(self.space.names, self.space.labels)
        self._context = Context(
            sizes=self.space.sizes,
            archive=self.archive,
            blank=blank,
            width=1 if batch_size is None else checked_count("batch_size", batch_size),
            x0=None if x0 is None else self.space.encode(x0, "x0"),
            structure=None if structure is None else align(structure, blank),
            feasible=None if feasible is None else self._allows,
            until_converged=self.limits.none_given,
        )
        if feasible is not None and self._context.x0 is not None and not self._allows(self._context.x0):
            raise ValueError("x0 is not feasible. Pass a baseline that `feasible` accepts, or none.")
        self._rng, self._spare_rng = np.random.default_rng(rng).spawn(2)
        self._options = {"noisy": noisy, "explain": explain}
        self._campaign = self._new_campaign()
        self._steps: Step[str] | None = None
        self._batch = OpenBatch(HEARTBEAT, self.archive, None)
        self._in_flight: dict[bytes, int] = {}
        self._failures: dict[int, str] = {}
        self._ending: Ending | None = None
        self._fastest, self._asked_at = math.inf, 0.0

    @property
    def done(self) -> bool:
        """Whether the run has ended. Scores that are still outstanding can be told all the same."""
        self._advance()
        return self._ending is not None

    def ask(self) -> Candidates:
        """Return candidates to score: the rows of an int64 array for bits, or a list of dicts.

        With scores outstanding it returns further unseen candidates. It returns none once the run is done,
        or while the outstanding ones fill the budget or the space.
        """
        rows = [request.genes for request in self.take()]
        return self.space.decode_rows(np.array(rows, np.uint8).reshape(-1, len(self.space)))

    def tell(self, candidates: Any, scores: Any) -> None:
        """Report scores: in any order, for any part of a batch, and also for candidates that were never asked.

        NaN or None marks a failure. One candidate with one score is taken too.
        """
        if isinstance(candidates, Mapping) or (np.ndim(scores) == 0 and np.ndim(candidates[:1]) == 1):
            candidates, scores = [candidates], [scores]
        rows = [self.space.encode(one, f"Candidate {index} of tell()") for index, one in enumerate(candidates)]
        for genes, score in zip(rows, checked_scores(scores, len(rows)), strict=True):
            request = Request(self.archive.key(genes), genes)
            if self._feasible is None or request.key in self._in_flight or self._allows(genes):
                self.record(request, score)
            else:
                self.record(request, math.nan, "The candidate is not feasible.")

    @property
    def result(self) -> Result:
        """The best so far. Reading it never scores anything."""
        answer, archive = self._campaign.answer(), self.archive
        stop, message = self._ending or ("running", "The run is still going.")
        regular = self.limits.target is None and stop in ("budget", "time", "exhausted", "converged")
        if self.limits.target is not None and stop not in ("target", "running"):
            message += " The target was not met."
        if answer is None and stop not in ("running", "failures", "infeasible"):
            message += " Every evaluation failed." if len(archive) else " Nothing was scored."
        return Result(
            x=None if answer is None else self.space.decode(answer.genes),
            fun=math.nan if answer is None else self._sign * answer.score + 0.0,
            fun_error=0.0 if answer is None else answer.error,
            nfev=len(archive),
            success=answer is not None and (stop == "target" or regular),
            stop=stop,
            message=message,
            direction=self.direction,
            history=np.where(archive.scores == FAILED, np.nan, self._sign * archive.scores + 0.0),
            failures=dict(self._failures),
            _structure=self._structure if stop == "running" else self._structure(),
        )

    # `take`, `record` and `stop` are ask and tell in genes, for the loops inside this package.

    def take(self, most: int | None = None) -> list[Request]:
        """Return up to `most` evaluations to make."""
        self._advance()
        if self._ending:
            return []
        room = most or max(self._context.width, BATCH_CELLS // len(self.space))
        if self.limits.evaluations is not None:
            room = min(room, self.limits.evaluations - len(self.archive) - sum(self._in_flight.values()))
        requests: list[Request] = []
        while len(requests) < room and (request := self._batch.pop(self._in_flight)):
            self._in_flight[request.key] = self._in_flight.get(request.key, 0) + 1
            requests.append(request)
        self._asked_at = time.monotonic()
        return requests or self._spares(min(room, self._context.width))

    def record(self, request: Request, score: float, cause: str | None = None) -> None:
        """Count one evaluation. `score` has the user's sign; NaN is a failure, which `cause` describes."""
        key, gain = request.key, self._sign * score
        if not gain > FAILED:
            gain = FAILED
            self._failures[len(self.archive)] = cause or f"The objective returned {score}."
        self.archive.add(key, request.genes, gain)
        self._batch.fill(key, gain)
        if (flying := self._in_flight.pop(key, 0)) > 1:
            self._in_flight[key] = flying - 1
        if flying and self.planned_evaluations is None and self.limits.seconds is not None:
            self._fastest = min(self._fastest, time.monotonic() - self._asked_at)
        self._ending = self._goal_reached(gain) or self._ending or self._limit_reached()

    @property
    def ended(self) -> bool:
        """Like `done`, but without letting the method work out its next batch."""
        return self._ending is not None

    def stop(self, reason: Stop, message: str) -> None:
        """End the run, unless it has ended."""
        self._ending = self._ending or (reason, message)

    def _advance(self) -> None:
        """Run the method until it wants a score that the cache lacks, or the run ends."""
        self._ending = self._ending or self._limit_reached()
        while not self._ending and not self._batch.waiting:
            try:
                if self._steps is None:
                    self._campaign = self._new_campaign()
                    self._steps = self._campaign.run()
                    batch = next(self._steps)
                else:
                    batch = self._steps.send(np.array(self._batch.scores))
                self._batch = OpenBatch(batch, self.archive, self._context.feasible)
            except StopIteration as end:
                self._ending = ("exhausted" if self._campaign.exhausted else "converged"), end.value
            except BaseException:
                self._steps = None  # The generator is dead; a later ask starts anew from the archive.
                raise
            if not self._batch.waiting:
                self._ending = self._ending or self._limit_reached()

    def _new_campaign(self) -> Campaign:
        return Campaign(self._context, self._rng, self.method.start, plan=self._plan, **self._options)  # type: ignore[arg-type]

    def _plan(self) -> int | None:
        if self.planned_evaluations is None and self.limits.seconds is not None and self._fastest < math.inf:
            rounds = (self.limits.deadline - time.monotonic()) / max(self._fastest, 1e-5)
            self.planned_evaluations = len(self.archive) + max(1, int(min(rounds, 1e12))) * self._context.width
        return self.planned_evaluations

    def _goal_reached(self, gain: float) -> Ending | None:
        if self.limits.target is not None and gain >= self.limits.target and gain > FAILED:
            return "target", "Met the target."
        if gain == math.inf:
            return "target", "An infinite score cannot be beaten."
        if self.archive.distinct >= self._total and self.archive.best is not None:
            if self._ending is None or self._ending[0] != "target":
                return "exhausted", f"Scored all {counted(int(self._total), 'candidate')}, so the best is optimal."
        return None

    def _limit_reached(self) -> Ending | None:
        archive = self.archive
        if archive.best is None and len(archive) >= min(self.limits.failures, self._total):
            cause = self._failures[len(archive) - 1]
            return "failures", f"Stopped, because all {counted(len(archive), 'evaluation')} failed. The last: {cause}"
        if self._rejections >= REJECTIONS_IN_A_ROW:
            advice = "" if len(archive) else " Pass a feasible x0 to start from."
            return (
                "infeasible",
                f"Stopped, because {REJECTIONS_IN_A_ROW:,} candidates in a row were not feasible.{advice}",
            )
        return self.limits.spent(len(archive))

    def _allows(self, genes: Genes) -> bool:
        allowed = self._feasible is None or bool(self._feasible(self.space.decode(genes)))
        self._rejections = 0 if allowed else self._rejections + 1
        return allowed

    def _spares(self, count: int) -> list[Request]:
        """Return unseen candidates for a caller who asks again while the method still waits."""
        requests: list[Request] = []
        for _ in range(_SPARE_TRIES * count):
            genes = at_varied_density(self._context, self._spare_rng)
            key = self.archive.key(genes)
            if key not in self._in_flight and self.archive.lookup(key) is None and self._allows(genes):
                self._in_flight[key] = 1
                requests.append(Request(key, genes))
                if len(requests) == count:
                    break
        return requests

    def _structure(self) -> Structure:
        structure = self._campaign.structure()
        return structure if self._sign > 0 else structure.negated()
