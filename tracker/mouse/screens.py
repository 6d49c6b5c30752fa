"""Monitors, in the pixels that the pointer moves in. A point is a complex number, x + yj, with y down."""

from collections.abc import Sequence
from typing import NamedTuple


class Rect(NamedTuple):
    """A rectangle on the desktop, in whole pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def corner(self) -> complex:
        return complex(self.left, self.top)

    @property
    def middle(self) -> complex:
        return complex(self.left + self.width // 2, self.top + self.height // 2)

    def nearest(self, point: complex) -> complex:
        return complex(
            min(max(point.real, self.left), self.left + self.width - 1),
            min(max(point.imag, self.top), self.top + self.height - 1),
        )

    def holds(self, point: complex) -> bool:
        return self.nearest(point) == point


class Desktop:
    """All the monitors. The first is the main one."""

    def __init__(self, monitors: Sequence[Rect]) -> None:
        self.monitors, self.main = tuple(monitors), monitors[0]
        left, top = min(m.left for m in monitors), min(m.top for m in monitors)
        right, bottom = max(m.left + m.width for m in monitors), max(m.top + m.height for m in monitors)
        self.bounds = Rect(left, top, right - left, bottom - top)
        # Sizes are stated for 1080 lines, and grow on a finer screen.
        self.scale = max(min(self.main.width, self.main.height) / 1080, 1.0)

    def nearest(self, point: complex) -> complex:
        """The nearest point that is on a monitor."""
        return min((monitor.nearest(point) for monitor in self.monitors), key=lambda on: abs(on - point))


def whole(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)
