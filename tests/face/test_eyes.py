"""The eye reader, on lids and looks that are given to it."""

import numpy as np
import pytest

from tracker.face.eyes import EYE_CHANNELS, EyeReader
from tracker.face.measures import face_measures

MEASURES = face_measures()
OPEN, SHUT = np.eye(2, dtype=np.float32)


def read(gaps=(1, 1), looks=(OPEN, OPEN), lower_lids=0, hidden=(False, False), sight=(0, 0), held=1):
    """The channels `held` frames after a second of open eyes. `gaps` are shares of the resting one."""
    reader, ahead = EyeReader(), [[0, 0], [0, 0]]
    for frame in range(30):
        reader.read(frame / 30, MEASURES.usual, MEASURES.usual, ahead, [OPEN, OPEN], [False, False], 0)
    change = {f"{side}_lid_gap": 0.8 * (gap - 1) for side, gap in zip(("right", "left"), gaps, strict=True)}
    change |= {f"{side}_lower_lid_lift": lower_lids for side in ("right", "left")}
    now = MEASURES.usual + MEASURES.vector(change)
    for frame in range(30, 30 + held):
        channels = reader.read(
            frame / 30, now, MEASURES.usual, ahead, list(looks), list(hidden), 0, sight
        ).channels
    return dict(zip(EYE_CHANNELS, channels, strict=True))


@pytest.mark.parametrize(
    ("case", "seen", "right", "left"),
    [
        ("a blink", {"gaps": (0.1, 0.1), "looks": (SHUT, SHUT)}, 1, 1),
        ("one that the teacher hardly sees", {"gaps": (0.7, 0.7), "looks": (SHUT, SHUT)}, 1, 1),
        ("one in which its eyes disagree", {"gaps": (0.1, 0.75), "looks": (SHUT, SHUT)}, 1, 1),
        ("a wink", {"gaps": (0.1, 1), "looks": (SHUT, OPEN)}, 1, 0),
        ("a wink that is held", {"gaps": (0.3, 1), "looks": (SHUT, OPEN), "held": 20}, 1, 0),
        ("an eye that is held half shut", {"gaps": (0.6, 1), "looks": (SHUT, OPEN), "held": 12}, 0.48, 0),
        ("a glance, with the lids still", {"looks": (SHUT, SHUT)}, 0, 0),
        (
            "a quick turn, which narrows one eye",
            {"gaps": (0.85, 1), "looks": (SHUT, OPEN), "sight": (0.5, 0)},
            0,
            0,
        ),
        ("a hand over one eye", {"gaps": (0.1, 1), "looks": (SHUT, OPEN), "hidden": (True, False)}, 0, 0),
    ],
)
def test_blinks_and_winks(case, seen, right, left):
    found = read(**seen)
    assert (found["eyeBlinkRight"], found["eyeBlinkLeft"]) == pytest.approx((right, left), abs=0.05), case


def test_wide_eyes_and_squints_are_no_blinks():
    wide, squint = read((1.32, 1.32)), read((0.88, 0.88), lower_lids=0.1)
    assert wide["eyeWideLeft"] > 0.9 and squint["eyeSquintLeft"] > 0.7
    assert (
        max(wide["eyeBlinkLeft"], squint["eyeBlinkLeft"], wide["eyeSquintLeft"], squint["eyeWideLeft"]) < 0.05
    )


@pytest.mark.parametrize(
    ("case", "rest", "gap", "look", "wide"),
    [
        ("narrow eyes that glance aside", 0.55, 0.8, [0.35, -0.2], 0),
        ("or look up", 0.55, 0.85, [0, -0.45], 0),
        ("but they can be widened", 0.55, 0.95, [0, 0], 1),
        ("and so can large ones, in a glance", 1.0, 1.3, [0.3, 0], 1),
    ],
)
def test_lids_that_follow_a_look_are_not_wide(case, rest, gap, look, wide):
    resting, now = (
        MEASURES.usual + MEASURES.vector(dict.fromkeys(("right_lid_gap", "left_lid_gap"), each - 0.8))
        for each in (rest, gap)
    )
    found = EyeReader().read(0, now, resting, [look, look], [OPEN, OPEN], [False, False], 0)
    assert found.channels[EYE_CHANNELS.index("eyeWideLeft")] == pytest.approx(wide, abs=0.2), case


def test_a_slight_change_in_one_eye_is_no_wink():
    slight = np.array([0.85, 0.53], np.float32)
    found = read((0.75, 0.97), (slight, np.array([0.97, 0.24], np.float32)))
    assert abs(found["eyeBlinkRight"] - found["eyeBlinkLeft"]) < 0.3


def test_eyes_that_have_been_shut_so_far_are_not_wide_when_they_open():
    shut = MEASURES.usual - MEASURES.vector({"right_lid_gap": 0.5, "left_lid_gap": 0.5})
    found = EyeReader().read(0, MEASURES.usual, shut, [[0, 0], [0, 0]], [OPEN, OPEN], [False, False], 0)
    assert max(found.channels) == 0
