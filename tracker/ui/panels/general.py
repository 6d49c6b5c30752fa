"""The Settings tab."""

from tracker.settings import CameraSettings, HotkeySettings, TrackingSettings
from tracker.ui.panel import Panel, WindowSettings


class GeneralPanel(Panel):
    """The Settings tab: camera, tracking, hotkeys and preview."""

    title, order = "Settings", 90

    def build(self) -> None:
        self.add_page("Camera")
        self.add_form(CameraSettings, without=["name"])
        self.add_form(TrackingSettings, without=["profile"])
        self.add_page("Hotkeys")
        self.add_form(HotkeySettings)
        self.add_page("Window")
        self.add_form(WindowSettings, without=["outputs"])


PANEL = GeneralPanel
