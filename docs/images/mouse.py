"""Makes mouse.png: `xvfb-run -s "-screen 0 1366x768x24" python docs/images/mouse.py`."""

import sys
from pathlib import Path

from tracker.mouse.screens import Rect
from tracker.ui.qt import start_qt

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from pointing import Desk, Sitter


def main() -> None:
    app = start_qt()
    from PySide6.QtTest import QTest

    from tracker.ui.pointer_overlay import PointerOverlay

    user, overlay = Sitter(Desk(Rect(0, 0, 1366, 768)), dwell=True), PointerOverlay()
    for tile in ("keyboard", "key shift"):
        user.mouse.choose(tile)
    user.turn(-5 + 4.5j)
    user.rest(0.6)
    overlay.present(user.view)
    QTest.qWait(300)
    app.primaryScreen().grabWindow(0).save(str(Path(__file__).with_suffix(".png")))


if __name__ == "__main__":
    main()
