"""Dias and Buxton's experiment (6): 39 views of one face, three expressions at each of 13 angles."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.ispm.angles import catt_of_rotation
from tracker.ispm.fsm import Fsm, LinearModel, aligned, normalised, radius
from tracker.ispm.reference import ReferenceIspm
from tracker.ispm.training import train_ispm
from tracker.papers.wire_face import load_wire_face

YAWS = np.repeat(np.arange(-30.0, 31, 5), 3)
FSM, PAPER, TRACKER = "FSM", "ISPM, the paper's alignment", "ISPM, the tracker's alignment"
_PIXELS_PER_CM = 10.5  # the face is 150 pixels wide
_NOISE = 0.3  # pixels
_LONG_LENS = 1e6  # pixels: weak perspective


@dataclass(frozen=True)
class Modes:
    """What one model made of the 39 views. Shapes are normalised as in 3.3."""

    weights: np.ndarray  # (39, K)
    sweeps: np.ndarray  # (2, 5, n, 2): the first two modes, from -2 to 2 standard deviations, in one view
    eigenvalues: np.ndarray  # (K,), in that view

    @property
    def yaw_correlations(self) -> np.ndarray:
        """(2,): of the first two modes' weights, without sign."""
        return np.abs(np.corrcoef(YAWS, self.weights[:, :2].T)[0, 1:])


def make_views(seed: int = 0, balanced: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Landmarks (39, n, 2) in pixels, and each view's expression (39,).

    If `balanced`, the expressions are dealt in turn. Drawn at random, as in the paper, they themselves
    correlate with yaw by about 0.1, and so must any true measure of them.
    """
    face, random = load_wire_face(), np.random.default_rng(seed)
    drawn = np.concatenate([random.choice(5, 3, replace=False) for _ in range(13)])
    expressions = np.arange(len(YAWS)) % 5 if balanced else drawn
    cameras = Rotation.from_euler("Y", YAWS[:, None], degrees=True).as_matrix()[:, :2]
    views = (face.shape + face.expressions[expressions]) @ cameras.transpose(0, 2, 1) * _PIXELS_PER_CM
    return views + random.normal(0, _NOISE, views.shape), expressions


def compare_models(views: np.ndarray) -> dict[str, Modes]:
    face = load_wire_face()
    steps = np.linspace(-2, 2, 5)[None, :, None] * np.eye(2)[:, None]  # (2, 5, 2)

    def first_two(model: LinearModel) -> np.ndarray:
        return np.pad(steps, ((0, 0), (0, 0), (0, len(model.variances) - 2))) * np.sqrt(model.variances)

    fsm = Fsm.train(views, reference=normalised(face.shape[:, :2]))
    paper = ReferenceIspm.train(views)
    coupled = paper.coupled
    tracker = train_ispm(views / _LONG_LENS, face.anchors, modes=4)
    readings = [tracker.analyse(view / _LONG_LENS, _NOISE / _LONG_LENS) for view in views]
    weights = np.array([reading.weights for reading in readings if reading is not None])
    frontal = catt_of_rotation(np.eye(3))
    in_one_view = Fsm.train(np.array([tracker.synthesise(shape, frontal) for shape in weights]))
    sweeps = np.array([[tracker.synthesise(np.pad(w, (0, 2)), frontal) for w in mode] for mode in steps])
    return {
        FSM: Modes(fsm.analyse(views), fsm.sample(first_two(fsm)), fsm.variances),
        PAPER: Modes(
            np.array([paper.analyse(view)[1] for view in views]),
            np.array([[coupled.basis_views(w)[0] for w in mode] for mode in first_two(coupled.joint)]),
            coupled.first.variances,
        ),
        TRACKER: Modes(weights, sweeps * np.sqrt(2) / radius(sweeps[0, 2]), in_one_view.variances),
    }


def smile_widening_kept(views: np.ndarray) -> dict[str, float]:
    """The share of a smile's widening of the mouth that is left after analysis and synthesis, frontally."""
    face = load_wire_face()
    smile = face.expressions[face.names.index("happy")]
    corners = [smile[:, 0].argmax(), smile[:, 0].argmin()]
    truth = np.array([face.shape, face.shape + smile])[..., :2] * _PIXELS_PER_CM
    paper, tracker = ReferenceIspm.train(views), train_ispm(views / _LONG_LENS, face.anchors, modes=4)
    readings = [tracker.analyse(view / _LONG_LENS, _NOISE / _LONG_LENS) for view in truth]
    remade = {
        PAPER: [paper.synthesise(weights, catt) for catt, weights in map(paper.analyse, truth)],
        TRACKER: [tracker.synthesise(view.weights, view.catt) for view in readings if view is not None],
    }

    def widening(pair: np.ndarray) -> float:
        return float(np.diff(np.diff(pair[:, corners, 0]), axis=0).item())

    return {name: widening(aligned(np.array(pair), truth)) / widening(truth) for name, pair in remade.items()}
