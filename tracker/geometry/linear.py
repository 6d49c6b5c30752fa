"""Linear systems so small that calling LAPACK costs more than solving them."""

import math

import numpy as np

from tracker.support.compiled import kernel

_LASSO_ROUNDS = 30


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


@kernel
def inverse_corner(matrix: np.ndarray, size: int) -> np.ndarray:
    """The first `size` rows and columns of a symmetric matrix's inverse."""
    reduced = matrix.copy()
    for last in range(len(matrix) - 1, size - 1, -1):
        for i in range(last):
            share = reduced[last, i] / reduced[last, last]
            for j in range(i + 1):
                reduced[i, j] -= share * reduced[last, j]
    corner = np.zeros((size, size))
    for i in range(size):
        corner[i, i] = 1
        solve_in_place(reduced.copy(), corner[i])
    return corner


@kernel
def solve_lasso(
    gram: np.ndarray, pull: np.ndarray, price: np.ndarray, lowest: np.ndarray, x: np.ndarray
) -> None:
    """Lower x' gram x / 2 - pull . x + price . |x|, for x from `lowest` to 1, from the `x` that is given.

    Each round is a sweep of coordinate descent, which chooses the entries that are free, and a Newton step
    on those. `pull` is used up.
    """
    count = len(x)
    free, step, normal = np.empty(count, np.int64), np.empty(count), np.empty((count, count))
    for k in range(count):
        for other in range(count):
            pull[other] -= gram[k, other] * x[k]
    for _ in range(_LASSO_ROUNDS):
        moved, n = 0.0, 0
        for k in range(count):
            alone = pull[k] + gram[k, k] * x[k]
            shrunk = math.copysign(max(abs(alone) - price[k], 0.0), alone) / gram[k, k]
            moved += _shift(gram, pull, x, k, min(max(shrunk, lowest[k]), 1.0))
            if x[k] != 0 and lowest[k] < x[k] < 1:
                free[n], n = k, n + 1
        if moved < 1e-4:
            return
        for i in range(n):
            step[i] = pull[free[i]] - math.copysign(price[free[i]], x[free[i]])
            for j in range(i + 1):
                normal[i, j] = gram[free[i], free[j]]
        solve_in_place(normal, step[:n])
        share = 1.0  # of the step, before an entry meets 0 or a bound
        for i in range(n):
            here = x[free[i]]
            limit = (1.0 if here > 0 else 0.0) if step[i] > 0 else (0.0 if here > 0 else lowest[free[i]])
            if step[i]:
                share = min(share, (limit - here) / step[i])
        for i in range(n):
            _shift(gram, pull, x, free[i], x[free[i]] + share * step[i])


@kernel
def _shift(gram: np.ndarray, pull: np.ndarray, x: np.ndarray, k: int, value: float) -> float:
    """Set x[k], and keep `pull` the remaining gradient. Returns how far that was."""
    change, x[k] = value - x[k], value
    if change:
        for other in range(len(x)):
            pull[other] -= gram[k, other] * change
    return abs(change)
