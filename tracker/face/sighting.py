"""Finding faces in a frame, proving that they are faces, and telling whose they are."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tracker.face.fit import Fit, FrameContext, against_earlier, fit_by_label, taught_state
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.perspective import PerspectivePrior
from tracker.face.precedence import Circumstances, is_match
from tracker.face.template import load_face
from tracker.face.thresholds import A_FACE, AGREED, LEEWAY, ONE_FACE, SAME_PERSON, SURELY_UPRIGHT, WIDE
from tracker.face.track import FaceTrack
from tracker.prototypes.model import degrees_between
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region


class Sighting(NamedTuple):
    """A known person, and their model's fit to a face."""

    track: FaceTrack
    fit: Fit


def verified(teacher: FaceTeacher, frame: np.ndarray, rough: np.ndarray) -> np.ndarray | None:
    """The points of the face that `rough` ones lie on, the right way up; None if that is no face."""
    best, best_odds, region = None, 0.0, Region.around_face(rough)
    for half_turns in (0, 1, 0.5, -0.5):
        turned = region._replace(angle=region.angle + math.pi * half_turns)
        start = teacher.label_nearby(frame, turned) if half_turns else rough
        if start is None or (points := teacher.relabel(frame, start)) is None:
            continue
        if teacher.log_odds > best_odds and teacher.upright_score(frame, Region.around_face(points)) > A_FACE:
            best, best_odds = points, teacher.log_odds
        if best_odds >= SURELY_UPRIGHT:
            break
    return best


def prominence(points: np.ndarray) -> float:
    """High for a face that is large and turned to the camera: the pixels between its eyes, squared."""
    across = points[263] - points[33]
    return float(across[:2] @ across[:2]) ** 2 / float(across @ across)


def recognise(
    context: FrameContext, points: np.ndarray, tracks: Iterable[tuple[FaceTrack, Circumstances | None]]
) -> Sighting | None:
    """The one of these people that a face is most like, if it is like enough. See `is_match`."""
    matches = []
    for track, where in tracks:
        learner = track.learner
        if track.profile is not None and track.seen is None and not context.lens_known:
            _choose_lens(track, context, points)
        label = FaceLabel.of(points, learner.lens(context.lens))
        fit = fit_by_label(learner, context, label, None)
        if track.drifted and against_earlier(learner, context, fit).is_strange:
            continue
        apart = degrees_between(taught_state(learner, label), fit.state)
        agreed = apart < (WIDE if fit.score >= SAME_PERSON else AGREED)  # in a wide turn the teacher errs
        if agreed and not fit.is_strange and is_match(fit.resemblance, fit.score, fit.above_mask, where):
            matches.append(Sighting(track, fit))
    return max(matches, key=lambda match: match.fit.resemblance, default=None)


def _choose_lens(track: FaceTrack, context: FrameContext, points: np.ndarray) -> None:
    """A profile's own lens serves for frames of its size."""
    assert track.profile is not None
    camera, learner = track.profile.camera, track.learner
    if camera is not None and camera[1:] == context.lens[1:]:
        learner.zoom = math.log(camera.focal / context.lens.focal)
    else:
        learner.perspective = PerspectivePrior(load_face().place(points, context.lens)[2][2])
        learner.zoom = learner.perspective.zoom


def same_place(a: Region, b: Region, leeway: float = 1.0) -> bool:
    return math.dist(a[:2], b[:2]) < leeway * b.side / 2 and 1 / LEEWAY < a.side / b.side < LEEWAY


def overlap(a: Region, b: Region) -> bool:
    """Whether two regions are of one face."""
    return math.dist(a[:2], b[:2]) < ONE_FACE * max(a.side, b.side)
