"""Bring a run to where its journal ends: by replaying the last leg, or by starting a new one."""

import math
import warnings
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from dsmga.archive import Outcome
from dsmga.arrays import Genes
from dsmga.journal.contents import Contents, Entry, Journal, Leg, next_id, unpacker
from dsmga.journal.identity import as_compared, describe_method, describe_run, restore_method, same
from dsmga.messages import counted
from dsmga.methods.base import ENDLESS
from dsmga.optimizer.caller import Caller
from dsmga.optimizer.checks import checked_seed
from dsmga.optimizer.resuming.adapting import Mismatch, adapted, check_objective
from dsmga.optimizer.resuming.recheck import MOST_CANDIDATES, Recheck
from dsmga.optimizer.resuming.replay import clock_stopped, replay_calls, replay_loop, teach
from dsmga.optimizer.resuming.retrying import last_failures, look_like_an_outage
from dsmga.optimizer.run import NOT_FEASIBLE, Run
from dsmga.optimizer.window import Window
from dsmga.records.scoring import Score, Scoring
from dsmga.result import Direction
from dsmga.space import Space
from dsmga.space.file import SpaceFile
from dsmga.version import __version__

_INHERITED = ("rng", "batch_size", "noisy", "explain")
_LIMITS = ("max_evaluations", "max_seconds", "target")
_FURTHER_EVALUATIONS = 300
"""What a command gets by default on top of a journal that had no budget."""


class Objective(NamedTuple):
    """What a resume needs to know of the objective. `rescore` returns an outcome and the seconds that it took."""

    rescore: Callable[[Scoring, Genes], tuple[Outcome, float]]
    command: dict[str, Any] | None
    space_file: SpaceFile | None
    workers: int
    vectorized: bool


class Resumed(NamedTuple):
    """A run in the hands of the loop or of a caller of `ask`."""

    driver: Window | Caller
    leg: Leg
    is_idle: bool = False
    """The stored evaluations leave a new leg nothing to do."""
    narrowed: bool = False
    """Some of them do not count in a new leg."""


