"""Undo the changes from the baseline that bring nothing."""

from collections import deque
from collections.abc import Callable, Iterator

from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.methods.steps import Parallel, Step

_FAILURES_IN_A_ROW = 32
"""The likeliest suspects come first, so after this many variables that matter the rest will too."""
_ROUNDS_OF_SINGLES = 8
"""Where so few rounds of workers try each change alone, they do: that measures its effect as well."""


class Pruning:
    """Undoes variables in blocks, which double after a success and halve after a failure. A tie is a success."""

    def __init__(self, context: Context, baseline: Genes, centre: Callable[[], Genes]) -> None:
        self._context, self._baseline, self._centre = context, baseline, centre
        self._suspects: deque[int] = deque()
        self._size, self._failures = 2, 0
        self._running: list[list[int]] = []
        self._cleared: list[int] = []
        self._grows, self._is_hopeful = True, True

    def run(self, suspects: list[int], end: int, first_size: int = 2) -> Step[None]:
        """Prune until `end` evaluations are spent, starting with a block of `first_size`."""
        width = self._context.width
        self._suspects, self._size = deque(suspects), first_size
        if width > 1 and len(suspects) <= _ROUNDS_OF_SINGLES * width and first_size == 2:
            self._size, self._grows = 1, False
        yield Parallel(self._trials(end), most=width)

    def _trials(self, end: int) -> Iterator[Step[None] | None]:
        suspects, running = self._suspects, self._running
        while self._failures < _FAILURES_IN_A_ROW and self._context.spent < end:
            if self._cleared:
                block, self._cleared = self._cleared, []
                yield self._undo(block, [])
            elif suspects:
                block = [suspects.popleft() for _ in range(min(self._size, len(suspects)))]
                # The likeliest suspects come first. Until one fails, a trial counts on those in flight being harmless.
                yield self._undo(block, [one for other in running for one in other] * self._is_hopeful)
            elif running:
                yield None
            else:
                return

    def _undo(self, block: list[int], assumed: list[int]) -> Step[None]:
        archive, candidate = self._context.archive, self._centre().copy()
        candidate[block + assumed] = self._baseline[block + assumed]
        self._running.append(block)
        floor = archive.best_score - archive.jitter
        harmless = (yield candidate) >= floor
        self._running.remove(block)
        changed = self._centre() != self._baseline
        left, self._is_hopeful = [one for one in block if changed[one]], self._is_hopeful and harmless
        if harmless:
            # Another trial may have moved the centre first. Then this block is undone there, with others like it.
            self._cleared += left
            self._size, self._failures = max(self._size, 2 * len(block) * self._grows), 0
        elif changed[assumed].any():
            self._suspects.extendleft(reversed(left))
        else:
            self._size, self._failures = max(1, min(self._size, len(block)) // 2), self._failures + (len(block) == 1)
            self._suspects.extendleft(reversed(left) if len(block) > 1 else ())
