import numpy as np
import pytest
from pointing import BLINK, BROWS, DOWN, MOUTH, SMILE, UP, WINK, Sitter

from tracker.mouse.settings import MouseSettings


def clicks(button, count=1):
    return [(button, True), (button, False)] * count


@pytest.mark.parametrize(
    ("gesture", "channels"),
    [
        ("mouth", MOUTH),
        ("brows", BROWS),
        ("left_wink", WINK),
        ("right_wink", {"eyeBlinkRight": 0.9, "eyeBlinkLeft": 0.25}),
        ("smile", SMILE),
        ("pucker", {"mouthPucker": 0.8}),
    ],
)
def test_a_gesture_clicks_once_however_long_and_not_if_brief_or_weak(gesture, channels):
    user = Sitter(**{f"{gesture}_action": "middle click"})
    user.make(channels, 0.2)
    user.make({name: level / 2 for name, level in channels.items()}, 2)
    assert not user.desk.events
    user.make(channels, 5)
    assert user.desk.events == clicks("middle button")


@pytest.mark.parametrize(
    ("action", "events"),
    [
        ("right click", clicks("right button")),
        ("double click", clicks("left button", 2)),
        ("hold left", [DOWN, UP]),
        ("key", [("ctrl", True), ("c", True), ("c", False), ("ctrl", False)]),
    ],
)
def test_actions(action, events):
    user = Sitter(mouth_action=action, mouth_key="Ctrl + C")
    user.make(MOUTH)
    assert user.desk.events == events


def test_thresholds_and_hold_times_are_obeyed_and_can_change_while_running():
    user = Sitter()
    user.mouse.configure(MouseSettings(mouth_threshold=0.2, mouth_hold=1.5))
    user.rest(0.5)
    user.rest(1.4, {"jawOpen": 0.25})
    assert not user.desk.events and user.view.progress > 0.8
    user.rest(0.2, {"jawOpen": 0.25})
    assert user.desk.events == [DOWN, UP]


def test_talking_laughing_and_blinking_do_not_click():
    user = Sitter(left_wink_action="left click", left_wink_hold=0.0)
    for frame in range(300):
        user.frame({"jawOpen": 0.35 + 0.3 * np.sin(frame * 0.7)})
    user.make(MOUTH | SMILE, 2)
    user.rest(0.1, WINK)  # one eye is ahead of the other
    user.make(BLINK, 1)
    assert not user.desk.events


def test_a_jaw_that_drops_behind_shut_lips_is_no_open_mouth():
    user = Sitter()
    user.make({"jawOpen": 0.8, "mouthClose": 0.9}, 1)
    assert not user.desk.events


def test_a_long_vowel_that_began_in_talk_does_not_click():
    user = Sitter()
    for level in (0.4, 0.05, 0.4, 0.05):
        user.rest(0.13, {"jawOpen": level})
    user.rest(0.7, {"jawOpen": 0.35})
    user.make({"jawOpen": 0.85}, 0.5)
    assert not user.desk.events


def test_brows_that_rise_with_the_mouth_are_not_a_second_gesture():
    user = Sitter()
    user.rest(1, MOUTH | BROWS)
    user.make(BROWS, 1)
    assert user.desk.events == [DOWN, UP]


def test_a_drag_needs_no_gesture_to_be_held():
    user = Sitter(brows_action="drag")
    user.make(BROWS)
    user.point_at(300 + 300j)
    user.rest(3)
    assert user.desk.events == [DOWN] and user.view.doing == "drag"
    user.make(MOUTH)
    assert user.desk.events == [DOWN, UP] and abs(user.desk.places[1] - (300 + 300j)) < 10


def test_scrolling_follows_the_tilt_keeps_the_pointer_still_and_ends_by_itself():
    user = Sitter(brows_action="scroll")
    user.make(BROWS)
    for aim, way in ((6j, 1j), (-6j, -1j), (6, 1)):
        user.turn(aim)
        user.desk.events.clear()
        user.rest(2)
        assert set(user.desk.events) == {("wheel", way)} and len(user.desk.events) == pytest.approx(16, abs=2)
    user.turn(0)
    user.rest(3.5)
    assert user.view.doing == "" and set(user.path) == {960 + 540j}


