"""How hot loops are compiled."""

import numba

# Reordered sums vectorise. NaN and infinity keep their meaning, so that a failed fit is seen to fail.
kernel = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"}
)
