"""The right face, the right way up, and several at once."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import column, hand, lost, noisy, track

from tracker import Pose, ProtoposeError, Tracker
from tracker.calibration.calibrator import Calibration
from tracker.demo import clip
from tracker.face.precedence import (
    Circumstances,
    Claim,
    displaces,
    is_match,
    may_be_covered,
    may_step_in,
    shows_more,
)

EMPTY = clip.backdrop()
WALL = clip.render(Pose(0, 0, 0, 26, -10, 85), person=1)  # with a portrait on it


def alive(count, x=-12, z=58, background=EMPTY, person=0):
    """Someone who looks from side to side."""
    poses = [
        Pose(9 * np.sin(step * np.pi / 10), 0, 0, x - np.sin(step * np.pi / 10), -2, z) for step in range(20)
    ]
    frames = [clip.render(pose, background=background, person=person, noise=1.5) for pose in poses]
    return (frames * count)[:count]


def notices(results):
    return [result.notice for result in results if result.notice]


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    for person, name in enumerate(["first", "second"]):
        with Calibration() as calibration:
            for shot in replace(clip.CALIBRATION, seconds=7, fps=10, person=person):
                calibration.update(shot.frame, shot.time)
            calibration.finish().save(folder / f"{name}.npz")
    (folder / "notes.txt").write_text("not a profile")
    return folder


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_face_on_its_side_or_upside_down_has_its_true_roll(quarters):
    frames = [np.rot90(frame, -quarters) for frame in noisy(count=10, size=(640, 640))]
    results = track(frames)
    assert not lost(results)
    assert abs((results[-1].pose.roll - 90 * quarters + 180) % 360 - 180) < 4
    assert np.abs(results[-1].pose[:2]).max() < 6


def test_a_portrait_gives_way_to_a_living_face_for_good():
    results = track([WALL] * 120 + alive(90, background=WALL))
    assert results[100].pose.x > 15
    assert column(results[150:], "x").max() < -5


def test_the_user_gets_the_tracker_back_within_a_second():
    away = alive(40, background=WALL) + [WALL] * 360 + alive(45, x=-5, background=WALL)
    assert column(track(away)[430:], "x").max() < 0


def test_anyone_gives_way_to_the_user_of_the_profile(profiles):
    other = alive(60, x=14, z=50, person=1)
    both = [clip.render(Pose(0, 0, 0, -15, -2, 60), background=frame) for frame in other]
    results = track(other + both, profiles / "first.npz")
    assert results[50].pose.x > 5 and column(results[90:], "x").max() < -5
    assert results[-1].person == "first"


def test_a_user_who_sits_still_is_not_dropped_for_a_passer_by():
    still = noisy(Pose(0, 0, 0, -12, -2, 58), count=1)
    results = track(alive(20) + still * 400 + alive(150, x=14, z=50, background=still[0], person=1))
    assert not lost(results) and column(results, "x").max() < -5
    assert notices(results) == ["More than one face is in view, and only one is followed."]


def test_a_click_chooses_the_face():
    frames = alive(20, x=16, z=62, background=noisy(Pose(0, 0, 0, -12, -2, 50), count=1)[0], person=1) * 3
    with Tracker() as tracker:
        before = [tracker.update(frame, index / 30) for index, frame in enumerate(frames[:10])]
        tracker.choose(465, 230)
        after = [tracker.update(frame, index / 30) for index, frame in enumerate(frames[10:], 10)]
    assert column(before, "x").max() < -5 and column(after, "x").min() > 5


def test_the_user_is_found_again_in_a_mask():
    def masked(frame):
        return cv2.ellipse(frame.copy(), (318, 292), (58, 48), 0, 0, 360, (225, 200, 150), -1)

    frames = noisy(count=30)
    results = track(frames + [EMPTY] * 10 + list(map(masked, frames)))
    assert not lost(results[43:]) and not notices(results)
    assert (
        max(column(results[43:], name).max() for name in ("jawOpen", "mouthSmileLeft", "mouthPucker")) < 0.3
    )


@pytest.mark.parametrize("person", [0, 1])
@pytest.mark.parametrize("yaw", [-25, 0, 15])
def test_an_upside_down_photograph_has_its_true_roll(person, yaw):
    pose = track([clip.render(Pose(yaw, 0, 0, 0, -2, 42), person=person)[::-1, ::-1]])[0].pose
    assert abs(pose.roll % 360 - 180) < 6


@pytest.mark.parametrize("pose", [Pose(6, 5, 0, 0, -2, 55), Pose(-12, 6, 4, 1.5, -1, 52)])
def test_a_dissolve_is_a_change_of_person(pose):
    first, second = noisy(count=30), noisy(pose, count=60, person=1)
    blend = [
        cv2.addWeighted(a, 1 - at / 30, b, at / 30, 0)
        for at, (a, b) in enumerate(zip(first, second, strict=False))
    ]
    results, alone = track(first + blend + second), track(second)
    assert results[-1].pose[:3] == pytest.approx(alone[-1].pose[:3], abs=1.5)
    assert len(notices(results)) == 1 and not lost(results[75:])


def test_a_face_that_stays_lopsided_is_taken_up_in_the_end():
    other = hand(clip.render(person=1), (350, 275), (28, 50))
    assert not lost(track([other] * 3))
    results = track(noisy(count=10) + [EMPTY] * 2 + [other] * 150, fps=10)
    assert not lost(results[-10:])


def test_numbers_stay_with_people_who_cross_leave_and_return():
    frames = []
    for x in np.r_[np.full(10, 16), np.linspace(16, -16, 60), np.full(10, -16)]:
        behind = clip.render(Pose(0, 0, 0, 1.2 * x, -2, 66), person=1)
        frames.append(clip.render(Pose(0, 0, 0, -x, -2, 54), background=behind, noise=1.5))
    second_alone = noisy(Pose(0, 0, 0, 5, -2, 60), count=15, person=1, background=255 - EMPTY)
    results = track(frames + second_alone + frames[:15], faces=2)

    def places(index):
        return {each.face: each.pose and round(np.sign(each.pose.x)) for each in results[index].everyone}

    assert [places(index) for index in (5, 79, 94, 109)] == [
        {0: -1, 1: 1},
        {0: 1, 1: -1},
        {0: None, 1: 1},
        {0: -1, 1: 1},
    ]
    assert list(results[5].others[0].as_dict().items())[-1] == ("face", 1)


@pytest.mark.parametrize("person", [0, 1])
def test_the_right_profile_is_picked_from_a_folder(profiles, person):
    results = track(noisy(Pose(8, 0, 3, 3, -2, 62), count=5, person=person, background="plain"), profiles)
    name = ["first", "second"][person]
    assert {result.person for result in results} == {name} and notices(results) == [f"Recognised {name}."]


def test_after_a_restart_a_photograph_reads_as_it_does_alone():
    photograph = noisy(Pose(20, 5, 0, 0, -2, 55), count=1)[0]
    with Tracker() as tracker:
        tracker.update(clip.render(), 0)
        tracker.restart()
        assert tracker.update(photograph, 1).pose == track([photograph])[0].pose


@pytest.mark.parametrize(
    ("options", "cause"), [({"faces": 9}, "1 to 8"), ({"faces": 2, "target": "hand"}, "hand")]
)
def test_too_many_faces_are_refused(options, cause):
    with pytest.raises(ProtoposeError, match=cause):
        Tracker(**options)


def test_a_folder_with_no_profile_is_named(tmp_path):
    with pytest.raises(ProtoposeError, match="no profile in the folder"):
        Tracker(tmp_path)


IN_PLACE, ELSEWHERE = Circumstances(0.2, True, True, False), Circumstances(0.2, True, False, False)
BYSTANDER, AFTER_A_CUT = Circumstances(5, True, False, True), Circumstances(0.1, False, False, False)


@pytest.mark.parametrize(
    ("case", "scores", "where", "matches"),
    [
        ("anyone known, well matched", (0.8, 0.8, 0.8), None, True),
        ("a lookalike", (0.65, 0.65, 0.65), None, False),
        ("a lookalike, but for the eyes", (0.74, 0.62, 0.6), None, False),
        ("anyone known, in new glasses", (0.85, 0.65, 0.4), None, True),
        ("the same across a cut", (0.65, 0.65, 0.65), AFTER_A_CUT, False),
        ("just lost, and nearby", (0.6, 0.6, 0.5), ELSEWHERE, True),
        ("masked, in their own place", (0.3, 0.3, 0.7), IN_PLACE, True),
        ("a bystander who is rather like them", (0.75, 0.75, 0.9), BYSTANDER, False),
    ],
)
def test_matches(case, scores, where, matches):
    assert is_match(*scores, where) is matches, case


@pytest.mark.parametrize(
    ("case", "where", "doubts", "room", "allowed"),
    [
        ("in their place, at first", IN_PLACE, 1, True, False),
        ("and after some looks", IN_PLACE, 4, False, True),
        ("elsewhere, while they are expected", ELSEWHERE, 0, False, False),
        ("the same, with room for both", ELSEWHERE, 0, True, True),
        ("a bystander waits", BYSTANDER, 0, False, False),
        ("but not for ever", BYSTANDER._replace(gone=11), 0, False, True),
        ("a cut", AFTER_A_CUT, 0, False, True),
    ],
)
def test_stepping_in(case, where, doubts, room, allowed):
    assert may_step_in(where, doubts, room) is allowed, case


@pytest.mark.parametrize(
    ("case", "where", "symmetry", "known", "room", "waits"),
    [
        ("a hand over the user's face", IN_PLACE._replace(gone=5), 0.3, 0.8, False, True),
        ("a whole face", IN_PLACE, 0.7, 0.8, False, False),
        ("a lopsided one, for good", IN_PLACE._replace(gone=11), 0.3, 0.8, False, False),
        ("sooner if the user's own was lopsided", IN_PLACE._replace(gone=5), 0.3, 0.4, False, False),
        ("elsewhere, with room for both", ELSEWHERE, 0.3, 0.8, True, False),
        ("after a cut", AFTER_A_CUT, 0.3, 0.8, False, False),
    ],
)
def test_waiting_for_cover_to_go(case, where, symmetry, known, room, waits):
    assert may_be_covered(where, symmetry, known, room) is waits, case


@pytest.mark.parametrize(
    ("symmetry", "known", "again"),
    [(0.8, 0.3, True), (0.58, 0.52, False), (0.5, 0.1, False), (0.9, 0.6, False)],
)
def test_a_model_is_made_again_only_from_a_clearly_better_view(symmetry, known, again):
    assert shows_more(symmetry, known) is again


@pytest.mark.parametrize(
    ("case", "rival", "holder", "lifeless", "wins"),
    [
        ("a living face, against a portrait", (0, 0, 1, 1), (0, 0, 0, 60), True, True),
        ("against someone who has only just come", (0, 0, 1, 1), (0, 0, 0, 2), False, False),
        ("a passer-by", (0, 0, 1, 1), (0, 0, 1, 60), False, False),
        ("the earlier user", (0, 0, 1, 60), (0, 0, 1, 5), False, True),
        ("the earlier user, against a portrait just taken up", (0, 0, 1, 60), (0, 0, 0, 1), False, True),
        ("the user of the profile", (0, 1, 0, 0), (0, 0, 1, 60), False, True),
        ("but not against a click", (0, 1, 1, 60), (1, 0, 0, 1), True, False),
    ],
)
def test_precedence(case, rival, holder, lifeless, wins):
    assert displaces(Claim(*rival), Claim(*holder), lifeless) is wins, case
