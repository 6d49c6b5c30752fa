"""Following one hand: fit the last keyframe, and ask the teacher when that fits badly."""

import math

import numpy as np

from tracker.geometry.lens import Lens
from tracker.geometry.rotations import small_turn, turn_by
from tracker.hand.attitude import Attitude
from tracker.hand.fit import HandFit, false_tilt, fit_hand, learn, palms_apart
from tracker.hand.gloves import GloveTeacher
from tracker.hand.heel import Heel
from tracker.hand.identity import HandIdentity
from tracker.hand.prototypes import LEVELS, facing_camera, hand_layout
from tracker.hand.teacher_schedule import HELD, MATCHED, SOON, teacher_interval
from tracker.hand.template import PINCHING, load_hand
from tracker.hand.tilt import Tilt, measure_tilt
from tracker.prototypes.cells import Evidence
from tracker.prototypes.pyramid import Pyramid
from tracker.prototypes.warm_up import warm_up_matcher
from tracker.support.warming import warm_up_together
from tracker.teacher.hand import Label, around_hand
from tracker.teacher.network import warm_up_resampling
from tracker.tracking.follower import Reading
from tracker.tracking.pose_filter import PoseFilter
from tracker.tracking.search_schedule import SearchSchedule

_AGREED = 0.07  # palms; a fit whose every point is this near the teacher's keeps its keyframe
_FAR_APART = 0.3  # palms; a teacher this far from the fit had a poor crop, and is asked again
_LONGEST_GAP = 0.5  # seconds; after more, nothing is assumed of the last frame
_MOMENTUM = 0.8
_DARK, _LIT = 20.0, 45.0  # the range of grey levels on and around the hand
_EASING = 0.06  # seconds to ease in a new keyframe's turn
_NO_CLICK, _NO_POINTING = 0.5, 0.2  # confidences: too low to click on, and too low to point with
# The heel's ray is given a tiny deviation: with a larger one, the PoseFilter makes slow aiming jerky.
_DEVIATIONS = np.array([0.003, 0.003, 0.012, 0.002, 0.002, 0.6])  # radians and cm, about the line of sight


