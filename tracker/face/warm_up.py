"""Running every kernel of the face tracker once, so that no frame waits for Numba to load or compile one."""

from functools import cache

import numpy as np

from tracker.face.expressions import channel_names
from tracker.face.eyes import Eyes, read_eyes
from tracker.face.fit import FrameContext, fit_face, mesh_pixels, plain_score, taught_state
from tracker.face.layout import face_layout, new_state
from tracker.face.learning.keyframes import Keyframe
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.learning.user_model import Geometry, UserModel, lower_face_symmetry
from tracker.face.neutral import Neutral
from tracker.face.template import MESH_POINTS
from tracker.geometry.lens import Lens
from tracker.prototypes.cells import Evidence


@cache
def warm_up() -> None:
    """The shipped face is "tracked" on an image of noise."""
    layout, lens = face_layout(), Lens.from_fov(160, 160, 40)
    frame = np.random.default_rng(0).integers(0, 255, (160, 160), np.uint8)
    scene = FrameContext(frame, lens, 0.0, Evidence.empty(len(layout.spacing)))
    state, shape = new_state(np.eye(3), np.array([0, 0, 50])), layout.face.template[:478]
    base = Keyframe.cut(frame, lens, state, np.zeros(len(channel_names())))
    student = OnlineLearner(
        UserModel.of((base,), Geometry.taught(shape, state)), Eyes.none(), Neutral(state.shape, 1)
    )
    fit = fit_face(student, scene, state.copy())
    student.learn_eyes(fit.pyramid, state, shape, None)
    read_eyes(student.eyes.component, fit.pyramid, student.eye_frames, state)
    student.keep(base, at_once=True)
    student.study_hard(1)
    plain_score(student, scene, fit)
    lower_face_symmetry(student.model, fit.pyramid, state)
    pixels = mesh_pixels(student.likeness.geometry, state, lens)
    taught_state(student, np.column_stack([pixels, shape[:MESH_POINTS, 2] * lens.focal / 50]), lens)
