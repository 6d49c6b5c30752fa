import numpy as np
import pytest
from pointing import DOWN, UP, Sitter

MIDDLE, PINCH, FIST = 960 + 540j, {"pinch": 1.0}, {"grab": 1.0}


def squeeze(user, channel, start, end, shift):
    """The fingers move for a fifth of a second, and the palm shifts with them."""
    for level in np.linspace(start, end, 7)[1:]:
        user.aim += shift / 6
        user.frame({channel: level})


def test_a_hand_that_moves_to_the_users_right_and_down_takes_the_pointer_so():
    user = Sitter(target="hand", acceleration=0.0)
    user.turn(10 + 6j)
    user.rest(2)
    assert abs(user.desk.at - (1440 + 810j)) < 2


def test_two_pinches_click_on_one_pixel_though_the_palm_shifts():
    user = Sitter(target="hand")
    for _ in range(2):
        squeeze(user, "pinch", 0, 1, 1.5 + 1j)
        user.rest(0.1, PINCH)
        squeeze(user, "pinch", 1, 0, -1.2 - 1j)
        user.rest(0.1)
    assert user.desk.events == [DOWN, UP] * 2 and set(user.desk.places) == {MIDDLE}


def test_a_held_pinch_drags_beyond_a_dead_zone():
    user = Sitter(target="hand")
    squeeze(user, "pinch", 0, 1, 1)
    user.rest(0.5, PINCH)
    user.turn(user.aim + 0.6, 1, PINCH)
    assert user.desk.at == MIDDLE
    user.turn(-10, 1, PINCH)
    user.rest(1.5, PINCH)
    there = user.desk.at
    squeeze(user, "pinch", 1, 0, 2)
    assert user.desk.events == [DOWN, UP] and there.real < 700 and abs(user.desk.places[1] - there) <= 1


def test_a_fist_lifts_the_mouse_and_never_clicks():
    for mode in ("relative", "absolute"):
        user = Sitter(target="hand", hand_mode=mode)
        squeeze(user, "grab", 0, 1, 1)
        user.turn(15, 1, FIST | PINCH)
        user.rest(1, FIST)
        user.rest(0.1, PINCH)  # the shape that an opening fist may pass through
        user.rest(1)
        assert abs(user.desk.at - MIDDLE) < 3 and not user.desk.events
        user.turn(10)
        assert user.desk.at.real < 860


def test_two_fingers_scroll_while_they_are_out():
    user = Sitter(target="hand")
    user.rest(0.5, {"twoFingers": 1.0})
    user.turn(10j, 1, {"twoFingers": 1.0})
    user.rest(1, {"twoFingers": 1.0})
    assert user.desk.events == [("wheel", 1j)] * 7 and user.desk.at == MIDDLE
    user.rest(0.5)
    user.turn(0)
    assert len(user.desk.events) == 7 and user.desk.at.imag < 400


def test_a_hand_that_comes_back_elsewhere_and_pinching_neither_jumps_nor_clicks():
    user = Sitter(target="hand")
    user.turn(20, 1, confidence=0)
    user.rest(1, PINCH)
    assert user.desk.at == MIDDLE and not user.desk.events


@pytest.mark.parametrize(("yaw", "counts"), [(0, True), (-80, True), (120, False), (-175, False)])
def test_a_hand_that_shows_its_back_is_busy_with_something_else(yaw, counts):
    user = Sitter(target="hand")
    user.hand_yaw = yaw
    user.make(PINCH)
    user.turn(10j, 1.5, {"twoFingers": 1.0})
    assert user.desk.events[:3] == ([DOWN, UP, ("wheel", 1j)] if counts else [])


def test_turning_a_pinched_hand_neither_presses_nor_drops():
    user = Sitter(target="hand")
    for user.hand_yaw in (170, 0):
        user.rest(0.5, PINCH)
    assert not user.desk.events
    user.rest(0.3)
    for user.hand_yaw in (0, 130):
        user.rest(0.5, PINCH)
    assert user.desk.events == [DOWN]