class Resumption:
    """One attempt to continue the run in a journal. A refusal leaves the journal as it was.

    Without an `objective`, the run is one of `ask` and `tell`, and no stored score can be checked.
    """

    def __init__(
        self, journal: Journal, space: Space, direction: Direction, score: Score | None, objective: Objective | None
    ) -> None:
        self._journal, self._space, self._direction, self._objective = journal, space, direction, objective
        self._workers, self._unpack = 1 if objective is None else objective.workers, unpacker(space, journal.path)
        contents = self._contents = Contents(journal.path)
        stored = contents.facts.get("run", {})
        self._scoring = Scoring(space, direction, stored.get("scores") if score is None else score)
        self._run = describe_run(self._scoring, direction, objective and objective.command)
        self._is_wider = bool(stored) and as_compared(stored["space"]) != as_compared(self._run["space"])
        if objective is None and stored.get("command"):  # How added values reach the command is not known here.
            self._run["command"] = stored["command"] | ({"passing": None} if self._is_wider else {})
        self._sign, self._fastest, self._rejected = self._scoring.signs[0], math.inf, set[bytes]()
        is_void = False
        try:
            if stored and objective is not None:
                check_objective(contents, objective.command, objective.space_file)
            if stored:
                self._contents = adapted(contents, self._scoring, self._run, names_scores=score is not None)
        except Mismatch as mismatch:
            if contents.calls or any(contents.sign * entry.outcome.score > -math.inf for entry in contents.entries):
                raise self._refusal(f"{mismatch}.\nUndo that") from None
            is_void = True
        self._is_adapted = self._contents is not contents
        self._is_wider &= not is_void
        self._entries, self._last, self.facts = self._contents.entries, self._contents.last_leg, self._contents.facts
        self._result = self.facts.get("result", {})
        ended = self._result.get("nfev") == len(self._entries) and self._result["stop"] != "running"
        self._stop: str | None = self._result["stop"] if ended else None
        """Why the stored run ended, unless it was killed."""
        if is_void:
            self._start_anew()

    def resume(self, given: dict[str, Any]) -> Resumed:
        """`given` holds the keywords of `Run`, and `asynchronous`, as far as the user did not omit them."""
        settings: dict[str, Any] = self._completed(given) | {"score": self._scoring.directions or None}
        run = self._new_run(settings)  # Refuses bad settings before any call.
        if (feasible := self._space.with_constraints(given.get("feasible"))) is not None:
            stored = {entry.packed for entry in self._entries}
            self._rejected = {key for key in stored if not feasible(self._space.decode(self._unpack(key)))}
        with self._journal.at_once():
            if self._is_adapted:
                self._journal.rewrite(self._contents)
            run.stop_rule.unchecked = self._check_scores(settings.get("noisy"))
            self._journal.set_fact("run", self._run)
        described, last = self._described(settings, run), self._last
        continues = last is not None and not self._is_adapted and self._continues(last, described)
        if last and continues and (driver := self._replay(run, last, settings)) is not None:
            self._warn_of_idle_workers(given, settings["batch_size"])
            return Resumed(self._numbered(driver), last._replace(settings=described))
        if "batch_size" not in given:
            settings["batch_size"] = max(settings["batch_size"], self._workers)
        if self._rejected and self._result.get("fun_error"):  # The repeats that showed the noise may all be rejected.
            settings.setdefault("noisy", True)
        return self._new_leg(settings, run.stop_rule.unchecked)

    def _check_scores(self, noisy: bool | None) -> int:
        """Remove a last outage, score a few candidates again, and return how many others remain unchecked."""
        outage, probes = self._outage()
        is_empty = self._objective is not None and not self._entries and not self._contents.calls
        if is_empty or (outage and len(outage) == len(self._entries)):
            # Failures alone are not worth keeping once the user may have mended their cause.
            self._start_anew()
        dropped = {entry[:2] for entry in outage}
        self._entries = [self._as_it_counts(entry) for entry in self._entries if entry[:2] not in dropped]
        allowed = [one for one in self._entries if one.packed not in self._rejected and not one.off_grid]
        recheck = Recheck(allowed, self._sign, noisy, self._rescore)
        if self._objective is not None and (objection := recheck.objection(self._unpack, MOST_CANDIDATES - probes)):
            raise self._refusal(objection)
        if outage and self._entries:
            self._journal.drop(outage)
            if self._result:
                self._journal.set_fact("result", self._result | {"stop": "running"})
        return recheck.unchecked

    def _as_it_counts(self, entry: Entry) -> Entry:
        """With an objective at hand, the score of a value off the grid must not pass for that of the nearest."""
        is_outside = entry.off_grid and self._objective is not None
        return entry._replace(outcome=Outcome(math.nan, NOT_FEASIBLE)) if is_outside else entry

    def _outage(self) -> tuple[list[Entry], int]:
        """Return the last failures if they may be an outage's, and the number of calls that it took to tell."""
        last = last_failures(self._entries, self._sign, 2 * self._last.settings["batch_size"] - 1 if self._last else 1)
        if self._objective is None:
            return last if self._stop == "failures" else [], 0
        if self._last and self._last.settings.get("order") == "caller":  # What a person told was no outage of ours.
            return [], 0
        hopeless = len(last) == len(self._entries) and self._stop not in (None, "error")
        if not last or hopeless or self._stop == "failures" or look_like_an_outage(last, self._entries, self._sign):
            return last, 0
        if (probe := last[-1].packed) in self._rejected:
            return [], 0
        return last if self._sign * self._rescore(probe).score > -math.inf else [], 1

    def _start_anew(self) -> None:
        if self._last is not None:
            self._journal.clear()
        self._entries, self._last, self._stop, self.facts, self._contents.calls = [], None, None, {}, []

    def _completed(self, given: dict[str, Any]) -> dict[str, Any]:
        """Take what the user omitted from the last leg."""
        settings = dict(given)
        if self._last is not None and (stored := self._last.settings)["discovery"] == given.get("discovery", False):
            names = [*_INHERITED]
            if not given.keys() & _LIMITS:
                names += _LIMITS
            elif "max_seconds" not in given or len(self._entries) < (stored["max_evaluations"] or 0):
                names.append("max_evaluations")  # But more time is not held to a budget that is spent.
            settings = {name: stored[name] for name in names if stored[name] is not None} | given
            if self._objective is not None and stored.get("order") == "caller":
                self._hand_over(settings, given)
            if self._objective is not None and stored.get("order") == "arrival":
                settings.setdefault("asynchronous", True)
            if "method" not in given:
                settings["method"] = restore_method(stored["method"])
            if "x0" not in given and stored["x0"] is not None:
                x0 = self._space.decode(np.array(stored["x0"], self._space.dtype))
                feasible = self._space.with_constraints(given.get("feasible"))
                if not callable(feasible) or feasible(copy(x0)):
                    settings["x0"] = x0
        return {"batch_size": self._workers, **settings, "rng": checked_seed(settings.get("rng"))}

    def _hand_over(self, settings: dict[str, Any], given: dict[str, Any]) -> None:
        """A person ends a run by asking no more. The loop must not inherit that lack of a budget."""
        if "max_evaluations" not in given and settings.get("max_evaluations") == ENDLESS:
            del settings["max_evaluations"]
            if self._run["command"] and "max_seconds" not in given:
                settings["max_evaluations"] = len(self._entries) + _FURTHER_EVALUATIONS

    def _described(self, settings: dict[str, Any], run: Run) -> dict[str, Any]:
        return {
            "version": __version__,
            "rng": settings["rng"],
            "method": describe_method(run.method),
            "batch_size": int(settings["batch_size"]),
            "max_evaluations": run.limits.evaluations,
            "max_seconds": run.limits.seconds,
            "target": float(settings["target"]) if "target" in settings else None,
            "x0": self._space.encode(settings["x0"]).tolist() if "x0" in settings else None,
            "noisy": bool(settings["noisy"]) if "noisy" in settings else None,
            "explain": bool(settings.get("explain", True)),
            "discovery": settings.get("discovery", False),
            "order": self._order(settings),
        }

    def _continues(self, leg: Leg, described: dict[str, Any]) -> bool:
        """Whether the settings that steer a search are the leg's. The rest shows in a replay."""
        steering = described.keys() - {"version", "target", "max_seconds"}
        if described["max_evaluations"] is None:
            steering.add("max_seconds")
            if described["max_seconds"] is not None and (leg.planned_evaluations is None or self._stop == "time"):
                return False  # Further time needs a plan of its own.
        return all(same(described[name], leg.settings.get(name)) for name in steering)

    def _order(self, settings: dict[str, Any]) -> str:
        """Name what decides the order in which scores are used."""
        return "caller" if self._objective is None else "arrival" if settings.get("asynchronous") else "asked"

    def _new_run(self, settings: dict[str, Any]) -> Run:
        return Run(
            self._space, self._direction, **{name: settings[name] for name in settings.keys() - {"asynchronous"}}
        )

    def _driver(self, run: Run, settings: dict[str, Any], awaited: Sequence[int]) -> Window | Caller:
        if self._objective is None:
            asked = self._contents.asked(self._space)
            return Caller(run, {number: self._unpack(asked[number]) for number in awaited})
        return Window(run, asynchronous=bool(settings.get("asynchronous")), whole_batches=self._objective.vectorized)

    def _numbered(self, driver: Window | Caller) -> Window | Caller:
        if isinstance(driver, Caller):
            driver.next_id = next_id([*self._contents.asked(self._space)], self._entries)
        return driver

    def _awaited(self, run: Run) -> list[int]:
        """Return the ids that the last leg still waited for. Under another budget, their places may not be there."""
        last, budget = self._last, run.limits.evaluations
        if self._objective is not None or last is None or budget not in (ENDLESS, last.settings["max_evaluations"]):
            return []
        told = {entry.id for entry in self._entries}
        return [one for one in (*last.awaited, *self._contents.asked(self._space, last.number)) if one not in told]

    def _replay(self, run: Run, leg: Leg, settings: dict[str, Any]) -> Window | Caller | None:
        """Feed a leg its stored scores; or return None if it asks for other candidates."""
        run.budget.planned = leg.planned_evaluations
        own = [entry for entry in self._entries if entry.leg == leg.number]
        with clock_stopped(run):
            teach(run, (entry for entry in self._entries if entry.leg < leg.number), self._unpack, self._rejected)
            if isinstance(driver := self._driver(run, settings, leg.awaited), Window):
                agrees = replay_loop(driver, own, self._unpack, asynchronous=self._order(settings) == "arrival")
            else:
                allowed = all(entry.packed not in self._rejected or math.isnan(entry.outcome.score) for entry in own)
                asks = [call.ask for call in self._contents.calls if call.leg == leg.number]
                agrees = allowed and replay_calls(driver, own, asks, self._unpack)
        return driver if agrees else None

    def _new_leg(self, settings: dict[str, Any], unchecked: int) -> Resumed:
        run = self._new_run(settings)
        run.stop_rule.unchecked, seconds = unchecked, run.limits.seconds
        with clock_stopped(run):
            teach(run, self._entries, self._unpack, self._rejected)
        if run.budget.planned is None and seconds is not None and self._fastest < math.inf:
            run.budget.planned = len(self._entries) + run.batch_size * math.ceil(min(seconds / self._fastest, 1e12))
        number = 1 if self._last is None else self._last.number + 1
        leg = Leg(number, self._described(settings, run), run.budget.planned, self._awaited(run))
        driver = self._numbered(self._driver(run, settings, leg.awaited))
        if isinstance(driver, Window) and self._entries and not settings.get("discovery"):
            driver.advance()
        is_idle = run.ending is not None and run.ending[0] != "converged" and not run.workload.in_flight
        outside = 0 if self._objective is None else sum(bool(entry.off_grid) for entry in self._entries)
        self._warn_of_what_is_not_used(run, outside)
        return Resumed(driver, leg, is_idle, narrowed=bool(self._rejected or outside))

    def _warn_of_what_is_not_used(self, run: Run, outside: int) -> None:
        was_told = (
            self._objective is not None and self._last is not None and self._last.settings.get("order") == "caller"
        )
        if (self._is_wider or was_told) and run.ending is not None and run.ending[0] == "budget":
            warnings.warn(
                f"The budget is used up by the journal's {counted(len(self._entries), 'evaluation')}, so nothing new "
                "is tried. Raise the budget.",
                stacklevel=8,
            )
        if outside:
            warnings.warn(
                f"This run does without {counted(outside, 'told row')} with a number that the space lacks. "
                "To use them, make those variables ranges without a step.",
                stacklevel=8,
            )

    def _rescore(self, packed: bytes) -> Outcome:
        assert self._objective is not None
        outcome, seconds = self._objective.rescore(self._scoring, self._unpack(packed))
        self._fastest = min(self._fastest, max(seconds, 1e-5) if seconds else math.inf)
        return outcome

    def _warn_of_idle_workers(self, given: dict[str, Any], width: int) -> None:
        if "batch_size" not in given and width < self._workers and self._stop in (None, "error"):
            warnings.warn(
                f"The run resumes with its batch size of {width}, so some workers may idle. "
                f"Set the batch size to {self._workers} to use them all.",
                stacklevel=7,
            )

    def _refusal(self, reason: str) -> ValueError:
        remedy = "add --fresh to start anew" if self._objective and self._objective.command else "name another journal"
        return ValueError(f"The journal {self._journal.path} cannot be resumed, because {reason}, or {remedy}.")
