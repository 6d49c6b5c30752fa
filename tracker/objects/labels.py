"""Image analysis (5.1): a map from vectorised shapes to their prototypes' labelled parameters."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

_BENDS = (0.0, 0.3, 3.0)  # weights of the radial basis beside the linear term
_RIDGES = 10.0 ** np.arange(-3, 2)


@dataclass(frozen=True)
class LabelMap:
    """A regularisation network: a linear map plus Gaussian radial basis functions, one for each prototype."""

    examples: np.ndarray  # (m, d)
    bend: float
    coefficients: np.ndarray  # (m, labels)
    mean: np.ndarray  # (labels,)

    @classmethod
    def fit(cls, examples: np.ndarray, labels: np.ndarray) -> "LabelMap":
        """Of the networks for examples (m, d) and labels (m, labels), the one with the most evidence."""
        mean = labels.mean(axis=0)
        networks = []
        for bend in _BENDS:
            values, vectors = np.linalg.eigh(_kernel(examples, examples, bend))
            turned = vectors.T @ (labels - mean)
            for ridge in _RIDGES:
                scaled = turned / (values + ridge)[:, None]
                misfit = (
                    np.log(np.sum(turned * scaled, axis=0) + 1e-300).mean() + np.log(values + ridge).mean()
                )
                networks.append((misfit, cls(examples, bend, vectors @ scaled, mean)))
        return min(networks, key=lambda network: network[0])[1]

    def __call__(self, example: np.ndarray) -> np.ndarray:
        return self.mean + _kernel(example[None], self.examples, self.bend)[0] @ self.coefficients


def _kernel(queries: np.ndarray, examples: np.ndarray, bend: float) -> np.ndarray:
    centre, variance = examples.mean(axis=0), examples.var(axis=0).sum() + 1e-12
    linear = (queries - centre) @ (examples - centre).T / variance
    return linear + bend * np.exp(-cdist(queries, examples, "sqeuclidean") / (4 * variance))
