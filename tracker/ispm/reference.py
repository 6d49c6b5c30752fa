"""The ISPM as Dias and Buxton wrote it (4 and 5), kept as the reference for the tracker's own."""

from dataclasses import dataclass

import numpy as np

from tracker.ispm.catt import FEWEST_POINTS, at_basis_view, choose_basis_views, estimate_catt, synthesise
from tracker.ispm.fsm import CoupledFsm, centred, checked_views, gpa, normalised, radius

EPA_ROUNDS = 3  # never to a tolerance: on a flexible object the two basis views drift together


def fundamental_matrices(catt: np.ndarray) -> np.ndarray:
    """(2, 3, 3): F of equations 23 and 24, with the view on the left and a basis view on the right."""
    minors, first, second = catt[:8].reshape(2, 2, 2), catt[8:10], catt[10:]
    across_first, across_second = np.array([first[1], -first[0]]), np.array([second[1], -second[0]])
    matrices = np.zeros((2, 3, 3))
    # Each is the sum of equations 12 to 15 that the other basis view drops out of.
    matrices[0, :2, 2], matrices[0, 2, :2] = across_first @ minors @ second, across_first * (second @ second)
    matrices[1, :2, 2], matrices[1, 2, :2] = first @ minors @ across_second, across_second * (first @ first)
    return matrices


def align_to_basis(view: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The shape of a view (n, 2) as seen from the two basis views (2, n, 2), centred (4.1).

    Each landmark of a basis view moves to the nearest point of its epipolar line. What the view's shape does
    along that line is lost.
    """
    catt = estimate_catt(view, basis)
    view, basis = centred(view), centred(basis)
    if at_basis_view(view, basis):
        return basis
    matrices = fundamental_matrices(catt)
    normals = matrices[:, 2:, :2]
    offsets = view @ matrices[:, :2, 2:] + basis @ normals.transpose(0, 2, 1)
    return basis - offsets * normals / np.sum(normals**2, axis=2, keepdims=True)


def epa(views: np.ndarray, rounds: int = EPA_ROUNDS) -> tuple[np.ndarray, np.ndarray]:
    """Extended Procrustes alignment (4.2) of views (m, n, 2).

    Returns every shape in both basis views (m, 2, n, 2), and the two mean shapes that they were aligned to.
    """
    views = normalised(checked_views(views, fewest_views=3, fewest_points=FEWEST_POINTS))
    means = references = views[list(choose_basis_views(views))]
    pairs = np.array([align_to_basis(view, means) for view in views])
    for _ in range(rounds):
        means = np.array([gpa(pairs[:, side], references[side])[1] for side in (0, 1)])
        pairs = np.array([align_to_basis(view, means) for view in views])
    return pairs, means


@dataclass(frozen=True)
class ReferenceIspm:
    """A coupled-view FSM whose two views are the basis of a linear combination of views. Weak perspective."""

    basis: np.ndarray  # (2, n, 2), the mean shapes that views are aligned to
    coupled: CoupledFsm

    @classmethod
    def train(cls, views: np.ndarray, keep: float = 0.999, rounds: int = EPA_ROUNDS) -> "ReferenceIspm":
        """From landmarks (m, n, 2) alone. The modes hold the share `keep` of the variance."""
        pairs, means = epa(views, rounds)
        return cls(means, CoupledFsm.train(pairs, keep, means))

    def analyse(self, view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A view's (n, 2) CATT (12,) and shape weights (K,)."""
        view = checked_views([*self.basis, view], fewest_views=3, fewest_points=FEWEST_POINTS)[2]
        catt = estimate_catt(normalised(view), self.basis)
        catt[:8] *= np.sqrt(2) / radius(view)  # so that it synthesises views of the size given
        return catt / np.linalg.norm(catt), self.coupled.analyse(align_to_basis(normalised(view), self.basis))

    def synthesise(self, weights: np.ndarray, catt: np.ndarray) -> np.ndarray:
        """The centred view (n, 2) of any shape through any valid CATT."""
        return synthesise(catt, self.coupled.basis_views(weights))
