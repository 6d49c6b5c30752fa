"""A backend that touches nothing, and writes down what it would have done."""

from pathlib import Path

from tracker.mouse.backends import USUAL_SCREEN, Backend
from tracker.mouse.screens import Rect
from tracker.outputs.lines import LineFile


class DryRun(Backend):
    """A Backend that writes a CSV row for each event. A `path` of None is standard output."""

    faults = ()

    def __init__(self, path: Path | None, screen: Rect = USUAL_SCREEN) -> None:
        super().__init__()
        self._lines, self._screen, self._at = LineFile(path), screen, (0, 0)
        self._headed = False

    def monitors(self) -> list[Rect]:
        return [self._screen]

    def displaced(self) -> bool:
        if not self._headed:  # on the first frame, so that a run which cannot start leaves the file alone
            self._headed = True
            self._lines.add("time,event,x,y,what,cause")
        return False

    def _put(self, x: int, y: int) -> None:
        self._at = x, y
        self._add("move", "", "")

    def set(self, control: str, down: bool) -> None:
        self._add("press" if down else "release", control, self.cause)

    def scroll(self, right: int, down: int) -> None:
        for way in ["up"] * -down + ["down"] * down + ["left"] * -right + ["right"] * right:
            self._add("scroll", way, self.cause)

    def enter(self, character: str) -> None:
        self._add("type", f"U+{ord(character):04X}", self.cause)

    def _add(self, event: str, what: str, cause: str) -> None:
        x, y = self._at
        self._lines.add(f"{self.seconds:.3f},{event},{x},{y},{what},{cause}", urgent=bool(what))

    def close(self) -> None:
        self._lines.close()
