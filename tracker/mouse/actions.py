"""What a gesture or a dwell does to the buttons, the keys and the wheel."""

from collections.abc import Sequence
from contextlib import suppress

from tracker.errors import ProtoposeError
from tracker.mouse.device import PointerDevice
from tracker.mouse.keys import parse_keys
from tracker.mouse.settings import KEY_ACTIONS

_LEFT = "left button"
_CLICKS = {
    "left click": (_LEFT, 1),
    "double click": (_LEFT, 2),
    "right click": ("right button", 1),
    "middle click": ("middle button", 1),
}
_SCROLL_DEAD_ZONE, _LOOKING_AWAY = 2.0, 25.0  # steps
_NOTCHES_A_SECOND, _MOST_NOTCHES = 2.0, 30.0  # for each step beyond that, and at most
_NOTCHES_A_STEP = 0.8  # of a hand


class Actions:
    """The buttons, keys and wheel as actions work them, with any drag or scroll that is under way."""

    def __init__(self, device: PointerDevice) -> None:
        self._device = device
        self._momentary: tuple[str, ...] = ()  # held for as long as the gesture is
        self.scroll_origin: complex | None = None
        self._scrolled, self._cause, self._idle = 0j, "", 0.0

    @property
    def dragging(self) -> bool:
        return _LEFT in self._device.held

    @property
    def doing(self) -> str:
        return "drag" if self.dragging else "scroll" if self.scroll_origin is not None else ""

    def begin(
        self, action: str, cause: str, aim: complex, key: str = "", modifiers: Sequence[str] = ()
    ) -> None:
        """While a drag or a scroll is on, any action of the buttons only ends it.

        `modifiers` are held while a button goes down.
        """
        if action in KEY_ACTIONS:
            with suppress(ProtoposeError):  # a bad key was reported when it was set
                self._momentary = parse_keys(key)
            self._device.press(self._momentary, cause)
            if action == "key":
                self.end(cause)
        elif self.scroll_origin is not None:
            self.scroll_origin = None
        elif self.dragging:
            self._device.release([_LEFT], cause)
        elif action in _CLICKS:
            self._device.press(modifiers, cause)
            self._device.click(*_CLICKS[action], cause)
            self._device.release(modifiers, cause)
        elif action == "scroll":
            self.scroll_origin, self._scrolled, self._cause, self._idle = aim, 0j, cause, 0.0
        else:
            self._momentary = (_LEFT,) if action == "hold left" else ()
            self._device.press([*modifiers, _LEFT], cause)
            self._device.release(modifiers, cause)

    def end(self, cause: str) -> None:
        momentary, self._momentary = self._momentary, ()
        self._device.release(momentary, cause)

    def stop(self, cause: str) -> None:
        self._momentary, self.scroll_origin = (), None
        self._device.release_all(cause)

    def scroll_by_tilt(self, aim: complex, elapsed: float, speed: float, idle_limit: float) -> None:
        """Faster the further the aim is from where it began. Back there for `idle_limit` seconds, it ends."""
        assert self.scroll_origin is not None
        tilt = _straightened(aim - self.scroll_origin)
        beyond = abs(tilt) - _SCROLL_DEAD_ZONE
        if beyond > 0 and abs(tilt) <= _LOOKING_AWAY:
            self._turn_wheel(
                tilt / abs(tilt) * min(beyond * _NOTCHES_A_SECOND * speed, _MOST_NOTCHES) * elapsed
            )
        self._idle = 0.0 if beyond > 0 else self._idle + elapsed
        if self._idle > idle_limit or abs(tilt) > _LOOKING_AWAY:
            self.scroll_origin = None

    def scroll_by_stroke(self, movement: complex, speed: float) -> None:
        self._turn_wheel(_straightened(movement) * _NOTCHES_A_STEP * speed)

    def _turn_wheel(self, notches: complex) -> None:
        self._scrolled += notches
        right, down = int(self._scrolled.real), int(self._scrolled.imag)
        if right or down:
            self._scrolled -= complex(right, down)
            self._device.scroll(right, down, self._cause)


def _straightened(way: complex) -> complex:
    """Up or down, unless it is clearly sideways."""
    return complex(way.real, 0) if abs(way.real) > 2 * abs(way.imag) else complex(0, way.imag)
