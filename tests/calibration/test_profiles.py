import stat
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import angle_errors, column, lost, noisy, track, track_clip

from tracker import ProtoposeError, Tracker
from tracker.calibration.calibrator import Calibration
from tracker.demo import clip
from tracker.face.profile import FORMAT, Profile
from tracker.support.archive import read_archive, write_archive

TURNS = replace(clip.DEMO, seconds=4)


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    with Calibration() as calibration:
        for shot in clip.CALIBRATION:
            calibration.update(shot.frame, shot.time)
        path = tmp_path_factory.mktemp("profile") / "me.npz"
        calibration.finish().save(path)
        return path, calibration.coverage


@pytest.fixture
def profile(calibrated):
    return calibrated[0]


def test_coverage_is_reported(calibrated):
    coverage = calibrated[1]
    assert coverage.missing == ()
    assert np.ptp(coverage.yaw) == pytest.approx(64, abs=4)
    assert np.ptp(coverage.pitch) == pytest.approx(36, abs=3)


def test_a_profile_is_better_than_none_and_is_not_rewritten(profile):
    before = profile.read_bytes()
    results, poses = track_clip(TURNS, profile=profile)
    assert angle_errors(results, poses).mean() < min(0.25, angle_errors(*track_clip(TURNS)).mean())
    assert not any(result.notice for result in results)
    assert profile.read_bytes() == before


def test_a_profile_knows_rest_from_the_first_frame(profile):
    assert (
        track(
            noisy(channels={"browInnerUp": 1, "browOuterUpLeft": 1, "browOuterUpRight": 1}, count=2), profile
        )[1].channels["browInnerUp"]
        > 0.7
    )


def glasses(index, frame):
    for eye in clip.landmarks(*TURNS.truth(index / 30))[[159, 386]].astype(int):
        cv2.ellipse(frame, eye, (25, 19), 0, 0, 360, (20, 20, 20), 3, cv2.LINE_AA)
    return frame


@pytest.mark.parametrize(
    "day",
    [
        lambda _, frame: (
            255 * (frame / 255) ** 1.6 * np.linspace(-0.4, 1.6, 640).clip(0.1, 1)[:, None]
        ).astype(np.uint8),
        lambda _, frame: cv2.resize(frame, (320, 240), interpolation=cv2.INTER_AREA),
        lambda _, frame: cv2.resize(frame, (1280, 960)),
        glasses,
    ],
    ids=["light", "coarse", "fine", "glasses"],
)
def test_it_works_on_another_day(profile, day):
    results, poses = track_clip(TURNS, day, profile=profile)
    assert not lost(results)
    assert angle_errors(results, poses).mean() < min(0.7, angle_errors(*track_clip(TURNS, day)).mean())


def test_on_another_person_it_learns_afresh_and_says_so(profile):
    script = replace(clip.DEMO, seconds=6, person=1)
    results, without = track_clip(script, profile=profile)[0], track_clip(script)[0]
    assert [result.notice for result in results if result.notice] == [
        "The profile does not match this face, which is being learned afresh."
    ]
    assert column(results, "yaw") == pytest.approx(column(without, "yaw"), abs=0.5)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([clip.backdrop()] * 10, "No face"),
        (noisy(count=5), "clear for 0.1 s"),
        (noisy(count=3) * 40, "hardly moved"),
    ],
)
def test_too_little_is_refused(frames, cause):
    with Calibration() as calibration:
        for index, frame in enumerate(frames):
            calibration.update(frame, index / 30)
        with pytest.raises(ProtoposeError, match=cause):
            calibration.finish()
        assert "a turn to the left" in calibration.coverage.missing


def test_the_file_is_private_whole_and_free_of_pickle(profile, tmp_path):
    assert sys.platform == "win32" or stat.S_IMODE(profile.stat().st_mode) == 0o600
    Profile.load(profile).save(tmp_path / "again.npz")
    with np.load(profile, allow_pickle=False) as first, np.load(tmp_path / "again.npz") as second:
        assert all(np.array_equal(first[name], second[name]) for name in {*first, *second})
    assert [path.name for path in tmp_path.iterdir()] == ["again.npz"]


def rewritten(kind="profile", version=FORMAT, **changes):
    def write(source, target):
        arrays = read_archive(source, "profile", FORMAT) | changes
        write_archive(
            target, kind, version, {name: each for name, each in arrays.items() if each is not None}
        )

    return write


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda source, target: None, "No such file"),
        (lambda source, target: target.write_bytes(b""), "damaged"),
        (lambda source, target: target.write_bytes(source.read_bytes()[:100_000]), "damaged"),
        (lambda source, target: np.savez(target, other=[1]), "not a Protopose profile"),
        (lambda source, target: np.savez(target, protopose=np.array({}), version=1), "damaged"),
        (rewritten(kind="model"), "a Protopose model, not a profile"),
        (rewritten(version=FORMAT + 1), "newer"),
        (rewritten(depth=None), "'depth'"),
        (rewritten(rest=np.zeros(3)), "'rest'"),
        (rewritten(features_0=np.zeros((2, 5), np.float32)), "'features_0'"),
        (rewritten(viewpoint=np.full(3, np.nan)), "'viewpoint'"),
        (rewritten(image_2=np.zeros((9, 9, 2), np.uint8)), "'image_2'"),
    ],
)
def test_a_bad_file_is_named(profile, tmp_path, write, cause):
    write(profile, tmp_path / "bad.npz")
    with pytest.raises(ProtoposeError, match=cause):
        Tracker(tmp_path / "bad.npz")
