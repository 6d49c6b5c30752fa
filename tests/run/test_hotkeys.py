import pytest
from rigs import wait_until

from tracker.outputs.base import Controls
from tracker.run.hotkeys import Hotkeys
from tracker.settings import HotkeySettings


def test_hotkeys_work_while_a_game_has_grabbed_the_keyboard(xdotool):
    from Xlib import X, display

    game, controls = display.Display(), Controls()
    window = game.screen().root.create_window(0, 0, 100, 100, 0, X.CopyFromParent)
    window.map()
    assert window.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime) == X.GrabSuccess
    with Hotkeys(HotkeySettings(pause="F9"), controls) as hotkeys:
        assert hotkeys.problem is None
        xdotool("key", "c", "ctrl+c", "ctrl+alt+c", "Num_Lock", "ctrl+alt+c", "Num_Lock")
        xdotool("keydown", "F9", "sleep", 0.9, "keyup", "F9", "key", "ctrl+alt+c")  # held, it repeats
        wait_until(lambda: controls.centrings == 3)
    xdotool("key", "F9")
    game.close()
    assert controls == Controls(paused=True, centrings=3)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (HotkeySettings(centre="ctrl+"), "not a hotkey"),
        (HotkeySettings(centre="hyper+c"), "not a hotkey"),
        (HotkeySettings(centre="Alt + Control + P"), "cannot share"),
    ],
)
def test_a_bad_hotkey_is_a_problem_not_a_crash(keys, words):
    assert words in Hotkeys(keys, Controls()).problem
