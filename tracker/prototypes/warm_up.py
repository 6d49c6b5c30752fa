"""Loading the matcher, which is the slowest kernel to compile, without first building a model for it."""

import numpy as np

from tracker.prototypes.cells import Evidence
from tracker.prototypes.fitter import Search, match_levels
from tracker.prototypes.model import Model, State
from tracker.prototypes.pyramid import Pyramid


def warm_up_matcher() -> None:
    """Match on no levels. The arrays are empty, but of the types and dimensions that real ones have."""

    def empty(dtype: type, *dimensions: int) -> list[np.ndarray]:
        return [np.zeros((0,) * count, dtype) for count in dimensions]

    starts, part, layout = empty(np.int64, 1, 1, 2)
    frames, flows, base, textures, gram, worth, doubt, pixels = empty(np.float32, 3, 4, 2, 3, 3, 1, 2, 1)
    model = Model(starts, frames, flows, base, textures, gram, part, worth, doubt, *empty(float, 1, 1, 2))
    pyramid, state = Pyramid(pixels, layout, *empty(float, 2)), State(*empty(float, 2, 1, 1, 3))
    match_levels(model, pyramid, state, Search(), Evidence.empty(0), 0, 1)
