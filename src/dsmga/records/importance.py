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

    def __missing__(self, key: Any) -> Any:
        if not isinstance(key, int | np.integer | slice | list | np.ndarray):
            raise KeyError(key)
        return self.__array__()[key].tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(list(self.values()), dtype)
