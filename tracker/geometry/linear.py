"""Linear systems so small that calling LAPACK costs more than solving them."""

import math

import numpy as np

from tracker.support.compiled import kernel


@kernel
def solve_in_place(matrix: np.ndarray, vector: np.ndarray) -> float:
    """Solve a symmetric system by Cholesky, from its lower triangle. Returns vector' matrix^-1 vector.

    `vector` (n,) becomes the solution and `matrix` (n or more, n or more) its factor, with reciprocals on
    the diagonal. A direction that the matrix leaves open gets 0.
    """
    n, explained = len(vector), 0.0
    for i in range(n):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = total * matrix[j, j]
            else:
                matrix[i, i] = 1 / math.sqrt(total) if total > 1e-14 * abs(matrix[i, i]) else 0.0
        for k in range(i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] *= matrix[i, i]
        explained += vector[i] * vector[i]
    for i in range(n - 1, -1, -1):
        vector[i] *= matrix[i, i]
        for k in range(i):
            vector[k] -= matrix[i, k] * vector[i]
    return explained
