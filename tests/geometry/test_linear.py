import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from tracker.geometry.linear import inverse_corner, solve_in_place, solve_lasso

seeded = settings(derandomize=True, deadline=None, max_examples=25)


def system(size, seed):
    random = np.random.default_rng(seed)
    root = random.normal(size=(size + 3, size))
    return root.T @ root, random.normal(size=size)


@seeded
@given(st.integers(1, 25), st.integers(0, 999))
def test_small_systems_are_solved(size, seed):
    matrix, answer = system(size, seed)
    vector = matrix @ answer
    assert solve_in_place(matrix.copy(), vector) == pytest.approx(answer @ matrix @ answer)
    assert vector == pytest.approx(answer, abs=1e-7)


@seeded
@given(st.integers(6, 25), st.integers(0, 999))
def test_the_corner_of_an_inverse(size, seed):
    matrix, _ = system(size, seed)
    assert inverse_corner(matrix, 6) == pytest.approx(np.linalg.inv(matrix)[:6, :6], abs=1e-8)


@seeded
@given(st.integers(1, 12), st.integers(0, 999))
def test_the_lasso_is_at_its_minimum_from_any_start(size, seed):
    gram, answer = system(size, seed)
    gram += 300  # the columns have much in common
    pull, lowest, found = gram @ answer, np.where(np.arange(size) % 2, -0.5, 0), np.full(size, 0.5)

    def cost(up, down):
        return (up - down) @ gram @ (up - down) / 2 - pull @ (up - down) + np.sum(up + down)

    bounds = [(0, 1)] * size + [(0, -low) for low in lowest]
    best = minimize(lambda both: cost(*both.reshape(2, -1)), np.zeros(2 * size), bounds=bounds).fun
    solve_lasso(gram, pull.copy(), np.ones(size), lowest, found)
    assert cost(np.maximum(found, 0), np.maximum(-found, 0)) < best + 1e-3
