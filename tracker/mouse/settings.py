"""The mouse's settings: how it points, and what each gesture does."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tracker.mouse.keys import parse_keys
from tracker.settings import Section, setting

NOTHING = "nothing"
ACTIONS = (
    *(NOTHING, "left click", "right click", "middle click", "double click", "hold left", "drag", "scroll"),
    *("key", "hold key", "centre", "pause"),
)
# For each target, its gestures and what the user knows them as.
GESTURES = {
    "face": {
        "mouth": "Open mouth",
        "brows": "Raise brows",
        "left_wink": "Wink left eye",
        "right_wink": "Wink right eye",
        "smile": "Smile",
        "pucker": "Pucker",
    },
    "hand": {"pinch": "Pinch", "two_fingers": "Two fingers"},
}
KEY_ACTIONS, LEFT_CLICKS = ("key", "hold key"), ("left click", "hold left")
MODES = ("absolute", "relative")
BACKENDS = ("auto", "x11", "pynput", "uinput")


class Binding(NamedTuple):
    """A gesture's action, and how strongly and how long it must be made."""

    action: str
    threshold: float
    hold: float
    key: str


def _gain(direction: str) -> Any:
    return setting(1.0, f"Gain {direction}", limits=(0.5, 5))


def _action(default: str = NOTHING) -> Any:
    return setting(default, "Does", choices=ACTIONS)


def _threshold(default: float) -> Any:
    return setting(default, "Threshold", limits=(0.1, 0.95))


def _hold(default: float) -> Any:
    return setting(default, "Hold for", limits=(0, 3), unit="s")


def _key() -> Any:
    return setting("enter", "Key", hint="Such as enter, escape, pagedown or ctrl+c.")


@dataclass(frozen=True)
class MouseSettings(Section):
    """The `[mouse]` table of the settings."""

    table = "mouse"
    target: str = setting("face", "Point with", choices=tuple(GESTURES))
    mode: str = setting(
        "absolute", "Mode", choices=MODES, hint="Absolute: a place for each pose. Relative: like a mouse."
    )
    hand_mode: str = setting("relative", "Mode", choices=MODES, hint="A fist lifts the mouse.")
    gain: float = setting(1.0, "Gain", limits=(0.5, 5), hint="More needs less movement.")
    acceleration: float = setting(
        0.5, "Acceleration", limits=(0, 1), hint="More makes slow movements finer and quick ones longer."
    )
    tremor: float = setting(0.0, "Steady a tremor", limits=(0, 10), hint="Each step adds 30 ms of delay.")
    gain_left: float = _gain("to the left")
    gain_right: float = _gain("to the right")
    gain_up: float = _gain("upwards")
    gain_down: float = _gain("downwards")

    dwell: bool = setting(False, "Click where I rest")
    dwell_time: float = setting(1.0, "Rest for", limits=(0.3, 5), unit="s")
    dwell_radius: int = setting(20, "Within", limits=(4, 150), unit="px")
    palette: str = setting(
        "right",
        "Palette",
        choices=("right", "left", "hidden"),
        hint="Hidden, it comes when you rest at the right edge.",
    )
    sound: bool = setting(True, "Make a sound for each click")
    scroll_speed: float = setting(1.0, "Scroll speed", limits=(0.2, 5))
    backend: str = setting("auto", "Move the pointer with", choices=BACKENDS)

    mouth_action: str = _action("left click")
    mouth_threshold: float = _threshold(0.5)
    mouth_hold: float = _hold(0.3)
    mouth_key: str = _key()
    brows_action: str = _action("right click")
    brows_threshold: float = _threshold(0.65)
    brows_hold: float = _hold(0.4)
    brows_key: str = _key()
    left_wink_action: str = _action()
    left_wink_threshold: float = _threshold(0.55)
    left_wink_hold: float = _hold(0.25)
    left_wink_key: str = _key()
    right_wink_action: str = _action()
    right_wink_threshold: float = _threshold(0.55)
    right_wink_hold: float = _hold(0.25)
    right_wink_key: str = _key()
    smile_action: str = _action()
    smile_threshold: float = _threshold(0.65)
    smile_hold: float = _hold(0.5)
    smile_key: str = _key()
    pucker_action: str = _action()
    pucker_threshold: float = _threshold(0.55)
    pucker_hold: float = _hold(0.4)
    pucker_key: str = _key()
    pinch_action: str = _action("hold left")
    pinch_threshold: float = _threshold(0.75)
    pinch_hold: float = _hold(0.0)
    pinch_key: str = _key()
    two_fingers_action: str = _action("scroll")
    two_fingers_threshold: float = _threshold(0.7)
    two_fingers_hold: float = _hold(0.25)
    two_fingers_key: str = _key()

    def binding(self, gesture: str) -> Binding:
        return Binding(*(getattr(self, f"{gesture}_{part}") for part in Binding._fields))

    @property
    def bindings(self) -> dict[str, Binding]:
        """The target's gestures that do something."""
        every = {gesture: self.binding(gesture) for gesture in GESTURES[self.target]}
        return {gesture: binding for gesture, binding in every.items() if binding.action != NOTHING}

    @property
    def absolute(self) -> bool:
        return (self.mode if self.target == "face" else self.hand_mode) == "absolute"

    @property
    def clicking_gesture(self) -> str | None:
        """One that makes a left click, if there is any."""
        return next((name for name, bound in self.bindings.items() if bound.action in LEFT_CLICKS), None)

    def check_keys(self) -> None:
        """Raises ProtoposeError if a gesture is bound to a key that does not exist."""
        for binding in self.bindings.values():
            if binding.action in KEY_ACTIONS:
                parse_keys(binding.key)
