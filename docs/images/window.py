"""Makes window.png from the demo: `xvfb-run -s "-screen 0 1920x1080x24" python docs/images/window.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tracker.settings import Settings
from tracker.ui.qt import start_qt

MOMENT = 15.95  # seconds into the repeating clip: a smile, on its second time round


def main() -> None:
    app = start_qt()
    from PySide6.QtCore import QTimer

    from tracker.ui.engine import Feed
    from tracker.ui.window import Window

    with TemporaryDirectory() as folder:
        window = Window(Settings(Path(folder) / "settings.toml"), feed=Feed("demo"))
        window.welcome.buttons["Avatar"].click()
        window.show()

        def look() -> None:
            if (sight := window.engine.monitor.sight) and sight.result.time >= MOMENT:
                window.grab().save(str(Path(__file__).with_suffix(".png")))
                timer.stop()
                window.close()

        timer = QTimer(interval=20)
        timer.timeout.connect(look)
        timer.start()
        app.exec()


if __name__ == "__main__":
    main()