def test_a_dwell_counts_down_clicks_once_and_waits_for_a_movement():
    user = Sitter(dwell=True)
    user.rest(5)
    assert not user.desk.events
    user.turn(5)
    user.rest(0.6)
    assert 0.3 < user.view.progress < 0.7 and not user.desk.events
    user.rest(10)
    assert user.desk.events == [DOWN, UP]


def test_a_dwell_waits_while_the_user_talks():
    user = Sitter(dwell=True)
    user.turn(5)
    for frame in range(150):
        user.frame({"jawOpen": 0.15 + 0.15 * np.sin(frame * 0.7)})
    assert not user.desk.events


def test_a_dwell_waits_while_the_eyes_are_shut():
    user = Sitter(dwell=True)
    user.turn(5j, 2, BLINK)
    user.rest(5, BLINK)
    assert not user.desk.events


def test_everything_can_be_done_with_no_gesture_from_the_defaults():
    user, seen = Sitter(noise=0.03), []

    def rest_at(pixel):
        user.point_at(pixel)
        user.rest(1.7)
        seen[:], user.desk.events[:] = user.desk.events, []
        return seen

    assert rest_at(500 + 500j) == []
    for tile, events in (("right click", clicks("right button")), ("double click", clicks("left button", 2))):
        user.dwell_on(tile)
        assert rest_at(700 + 300j) == events
    user.dwell_on("drag")
    assert rest_at(700 + 300j) == [DOWN]
    assert rest_at(900 + 700j) == [UP]
    assert rest_at(500 + 500j) == []
    user.dwell_on("scroll")
    rest_at(900 + 500j)
    start = user.aim
    user.turn(start + 6j, 1)
    user.turn(start)
    user.rest(3.5)
    assert set(user.desk.events) == {("wheel", 1j)}
    user.desk.events.clear()
    user.dwell_on("dwell")
    assert rest_at(500 + 500j) == [DOWN, UP]
    user.dwell_on("move")
    assert user.view.palette.left < 100 and user.saved == {"dwell": True, "palette": "left"}


def test_a_gesture_on_the_palette_chooses_and_clicks_nothing_under_it():
    user = Sitter(dwell_time=5.0)
    user.dwell_on("double click")
    user.make(MOUTH)
    assert not user.desk.events
    user.point_at(500 + 500j)
    user.make(MOUTH)
    user.make(MOUTH)
    assert user.desk.events == clicks("left button", 3)


def test_the_palette_cannot_be_hidden_by_someone_with_no_other_way_to_click():
    assert Sitter(palette="hidden").view.palette is None
    assert Sitter(palette="hidden", mouth_action="nothing").view.palette is not None


def test_a_gesture_pauses_and_resumes():
    user = Sitter(smile_action="pause")
    user.make(SMILE, 1)
    user.turn(10)
    user.make(MOUTH)
    assert user.controls.paused and user.desk.at == 960 + 540j and not user.desk.events
    user.make(SMILE, 1)
    assert not user.controls.paused and user.view.state == "pointing"


def test_a_gesture_centres_even_from_off_the_screen():
    user = Sitter(smile_action="centre")
    user.turn(29)
    user.rest(3)
    user.make(SMILE, 1)
    assert user.desk.at == 960 + 540j


def test_pause_and_resume_need_only_the_head_even_if_the_user_has_shifted():
    user = Sitter(noise=0.03)
    user.dwell_on("pause")
    left_at = user.desk.at
    user.turn(-15 + 20j)
    user.rest(5)
    assert user.controls.paused and user.view.pad and user.desk.at == left_at
    user.work_the_pad()
    assert not user.controls.paused and not user.desk.events


def test_a_paused_mouse_is_not_woken_by_ten_minutes_of_fidgeting():
    user = Sitter()
    user.mouse.pause(True)
    for _ in range(400):
        user.turn(complex(*user.random.normal(0, 3, 2)), 0.5)
        user.rest(user.random.uniform(0, 2))
        assert user.view.state == "paused"


