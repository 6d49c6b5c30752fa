"""The VTuber tab: the VMC protocol."""

from dataclasses import asdict

from tracker.avatar.sensitivity import Sensitivity
from tracker.avatar.vmc import VmcSender
from tracker.outputs.base import Output
from tracker.run.destination_settings import VmcSettings
from tracker.ui.panel import OutputPanel
from tracker.ui.panels.avatar import add_sensitivity_page


class VtuberPanel(OutputPanel):
    """The VTuber tab, which sends by VMC."""

    title, order, section = "VTuber", 40, VmcSettings
    switch_text = "Send by VMC"
    about = "Drive your own model in VSeeFace or a program like it. Switch on its VMC receiver."

    def build_body(self) -> None:
        self.add_page("Connection")
        self.add_form(VmcSettings, without=Sensitivity._fields)
        add_sensitivity_page(self, VmcSettings)

    def make_output(self, section: VmcSettings) -> Output:
        return VmcSender(**asdict(section))


PANEL = VtuberPanel