class HandFollower:
    """The Follower of one hand. It fits the latest keyframe, and calls the teacher when that fits badly."""

    pivot = np.array([0.0, 1.0, 1.0])  # the wrist joint, in cm from the heel

    def __init__(self, smoothing: float) -> None:
        hand = load_hand()
        self.channel_names = tuple(hand.spec["channels"])
        self.taught = False
        self.notice: str | None = None
        self._teacher, self._searches = GloveTeacher(), SearchSchedule()
        self._identity = HandIdentity(self._teacher)
        self._evidence = Evidence.empty(len(hand_layout().spacing))
        self._lens: Lens | None = None
        self._seen: HandFit | None = None  # the latest, however long ago
        self._tracking, self._seen_at, self._taught_at = False, -math.inf, -math.inf
        self._recheck_after = math.inf  # seconds until an uncertain label is checked
        self._tilt: Tilt | None = None  # of this frame's label
        self._smoothing, self._presence, self._velocity = smoothing, 0.0, np.zeros(2)
        self._warm_up()

    def follow(self, frame: np.ndarray, lens: Lens, seconds: float) -> Reading | None:
        if lens != self._lens:  # another camera, or the same in another size
            self._lens, self._searches, self._seen = lens, SearchSchedule(), None
        last, elapsed, fit, carried = self._seen, seconds - self._seen_at, None, None
        self.taught, self._identity.notice, self._tilt = False, None, None
        if last and self._tracking and elapsed <= _LONGEST_GAP:
            carried = fit_hand(frame, lens, last, _MOMENTUM * elapsed * self._velocity, self._evidence)
            fit = self._review(frame, lens, seconds, last, carried)
        if fit is None and self._searches.is_time(frame):
            self.taught, carried = True, None
            place = around_hand(last.pixels(lens)) if last else None
            if label := self._identity.search(frame, lens, seconds, self._searches, place, elapsed):
                fit, self._presence = learn(frame, lens, label, self._identity.right), label.presence
                self._taught_at, self._recheck_after = seconds, 0.0
                self._note_label(label, lens, fit)
        reading = self._read(lens, fit, carried, elapsed) if fit else None
        self._tracking, self.notice = reading is not None, self._identity.notice
        if reading:
            self._seen, self._seen_at = fit, seconds
            self._searches.found(frame)
        return reading

    def declare_rest(self) -> bool:
        return False

    def close(self) -> None:
        self._teacher.close()

    def _review(
        self, frame: np.ndarray, lens: Lens, seconds: float, last: HandFit, fit: HandFit
    ) -> HandFit | None:
        """The fit, if it is good enough; else the teacher's answer on this same frame."""
        wait = teacher_interval(fit, self._fitted_channels)
        if seconds - self._taught_at < min(wait, self._recheck_after, self._attitude.teacher_interval(fit)):
            return fit
        self.taught, held = True, fit.palm_score >= HELD
        pixels = (
            fit.pixels(lens)
            if held
            else last.pixels(lens) + lens.focal * self._velocity * (seconds - self._seen_at)
        )
        label = self._teacher.label(frame, around_hand(pixels))
        if label is None:
            return None
        apart = palms_apart(fit, lens.rays(label.points[:, :2]))
        unbroken = fit.palm_score >= MATCHED and apart[load_hand().palm].mean() < _FAR_APART
        if not self._identity.accepts(label, seconds, unbroken=unbroken):
            return None
        self._presence, self._taught_at = label.presence, seconds
        unsure = apart.max() > _FAR_APART or self._identity.in_doubt or not self._identity.certain
        self._recheck_after = SOON if unsure else math.inf
        if wait <= SOON or apart.max() >= _AGREED or fit.keyframe.right != self._identity.right:
            close = apart.max() < _FAR_APART
            fit = learn(frame, lens, label, self._identity.right, fit.pyramid if close else None)
        self._note_label(label, lens, fit)
        return fit

    def _note_label(self, label: Label, lens: Lens, fit: HandFit) -> None:
        """The channels are the teacher's alone, so that at no threshold can the fit press or release."""
        hand, right = load_hand(), fit.keyframe.right
        shape, rotation, position = hand.place(label.points, right, lens)
        self._channels = hand.channels(hand.measures(shape, -position.dot(rotation)))
        self._fitted_channels, self._tilt = fit.channels, measure_tilt(label, right, lens)

    def _read(self, lens: Lens, fit: HandFit, carried: HandFit | None, elapsed: float) -> Reading | None:
        """Landmarks to the ISPM. `carried` is the last frame's keyframe in this one; None after a search."""
        light = _ramp(_contrast(fit.pyramid), _DARK, _LIT)
        view = fit.keyframe.ispm.analyse(fit.rays, 1e-7, fit.state[:3]) if light else None
        if view is None:
            return None
        last, limits = self._seen, [light, _ramp(self._presence, 0.45, 0.95)]
        jumped = last is None or elapsed > _LONGEST_GAP or last.keyframe.right != fit.keyframe.right
        if last is None or jumped:
            self._heel, self._velocity, self._pending = Heel(fit, self._smoothing), np.zeros(2), np.zeros(3)
            assert self._tilt is not None
            self._attitude = Attitude(self._tilt, fit)
        else:
            palm_move = np.sort((fit.rays - last.rays)[load_hand().palm], axis=0)[2]  # the median
            self._heel.follow(fit, palm_move, elapsed)
            self._velocity = palm_move / max(elapsed, 1e-3) * (carried is not None)
            zoom = self._heel.zoom
            if carried and carried.palm_score >= HELD:
                if fit is not carried:
                    self._pending += small_turn(carried.state.rotation, fit.state.rotation) - false_tilt(
                        carried
                    )
                if not self._heel.held:
                    zoom = math.log(carried.state.position[2] / last.state.position[2])
            # The jump in turn at a new keyframe is spread over the next frames.
            self._pending *= math.exp(-elapsed / _EASING)
            self._attitude.carry(zoom, elapsed)
            if self._tilt is not None:
                self._attitude.teach(self._tilt, fit)
        proven = not jumped and carried and (self._heel.held or carried.palm_score >= HELD)
        if not (proven and _shows_pinch(fit, lens)):
            limits.append(_NO_CLICK)
        if self._identity.in_doubt or not self._identity.certain:
            limits.append(_NO_POINTING)
        turn_by(view.rotation, *(self._pending - false_tilt(fit)))
        rotation = self._attitude.rotation(view.rotation, fit, elapsed)
        position = self._attitude.distance * np.array([*self._heel.ray, 1])
        axes = np.zeros((6, 6))
        axes[:3, :3] = axes[3:, 3:] = facing_camera(rotation, position)
        covariance, weights = (axes * _DEVIATIONS**2).dot(axes.T), fit.keyframe.weights + view.weights
        locate = fit.pixels(lens).copy
        reading = Reading(
            rotation, position, covariance, weights, self._channels, min(limits), locate, jumped
        )
        return reading._replace(unknown=self._attitude.unknown(fit))

    def _warm_up(self) -> None:
        """Run every kernel on an image of noise, so that no frame waits for Numba."""
        lens, hand = Lens.from_fov(160, 160, 40), load_hand()
        frame = np.random.default_rng(0).integers(0, 255, (20, 20), np.uint8).repeat(8, 0).repeat(8, 1)
        points = np.column_stack([lens.project(hand.template + np.array([0, 8, 60])), hand.template[:, 2]])
        label = Label(points, 1, 1, hand.template)

        def all_but_matching() -> None:
            self._seen = learn(frame, lens, label, True)
            self._note_label(label, lens, self._seen)
            self._read(lens, self._seen, None, math.inf)
            PoseFilter(1.0, self.pivot)
            warm_up_resampling()

        warm_up_together(all_but_matching, warm_up_matcher)
        assert self._seen is not None
        fit = fit_hand(frame, lens, self._seen, np.zeros(2), self._evidence)
        self._read(lens, fit, fit, 0.0)


def _shows_pinch(fit: HandFit, lens: Lens) -> bool:
    """Whether the tips of the thumb and index finger are in the picture. Outside it they are guesses."""
    return all(
        abs(x) * lens.focal < lens.centre_x and abs(y) * lens.focal < lens.centre_y
        for x, y in fit.rays[PINCHING].tolist()
    )


def _contrast(pyramid: Pyramid) -> float:
    """The range of the coarsest level's grey levels, in which noise has averaged out."""
    greys = np.sort(pyramid.pixels[pyramid.layout[LEVELS - 1, 0] :])
    return float(greys[-1 - len(greys) // 50] - greys[len(greys) // 50]) if len(greys) else 0.0


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)
