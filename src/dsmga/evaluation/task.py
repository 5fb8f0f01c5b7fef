"""The call of the objective, wherever it runs. Workers import this, so it stays light."""

import contextvars
import copy
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple


class EvaluationFailed(Exception):
    """A failure whose message is its whole cause."""


class Reply(NamedTuple):
    """What one call returned for `candidates` of them, or why it failed."""

    candidates: int
    value: Any = None
    cause: str | None = None


class Raised:
    """An exception that ends the run. It reaches another process with its traceback as a note."""

    def __init__(self, error: BaseException) -> None:
        self.error = error

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            error = copy.copy(self.error)
        except TypeError:  # Its constructor refuses its own `args`, so unpickling it would break the whole pool.
            error = RuntimeError(_describe(self.error))
        error.add_note("In the worker:\n" + "".join(traceback.format_exception(self.error)).rstrip())
        return Raised, (error,)


class Report(NamedTuple):
    """The replies for some candidates, in order. It stops short where `raised` is set."""

    replies: list[Reply]
    seconds: float = 0.0
    raised: Raised | None = None


@dataclass(frozen=True)
class Task:
    """The objective, and how to call it. A call that outlasts `abandon_after` seconds is left running."""

    objective: Callable[[Any], Any]
    vectorized: bool = False
    catch: tuple[type[BaseException], ...] = ()
    abandon_after: float | None = None

    def __call__(self, candidates: Any) -> Report:
        replies: list[Reply] = []
        count, arguments = (len(candidates), [candidates]) if self.vectorized else (1, candidates)
        call = self._call if self.abandon_after is None else self._call_in_thread
        started = time.perf_counter()
        try:
            for argument in arguments:
                replies.append(call(argument, count))
        except BaseException as error:
            return Report(replies, raised=Raised(error))
        return Report(replies, time.perf_counter() - started)

    def _call(self, argument: Any, count: int) -> Reply:
        try:
            return Reply(count, self.objective(argument))
        except KeyboardInterrupt:
            raise
        except self.catch as error:
            return Reply(count, cause=_describe(error))

    def _call_in_thread(self, argument: Any, count: int) -> Reply:
        """Time the call where it runs, so that waiting in a queue doesn't count, and its worker comes free."""
        assert self.abandon_after is not None
        outcome: list[Reply | BaseException] = []

        def call() -> None:
            try:
                outcome.append(self._call(argument, count))
            except BaseException as error:
                outcome.append(error)

        thread = threading.Thread(target=contextvars.copy_context().run, args=(call,), daemon=True)
        thread.start()
        thread.join(self.abandon_after)
        if not outcome:
            return Reply(count, cause=timed_out(self.abandon_after))
        if isinstance(outcome[0], BaseException):
            raise outcome[0]
        return outcome[0]


def timed_out(seconds: float) -> str:
    return f"Timed out after {seconds:g} s."


def _describe(error: BaseException) -> str:
    if isinstance(error, EvaluationFailed):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
