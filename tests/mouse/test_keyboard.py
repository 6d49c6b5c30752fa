import subprocess
import sys

import pytest
from pointing import DOWN, MOUTH, UP, Desk, Sitter
from quartz import Quartz

from tracker.mouse.backends import open_backend
from tracker.mouse.keyboard import COLUMNS, ROWS, key_at, page_keys
from tracker.mouse.keys import KEYS
from tracker.mouse.macos import MacKeyboard
from tracker.mouse.screens import Rect

# Another program, with a box to type in. It prints the text when it gets Enter.
EDITOR = """
from PySide6.QtWidgets import QApplication, QLineEdit
app = QApplication([])
box = QLineEdit()
box.returnPressed.connect(lambda: (print(ascii(box.text()), flush=True), app.quit()))
box.show()
app.processEvents()
print(int(box.winId()), flush=True)
app.exec()
"""


def typist(*desk, **settings):
    user = Sitter(*desk, **settings)
    user.dwell_on("keyboard")
    return user


def press(user, *names):
    for name in names:
        user.point_at_key(name)
        user.make(MOUTH)


def tap(*keys):
    return [(key, True) for key in keys] + [(key, False) for key in reversed(keys)]


@pytest.mark.parametrize(("backend", "layout"), [("x11", "us"), ("x11", "fr"), ("pynput", "ru")])
def test_a_sentence_is_typed_into_another_program_by_head_movement_alone(xdotool, backend, layout):
    from tracker.ui.qt import start_qt

    pytest.importorskip("pynput" if backend == "pynput" else "Xlib")
    app = start_qt()
    from tracker.ui.pointer_overlay import PointerOverlay

    overlay = PointerOverlay()
    subprocess.run(["setxkbmap", layout], check=True)
    editor = subprocess.Popen([sys.executable, "-c", EDITOR], stdout=subprocess.PIPE, text=True)
    try:
        window = editor.stdout.readline().strip()
        xdotool("windowfocus", "--sync", window)
        user = Sitter(open_backend(backend), noise=0.03, sound=False)
        with user.mouse:
            user.dwell_on("dwell")
            user.dwell_on("keyboard")
            keys = ["shift", *"my", "space", *"caf", "accents", "é", "space", *"is", "space", *"opn"]
            keys += ["left", "e", "end", *"x", "backspace", ",", "space", "shift", "accents", *"ł2!", "enter"]
            for name in keys:
                overlay.present(user.view)
                app.processEvents()
                assert overlay.keyboard.isVisible() and xdotool("getwindowfocus").strip() == window
                user.point_at_key(name)
                user.rest(1.3)
            assert editor.communicate(timeout=30)[0].strip() == ascii("My café is open, Ł2!")
    finally:
        overlay.present(None)
        editor.kill()
        subprocess.run(["setxkbmap", "us"], check=True)


def test_a_modifier_applies_once_or_locks_and_is_never_left_down():
    user = typist()
    press(user, "ctrl", "shift")
    assert not user.desk.events and user.view.keyboard.latched == {"ctrl", "shift"}
    press(user, "t", "a")
    assert user.desk.events == [*tap("shift", "ctrl", "t"), ("text", "a")]
    user.desk.events.clear()
    press(user, "shift", "shift", "a", "left", "shift", "a")
    assert user.desk.events == [("text", "A"), *tap("shift", "left"), ("text", "a")]


def test_a_modifier_applies_to_a_click():
    user = typist()
    press(user, "ctrl")
    user.point_at(500 + 200j)
    user.make(MOUTH)
    user.make(MOUTH)
    assert user.desk.events == [*tap("ctrl", "left button"), DOWN, UP]


def test_resting_types_only_with_dwell_on_and_once_despite_a_tremor():
    user = typist()
    user.point_at_key("g")
    user.rest(4)
    assert not user.desk.events
    user = typist(dwell=True)
    user.point_at_key("g")
    middle = user.aim
    for side in (1, -1) * 12:
        user.turn(middle + 0.9 * side, 0.4)
    assert user.desk.events == [("text", "g")]


def test_it_moves_and_hides():
    user = typist()
    press(user, "move")
    assert user.view.keyboard.box.top < 100
    press(user, "hide")
    assert user.view.keyboard is None and not user.desk.events


@pytest.mark.parametrize("size", [(1024, 600), (1366, 768), (1080, 1920), (3840, 2160)])
def test_keys_and_tiles_are_large_and_apart_on_any_monitor(size):
    user = Sitter(Desk(Rect(0, 0, *size)))
    user.mouse.choose("keyboard")
    user.frame()
    keys, palette = user.view.keyboard.box, user.view.palette
    assert min(keys.width / COLUMNS, keys.height / ROWS, palette.width, palette.height / 11) >= 48
    assert keys.left > 0 and keys.left + keys.width < palette.left and palette.top >= 0


@pytest.mark.parametrize("page", ["letters", "accents", "symbols"])
def test_every_place_has_a_key_that_does_something(page):
    assert all(key_at(page, column, row) for column in range(COLUMNS) for row in range(ROWS))
    assert sum(key.span for key in page_keys(page)) == COLUMNS * ROWS
    named = {key.name for key in page_keys(page) if len(key.name) > 1}
    assert named - set(KEYS) == {"accents", "symbols", "move", "hide"}


def test_macos_is_sent_the_character_itself(monkeypatch):
    monkeypatch.setitem(sys.modules, "Quartz", quartz := Quartz())
    MacKeyboard().type("É")
    assert [event[1:] for event in quartz.posted] == [(True, 0, "É"), (False, 0, "É")]
