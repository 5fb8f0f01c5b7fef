"""Names for the array types that every layer shares."""

import numpy as np
from numpy.typing import NDArray

Genes = NDArray[np.uint8]
"""Choice indices: one candidate, or one candidate per row. They are int64 where a range has over 256 values."""

Scores = NDArray[np.float64]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

Group = tuple[int, ...]
"""Variable indices, ascending."""
