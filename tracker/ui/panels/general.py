"""The Settings tab."""

from tracker.settings import CameraSettings, HotkeySettings, TrackingSettings
from tracker.ui.panel import Panel, WindowSettings


class GeneralPanel(Panel):
    """The Settings tab: camera, tracking, hotkeys and preview."""

    title, order = "Settings", 90

    def build(self) -> None:
        self.add_form(CameraSettings, "Camera", without=["name"])
        self.add_form(TrackingSettings, "Tracking", without=["profile"])
        self.add_form(HotkeySettings, "Hotkeys")
        self.add_form(WindowSettings, "Preview", without=["outputs"])


PANEL = GeneralPanel
