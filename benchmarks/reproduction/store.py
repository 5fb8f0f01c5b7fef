"""Measurements kept on disk as they finish, so that a stopped run resumes."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Store:
    folder: Path

    def __call__(self, measure: Callable[..., Any], *arguments: Any) -> Any:
        """Return `measure(*arguments)`, from its file if an earlier run got that far."""
        path = self.folder / ("-".join([measure.__name__, *map(str, arguments)]) + ".json")
        if not path.exists():
            unfinished = path.with_suffix(".part")
            unfinished.write_text(json.dumps(measure(*arguments)))
            unfinished.replace(path)
        return json.loads(path.read_text())
