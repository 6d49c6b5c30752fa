"""Real hands, if PROTOPOSE_HANDS names the folder of the clips in docs/hands.md."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from hands import presses
from scenes import column

from tracker import Tracker
from tracker.sources.opening import open_source

FOLDER = os.environ.get("PROTOPOSE_HANDS", "")
pytestmark = pytest.mark.skipif(not FOLDER, reason="needs PROTOPOSE_HANDS")

# The frames on which MediaPipe Hands, run on every frame, has thumb and index finger meet.
PINCHES = {
    "finger-spelling.mp4": [],
    "first-person.mp4": [88, 121, 161],
    "flip-and-pinch.mp4": [94, 133],
    "pinches.mp4": [309],
}


def slid(image, seconds):
    slide = np.array([[1, 0, 90 * np.sin(4 * seconds) - 60], [0, 1, 0]])
    return cv2.warpAffine(image, slide, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


EDITS = {
    "plain": lambda image, _: image,
    "mirrored": lambda image, _: cv2.flip(image, 1),
    "halved": lambda image, _: cv2.pyrDown(image),
    "slid": slid,
}


def follow(name, edit, step=1):
    with open_source(str(Path(FOLDER, name))) as source, Tracker(target="hand") as tracker:
        frames = (frame for index, frame in enumerate(source) if index % step == 0)
        return [tracker.update(edit(frame.image, frame.time), frame.time) for frame in frames]


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("name", PINCHES)
def test_every_pinch_presses_on_time_and_nothing_else_does(name, edit):
    results = follow(name, EDITS[edit])
    assert presses(results) == pytest.approx(PINCHES[name], abs=2)
    assert all(results[index].confidence >= 0.6 for index in presses(results))
    assert np.mean(column(results, "confidence")[25:] > 0) > 0.97
    assert np.mean([each.taught for each in results]) < 0.4


@pytest.mark.parametrize("name", PINCHES)
def test_nothing_is_trusted_in_the_dark(name):
    random = np.random.default_rng(0)

    def darkened(image, _):
        small = cv2.pyrDown(image)
        return np.clip(0.1 * small + random.normal(0, 3, small.shape), 0, 255).astype(np.uint8)

    assert column(follow(name, darkened, step=2), "confidence").max() < 0.3


@pytest.mark.parametrize("edit", ["plain", "mirrored"])
def test_one_of_two_small_hands_is_kept(edit):
    """They open and close like a book, side by side."""
    results = follow("small-two-hands.mkv", EDITS[edit])[35:90]
    assert np.mean(column(results, "confidence") > 0) > 0.95
    knuckles = [each.landmarks[9, 0] for each in results if each.pose]
    assert np.ptp(knuckles) < 25  # pixels; the other hand's is 30 further
    assert not presses(results)