def test_a_centre_that_is_far_wrong_can_be_mended_with_the_head_alone():
    user = Sitter(dwell=True)
    user.turn(-5 + 30j, 0.2)
    user.rest(3)
    user.make(MOUTH)
    assert user.view.state == "away"
    user.work_the_pad()
    assert user.view.state == "centring"
    user.turn(-4 + 28j)
    user.rest(4)
    assert (user.view.state, user.desk.at, user.desk.events) == ("pointing", 960 + 540j, [])


def test_a_hidden_palette_comes_to_someone_who_cannot_make_their_gesture():
    user = Sitter(palette="hidden")
    user.turn(22)
    user.rest(3)
    user.dwell_on("dwell")
    user.point_at(500 + 500j)
    assert user.saved == {"dwell": True} and user.view.palette is None


def talk(user, seconds, channels=None):
    for frame in range(round(30 * seconds)):
        user.frame({"jawOpen": 0.15 + 0.15 * np.sin(frame * 0.8)} | (channels or {}))


@pytest.mark.parametrize(
    "mouth", [{"jawOpen": 0.25}, SMILE, {"mouthLowerDownLeft": 1, "mouthUpperUpLeft": 1, "mouthFunnel": 0.3}]
)
def test_brows_that_rise_while_the_mouth_is_busy_do_not_click_even_when_it_stops(mouth):
    user = Sitter()
    user.rest(1, BROWS | mouth)
    user.make(BROWS, 2)
    assert not user.desk.events
    user.make(BROWS)
    assert user.desk.events == clicks("right button")


def test_a_surprised_face_is_never_a_right_click():
    user = Sitter()
    user.rest(0.2, BROWS)
    user.make(BROWS | MOUTH, 1)
    assert user.desk.events == [DOWN, UP]


@pytest.mark.parametrize("gesture", [MOUTH, BROWS])
def test_amid_talk_a_gesture_must_be_held_longer(gesture):
    user = Sitter()
    talk(user, 2, BROWS)
    talk(user, 2)
    user.rest(0.7, gesture)
    talk(user, 2)
    assert not user.desk.events
    user.make(gesture, 1.2)
    assert len(user.desk.events) == 2


def test_gestures_in_quick_succession_each_click():
    user = Sitter()
    for _ in range(5):
        user.rest(0.4, MOUTH)
        user.rest(0.2)
    assert user.desk.events == clicks("left button", 5)


def test_one_of_two_shut_eyes_opening_is_no_wink_and_a_snarl_is_no_open_mouth():
    user = Sitter(left_wink_action="left click")
    user.rest(1, BLINK)
    user.make(WINK, 1)
    user.make(MOUTH | {"browDownLeft": 1, "browDownRight": 1}, 1)
    assert not user.desk.events


@pytest.mark.parametrize("company", [{}, dict.fromkeys(SMILE, 0.22), dict.fromkeys(BROWS, 0.35)])
@pytest.mark.parametrize("swing", [0, 2j, -10j, 12])
def test_a_laugh_or_a_gasp_that_swings_the_head_is_no_click(company, swing):
    """Either sign alone is innocent: brows rise with a wide mouth, and a quick user clicks as they arrive."""
    user = Sitter()
    user.turn(swing * 0.6, 0.2, company)
    user.turn(swing, 0.2, MOUTH | company)
    user.make(MOUTH | company, 1.5)
    assert user.desk.events == ([] if company and abs(swing) > 5 else [DOWN, UP])


def test_a_yawn_or_a_doze_with_the_eyes_shut_is_no_click_and_a_blink_spoils_none():
    user = Sitter()
    user.rest(3, BLINK)
    user.make(BLINK | MOUTH, 3)
    user.rest(0.2, MOUTH)
    user.rest(2, BLINK | MOUTH)
    user.make(MOUTH, 1)
    assert not user.desk.events
    user.rest(0.2, MOUTH)
    user.rest(0.2, BLINK | MOUTH)
    user.make(MOUTH, 0.1)
    assert user.desk.events == [DOWN, UP]
