"""How strongly an avatar follows each part of its user."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tracker.errors import ProtoposeError
from tracker.face.measures import BROWS, MOUTH, face_measures
from tracker.tracking.result import Pose

LIMITS = (0, 3)


class Sensitivity(NamedTuple):
    """A gain for each group of movements. 1 copies the user, and 0 holds that part still."""

    mouth: float = 1.0  # with the jaw, cheeks and nose
    eyes: float = 1.0
    brows: float = 1.0
    head: float = 1.0

    def checked(self) -> "Sensitivity":
        for group, gain in self._asdict().items():
            if not LIMITS[0] <= gain <= LIMITS[1]:
                raise ProtoposeError(
                    f"The sensitivity of the {group} must be from {LIMITS[0]} to {LIMITS[1]}, not {gain:g}."
                )
        return self

    def changed(self, text: str) -> "Sensitivity":
        """With the gains that a text such as "mouth=1.5,head=0.8" gives."""
        gains = {}
        for item in re.split(r"[,;\s]+(?=[a-z])", text.strip().lower()):
            found = re.fullmatch(r"([a-z]+)\s*[=:]\s*(\d+[.,]?\d*|\.\d+),?", item)
            if not found or found[1] not in self._fields:
                raise ProtoposeError(
                    f"Cannot read the sensitivity {item!r}. Write it as mouth=1.5,head=0.8, "
                    f"for any of {', '.join(self._fields)}."
                )
            gains[found[1]] = float(found[2].replace(",", "."))
        return self._replace(**gains).checked()

    def pose(self, pose: Pose) -> Pose:
        return Pose(*(self.head * value for value in pose))

    def channels(self, channels: Mapping[str, float]) -> dict[str, float]:
        # The mouth's channels offset each other, so they keep their proportions: shut lips stay shut.
        most = max((v for name, v in channels.items() if not name.startswith(("eye", "brow"))), default=0)
        mouth = self.mouth / max(self.mouth * most, 1)
        scaled = {}
        for name, value in channels.items():
            if name.startswith("eyeBlink"):  # A shut eye stays shut at any gain but 0.
                scaled[name] = 1 - max(1 - value, 0) ** self.eyes
            else:
                gain = (
                    self.eyes if name.startswith("eye") else self.brows if name.startswith("brow") else mouth
                )
                scaled[name] = min(gain * value, 1.0)
        return scaled

    def weights(self, weights: np.ndarray) -> np.ndarray:
        """Shape weights (K,), or the first of them. Each mode belongs to the part that it moves most."""
        measures = face_measures()
        mouth, brows = (
            np.abs(measures.of_modes[measures.parts[part], : len(weights)]).max(axis=0)
            for part in (MOUTH, BROWS)
        )
        if len(weights) > len(mouth):  # of another model's modes, which no avatar uses
            return weights
        return weights * np.where(brows > mouth, self.brows, self.mouth)


AS_MEASURED = Sensitivity()
