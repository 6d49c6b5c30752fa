"""Expressions through the whole tracker, on faces that move in ways that no shipped mode does."""

import numpy as np
import pytest
from scenes import angle_errors, column, noisy, track, track_clip

from tracker import Tracker
from tracker.demo import clip
from tracker.demo.clip import Clip
from tracker.face.template import load_face
from tracker.geometry.lens import Lens

SIZE = (960, 720)
LENS, OUTLINES = Lens.from_fov(*SIZE, 60), load_face().spec["outlines"]


def pulled(*pulls):
    """A flow (468, 3) of Gaussian pulls (point, cm, reach), each on its own side of the lips."""
    shape, flow = clip.puppet().shape, np.zeros((468, 3))
    lower = np.interp(shape[:, 0], *shape[OUTLINES["upper_lip"], :2].T) + 0.01 < shape[:, 1]
    lower[OUTLINES["lower_lip"][1:-1]], lower[OUTLINES["upper_lip"]] = True, False
    for point, by, reach in pulls:
        share = np.exp(-np.sum((shape - shape[point])[:, :2] ** 2, axis=1) / (2 * reach**2))
        flow += np.outer(share * ((lower == lower[point]) | (point in (61, 291))), by)
    return flow


def acted(flow, amounts):
    """The Results, and the true landmarks."""
    frames, truths = [], []
    for amount in amounts:
        frames.append(clip.backdrop(SIZE).copy())
        shape = clip.puppet().shape + amount * flow
        clip.puppet().draw(frames[-1], LENS, clip.REST, {}, shape)
        truths.append(LENS.project(shape + clip.REST.position))
    return track(frames, fov=60), np.array(truths)


def gaps(landmarks):
    return np.linalg.norm(landmarks[:, 13] - landmarks[:, 14], axis=1) * clip.REST.z / LENS.focal


@pytest.mark.parametrize(
    "pulls",
    [
        [(13, (0, -0.5, 0), 0.9), (14, (0, 0.7, 0), 0.9)],
        [(87, (-0.3, 1.1, 0), 1.2), (291, (0.2, -0.5, 0), 1.0)],
    ],
    ids=["a whistle", "a crooked shout"],
)
def test_lips_that_no_mode_can_make_are_followed_and_then_known(pulls):
    amounts = np.tile(np.r_[np.zeros(12), np.sin(np.linspace(0, np.pi, 18))], 4)
    results, truths = acted(pulled(*pulls), amounts)
    found, true = gaps(np.array([result.landmarks for result in results])), gaps(truths)
    assert np.std(found - true) < 0.12 and np.corrcoef(found, true)[0, 1] > 0.97
    assert sum(result.taught for result in results[-30:]) <= 3
    assert angle_errors(results, [clip.REST] * len(results)).max() < 1


def test_a_held_expression_neither_fades_nor_snaps():
    results = track(
        noisy(count=20) + noisy(channels={"mouthSmileLeft": 0.8, "mouthSmileRight": 0.8}, count=10) * 25
    )
    smile = column(results, "mouthSmileLeft")[25:]
    assert smile.min() > 0.5 and np.ptp(smile) < 0.12 and np.abs(np.diff(smile)).max() < 0.05


def test_lips_are_told_from_the_jaw():
    def last(channels):
        return track(noisy(count=15, size=SIZE) + noisy(channels=channels, count=5, size=SIZE))[-1].channels

    bared = last({f"mouth{lip}{side}": 0.8 for lip in ("UpperUp", "LowerDown") for side in ("Left", "Right")})
    assert bared["mouthUpperUpLeft"] > 0.4 and bared["jawOpen"] < 0.3
    shut = last({"jawOpen": 0.5, "mouthClose": 0.65})
    assert shut["mouthClose"] > 0.15 and shut["jawOpen"] > 0.15


def test_a_photograph_shows_its_expression():
    smiling, plain = (track(noisy(channels=each, count=1))[0].channels for each in ({"jawOpen": 0.7}, {}))
    assert smiling["jawOpen"] > 0.4 and max(plain.values()) < 0.35


def test_the_user_can_say_that_this_is_their_resting_face():
    frames = noisy(count=10) + noisy(channels={"jawOpen": 0.5}, count=10)
    with Tracker() as tracker:
        assert not tracker.declare_rest()
        before = [tracker.update(frame, index / 30) for index, frame in enumerate(frames)][-1]
        assert tracker.declare_rest()
        after = [tracker.update(frame, 1 + index / 30) for index, frame in enumerate(frames[10:] * 6)][-1]
    assert before.channels["jawOpen"] > 0.3 and after.channels["jawOpen"] < 0.05


def test_gaze_has_the_signs_of_the_head():
    moves = [("yaw", 0.3, 1.7, 15), ("eyeLookOutRight eyeLookInLeft", 2, 3, 0.8), ("pitch", 3, 4.4, 12)]
    results, _ = track_clip(Clip(moves, 4, size=SIZE))
    yaw, pitch = (column(results, name) - column(results, name)[8] for name in ("gaze_yaw", "gaze_pitch"))
    assert yaw[30] == pytest.approx(15, abs=6) and yaw[75] > 6 and pitch[111] == pytest.approx(12, abs=6)
