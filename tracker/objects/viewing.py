"""Any shape in any view: an ISPM of landmarks in pixels, under weak perspective."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.errors import ProtoposeError
from tracker.ispm.angles import catt_of_rotation
from tracker.ispm.catt import FEWEST_POINTS
from tracker.ispm.fsm import LinearModel, aligned, checked_views, gpa, normalised, radius
from tracker.ispm.model import Ispm
from tracker.ispm.training import train_ispm

_FAR = 1e4  # the object's distance, in normalised units: too far for perspective to show
_NOISE = 0.005 / _FAR
_MOST_MODES = 10


@dataclass(frozen=True)
class Viewer:
    """An ISPM of one object, which analyses and synthesises its views.

    Angles are degrees of yaw, pitch and roll, with the tracker's signs, from the prototypes' mean view.
    """

    ispm: Ispm

    @classmethod
    def train(
        cls,
        views: np.ndarray | Sequence[np.ndarray],
        anchors: Sequence[int] | None = None,
        modes: int | None = None,
    ) -> "Viewer":
        """From landmarks (m, n, 2). `anchors` are points that hardly move; by default all count alike."""
        views = checked_views(views, fewest_views=3, fewest_points=FEWEST_POINTS)
        count = views.shape[1]
        modes = min(_MOST_MODES, len(views) // 4, count // 4) if modes is None else modes
        return cls(train_ispm(normalised(views) / _FAR, range(count) if anchors is None else anchors, modes))

    def analyse(self, view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The angles (3,) and shape weights (K,) of landmarks (n, 2)."""
        reading = self.ispm.analyse(normalised(checked_views([view], 1, FEWEST_POINTS)[0]) / _FAR, _NOISE)
        if reading is None:
            raise ProtoposeError("These landmarks are no view of this object.")
        return Rotation.from_matrix(reading.rotation).as_euler("YXZ", degrees=True) * (
            1,
            -1,
            1,
        ), reading.weights

    def synthesise(self, angles: Sequence[float], weights: np.ndarray | Sequence[float] = ()) -> np.ndarray:
        """The centred view (n, 2), in radii of the object. Weights that are left out are zero."""
        rotation, weights = _checked(angles, weights, self.mode_count)
        return self.ispm.synthesise(weights, catt_of_rotation(rotation))

    @property
    def mode_count(self) -> int:
        return len(self.ispm.modes)


@dataclass(frozen=True)
class FlatViewer:
    """A Viewer for drawings that all face the front. They have no depth, so they turn as a card does."""

    mean: np.ndarray  # (n, 2), centred and of radius 1
    modes: np.ndarray  # (K, n, 2), each of one standard deviation

    @classmethod
    def train(cls, views: np.ndarray | Sequence[np.ndarray]) -> "FlatViewer":
        """From landmarks (m, n, 2)."""
        views = normalised(checked_views(views, fewest_views=2, fewest_points=3))
        model = LinearModel.fit(gpa(views, views.mean(axis=0))[0], 0.995, _MOST_MODES)
        return cls(model.mean / radius(model.mean), model.unit_modes / radius(model.mean))

    def analyse(self, view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The angles (3,) and shape weights (K,) of a drawing (n, 2) that faces the front."""
        if np.shape(view) != self.mean.shape:
            raise ProtoposeError(f"There are {len(view)} landmarks, but the model has {len(self.mean)}.")
        view = normalised(checked_views([view], 1, 3)[0])
        roll = np.angle(np.vdot(self.mean @ (1, 1j), view @ (1, 1j)), deg=True)
        change = aligned(view, self.mean) - self.mean
        weights = np.linalg.lstsq(self.modes.reshape(-1, self.mean.size).T, change.ravel(), rcond=None)[0]
        return np.array([0, 0, roll]), weights

    def synthesise(self, angles: Sequence[float], weights: np.ndarray | Sequence[float] = ()) -> np.ndarray:
        """The centred view (n, 2), in radii of the object."""
        rotation, weights = _checked(angles, weights, self.mode_count)
        return (self.mean + np.tensordot(weights, self.modes, 1)) @ rotation[:2, :2].T

    @property
    def mode_count(self) -> int:
        return len(self.modes)


def _checked(
    angles: Sequence[float], weights: np.ndarray | Sequence[float], count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rotation (3, 3), and all of the weights (count,)."""
    if len(weights) > count:
        raise ProtoposeError(f"There are {len(weights)} weights, but the model has {count} modes.")
    if not np.abs([*angles, *weights]).max() <= 360:
        raise ProtoposeError("Angles and weights must be numbers from -360 to 360.")
    rotation = Rotation.from_euler("YXZ", np.multiply(angles, (1, -1, 1)), degrees=True).as_matrix()
    return rotation, np.pad(weights, (0, count - len(weights)))
