"""An optimizer for experiments that a person runs."""

from pathlib import Path
from typing import Any

from dsmga.optimizer.ask_tell import Optimizer
from dsmga.optimizer.ledger import Receipt
from dsmga.optimizer.tables import read_sheet, tell_sheet


class ByHand(Optimizer):
    """Gives out the ids of its journal, and says what a told file came to."""

    def ask_numbered(self, count: int) -> dict[int, Any]:
        first = self._caller.next_id
        return dict(enumerate(self.ask(count), first))

    def tell_file(self, path: Path, score: str | None, *, sheet: str | None, encoding: str | None) -> Receipt:
        filled = read_sheet(path, self._run.scoring, score, has_ids=True, sheet=sheet, encoding=encoding)
        self._caller, receipt = tell_sheet(filled, self._caller, self._journal, self._direction)
        return receipt
