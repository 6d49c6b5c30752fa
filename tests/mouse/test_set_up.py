"""The hands-free set-up, followed by simulated people."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pointing import BROWS, DOWN, MOUTH, SMILE, UP, WINK, Sitter

from tracker.mouse.settings import MouseSettings
from tracker.mouse.trials import DIRECTIONS, gesture_changes, reach_changes
from tracker.settings import Settings

EVERY_GESTURE = {
    "mouth": MOUTH,
    "eyebrows": BROWS,
    "left eye": WINK,
    "right eye": {"eyeBlinkRight": 0.9},
    "smile": SMILE,
    "pucker": {"mouthPucker": 0.8},
}


def follow(user, reach=(20, 20, 12, 12), gestures=EVERY_GESTURE, talk=0.3, clicks=True):
    """Do as the screen says, half a second late, as far as this person can. Gives the seconds taken."""
    start, reaches, said = user.time, dict(zip(DIRECTIONS.values(), reach, strict=True)), None
    user.mouse.choose("set up")
    user.frame()
    channels = {}
    while view := user.view.set_up:
        assert user.time - start < 200
        if view.title != said:
            said = view.title
            user.rest(0.4, channels)
        request = (view.hint if view.target else view.title).lower()
        channels = next((made for words, made in gestures.items() if words in request), {})
        if view.way:
            user.turn(view.way * reaches[view.way], 0.1 if user.aim == view.way * reaches[view.way] else 0.8)
        elif view.target:
            miss = view.target[0] - user.view.pixel
            if abs(miss) > 25:
                user.turn(user.aim + miss * min(filter(None, reach)) / 1300, 0.3)
                user.rest(0.1)
            else:
                user.make(channels if clicks else {}, 0.6)
            channels = {}
        elif view.stage == "Talk":
            user.aim *= 0.8
            user.frame({"jawOpen": talk * (0.8 + 0.2 * np.sin(user.time * 20))})
        else:
            user.frame(channels)
    return user.time - start


def reaches_every_corner(user, left, right, up, down):
    corners = {(-left, -up): 0j, (right, -up): 1919, (right, down): 1919 + 1079j, (-left, down): 1079j}
    for aim, corner in corners.items():
        user.turn(complex(*aim), 0.7)
        user.rest(1.2)
        assert user.desk.at == corner


def test_it_takes_about_a_minute_clicks_nothing_and_takes_the_resting_face():
    user = Sitter(noise=0.03)
    assert 45 < follow(user) < 75
    user.frame()
    assert not user.desk.events and user.controls.rests == 1 and user.view.state == "pointing"
    assert replace(user.settings, **user.saved) == user.mouse.settings
    assert {name: bound.action for name, bound in user.mouse.settings.bindings.items()} == {
        "mouth": "left click",
        "brows": "right click",
    }
    assert not user.mouse.settings.dwell


@pytest.mark.parametrize("reach", [(5, 14, 3, 8), (30, 30, 20, 20), (3, 3, 2, 2)])
def test_the_comfortable_reach_covers_the_screen_and_half_of_it_does_not(reach):
    user = Sitter(noise=0.02)
    follow(user, reach)
    reaches_every_corner(user, *reach)
    user.turn(0)
    user.turn(-reach[0] / 2)
    user.rest(1)
    assert 200 < user.desk.at.real < 600


def test_someone_who_cannot_turn_left_can_still_reach_the_left():
    user = Sitter()
    follow(user, (0, 12, 8, 8))
    for aim, x in ((12, 1919), (0, 0)):
        user.turn(aim, 1)
        user.rest(1)
        assert user.desk.at.real == pytest.approx(x, abs=3)


def test_a_threshold_lies_between_talk_and_a_weak_gesture():
    user = Sitter()
    follow(user, gestures={"mouth": {"jawOpen": 0.42}}, talk=0.15)
    assert 0.2 < user.saved["mouth_threshold"] < 0.38 and user.saved["brows_action"] == "nothing"
    user.rest(1)
    user.make({"jawOpen": 0.15}, 3)
    user.make({"jawOpen": 0.42})
    assert user.desk.events == [DOWN, UP]


def test_a_gesture_that_talk_matches_gives_way_to_one_that_it_does_not():
    user = Sitter()
    follow(user, gestures={"mouth": {"jawOpen": 0.55}, "left eye": WINK}, talk=0.7)
    assert list(user.mouse.settings.bindings) == ["left_wink"] == [user.mouse.settings.clicking_gesture]


@pytest.mark.parametrize("person", [{"gestures": {}}, {"clicks": False}])
def test_with_no_gesture_or_a_missed_target_dwell_is_turned_on(person):
    user = Sitter()
    follow(user, **person)
    assert user.saved["dwell"] and not user.desk.events


def test_a_gesture_that_cannot_be_let_go_is_not_kept():
    user = Sitter()
    follow(user, gestures={"mouth": MOUTH, "relax": MOUTH})
    assert not user.mouse.settings.bindings


def test_a_hand_is_set_up_too():
    user = Sitter(target="hand")
    follow(user, (12, 12, 10, 10), {"pinch": {"pinch": 1.0}})
    assert user.mouse.settings.clicking_gesture == "pinch" and user.saved["gain"] > 1.5
    assert not user.desk.events and not user.controls.rests


@pytest.mark.parametrize("confidence", [1, 0])
def test_started_by_mistake_or_left_it_ends_and_changes_nothing(confidence):
    user = Sitter()
    user.dwell_on("set up")
    assert user.view.set_up and user.view.palette is None
    user.rest(32, confidence=confidence)
    user.rest(1)
    assert user.view.state == "pointing" and user.view.palette and not user.saved


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.just(0.0) | st.floats(1.5, 90), min_size=4, max_size=4),
    st.sets(st.sampled_from(["mouth", "brows", "left_wink", "right_wink", "smile", "pucker"])),
)
def test_whatever_is_measured_the_settings_are_valid_and_can_click(tmp_path_factory, extents, kept):
    changes = reach_changes(MouseSettings(), dict(zip(DIRECTIONS, extents, strict=True)))
    result = MouseSettings(**changes, **gesture_changes(MouseSettings(), dict.fromkeys(kept, 0.4)))
    path = tmp_path_factory.mktemp("set-up") / "settings.toml"
    Settings(path).put(result)
    assert Settings(path).get(MouseSettings) == result
    assert set(result.bindings) <= kept and bool(result.clicking_gesture) == bool(kept) != result.dwell
