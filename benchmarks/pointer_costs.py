"""The CPU that the mouse adds to a frame, with its overlay, as the pointer sweeps over the screen's keyboard.

    xvfb-run -s "-screen 0 3840x2160x24" python benchmarks/pointer_costs.py

The tests' simulated user drives it, so nothing is tracked and the real pointer stays still.
"""

import sys
import time
from pathlib import Path

import numpy as np

from tracker.mouse.screens import Rect
from tracker.ui.qt import start_qt

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from pointing import Desk, Sitter

FRAMES = 300


def main() -> None:
    app = start_qt()
    from tracker.ui.pointer_overlay import PointerOverlay

    print("| CPU ms a frame | pointing | on the keyboard | keys crossed |\n| --- | --- | --- | --- |")
    for size in ((1366, 768), (1920, 1080), (3840, 2160)):
        costs, keys = [], []
        for typing in (False, True):
            user, overlay = Sitter(Desk(Rect(0, 0, *size)), dwell=True, sound=False), PointerOverlay()
            if typing:
                user.mouse.choose("keyboard")
            user.turn(4.5j)
            started = time.process_time()
            for yaw in 6 * np.sin(np.arange(FRAMES) / 10):
                user.turn(yaw + 4.5j, 1 / 30)
                overlay.present(user.view)
                app.processEvents()
                keys += [user.view.keyboard.under] if typing else []
            costs.append(f"{1000 * (time.process_time() - started) / FRAMES:.2f}")
            overlay.present(None)
        crossed = sum(key != before for key, before in zip(keys[1:], keys, strict=False))
        print(f"| {size[0]}x{size[1]} | {' | '.join(costs)} | {crossed} |")


if __name__ == "__main__":
    main()
