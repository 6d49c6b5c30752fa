import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pointing import BLINK, BROWS, DOWN, MOUTH, SMILE, UP, WINK, Desk, Sitter
from rigs import wait_until

from tracker.errors import ProtoposeError
from tracker.mouse import device
from tracker.mouse.settings import ACTIONS


def skip_a_second(user):
    user.time += 1
    user.frame(MOUTH)


def look_away(user):
    user.turn(50, 0.2, MOUTH)
    user.rest(2.5, MOUTH)


INTERRUPTIONS = {
    "loss": lambda user: user.frame(confidence=0),
    "weak tracking": lambda user: user.rest(0.4, MOUTH, confidence=0.45),
    "pause": lambda user: user.mouse.pause(True),
    "a gap in the frames": skip_a_second,
    "looking away": look_away,
    "the end": lambda user: user.mouse.close(),
}


@pytest.mark.parametrize("action", ["drag", "hold left", "hold key"])
@pytest.mark.parametrize("interruption", INTERRUPTIONS)
def test_whatever_is_held_is_let_go(interruption, action):
    user = Sitter(mouth_action=action, mouth_key="shift")
    user.rest(1, MOUTH)
    control = "shift" if action == "hold key" else "left button"
    assert user.desk.events == [(control, True)]
    INTERRUPTIONS[interruption](user)
    assert user.desk.events == [(control, True), (control, False)]


def test_a_tracker_that_hangs_does_not_leave_a_button_down(monkeypatch):
    monkeypatch.setattr(device, "_STALL_SECONDS", 0.2)
    user = Sitter(mouth_action="drag", watched=True)
    with user.mouse:
        user.rest(0.5, MOUTH)
        wait_until(lambda: user.desk.events == [DOWN, UP], 5)


def test_an_error_inside_the_mouse_lets_go():
    user = Sitter(mouth_action="drag")
    user.make(MOUTH)
    with pytest.raises(TypeError):
        user.frame({"jawOpen": "wide"})
    assert user.desk.events == [DOWN, UP]


def test_a_desktop_that_goes_away_is_one_line():
    class Gone(Desk):
        def _put(self, x, y):
            if x > 1000:
                raise OSError("no such device")

    with pytest.raises(ProtoposeError, match="no longer be moved: no such device"):
        Sitter(Gone()).turn(10)


@pytest.mark.parametrize("confidence", [0, 0.2, 0.55])
def test_nothing_clicks_on_weak_tracking_nor_on_a_gesture_begun_during_it(confidence):
    user = Sitter(dwell=True)
    user.turn(5, confidence=confidence)
    user.rest(3, confidence=confidence)
    user.rest(1, MOUTH, confidence)
    user.rest(3, MOUTH)
    user.rest(3)
    assert not user.desk.events
    user.make(MOUTH)
    assert user.desk.events == [DOWN, UP]


def test_a_wink_is_not_believed_from_the_side():
    user = Sitter(left_wink_action="left click", gain=0.5)
    user.turn(38)
    user.make(WINK)
    assert not user.desk.events


STRETCHES = st.tuples(
    st.complex_numbers(max_magnitude=35),
    st.floats(0.05, 1.5),
    st.sampled_from([{}, {}, MOUTH, BROWS, SMILE, WINK, BLINK, MOUTH | BROWS]),
    st.sampled_from([1, 1, 1, 1, 0.5, 0]),
)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.lists(st.sampled_from(ACTIONS), min_size=4, max_size=4),
    st.booleans(),
    st.lists(STRETCHES, max_size=15),
)
def test_presses_and_releases_always_pair_up(actions, dwell, stretches):
    names = ("mouth_action", "brows_action", "smile_action", "left_wink_action")
    user = Sitter(dwell=dwell, **dict(zip(names, actions, strict=True)))
    for aim, seconds, channels, confidence in stretches:
        user.turn(aim, 0.2)
        user.rest(seconds, channels, confidence)
    user.frame(confidence=0)
    for control in {control for control, _ in user.desk.events} - {"wheel"}:
        changes = [down for each, down in user.desk.events if each == control]
        assert changes == [True, False] * (len(changes) // 2)


def test_a_hand_on_the_face_clicks_nothing_but_a_mask_does_not_stop_its_wearer():
    user = Sitter()
    for clicks in (0, 1):
        user.rest(1, confidence=0.7)
        user.rest(1, BROWS, confidence=0.7)
        user.rest(8, confidence=0.7)
        assert len(user.desk.events) == 2 * clicks


def test_an_eye_that_a_lopsided_grin_narrows_is_no_wink():
    user = Sitter(left_wink_action="left click")
    user.make({"eyeBlinkLeft": 0.7, "eyeSquintLeft": 0.4, "mouthSmileLeft": 1})
    assert not user.desk.events
