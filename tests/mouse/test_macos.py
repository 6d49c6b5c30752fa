"""What macOS would be sent, against a stand-in for Quartz."""

import sys
from types import SimpleNamespace

import pytest
from quartz import COMMAND, US, Quartz

from tracker.mouse import backends, macos
from tracker.mouse.keys import KEYS, SPARE_KEYS

FRENCH = US | {0: "q", 12: "a", 6: "w", 13: "z", 41: "m", 46: ",", 18: "&"}
RUSSIAN = {code: chr(0x430 + code % 32) for code in US}


@pytest.fixture
def quartz(monkeypatch):
    monkeypatch.setitem(sys.modules, "Quartz", quartz := Quartz())
    return quartz


@pytest.fixture
def backend(quartz, monkeypatch):
    """pynput has no keyboard here: on a Mac, making one off the main thread kills the process."""
    mouse = SimpleNamespace(Controller=object, Button=dict.fromkeys(("left", "middle", "right")))
    monkeypatch.setitem(sys.modules, "pynput", SimpleNamespace(mouse=mouse, keyboard=None))
    monkeypatch.setattr(backends, "sys", SimpleNamespace(platform="darwin"))
    trusted = SimpleNamespace(AXIsProcessTrusted=lambda: 1)
    monkeypatch.setattr(backends, "ctypes", SimpleNamespace(CDLL=lambda _: trusted))
    return backends.open_backend()


def test_a_shortcut_carries_its_modifier_until_that_is_let_go(backend, quartz):
    for control, down in (("super", True), ("c", True), ("c", False), ("super", False)):
        backend.set(control, down)
    assert quartz.posted == [(55, True, COMMAND), (8, True, COMMAND), (8, False, COMMAND), (55, False, 0)]


def test_a_notch_of_the_wheel_is_three_lines(backend, quartz):
    backend.scroll(0, 1)
    backend.scroll(-2, 0)
    assert quartz.posted == [(quartz.kCGScrollEventUnitLine, -3, 0), (quartz.kCGScrollEventUnitLine, 0, 6)]


@pytest.mark.parametrize(
    ("layout", "codes"), [(US, (0, 12, 46, 18)), (FRENCH, (12, 0, 41, 18)), (RUSSIAN, (0, 12, 46, 18))]
)
def test_letters_follow_a_latin_layout_and_otherwise_the_us_one(quartz, layout, codes):
    quartz.layout = layout
    assert tuple(map(macos.key_codes().get, "aqm1")) == codes


def test_no_two_keys_share_a_code():
    keys = (KEYS | SPARE_KEYS).values()
    for codes in ([key.windows for key in keys], [key.mac for key in keys if key.mac is not None]):
        assert len(set(codes)) == len(codes)
    assert all(US[key.mac] == name for name, key in KEYS.items() if len(name) == 1)
