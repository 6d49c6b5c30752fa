"""From an aim to a pixel: gain, acceleration, the two modes, and holding still for a click."""

import math
from collections import deque

from tracker.mouse.aiming import easing
from tracker.mouse.screens import Desktop, Rect, whole
from tracker.mouse.settings import MouseSettings

REACH = (20.0, 12.0)  # steps from the middle of the main monitor to its side, and to its top
_SLOW, _QUICK = 2.0, 25.0  # steps a second
_LEAST_GAIN, _MOST_GAIN = 0.2, 2.4  # at those speeds, with full acceleration
_LEEWAY = 1.5  # steps by which slow movements may leave an absolute pointer behind
_CATCH_UP = 3.0  # steps of quick movement in which it makes up most of that
_EDGE_PULL = 10.0  # times as fast, when the aim is beyond an edge
_OFF_SCREEN = 5.0  # steps beyond an edge
_REST_RANGE, _REST_SECONDS = 0.3, 0.6  # an aim that stays within these steps for this long is at rest
_REST_REACH = 3.0  # steps within which a rest holds the pointer
_MOST_STRAY, _RETURN_SECONDS = 1.3, 0.1  # times the aim's own distance from a rest; and to make up any more
_PLAY = 0.75  # px that the pointer must move to leave its pixel, so that it does not flicker between two


