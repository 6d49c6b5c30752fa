"""Tracking rendered frames, and comparing with what was rendered."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tracker import Tracker
from tracker.demo import clip


def track(frames, profile=None, fps=30, **options):
    with Tracker(profile, **options) as tracker:
        return [tracker.update(frame, index / fps) for index, frame in enumerate(frames)]


def track_clip(script, edit=lambda index, frame: frame, **options):
    """The Results, and the true poses."""
    results = track((edit(index, shot.frame) for index, shot in enumerate(script)), **options)
    return results, [script.truth(index / script.fps)[0] for index in range(len(script))]


def angle_errors(results, poses):
    """Degrees, for the tracked frames, once one constant turn of the head's axes is removed."""
    pairs = [
        (result.pose.rotation, pose.rotation)
        for result, pose in zip(results, poses, strict=True)
        if result.pose
    ]
    found, true = (Rotation.from_matrix(np.array(each)) for each in zip(*pairs, strict=True))
    return np.degrees((found * (found.inv() * true).mean() * true.inv()).magnitude())


def column(results, name):
    return np.array([result.as_dict()[name] for result in results], float)


def lost(results):
    return [result.frame for result in results if result.pose is None]


def noisy(pose=clip.REST, channels=None, *, count, start=0, **options):
    return [clip.render(pose, channels, noise=2, seed=start + index, **options) for index in range(count)]


def hand(frame, centre, axes):
    """A smooth, skin-coloured shape with fingers' creases, over part of the frame."""
    mask = cv2.ellipse(np.zeros(frame.shape[:2], np.float32), centre, axes, 0, 0, 360, 1, -1)
    mask = cv2.GaussianBlur(mask, (0, 0), 2)[..., None]
    y, x = np.indices(frame.shape[:2])
    shade = 1 + 0.06 * np.sin((x - centre[0] + 0.4 * (y - centre[1])) / 3.5) - (y - centre[1]) / 900
    return (frame * (1 - mask) + mask * shade[..., None] * (120, 145, 195)).clip(0, 255).astype(np.uint8)
