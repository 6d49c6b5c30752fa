"""Asking the teacher about one face that is being followed."""

import math

import numpy as np

from tracker.face import policy
from tracker.face.cover import find_cover
from tracker.face.fit import Fit, FrameContext, mesh_pixels
from tracker.face.learning.labels import FaceLabel
from tracker.face.learning.online_learner import OnlineLearner
from tracker.face.measures import MOUTH
from tracker.face.thresholds import OFF_CENTRE
from tracker.prototypes.model import State
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region

_DITHER = 0.008  # of the crop


class FaceTeacherSchedule:
    """When the teacher was last asked, and what came of it. `curiosity` scales how readily it is asked."""

    def __init__(self, teacher: FaceTeacher, curiosity: float) -> None:
        self.denials = 0  # calls in a row on which it saw no face where the fit saw a whole one
        self._teacher, self._curiosity, self._random = teacher, curiosity, np.random.default_rng(0)
        self._asked_at, self._fruitless = -math.inf, False

    def is_due(self, learner: OnlineLearner, fit: Fit, seconds: float, strange: bool) -> bool:
        """Call once for each fit that is not doubtful."""
        assert fit.analysis is not None
        cover, novelties = find_cover(learner, fit), learner.components.novelty(fit.analysis)
        # Only the teacher can tell a new expression from a hand over the mouth.
        unsure = strange or self.denials or cover.hidden[MOUTH]
        if unsure or (not cover.anywhere and learner.wants_view(fit.sight)):
            novelty = math.inf
        else:
            novelty = self._curiosity * max([novelties[part] for part in cover.seen])
        since = (seconds - self._asked_at) * self._curiosity
        return policy.wants_label(novelty, since, self._fruitless, learner.log.seconds)

    def ask(
        self, learner: OnlineLearner, context: FrameContext, near: State, whole: bool
    ) -> FaceLabel | None:
        """The label of a face that is `near` a state. No answer is a denial if the face was `whole`."""
        region = Region.around_face(mesh_pixels(learner, near, context.lens))
        # A label errs by half a degree with the crop's place among the pixels, so no two crops are the same.
        x, y = _DITHER * region.side * self._random.uniform(-1, 1, 2)
        region = region._replace(x=region.x + x, y=region.y + y)
        context.taught, self._asked_at, self._fruitless = True, context.seconds, True
        points = self._teacher.label(context.frame, region)
        self.denials = self.denials + 1 if points is None and whole else 0
        if points is not None:
            better = Region.around_face(points)
            if math.dist(better[:2], region[:2]) > OFF_CENTRE * region.side:
                points = self._teacher.label(context.frame, better)
        return None if points is None else FaceLabel.of(points, learner.lens(context.lens))

    def bore_fruit(self) -> None:
        """The last label taught something, so there is no need to wait before the next."""
        self._fruitless = False