class Steering:
    """The pointer's place as an aim drives it. `position` has fractions; `pixel` is whole, on a monitor."""

    def __init__(self, settings: MouseSettings, desktop: Desktop) -> None:
        self._aim = self._shift = 0j
        self._slack: complex | None = None  # the movement ignored since the pointer was pinned
        self._rests: deque[tuple[complex, complex]] = deque(maxlen=4)  # the aim and position at each
        self._still_at, self._still_for = 0j, 0.0
        self.configure(settings, desktop)
        self.jump(desktop.main.middle)

    def configure(self, settings: MouseSettings, desktop: Desktop) -> None:
        self.desktop, self._absolute, self._acceleration = desktop, settings.absolute, settings.acceleration
        main, bounds, middle = desktop.main, desktop.bounds, desktop.main.middle
        self._edge_pull = _EDGE_PULL * max(settings.gain, 1.0)
        self._rests.clear()

        def gain(extent: float, half: float, reach: float, own: float) -> float:
            """Pixels a step. More monitors on a side need more turn, but less than in proportion."""
            return math.sqrt(max(extent, 1) * half) / reach * own * settings.gain

        left, up = middle.real - bounds.left, middle.imag - bounds.top
        self._left = gain(left, main.width / 2, REACH[0], settings.gain_left)
        self._right = gain(bounds.width - left, main.width / 2, REACH[0], settings.gain_right)
        self._up = gain(up, main.height / 2, REACH[1], settings.gain_up)
        self._down = gain(bounds.height - up, main.height / 2, REACH[1], settings.gain_down)

    @property
    def off_screen(self) -> bool:
        """Whether the user is looking away. The angle for that does not shrink with a high gain."""
        aim, bounds, main = self._aim + self._shift, self.desktop.bounds, self.desktop.main
        near, far = bounds.corner - main.middle, bounds.corner + complex(*bounds[2:]) - main.middle
        across = max(far.real / self._right if aim.real > 0 else -near.real / self._left, REACH[0])
        down = max(far.imag / self._down if aim.imag > 0 else -near.imag / self._up, REACH[1])
        beyond = max(abs(aim.real) - across, abs(aim.imag) - down)
        if self._absolute:
            return beyond > _OFF_SCREEN
        inner = Rect(bounds.left + 2, bounds.top + 2, bounds.width - 4, bounds.height - 4)
        return beyond > _OFF_SCREEN * (5 if inner.holds(self.position) else 3)  # head and pointer drift apart

    def jump(self, position: complex) -> None:
        self._rests.clear()
        self.position = self.desktop.bounds.nearest(position)
        self.pixel = complex(*whole(self.desktop.nearest(position)))

    def centre(self) -> None:
        self._aim = self._shift = 0j
        self.jump(self.desktop.main.middle)

    def skip(self, aim: complex) -> None:
        """Leave the pointer where it is. In absolute mode it catches up during the next movements."""
        self._aim = aim

    def lift(self, aim: complex) -> None:
        """Discard this movement for good, as when a mouse is lifted off the desk."""
        self._shift -= aim - self._aim
        self._rests.clear()
        self._aim = aim

    def pin(self) -> None:
        """Hold the pointer from here, until `unpin` or a movement beyond `steer`'s `slack`."""
        self._slack = 0j

    def unpin(self) -> None:
        self._slack = None

    @property
    def pinned(self) -> bool:
        return self._slack is not None

    def steer(self, aim: complex, speed: float, elapsed: float, slack: float = 0.0) -> None:
        before, change, self._aim = self.place(self._aim), aim - self._aim, aim
        if self._slack is not None:
            self._slack += change
            if abs(self._slack) <= slack:
                return
            self._slack = None
        target, bounds = self.place(aim), self.desktop.bounds
        haste = min(max((speed - _SLOW) / (_QUICK - _SLOW), 0.0), 1.0)
        gain = 1 + self._acceleration * (_LEAST_GAIN - 1 + haste * (_MOST_GAIN - _LEAST_GAIN))
        if not self._absolute:
            self._go(self.position + gain * (target - before))
            return
        # Beyond an edge the target is on that edge, and the pointer is drawn there by any movement.
        edge, before = bounds.nearest(target), bounds.nearest(before)
        pull = 1 - math.exp(-abs(change) * (haste + self._edge_pull * (edge != target)) / _CATCH_UP)
        behind = (edge - self.position - min(gain, 1.0) * (edge - before)) * (1 - pull)
        allowed = _LEEWAY * min(self._left, self._right, self._up, self._down)
        # What is left over from a pin, a loss or a real mouse is made up as the aim moves, never in a jump.
        allowed = max(allowed, abs(before - self.position) - abs(edge - before) / 2)
        if abs(behind) > allowed:
            behind *= allowed / abs(behind)
        self._go(self._held_by_rest(edge - behind, aim, elapsed))
        self._note_rest(aim, elapsed)

    def _held_by_rest(self, position: complex, aim: complex, elapsed: float) -> complex:
        """Bring the pointer back to where it rested, as the aim comes back to where that did.

        Acceleration depends on the path. Without this, a jolt with a slow return would leave an offset.
        """
        if not self._rests:
            return position
        rest_aim, rest_position = min(self._rests, key=lambda rest: abs(rest[0] - aim))
        stray, allowed = position - rest_position, _MOST_STRAY * abs(self.place(aim) - self.place(rest_aim))
        if abs(aim - rest_aim) > _REST_REACH or abs(stray) <= allowed:
            return position
        return position - stray * (1 - allowed / abs(stray)) * easing(elapsed, _RETURN_SECONDS)

    def _note_rest(self, aim: complex, elapsed: float) -> None:
        if abs(aim - self._still_at) > _REST_RANGE:
            self._still_at, self._still_for = aim, 0.0
        self._still_for += elapsed
        leeway = _LEEWAY * max(self._left, self._right, self._up, self._down)
        known = any(abs(aim - rest_aim) <= _REST_RANGE for rest_aim, _ in self._rests)
        if self._still_for >= _REST_SECONDS and not known and abs(self.position - self.place(aim)) <= leeway:
            self._rests.append((aim, self.position))

    def place(self, aim: complex) -> complex:
        """Where an absolute pointer belongs, which may be off the desktop."""
        aim += self._shift
        return self.desktop.main.middle + complex(
            aim.real * (self._right if aim.real > 0 else self._left),
            aim.imag * (self._down if aim.imag > 0 else self._up),
        )

    def _go(self, position: complex) -> None:
        self.position = self.desktop.bounds.nearest(position)
        shown = self.desktop.nearest(position)
        (x, y), off = whole(shown), shown - self.pixel
        pixel = complex(
            x if abs(off.real) > _PLAY else self.pixel.real, y if abs(off.imag) > _PLAY else self.pixel.imag
        )
        self.pixel = self.desktop.nearest(pixel)
