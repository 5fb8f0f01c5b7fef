"""The loop between an optimizer and the objective."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

from dsmga.evaluation.batch import Batch, Listener
from dsmga.evaluation.options import Objective, optimizer_settings, scorer_for
from dsmga.evaluation.progress import Progress, has_audience
from dsmga.evaluation.scorers import Scorer
from dsmga.evaluation.task import Task
from dsmga.optimizer import Optimizer, Request
from dsmga.optimizer.checks import checked_score
from dsmga.result import Direction, Result
from dsmga.space import Space


def run(objective: Objective, space: Space, direction: Direction, options: Mapping[str, Any]) -> Result:
    with closing(scorer_for(objective, options)) as scorer:
        settings = {"batch_size": scorer.workers} | optimizer_settings(options)
        optimizer = Optimizer(space, direction, **settings)
        with carrying_result(optimizer):
            drive(optimizer, scorer, settings["batch_size"], options)
            return optimizer.result


@contextmanager
def carrying_result(optimizer: Optimizer) -> Iterator[None]:
    """Give any exception the best so far, as `error.result`."""
    try:
        yield
    except BaseException as error:
        interrupted = isinstance(error, KeyboardInterrupt)
        message = "Interrupted." if interrupted else f"Stopped by {type(error).__name__}."
        result = replace(optimizer.result, stop="error", success=False, message=message)
        error.result = result  # type: ignore[attr-defined]
        raise


def drive(optimizer: Optimizer, scorer: Scorer, width: int, options: Mapping[str, Any]) -> None:
    """Score what the optimizer asks for, until it is done."""
    callback, shown = options.get("callback"), options.get("progress")
    plain = type(scorer) is Scorer and scorer.task == Task(scorer.task.objective) and width == 1
    with ExitStack() as stack:
        listeners: list[Listener] = []
        progress = None
        if has_audience() if shown is None else shown:
            progress = stack.enter_context(closing(Progress(optimizer)))
            listeners.append(progress.hear)
        while requests := optimizer.take():
            if plain:
                _score_plainly(optimizer, requests, scorer.task.objective, progress)
            else:
                window = len(requests) if scorer.takes_whole_batches else width
                batch = Batch(
                    optimizer, requests, window=window, vectorized=scorer.task.vectorized, listeners=listeners, known={}
                )
                try:
                    scorer.score(batch)
                finally:
                    batch.settle()
            if callback is not None and optimizer.archive.best is not None and _says_stop(callback, optimizer.result):
                optimizer.stop("callback", "Stopped by the callback.")


def _score_plainly(
    optimizer: Optimizer, requests: list[Request], objective: Objective, progress: Progress | None
) -> None:
    """What `Batch` and `Scorer` do when no keyword asks for more, at a fraction of their cost."""
    decode, record, start = optimizer.space.decode, optimizer.record, len(optimizer.archive)
    values: list[Any] = []
    try:
        for request in requests:
            values.append(value := objective(decode(request.genes)))
            record(request, score := value if type(value) is float else checked_score(value))
            if progress is not None:
                progress.count(score)
            if optimizer.ended:
                return
    except KeyboardInterrupt:
        if len(optimizer.archive) < start + len(values):
            record(requests[len(values) - 1], checked_score(values[-1]))
        raise


def _says_stop(callback: Callable[[Result], object], result: Result) -> bool:
    try:
        return bool(callback(result))
    except StopIteration:
        return True
