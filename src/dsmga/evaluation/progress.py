"""The progress bar."""

import math
import sys
from collections.abc import Collection

import numpy as np
from tqdm import tqdm

from dsmga.archive import Outcome
from dsmga.arrays import Genes
from dsmga.methods.base import ENDLESS
from dsmga.optimizer.run import Run


def has_audience() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    return sys.stderr is not None and (sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel"))


class Progress:
    """Shows the evaluations so far, the best score seen and the number of failures, on standard error."""

    def __init__(self, run: Run, unrecorded: Collection[Outcome]) -> None:
        archive = run.archive
        self._sign = run.sign
        self._scoring = run.scoring
        gains = self._sign * np.append(run.history.scores(), [outcome.score for outcome in unrecorded])
        scored = gains[gains > -math.inf]
        self._best = archive.best_score if run.scoring.limits else float(scored.max(initial=-math.inf))
        self._failed = len(gains) - len(scored)
        self._bar = tqdm(
            total=None if run.limits.evaluations == ENDLESS else run.limits.evaluations,
            initial=len(gains),
            unit=" evaluations",
            file=sys.stderr,
            miniters=1,
            dynamic_ncols=True,
        )
        self._describe()

    def hear(self, position: int, genes: Genes, outcome: Outcome) -> None:
        gain = self._sign * outcome.score
        if gain > self._best and not (outcome.metrics and self._scoring.broken(genes, outcome.metrics)):
            self._best = gain
            self._describe()
        elif not gain > -math.inf:
            self._failed += 1
            self._describe()
        self._bar.update()

    def close(self) -> None:
        self._bar.close()

    def _describe(self) -> None:
        parts = [f"best seen {self._sign * self._best + 0.0:.8g}"] * (self._best > -math.inf)
        parts += [f"{self._failed:,} failed"] * (self._failed > 0)
        self._bar.set_postfix_str(", ".join(parts), refresh=False)
