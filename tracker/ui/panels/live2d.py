"""The Live2D tab: VTube Studio."""

from dataclasses import asdict

from tracker.avatar.sensitivity import Sensitivity
from tracker.outputs.base import Output
from tracker.run.destination_settings import VtsSettings
from tracker.ui.panel import OutputPanel
from tracker.ui.panels.avatar import add_sensitivity_page


class Live2dPanel(OutputPanel):
    """The Live2D tab, which sends to VTube Studio."""

    title, order, section = "Live2D", 45, VtsSettings
    switch_text = "Send to VTube Studio"
    about = "Drive your own Live2D model. Switch on “Allow Plugin API access” in VTube Studio."

    def build_body(self) -> None:
        self.add_page("Connection")
        self.add_form(VtsSettings, without=Sensitivity._fields)
        add_sensitivity_page(self, VtsSettings)

    def make_output(self, section: VtsSettings) -> Output:
        from tracker.avatar.vts import VtsSender

        return VtsSender(**asdict(section))


PANEL = Live2dPanel
