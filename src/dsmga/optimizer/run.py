"""One run, in genes: hands out requests, counts their scores, and decides when it is over."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dsmga.archive import FAILED, Archive, Metrics, Outcome
from dsmga.arrays import Genes
from dsmga.methods import resolve
from dsmga.methods.base import Context, Method, Workload
from dsmga.methods.measures import Measures
from dsmga.model.estimate.scored import Scored
from dsmga.optimizer import endings
from dsmga.optimizer.answers import misfit
from dsmga.optimizer.checks import LargeScore, checked_count, checked_flag, checked_seed
from dsmga.optimizer.course import Course, Goals
from dsmga.optimizer.endings import Ending
from dsmga.optimizer.feasibility import Feasibility
from dsmga.optimizer.filler import Filler
from dsmga.optimizer.history import History
from dsmga.optimizer.limits import BudgetEstimate, Limits
from dsmga.optimizer.noise.detection import NoiseDetector
from dsmga.optimizer.noise.racing import near_miss
from dsmga.optimizer.outages import OutageDetector
from dsmga.optimizer.referee import Referee
from dsmga.optimizer.results import Answer, build_result
from dsmga.optimizer.scheduler import Request, Scheduler
from dsmga.optimizer.stopping import StopRule
from dsmga.records.scoring import Score, Scoring
from dsmga.result import Direction, Result, Stop
from dsmga.space import Space, count_candidates
from dsmga.structure import Structure
from dsmga.structure.estimating import with_scores
from dsmga.structure.matching import align

NOT_FEASIBLE = "The candidate is not feasible."


class Run:
    """What `Optimizer` and the loop of `maximize` share. Only its calls change it, so it can be replayed."""

    def __init__(
        self,
        space: Space,
        direction: Direction,
        *,
        score: Score | None = None,
        method: str | Method = "auto",
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        target: float | None = None,
        rng: int | np.random.Generator | None = None,
        batch_size: int = 1,
        x0: Any = None,
        structure: Any = None,
        feasible: Callable[[Any], bool] | None = None,
        noisy: bool | None = None,
        explain: bool = True,
        discovery: bool = False,
    ) -> None:
        self.scoring = Scoring(space, direction, score)
        self.space, self.direction, self.sign = space, self.scoring.direction, self.scoring.signs[0]
        self.method, self.batch_size = resolve(method), checked_count("batch_size", batch_size)
        self.limits = Limits(max_evaluations, max_seconds, target, self.sign)
        active = space.active if space.conditions.rules else None
        self.archive, self.workload = Archive(space.sizes, active), Workload(self.batch_size)
        self.feasibility = Feasibility(feasible, space, self.archive)
        noisy = None if noisy is None else checked_flag("noisy", noisy)
        has_several = self._has_several = len(self.scoring.names) > 1
        if has_several and (target is not None or discovery):
            raise ValueError(
                f"{'A structure describes' if discovery else 'A target is for'} one score, but several are named. "
                "Name one, and put limits on the others, such as 'ms <= 50'."
            )
        measures = Measures(len(self.scoring.names), len(self.scoring.limits))
        blank = Structure(space.names, space.labels)
        self.context = Context(
            sizes=space.sizes,
            archive=self.archive,
            blank=blank,
            workload=self.workload,
            x0=None if x0 is None else space.encode(x0, "x0"),
            structure=None if structure is None else align(structure, blank),
            scales=space.scales,
            active=active,
            constraints=space.constraints if space.constraints.rules or active else None,
            feasible=self.feasibility.allows if self.feasibility.is_limited else None,
            accepts=self.feasibility.accepts if self.feasibility.is_limited else None,
            measures=measures if (has_several or self.scoring.limits) and not discovery else None,
            until_converged=self.limits.none_given or discovery,
        )
        self.feasibility.check(self.context)
        # A front is explained by its members, and the referee sees to its noise.
        explains = checked_flag("explain", explain) and not has_several
        self._goals = Goals(self._searching_method(), self.limits.target, explains, discovery)
        self.settings: dict[str, Any] = {
            **{"method": self.method, "max_evaluations": max_evaluations, "max_seconds": max_seconds, "target": target},
            **{"rng": checked_seed(rng), "batch_size": batch_size, "structure": self.context.structure},
            **{"feasible": feasible, "noisy": noisy, "explain": explain, "discovery": discovery},
            "score": self.scoring.directions or None,
            "x0": None if self.context.x0 is None else space.decode(self.context.x0),
        }
        """The keywords that start the same run again."""
        self._rng, filler_rng = np.random.default_rng(self.settings["rng"]).spawn(2)
        self._fillers = Filler(self.context, filler_rng)
        self.budget = BudgetEstimate(self.limits, self.context)
        self._referee: Referee | None = None
        if has_several or self.scoring.limits:
            self._referee = Referee(self.scoring, self.context, measures, self.budget, noisy)
        self.in_flight: dict[bytes, int] = {}
        self._detector = NoiseDetector(
            self.context,
            self.in_flight,
            None if discovery else self._answer_genes,
            noisy=False if has_several else noisy,
            budget=self.limits.evaluations,
            has_target=target is not None,
        )
        self._course = Course(self.context, self._rng, self._goals, self.budget, self._detector)
        self._scheduler: Scheduler | None = None
        self._score_at_once: Callable[[bytes, Genes], float | None] | None = None
        self.history = History(self.archive, self.scoring)
        self._outages = OutageDetector(self.archive, self.workload, self.limits.failures, self.history.scores)
        self.stop_rule = StopRule(
            self.context, self.limits, self._outages, self._detector, self.feasibility, self._referee, discovery
        )
        self.large_scores: dict[float, Any] = {}
        self.names_are_checked = False
        """Whether an answer has shown if the scores and the limits name real metrics."""

    @property
    def ending(self) -> Ending | None:
        return self.stop_rule.ending

    @property
    def between_batches(self) -> bool:
        """Whether all that the method has asked for was handed out, or never will be."""
        return self.ending is not None or self._scheduler is None or not self._scheduler.has_queue

    def take(self, least: int, most: int, deepest: int, *, patient: bool = False) -> list[Request]:
        """Return further evaluations to make, as far as the budget and the space allow.

        Up to `least`, any useful candidate will do. Up to `most`, only those that the search is waiting for.
        Up to `deepest`, only the rest of batches that it has already yielded.
        A `patient` caller would rather wait with the budget's last evaluation than leave a new best score unrepeated.
        """
        workload, limits, requests = self.workload, self.limits, list[Request]()
        if least > 0:
            workload.width = max(workload.width, workload.in_flight + least)
        if limits.evaluations is not None:
            left = self._left(limits.evaluations)
            # The last one waits while other work is in flight: it may be needed as a control, or to check the answer.
            deepest = min(deepest, left, max(least, left - (self._outages.failed > 0 or self._detector.reserve)))
            if patient and self._detector.reserve and left + workload.in_flight > 1:
                deepest = min(deepest, left - 1)
        if limits.seconds is not None:
            self._judge()
        try:
            self._started()
            while len(requests) < deepest and (request := self._next(len(requests) < least, len(requests) < most)):
                self.in_flight[request.key] = self.in_flight.get(request.key, 0) + 1
                workload.in_flight += 1
                requests.append(request)
                if limits.seconds is not None:
                    self.budget.asked(request.key)
        except BaseException:
            for request in requests:
                self._land(request.key)
            self._scheduler = None  # A step has died of this. The next call starts anew from the archive.
            raise
        return requests

    def take_beyond_convergence(self, count: int) -> list[Request]:
        """Return untried candidates, mostly near the best, if only the search's own rule has ended the run."""
        requests: list[Request] = []
        while len(requests) < count and self.ending and self.ending[0] in ("converged", "stuck"):
            if (request := self._filler()) is None:
                break
            self.expect(request)
            requests.append(request)
        return requests

    def look_ahead(self) -> None:
        """Run the search until it wants an evaluation, to find out whether it has ended."""
        if self.limits.seconds is not None:
            self._judge()
        if self.ending is None and not self.workload.in_flight and not self._outages.has_questions:
            try:
                scheduler = self._started()
                if not self._is_over_but_for_repeats() and not self._is_at_last_repeat():
                    scheduler.prepare(background=False)
                self._after_steps()
            except BaseException:
                self._scheduler = None
                raise

    def record(self, request: Request, score: float, cause: str | None = None, metrics: Metrics | None = None) -> None:
        """Count one evaluation. `score` has the user's sign; NaN is a failure, which `cause` describes.

        If the first answer lacks a name that the scores or limits need, this raises an error after counting it.
        """
        key, gain, archive = request.key, self.sign * score, self.archive
        if type(score) is LargeScore and gain >= archive.best_score:
            score.check_against(self.large_scores)
        complaint = None if self.names_are_checked else misfit(Outcome(score, cause, metrics), self.scoring)
        self.names_are_checked |= complaint is not None or gain > FAILED
        if metrics is not None:
            self.history.keep_metrics(metrics)
        referee, revoked = self._referee, list[bytes]()
        has_answered = referee is not None and key in referee.standings.by_key
        if not gain > FAILED:
            gain = FAILED
            cause = self.history.failures[len(archive)] = cause or f"The objective returned {score}."
            self._outages.hear(key, cause, has_answered=has_answered)
        elif self._outages.failed:
            self._outages.hear(key, None, has_answered=has_answered)
        if referee is not None:
            is_admitted, revoked = referee.hear(key, request.genes, metrics if gain > FAILED else None)
            gain = gain if is_admitted else FAILED
            if is_admitted:
                archive.withdraw(key)  # Its earlier answers may have left it in doubt.
            if revoked:
                archive.revoke(revoked)
        archive.add(key, request.genes, gain)
        if self._land(key) and self.limits.seconds is not None:
            self.budget.answered(key)
        # Evaluations told beforehand are judged together, once the run has looked at them for noise.
        if self._scheduler is not None:
            self._scheduler.tell(key, gain)
            has_restarted = self._look_for_noise() or (bool(revoked) and self._start_over())
            self._judge()
            if self._course.is_noisy and self.ending and self.ending[0] == "budget" and not has_restarted:
                self._scheduler.prepare(background=False)  # The last block of scores counts too.
        if complaint is not None:
            raise ValueError(complaint)

    def record_infeasible(self, request: Request) -> None:
        """Count an evaluation of a candidate that `feasible` rejects. It is neither a score nor a sign of an outage."""
        self.history.failures[len(self.archive)] = NOT_FEASIBLE
        self._outages.skip()
        self.archive.add(request.key, request.genes, FAILED)
        self.archive.withdraw(request.key)
        if self._scheduler is not None:
            self._judge()

    def expect(self, request: Request) -> None:
        """Take a request that an earlier leg handed out to be in flight, so that it is not asked for again."""
        self.in_flight[request.key] = self.in_flight.get(request.key, 0) + 1
        self.workload.in_flight += 1

    def cancel(self, request: Request) -> None:
        """Take a request back for good, since another candidate was scored in its place."""
        self._land(request.key)
        if self._scheduler is not None:
            self._scheduler.abandon(request.key)

    def give_up(self, request: Request) -> None:
        """Stop waiting for a score. The candidate is asked for once more, and after that the search does without."""
        self._land(request.key)
        self.stop_rule.lost[request.key] += 1
        if self._scheduler is not None:
            if self.stop_rule.lost[request.key] == 1:
                self._scheduler.ask_again(request)
            else:
                self._scheduler.abandon(request.key)
            self._judge()

    def score_in_this_thread(self, score: Callable[[Genes], float | Outcome]) -> None:
        """Let `take` score single candidates itself, which spares suspending the search. The history is the same."""
        archive, outages, workload, sign, goal = self.archive, self._outages, self.workload, self.sign, self.limits.goal
        # Near the end of the budget or the space, and once anything has failed, there is more to look out for.
        last = min(self.limits.evaluations or math.inf, count_candidates(self.space.sizes)) - 2
        add, records, stop_rule, detector = archive.add, archive.records, self.stop_rule, self._detector

        def score_at_once(key: bytes, genes: Genes) -> float | None:
            length = len(records)
            if (
                stop_rule.ending
                or workload.in_flight
                or length >= last
                or length >= detector.next_look
                or outages.failed
            ):
                return None
            if type(value := score(genes)) is float and FAILED < (gain := sign * value) < goal:
                add(key, genes, gain)
                return gain
            self.record(Request(key, genes), *(value if isinstance(value, Outcome) else Outcome(value)))
            return archive.scores.item(-1)

        if self.limits.seconds is None and self._referee is None:
            self._score_at_once = score_at_once

    def stop(self, reason: Stop, message: str) -> None:
        """End the run, unless it has ended."""
        self.stop_rule.ending = self.ending or (reason, message)

    def result(self, lazy_structure: Callable[[], Structure] | None = None) -> Result:
        """Return the best so far. While the run goes, its structure is built on first use."""
        answer, target = self._answer(), self.limits.target
        stop, message = self.ending or endings.RUNNING
        running, regular = stop == "running", stop in ("budget", "time", "exhausted", "converged")
        # Under noise, the last fresh evaluations may be the ones that meet the target.
        met = stop == "target" or (regular and answer is not None and self._meets_target(answer))
        if target is not None and not met and not running:
            is_unsure = answer is not None and answer.error and answer.score >= self.limits.goal
            message += " The target was not shown to be met." if is_unsure else " The target was not met."
        if stop in ("budget", "time", "callback") and self._detector.is_untested:
            message += " The best score was not repeated."
        if self._referee and self._referee.measures and self.archive.best is None and not running:
            message += f" {self._referee.shortfall()}"
        elif answer is None and stop not in ("running", "failures", "infeasible"):
            message += " Every evaluation failed." if self._outages.failed else " Nothing was scored."
        return build_result(
            self.history.trials(final=not running),
            answer and answer._replace(score=self.sign * answer.score),
            (stop, message),
            answer is not None and (met or (regular and target is None)),
            (lazy_structure or partial(self.structure, links=False)) if running else self.structure(),
            self.context.x0,
        )

    def structure(self, *, links: bool = True) -> Structure:
        """`links` says whether an estimate may add some. That takes a fit, which is too slow for a callback."""
        with self.archive.without(self._outages.doubted()), self.feasibility.uncounted():
            structure = self._course.structure()
        if self._has_several and self._referee is not None and self._referee.measures.noise[0]:
            structure = self.context.blank  # The course took every score for exact.
        if self.scoring.limits and structure.explanation is not None:
            structure = replace(structure, explanation=replace(structure.explanation, limited=True))
        archive, allows = self.archive, self.feasibility.accepts if self.feasibility.is_limited else None
        scored = Scored(self.space, self.history.scores(), lambda at: archive.rows(at.tolist()), self.sign, allows)
        structure = structure if self.sign > 0 else structure.negated()
        return with_scores(structure, scored, self.method.name, self._goals.discovery, links=links)

    def _searching_method(self) -> Method:
        if self.context.measures is None:
            return self.method
        from dsmga.methods.tradeoffs.search import Weighing  # It loads SciPy.

        return Weighing(self.method)

    def _answer(self) -> Answer | None:
        if self._referee is not None and (self._has_several or self.archive.best is None):
            return self._referee.answer()
        return self._course.answer()

    def _next(self, anything: bool, new_steps: bool) -> Request | None:
        if self.ending is not None:
            return None
        detector = self._detector
        if self._is_at_last_repeat():
            return self._request(detector.last_repeat())
        if new_steps and (question := self._question()) is not None:
            return question
        scheduler = self._started()
        if self.ending is not None:
            return None
        if not new_steps:
            return None if detector.is_due or detector.is_waiting else scheduler.queued()
        if not self._is_over_but_for_repeats():
            # The search first gets to its next wish, so that it is the same whether or not scores come at once.
            if self._score_at_once is not None or detector.is_due:
                scheduler.prepare(background=False)
            if detector.is_due and self.ending is None and not scheduler.root.finished:
                return self._request(detector.planned_repeat())
            if self.ending is None and (request := scheduler.next_request(background=True)) and self.ending is None:
                return request
            self._after_steps()
        if self.ending is not None:
            return None
        if self._scheduler is not scheduler:
            return self._next(anything, new_steps)
        if (question := self._question()) is None and self._is_over_but_for_repeats():
            return None if (genes := detector.closing_repeat()) is None else self._request(genes)
        return question or (self._filler() if anything else None)

    def _started(self) -> Scheduler:
        if self._scheduler is None:
            self._detector.start()
            scheduler = self._scheduler = self._new_course()
            scheduler.prepare(background=False)
            scheduler.score_at_once = self._score_at_once
            self._judge()
            return scheduler
        return self._scheduler

    def _new_course(self) -> Scheduler:
        self._course = Course(self.context, self._rng, self._goals, self.budget, self._detector)
        return Scheduler(self._course.run(), self.context, self.in_flight, self._is_over)

    def _look_for_noise(self, *, last: bool = False) -> bool:
        """At the first sign of noise, withdraw all that rests on single scores, and start anew from the archive."""
        return self._detector.look(last=last) and self._start_over()

    def _start_over(self) -> bool:
        self._scheduler = self._new_course()
        self._scheduler.score_at_once = self._score_at_once
        if self.ending is not None and self.ending[0] in ("target", "exhausted"):
            self.stop_rule.ending = None
        return True

    def _after_steps(self) -> None:
        if self._scheduler is None or not self._scheduler.root.finished or self.ending is not None:
            return
        if not self._look_for_noise(last=True) and not self._detector.owes_repeats():
            self.stop_rule.conclude(self._scheduler.root.result or self.limits.out_of_time)

    def _is_over_but_for_repeats(self) -> bool:
        is_over = self.stop_rule.is_covered or (self._scheduler is not None and self._scheduler.root.finished)
        return is_over and self._detector.owes_repeats()

    def _is_at_last_repeat(self) -> bool:
        budget = self.limits.evaluations
        is_last = budget is not None and self._detector.reserve > 0 and self._left(budget) == 1
        return is_last and self.archive.best is not None and self._scheduler is not None

    def _left(self, budget: int) -> int:
        lost = self.stop_rule.lost
        return budget - len(self.archive) - self.workload.in_flight - (lost.total() if lost else 0)

    def _meets_target(self, answer: Answer) -> bool:
        goal = self.limits.goal
        return answer.score >= goal and (
            not answer.error or answer.score - 3 * answer.error > near_miss(self.archive, goal)
        )

    def _answer_genes(self) -> Genes:
        answer = self._course.answer()
        assert answer is not None, "Repeats are made only once something has a score."
        return answer.genes

    def _request(self, genes: Genes) -> Request:
        return Request(self.archive.key(genes), genes)

    def _question(self) -> Request | None:
        """Return a control or a retry that failures call for, or a repeat that the metrics do."""
        if self._outages.has_questions:
            questions = self._outages.questions()
        elif self._referee is not None:
            questions = self._referee.questions()
        else:
            return None
        return next((request for request in questions if request.key not in self.in_flight), None)

    def _filler(self) -> Request | None:
        with self.feasibility.uncounted():
            return self._fillers.draw(
                self._course.wanted_soon(), lambda key: key in self.in_flight or key in self.stop_rule.lost
            )

    def _land(self, key: bytes) -> bool:
        """Take a request out of flight, and say whether it was in flight."""
        if flying := self.in_flight.pop(key, 0):
            self.workload.in_flight -= 1
            if flying > 1:
                self.in_flight[key] = flying - 1
        elif key in self.stop_rule.lost:
            self.stop_rule.lost -= Counter([key])
        return flying > 0

    def _is_over(self) -> bool:
        self._judge()
        return self.ending is not None

    def _judge(self) -> None:
        if self._scheduler is not None:
            self.stop_rule.judge()
