import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pointing import DOWN, MOUTH, UP, Desk, Sitter

from tracker.mouse import device
from tracker.mouse.screens import Rect

MIDDLE = 960 + 540j
THREE = Rect(0, 0, 1920, 1080), Rect(-1280, 300, 1280, 1024), Rect(1920, -500, 1440, 2560)


def test_a_turn_to_the_right_and_up_moves_the_pointer_so():
    user = Sitter(acceleration=0.0)
    user.turn(10 - 6j)
    user.rest(2)
    assert user.desk.at == pytest.approx(1440 + 270j, abs=2)


def test_each_direction_has_its_own_gain():
    user = Sitter(acceleration=0.0, gain_left=2.0, gain_right=0.5, gain_up=1.5)
    for aim, offset in ((-5, -480), (5, 120), (-4j, -270j), (4j, 180j)):
        user.turn(aim)
        user.rest(2)
        assert user.desk.at == pytest.approx(MIDDLE + offset, abs=2)


@pytest.mark.parametrize("mode", ["absolute", "relative"])
def test_every_corner_of_every_monitor_is_reached_and_no_gap_between_them(mode):
    user = Sitter(Desk(*THREE), mode=mode, palette="hidden")
    for left, top, width, height in THREE:
        for x in (left, left + width - 1):
            for y in (top, top + height - 1):
                user.point_at(complex(x, y), 110)
                assert abs(user.aim.real) < 45 and abs(user.aim.imag) < (35 if mode == "absolute" else 45)
    assert all(any(screen.holds(pixel) for screen in THREE) for pixel in user.path)


@pytest.mark.parametrize("seconds", [0.3, 20])
def test_the_very_corner_is_reached_quickly_or_slowly(seconds):
    user = Sitter(acceleration=1.0)
    for aim, corner in ((22.5 + 14j, 1919 + 1079j), (-22.5 - 14j, 0j)):
        user.turn(aim, seconds)
        user.rest(1)
        assert user.desk.at == corner


def test_a_monitor_that_is_plugged_in_can_be_reached(monkeypatch):
    monkeypatch.setattr(device, "_MONITOR_SECONDS", -1)
    user = Sitter()
    user.desk.screens.append(Rect(1920, 0, 1920, 1080))
    user.point_at(3700 + 900j)


def test_acceleration_takes_a_quick_movement_further_than_a_slow_one():
    gone = []
    for seconds in (0.2, 6):
        user = Sitter(mode="relative")
        user.turn(8, seconds)
        user.rest(2)
        gone.append(user.desk.at.real - 960)
    assert gone[0] > 1.2 * 8 * 48 and gone[1] == pytest.approx(0.6 * 8 * 48, abs=2)


def test_movements_far_below_a_pixel_add_up():
    user = Sitter(mode="relative", acceleration=0.0)
    user.turn(0.25, 20)  # a fiftieth of a pixel in each frame
    user.rest(2)
    assert user.desk.at == MIDDLE + 12


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.floats(-22, 22), st.floats(-14, 14), st.floats(0.1, 2)), max_size=8))
def test_an_absolute_pointer_comes_back_with_the_head(moves):
    user = Sitter()
    for x, y, seconds in [*moves, (0, 0, 0.5)]:
        user.turn(complex(x, y), seconds)
    user.rest(2)
    assert abs(user.desk.at - MIDDLE) <= 1.5 * 48


def test_the_tremor_setting_steadies_a_shaking_head_enough_to_dwell():
    spreads = []
    for tremor in (0.0, 7.0):
        user = Sitter(tremor=tremor, dwell=True)
        for frame in range(150):
            user.aim = 5 + 1.5 * np.sin(frame / 30 * 5 * 2 * np.pi)
            user.frame()
        spreads.append(np.ptp(np.real(user.path[-30:])))
        assert user.desk.events == ([DOWN, UP] if tremor else [])
    assert spreads[1] < 8 < 40 < spreads[0]


def test_a_slow_noisy_approach_advances_steadily_and_then_holds_for_one_dwell():
    user = Sitter(noise=0.1, dwell=True)
    user.turn(1.8, 6)  # 0.3 degrees a second
    across = np.real(user.path[-150:])
    assert np.abs(np.diff(across)).max() <= 4 and (np.maximum.accumulate(across) - across).max() <= 4
    assert across[-1] - across[0] > 35 and not user.desk.events
    user.rest(4)
    assert user.desk.events == [DOWN, UP]
    assert np.abs(np.array(user.path[-120:]) - user.desk.places[0]).max() < 8


def test_a_nod_that_comes_with_a_gesture_does_not_move_the_click():
    user = Sitter()
    for share in np.linspace(0, 1, 7):
        user.aim = -0.9j * share
        user.frame({"jawOpen": 0.8 * share})
    user.make(MOUTH)
    assert user.desk.events == [DOWN, UP] and abs(user.desk.places[0] - MIDDLE) <= 1


def test_talking_does_not_stop_a_pointer_that_is_on_its_way():
    user = Sitter()
    for frame in range(60):
        user.aim += 0.25
        user.frame({"jawOpen": 0.2 + 0.2 * np.sin(frame)})
    assert user.desk.at.real > 960 + 0.75 * 15 * 48


def test_the_pointer_does_not_jump_after_a_loss():
    user = Sitter()
    user.turn(8, confidence=0)
    user.rest(1)
    assert user.desk.at == MIDDLE
    user.turn(-8)
    user.turn(0)
    assert abs(user.desk.at - MIDDLE) < 80


def test_a_real_mouse_takes_over_and_then_hands_back():
    user = Sitter(dwell=True, mouth_action="drag")
    user.make(MOUTH)
    user.desk.at = 100 + 100j
    user.turn(5, 1.2, MOUTH)
    assert (user.view.state, user.desk.at, user.desk.events) == ("real mouse", 100 + 100j, [DOWN, UP])
    user.rest(5)
    assert user.view.state == "pointing" and abs(user.desk.at - (100 + 100j)) < 10
    assert user.desk.events == [DOWN, UP]
    user.point_at(1500 + 800j)


def test_centre_puts_the_pointer_in_the_middle():
    user = Sitter()
    user.turn(12 + 5j)
    user.mouse.centre()
    user.rest(1)
    assert user.desk.at == MIDDLE


@pytest.mark.parametrize("jolt", [2.5, -3j, 4 + 3j, -8])
@pytest.mark.parametrize(("out", "back"), [(0.1, 3.0), (3.0, 0.1)])
@pytest.mark.parametrize("confidence", [1, 0.4, 0])
def test_a_brush_of_the_face_leaves_the_pointer_where_it_was(jolt, out, back, confidence):
    user = Sitter(noise=0.02)
    user.turn(5 + 2j)
    user.rest(2)
    before = user.desk.at
    user.turn(5 + 2j + jolt, out)
    user.turn(5 + 2j, back, confidence=confidence)
    user.rest(2)
    assert abs(user.desk.at - before) <= 6
