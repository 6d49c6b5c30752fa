import numpy as np
import pytest

from tracker import Pose
from tracker.tracking.follower import Reading
from tracker.tracking.pose_filter import PoseFilter

NECK = np.array([0, 8, 8.0])


def filtered(yaws, pivot, noise, rate=30):
    """The filter's yaw for a head that turns about `pivot`, seen with `noise` degrees of error."""
    random, steadier, found = np.random.default_rng(0), PoseFilter(1, NECK), []
    deviations = np.array([*[np.radians(noise)] * 3, 0.004, 0.004, 0.05])
    for index, yaw in enumerate(yaws):
        error = random.normal(size=6) * deviations
        position = (0, 0, 60) - Pose(yaw, 0, 0, 0, 0, 0).rotation @ pivot + error[3:]
        seen = Pose(*(np.degrees(error[:3]) + np.array([yaw, 0, 0])), *position)
        reading = Reading(seen.rotation, position, np.diag(deviations**2), np.zeros(1), np.zeros(1), 1, None)
        found.append(Pose.from_matrix(*steadier.update(index / rate, reading)[:2]).yaw)
    return np.array(found)


def test_a_still_head_is_steadied():
    assert np.std(np.diff(filtered(np.zeros(200), NECK, 0.1)[20:])) < 0.01


@pytest.mark.parametrize(
    "pivot", [NECK, (0, 0, 7), (0, 0, 19), (0, 0, 0)], ids=["neck", "ears", "headrest", "eyes"]
)
@pytest.mark.parametrize("speed", [0.5, 3, 30, 450])
@pytest.mark.parametrize("rate", [15, 60])
def test_a_turn_is_never_held_back_and_then_let_go(pivot, speed, rate):
    yaws = np.clip((np.arange(4 * rate) / rate - 1) * speed, 0, min(2 * speed, 40))
    error = filtered(yaws, np.array(pivot), 0.05, rate) - yaws
    assert np.abs(error).max() < 0.4
    assert np.abs(np.diff(error)).max() < 0.3


@pytest.mark.parametrize(("drift", "least", "most"), [(0.0, 0.45, 0.55), (0.5, 0.0, 0.15)])
def test_a_step_is_held_back_only_if_the_follower_expects_its_bias_to_drift(drift, least, most):
    steadier, noise = PoseFilter(1, NECK), np.diag([*[np.radians(0.05)] * 3, 0.004, 0.004, 0.05]) ** 2
    for index in range(36):
        seen = Pose(0, 0.5 * (index >= 30), 0, 0, 0, 60)
        reading = Reading(seen.rotation, seen.position, noise, np.zeros(1), np.zeros(1), 1, None)
        reading = reading._replace(drift=np.diag([np.radians(drift * (index == 30)) ** 2, *[0] * 5]))
        pitch = Pose.from_matrix(*steadier.update(index / 30, reading)[:2]).pitch
    assert least <= pitch <= most
