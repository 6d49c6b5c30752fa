"""Two simpler ways to read a rotation from landmarks, for comparison with the ISPM."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.geometry.rotations import towards, turn
from tracker.ispm.angles import face_on
from tracker.ispm.fsm import Fsm, similarity
from tracker.ispm.model import Ispm

RotationReader = Callable[[np.ndarray], np.ndarray | None]  # from rays (n, 2) to a rotation (3, 3)
_TRAINING_VIEWS = 400
_SWEEP = np.tan(np.radians([40, 25]))


def rigid_reader(model: Ispm) -> RotationReader:
    """Fit the model's mean shape in perspective, with no modes and the same trust in every point."""
    rigid = Ispm(model.basis, model.modes[:0], np.ones(len(model.trust)))

    def read(rays: np.ndarray) -> np.ndarray | None:
        view = rigid.analyse(rays)
        return None if view is None else view.rotation

    return read


def fsm_reader(model: Ispm, distance: float = 60.0, spread: float = 0.3) -> RotationReader:
    """Regress the line of sight linearly on a plain FSM's weights, and take roll from its alignment.

    The FSM is trained on views of the model at `distance`, turned by up to 40 and 25 degrees, with shape
    weights of standard deviation `spread`. Its modes hold 98% of their variance, as is usual.
    """
    random = np.random.default_rng(0)
    sights = random.uniform(-1, 1, (_TRAINING_VIEWS, 2)) * _SWEEP
    rotations = np.array([towards(x, y, 1.0).T for x, y in sights])
    weights = random.normal(0, spread, (_TRAINING_VIEWS, len(model.modes)))
    share, position = np.full(len(model.trust), 1 / len(model.trust)), np.array([0, 0, distance])
    rays = [
        model.project(shape, rotation, position) for shape, rotation in zip(weights, rotations, strict=True)
    ]
    views, axes = map(np.array, zip(*(face_on(view, share) for view in rays), strict=True))
    fsm = Fsm.train(views, keep=0.98)

    def features(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.append(fsm.analyse(seen), 1), turn(0.0, 0.0, -float(np.angle(similarity(seen, fsm.mean))))

    inputs, rolls = map(np.array, zip(*map(features, views), strict=True))
    labels = Rotation.from_matrix((axes @ rolls).transpose(0, 2, 1) @ rotations).as_rotvec()
    regression = np.linalg.lstsq(inputs, labels, rcond=None)[0]

    def read(rays: np.ndarray) -> np.ndarray:
        seen, back = face_on(rays, share)
        shape, roll = features(seen)
        return back @ roll @ turn(*shape @ regression)

    return read
