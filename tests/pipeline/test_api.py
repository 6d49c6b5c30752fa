import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tracker import Pose, ProtoposeError, Tracker
from tracker.demo import clip

GREY = np.zeros((48, 64), np.uint8)


@pytest.fixture(scope="module")
def tracker():
    with Tracker() as opened:
        opened.update(GREY, 5)
        yield opened


def test_a_row_has_the_contracts_columns():
    with Tracker() as tracker:
        rows = [
            tracker.update(frame, at).as_dict() for at, frame in enumerate([clip.render(), clip.backdrop()])
        ]
    assert list(rows[0])[:10] == [
        "frame",
        "time",
        "state",
        "confidence",
        "yaw",
        "pitch",
        "roll",
        "x",
        "y",
        "z",
    ]
    assert list(rows[0]) == list(rows[1])
    assert [(row["frame"], row["state"]) for row in rows] == [(0, "tracking"), (1, "lost")]
    assert all(type(value) is float for value in list(rows[0].values())[3:])


@pytest.mark.parametrize(
    ("frame", "seconds", "cause"),
    [
        (None, 6, "not NoneType"),
        (GREY.astype(float), 6, "array of float64"),
        (np.zeros((4, 4, 4), np.uint8), 6, r"\(4, 4, 4\)"),
        (np.zeros((0, 4), np.uint8), 6, r"\(0, 4\)"),
        (np.zeros((2, 9000), np.uint8), 6, "limit of 8192"),
        (GREY, float("nan"), "finite"),
        (GREY, "6", "finite"),
        (GREY, 4, "time order"),
    ],
)
def test_bad_input_is_named(tracker, frame, seconds, cause):
    with pytest.raises(ProtoposeError, match=cause):
        tracker.update(frame, seconds)


@pytest.mark.parametrize(
    "options", [{"fov": 0}, {"fov": "wide"}, {"smoothing": -1}, {"target": "foot"}, {"profile": 3}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ProtoposeError, match=repr(*options.values())):
        Tracker(**options)


def test_a_closed_tracker_says_so():
    with Tracker() as tracker:
        pass
    with pytest.raises(ProtoposeError, match="closed"):
        tracker.update(GREY, 0)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    top=st.integers(0, 479),
    left=st.integers(0, 639),
    height=st.integers(1, 480),
    width=st.integers(1, 640),
    step=st.sampled_from([1, -1, 2]),
)
def test_any_crop_gives_a_sound_row(tracker, top, left, height, width, step):
    result = tracker.update(clip.render()[top : top + height, left : left + width][:, ::step], 5)
    assert result.pose is None or (
        np.isfinite(result.pose).all() and all(0 <= v <= 1 for v in result.channels.values())
    )


@settings(derandomize=True, deadline=None)
@given(st.floats(-179, 179), st.floats(-89, 89), st.floats(-179, 179))
def test_angles_follow_the_contract(yaw, pitch, roll):
    rotation = Rotation.from_euler("YXZ", [yaw, -pitch, roll], degrees=True).as_matrix()
    assert Pose(yaw, pitch, roll, 0, 0, 0).rotation == pytest.approx(rotation, abs=1e-9)
    assert Pose.from_matrix(rotation, np.zeros(3))[:3] == pytest.approx((yaw, pitch, roll), abs=1e-6)


def test_no_frame_waits_for_the_compiler():
    program = """
import gc
from numba.core.dispatcher import Dispatcher
from tracker import Tracker
from tracker.demo import clip
def loaded():
    kernels = [each for each in gc.get_objects() if type(each).__base__ is Dispatcher]
    return {(each.py_func, kind) for each in kernels for kind in each.signatures}
with Tracker() as tracker:
    early = loaded()
    frames = [shot.frame for shot in clip.DEMO][::2] + [clip.backdrop()] * 3 + [clip.render()[..., 1]] * 5
    before = loaded()  # the demo labels its photograph
    assert not [kernel for kernel, _ in before - early if kernel.__module__.startswith("tracker.teacher")]
    for index, frame in enumerate(frames):
        tracker.update(frame, index / 15).landmarks
    assert before and loaded() == before, loaded() - before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
