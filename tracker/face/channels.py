"""Naming an expression: the fewest of ARKit's channels that explain how far the measures are from rest.

Each of C channels has a signature, which is what it adds to the J measures. The amounts are a non-negative
lasso: a channel stays at 0 until the measures show it well above their noise.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from tracker.face.measures import expression_spec, face_measures
from tracker.geometry.linear import solve_lasso

# The first release's channels come first, since a new column goes after the old ones.
_FIRST_CHANNELS = (
    *("jawOpen", "jawLeft", "jawRight", "mouthLeft", "mouthRight", "mouthSmileLeft", "mouthSmileRight"),
    *("mouthFrownLeft", "mouthFrownRight", "mouthPucker", "browInnerUp", "browOuterUpLeft"),
    *("browOuterUpRight", "browDownLeft", "browDownRight"),
    *(
        f"eye{name}{side}"
        for side in ("Right", "Left")
        for name in ("Blink", "Wide", "LookIn", "LookDown", "LookOut", "LookUp")
    ),
)
_PLAIN, _RARE = 0.7, 1.6  # standard deviations of the noise, from which a channel begins to show
_SIDES_APART = 0.5  # the standard deviation of the difference between a channel's two sides
_SIDE_ON = 25.0  # degrees from the usual view at which the measures' error has doubled
_FADING = 0.15  # an amount below 0 costs twice this share more than one above
_LEFT_OVER = 0.4  # of a fading expression
_RIDGE = 3.0  # the precision of an amount, where channels can stand in for each other


@cache
def channel_names() -> tuple[str, ...]:
    return tuple(dict.fromkeys((*_FIRST_CHANNELS, *signatures().names, "eyeSquintLeft", "eyeSquintRight")))


@dataclass(frozen=True)
class Signatures:
    """The channels of the mouth, cheeks, nose and brows, as changes in the measures."""

    names: tuple[str, ...]
    matrix: np.ndarray  # (J, C)
    plain: np.ndarray  # (C,) bool
    pairing: np.ndarray  # (C, C): the precision that holds each channel's two sides together

    @cached_property
    def chief(self) -> np.ndarray:
        """(C,): the measure that each channel changes most."""
        return np.abs(self.matrix).argmax(axis=0)

    def lasso(self, deviations: np.ndarray) -> "Lasso":
        """For measures with `deviations` (J,). Most channels part the lips, which is left out of prices."""
        weighted = self.matrix.T / deviations**2
        # Both sides of a channel are priced as one, so that it costs no more than a channel with no sides.
        together = np.eye(len(weighted)) + (self.pairing < 0)
        whole = together @ self.matrix.T / deviations
        price = np.linalg.norm(np.delete(whole, _lip_gap(), axis=1), axis=1) * np.where(
            self.plain, _PLAIN, _RARE
        )
        gram = weighted @ self.matrix + self.pairing + _RIDGE * np.eye(len(weighted))
        return Lasso(
            weighted, gram, price / together.sum(axis=1), price / np.sum(whole**2, axis=1), deviations
        )


@dataclass(frozen=True)
class Lasso:
    """The problem of the least |(change - A c) / deviations|^2 / 2 + price . |c|, with c in a box."""

    weighted: np.ndarray  # (C, J): A' / deviations^2
    gram: np.ndarray  # (C, C)
    price: np.ndarray  # (C,)
    shrinkage: np.ndarray  # (C,): what its price takes off a channel that is made alone
    deviations: np.ndarray  # (J,)

    def solve(self, change: np.ndarray, lowest: np.ndarray, amounts: np.ndarray, doubt: float = 1.0) -> None:
        """Improve `amounts` (C,) in place. `doubt` scales the prices, and the gap that counts as shut."""
        change, gap = change.copy(), _lip_gap()
        # Nothing up to the gap that counts as shut, and the whole gap from twice that.
        change[gap] = max(min(2 * (change[gap] - doubt * self.deviations[gap]), change[gap]), 0.0)
        pull = self.weighted.dot(change) + doubt * _FADING * self.price
        solve_lasso(self.gram, pull, doubt * (1 + _FADING) * self.price, lowest, amounts)


@cache
def _lip_gap() -> int:
    return face_measures().names.index("lip_gap")


@cache
def signatures() -> Signatures:
    measures, pairs = face_measures(), []
    columns: dict[str, np.ndarray] = {}
    plain: list[bool] = []
    for name, entry in expression_spec()["channels"].items():
        vector = measures.vector(entry)
        if entry.get("sided"):
            pairs.append(len(columns))
            columns[f"{name}Left"] = np.where(measures.leftward, vector, vector / 2)
            columns[f"{name}Right"] = np.where(measures.leftward, -vector, vector / 2)
        else:
            columns[name] = vector
        plain += [entry.get("plain", False)] * (len(columns) - len(plain))
    pairing = np.zeros((len(columns), len(columns)))
    for left in pairs:
        pairing[left : left + 2, left : left + 2] = np.array([[1, -1], [-1, 1]]) / _SIDES_APART**2
    return Signatures(tuple(columns), np.column_stack(list(columns.values())), np.array(plain), pairing)


@cache
def _naming() -> tuple[Lasso, np.ndarray, np.ndarray]:
    """The lasso at the teacher's noise, gains (C,) that make up for its prices, and which channels oppose."""
    lasso = signatures().lasso(face_measures().noise)
    sizes = np.sqrt(np.diag(lasso.gram))
    cosines = lasso.weighted @ signatures().matrix / np.outer(sizes, sizes)
    return lasso, 1 / (1 - np.minimum(lasso.shrinkage, 0.5)), np.maximum(-cosines, 0)


def name_expression(change: np.ndarray, lowest: np.ndarray, turn: float, amounts: np.ndarray) -> np.ndarray:
    """Channels (C,) from 0 to 1, for a `change` (J,) from rest, seen `turn` degrees from the usual view.

    `amounts` (C,) holds the last frame's solution, and is updated. One may fall to `lowest` (C,), which
    stands for the fading of an expression that was taken for rest.
    """
    lasso, gains, opposition = _naming()
    lasso.solve(change, lowest, amounts, 1 + (turn / _SIDE_ON) ** 3)
    # No signature is exact, and what a fading expression leaves over must not read as its opposite.
    shown = amounts + _LEFT_OVER * opposition.dot(np.minimum(amounts, 0))
    return np.minimum(np.maximum(shown * gains, 0), 1)


@cache
def _among_faces() -> Lasso:
    return signatures().lasso(face_measures().spread)


def evident_expression(measures: np.ndarray, doubt: float) -> np.ndarray:
    """Amounts (C,) that `measures` (J,) show on anyone, beyond `doubt` standard deviations between people."""
    amounts = np.zeros(len(signatures().names))
    _among_faces().solve(measures - face_measures().usual, np.zeros_like(amounts), amounts, doubt)
    return amounts
