"""Names for array types."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
# A scan is bound by memory traffic, so stored vectors are half as wide. Cosines move by about 0.00002.
Halves = NDArray[np.float16]
Rows = NDArray[np.intp]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
