"""Learning a face again from stored pictures, which is how a profile outlives a change in the model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tracker.face.learning.keyframes import Keyframe
from tracker.face.learning.labels import FaceLabel, at_rest
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.learning.user_model import Geometry, UserModel, view_weights
from tracker.face.measures import face_measures
from tracker.face.rest import RestingFace
from tracker.face.template import MESH_POINTS, load_face
from tracker.teacher.face import FaceTeacher

_ROUNDS = 10
_AT_REST = 0.15  # of shape weights and channels: a picture this far from rest counts a quarter towards it


def relearn(pictures: Sequence[Keyframe]) -> OnlineLearner | None:
    """The pictures' poses and shape weights are only a start, and their taught shapes are not used."""
    teacher, measures, keyframes, labels = FaceTeacher(), face_measures(), [], []
    for picture in pictures:
        rough = picture.lens.project(load_face().template @ picture.state.rotation.T + picture.state.position)
        if (points := teacher.relabel(picture.image, rough)) is not None:
            labels.append(FaceLabel.of(points, picture.lens))
            keyframes.append(
                replace(
                    picture, taught_shape=labels[-1].shape[:MESH_POINTS], taught_rotation=labels[-1].rotation
                )
            )
    if not labels:
        return None
    away = np.array([each.state.shape @ each.state.shape + each.channels.max() ** 2 for each in keyframes])
    weights = view_weights(tuple(keyframes)) / (1 + away / _AT_REST**2) ** 2
    shape = np.average([label.shape for label in labels], axis=0, weights=weights)
    rest = measures.of(shape)
    geometry = Geometry.taught(at_rest(shape, rest), keyframes[weights.argmax()].state)
    learner = OnlineLearner(UserModel.of(tuple(keyframes), geometry), RestingFace(rest, known=True))
    for seconds, (keyframe, label) in enumerate(zip(keyframes, labels, strict=True)):
        learner.log_label(label, keyframe.state, label.measures, seconds)
    learner.study_hard(_ROUNDS)
    for keyframe, label in zip(learner.user.keyframes, labels, strict=True):
        learner.teach_components(label, keyframe.pyramid, keyframe.state, keyframe.lens, range(4))
    return learner
