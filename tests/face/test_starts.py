"""A pose that does not depend on how tracking began."""

import numpy as np
import pytest
from scenes import column, track
from scipy.spatial.transform import Rotation

from tracker.calibration.calibrator import Calibration
from tracker.demo import clip
from tracker.demo.clip import Clip
from tracker.outputs.centring import Centring

BUSY_END = Clip(
    [("yaw", 1, 2.6, -20), ("pitch", 2, 3.4, 12), ("yaw", 3.6, 6.4, 35), ("jawOpen", 4, 6, 0.7)], 5
)


@pytest.fixture(scope="module")
def frames():
    return [shot.frame for shot in BUSY_END]


def apart(first, second):
    one, other = (Rotation.from_matrix([result.pose.rotation for result in each]) for each in (first, second))
    return np.degrees((one.inv() * other).magnitude())


def test_a_bad_start_is_forgotten(frames):
    ahead, astern = track(frames + frames[::-1]), track(frames[::-1] + frames)
    assert apart(ahead[150:], astern[150:][::-1]).mean() < 0.7
    assert not any(result.notice for result in astern), "the same person, once seen from the front"


def test_two_passes_give_the_same_from_either_end(frames):
    def two_passes(order):
        with Calibration() as calibration:
            for index, frame in enumerate(order):
                calibration.update(frame, index / 30)
            return track(order, calibration.finish(strict=False))

    differences = apart(two_passes(frames), two_passes(frames[::-1])[::-1])
    assert differences.mean() < 0.5
    assert differences.max() < 2, "the profile is recognised at once, also in a wide turn"


def test_a_centred_pose_stays_centred_while_the_zero_is_learned():
    script = Clip([("yaw", -200, 200, 30), ("yaw", 1, 2.5, -30), ("pitch", 2.5, 4, 12)], 7)
    results, centring = track(shot.frame for shot in script), Centring()
    centred = [centring.update(result) for result in results]
    assert np.abs(np.subtract(results[-1].pose, results[20].pose)[:3]).max() > 1.5
    assert np.abs(centred[-1][:3]).max() < 1.2


def test_a_cropped_video_needs_no_field_of_view():
    script = Clip([("x", 0.2, 2.2, 5), ("yaw", 2, 4, 20), ("x", 3.5, 5.5, -5)], 5.5, size=(480, 480), fov=27)
    frames, true = [shot.frame for shot in script], column(list(script.results()), "yaw")
    errors = [np.std(column(track(frames, fov=fov), "yaw") - true) for fov in (None, 60)]
    assert errors[0] < min(0.8, errors[1] / 3)


def test_a_glance_at_450_degrees_a_second_is_followed():
    glance = np.r_[np.zeros(20), 2, 10, 25, 33, np.full(12, 35), 33, 25, 10, 2]
    true = np.r_[glance, -glance, np.zeros(5)]
    frames = [clip.render(Clip([("yaw", 0, 2, yaw)], 2).truth(1)[0], noise=1.5) for yaw in true]
    found = column(track(frames), "yaw")
    assert np.abs(found - found[20] - true).max() < 6
