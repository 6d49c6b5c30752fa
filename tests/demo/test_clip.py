from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.ndimage import center_of_mass

from tracker import Pose
from tracker.avatar.puppet import Puppet
from tracker.demo import clip
from tracker.geometry.lens import Lens


def test_the_same_shot_twice_is_the_same_and_its_noise_is_as_asked():
    assert len(clip.DEMO) == 300
    shot = clip.DEMO[30]
    assert np.array_equal(shot.frame, clip.DEMO[30].frame)
    assert (shot.time, shot.pose.yaw) == (1, 28)
    clean = replace(clip.DEMO, noise=0)[30].frame
    assert np.std(shot.frame[:100].astype(int) - clean[:100]) == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize("pose", [Pose(0, 0, 0, 0.03, -2.02, 45), Pose(15, -10, 20, 4, -2, 40)])
def test_marks_on_the_photograph_are_seen_at_the_true_landmarks(pose):
    cutout, marks = clip.puppet().cutout, [151, 50, 280, 199, 108, 337]
    y, x = np.indices(cutout.matte.shape)
    dots = sum(255 * np.exp(-((x - u) ** 2 + (y - v) ** 2) / 0.8) for u, v in cutout.points[marks])
    frame = np.zeros((480, 640, 3), np.uint8)
    marked = Puppet(replace(cutout, image=np.dstack([dots] * 3).astype(np.uint8)))
    marked.draw(frame, Lens.from_fov(640, 480, 60), pose, {})
    for truth in clip.landmarks(pose)[marks]:
        left, top = truth.astype(int) - 6
        found = center_of_mass(frame[top : top + 13, left : left + 13, 0])[::-1]
        assert np.add(found, (left, top)) == pytest.approx(truth, abs=0.2)


def test_a_turn_of_the_camera_about_its_axis_turns_the_face_about_the_centre_pixel():
    upright = clip.render(Pose(0, 0, 0, 0, 0, 55), background="plain")
    inverted = clip.render(Pose(0, 0, 180, 0, 0, 55), background="plain")[::-1, ::-1]
    face = np.s_[220:310, 280:360]
    assert np.abs(upright[face].astype(int) - inverted[face]).mean() < 0.1


def test_the_head_has_no_holes_in_any_shot():
    for time in np.arange(0, 10, 0.25):
        pose, channels = clip.DEMO.truth(time)
        black, white = (clip.render(pose, channels, background=(level,) * 3) for level in (0, 255))
        inside = cv2.fillConvexPoly(
            np.zeros((480, 640), np.uint8), cv2.convexHull(clip.landmarks(pose, channels).astype(np.int32)), 1
        )
        showing = (white.astype(int) - black)[cv2.erode(inside, np.ones((25, 25), np.uint8)) > 0]
        assert showing.max() < 40, time


def test_every_channel_shows_on_its_own_side():
    rest = clip.render().astype(int)
    for name in clip.CHANNELS:
        changed = np.argwhere(np.abs(clip.render(channels={name: 1}) - rest).max(axis=2) > 20)
        assert len(changed) > 10, name
        if name.startswith(("eye", "mouthSmile", "browOuter")):
            assert (changed[:, 1].mean() > 320) == name.endswith("Left"), name


def test_the_second_person_looks_different():
    face = np.s_[190:330, 260:380]
    first, second = (clip.render(person=person)[face][..., 1].ravel() for person in (0, 1))
    assert np.corrcoef(first, second)[0, 1] < 0.75


@pytest.mark.parametrize(
    "pose", [Pose(0, 0, 0, 0, 0, -50), Pose(170, 80, 0, 0, 0, 3), Pose(0, 0, 0, 1e6, 0, 50)]
)
def test_a_head_behind_within_or_beside_the_camera_is_harmless(pose):
    assert clip.render(pose, size=(64, 48)).shape == (48, 64, 3)
