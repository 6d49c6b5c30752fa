"""Running every kernel of the face tracker once, so that no frame waits for Numba to load or compile one."""

from functools import cache

import numpy as np

from tracker.face.cover import Cover
from tracker.face.fit import FrameContext, against_earlier, fit_by_components, fit_by_label, mesh_pixels
from tracker.face.layout import face_layout
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.readout import read_face
from tracker.face.template import MESH_POINTS
from tracker.geometry.lens import Lens
from tracker.geometry.rotations import turn_by
from tracker.prototypes.cells import Evidence


@cache
def warm_up() -> None:
    """The template face is "tracked" on an image of noise."""
    layout, lens = face_layout(), Lens.from_fov(160, 160, 40)
    frame = np.random.default_rng(0).integers(0, 255, (160, 160), np.uint8)
    context = FrameContext(frame, lens, 0.0, Evidence.empty(len(layout.spacing)))
    shape = layout.face.template[np.arange(478) % MESH_POINTS]
    points = np.column_stack([lens.project(shape + np.array([0, 0, 50])), shape[:, 2] * lens.focal / 50])
    learner, label = OnlineLearner.from_points(frame, lens, points, True), FaceLabel.of(points, lens)
    fit = fit_by_label(learner, context, label, None)
    learner.teach_components(label, fit.pyramid, fit.state, lens, range(4))
    learner.log_label(label, fit.state, fit.measures, 0.0)
    fit = fit_by_components(learner, context, fit.state, [False] * 4)
    assert fit.analysis is not None
    read_face(learner, context, fit, fit.analysis, Cover([False] * 4, False), np.zeros(3))
    against_earlier(learner, context, fit)
    learner.study_hard(1)
    mesh_pixels(learner, fit.state, lens)
    turn_by(fit.state.rotation, 0.0, 0.0, 0.0)
