"""Shares by variable, to be used by name or in order."""

from typing import Any

import numpy as np

from dsmga.arrays import Floats


class Importance(dict[str, float]):
    """A dict from each variable's name to its share, in the order of the variables. It takes indices too.

    >>> importance = Importance({"level": 0.25, "lto": 0.8})
    >>> importance["lto"], importance[0], max(importance, key=importance.get), int(np.argmax(importance))
    (0.8, 0.25, 'lto', 1)
    """

    def __getitem__(self, key: Any) -> Any:
        is_index = isinstance(key, int | np.integer | slice | list | np.ndarray)
        return self.__array__()[key].tolist() if is_index else super().__getitem__(key)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(list(self.values()), dtype)
