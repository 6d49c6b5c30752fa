"""Running every kernel of the face tracker once, so that no frame waits for Numba to load or compile one."""

from functools import cache

import numpy as np

from tracker.face.cover import Cover
from tracker.face.fit import Fit, FrameContext, fit_by_label, mesh_pixels, taught_state
from tracker.face.layout import face_layout
from tracker.face.learning.keyframes import head_pyramid, line_of_sight
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.readout import read_face
from tracker.face.template import MESH_POINTS
from tracker.geometry.lens import Lens
from tracker.geometry.rotations import turn_by
from tracker.prototypes.cells import Evidence
from tracker.prototypes.fitter import scores
from tracker.prototypes.warm_up import warm_up_matcher
from tracker.support.warming import warm_up_together
from tracker.teacher.mesh import warm_up_mesh
from tracker.tracking.pose_filter import PoseFilter
from tracker.tracking.zero import Zero


@cache
def warm_up() -> None:
    """The template face is "tracked" on an image of noise. The steps can be compiled side by side."""
    warm_up_together(_read, _steady, _match_and_learn)


def _steady() -> None:
    PoseFilter(1.0, np.zeros(3))
    turn_by(np.eye(3), 0.0, 0.0, 0.0)
    Zero().then(Zero()).apply(np.eye(3), np.ones(3))


def _read() -> None:
    """All that needs a face, but no match."""
    learner, context, label = _scene()
    lens, state = context.lens, taught_state(learner, label)
    pyramid = head_pyramid(context.frame, lens, state)
    learner.teach_components(label, pyramid, state, lens, range(4))
    analysis = learner.components.analyse(learner.components.describe(pyramid, state))
    found = scores(face_layout().regions, learner.model.worth, context.evidence.cells).tolist()
    fit = Fit(state, line_of_sight(state), pyramid, np.eye(6 + len(state.shape)), found, label.measures)
    read_face(learner, context, fit, analysis, Cover([False] * 4, False), np.zeros(3))
    mesh_pixels(learner, state, lens)


def _match_and_learn() -> None:
    warm_up_matcher()
    warm_up_mesh()
    learner, context, label = _scene()
    fit = fit_by_label(learner, context, label, None)
    learner.log_label(label, fit.state, fit.measures, 0.0)
    learner.study_hard(1)


def _scene() -> tuple[OnlineLearner, FrameContext, FaceLabel]:
    layout, lens = face_layout(), Lens.from_fov(160, 160, 40)
    frame = np.random.default_rng(0).integers(0, 255, (160, 160), np.uint8)
    context = FrameContext(frame, lens, 0.0, Evidence.empty(len(layout.spacing)))
    shape = layout.face.template[np.arange(478) % MESH_POINTS]
    points = np.column_stack([lens.project(shape + np.array([0, 0, 50])), shape[:, 2] * lens.focal / 50])
    return OnlineLearner.from_points(frame, lens, points, True), context, FaceLabel.of(points, lens)
