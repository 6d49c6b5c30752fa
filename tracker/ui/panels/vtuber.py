"""The VTuber tab: the VMC protocol."""

from dataclasses import asdict, dataclass

from tracker.avatar.sensitivity import Sensitivity
from tracker.avatar.settings import SensitivitySettings
from tracker.avatar.vmc import SHAPES, VmcSender
from tracker.outputs.base import Output
from tracker.run.destinations import LOOPBACK, SCHEMES
from tracker.settings import setting
from tracker.ui.panel import OutputPanel
from tracker.ui.panels.avatar import add_sensitivity_page


@dataclass(frozen=True)
class VmcSettings(SensitivitySettings):
    """The `[vmc]` table of the settings."""

    table = "vmc"
    host: str = setting(LOOPBACK, "Address", hint=f"{LOOPBACK} is this computer.")
    port: int = setting(SCHEMES["vmc"].port, "Port", limits=(1, 65535))
    shapes: str = setting(
        SHAPES[0], "Expressions", choices=SHAPES, hint="vrm0 suits most models; arkit is “perfect sync”."
    )
    mirror: bool = setting(False, "Move as in a mirror")
    move: bool = setting(True, "Move the body too")
    arms: bool = setting(True, "Lower the arms")
    vrm: str = setting("", "Model file", hint="Your .vrm, if the head sits wrongly on the neck.")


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
