"""The Live2D tab: VTube Studio."""

from dataclasses import asdict, dataclass

from tracker.avatar.sensitivity import Sensitivity
from tracker.avatar.settings import SensitivitySettings
from tracker.outputs.base import Output
from tracker.run.destinations import LOOPBACK, SCHEMES
from tracker.settings import setting
from tracker.ui.panel import OutputPanel
from tracker.ui.panels.avatar import add_sensitivity_page


@dataclass(frozen=True)
class VtsSettings(SensitivitySettings):
    """The `[vts]` table of the settings."""

    table = "vts"
    host: str = setting(LOOPBACK, "Address", hint=f"{LOOPBACK} is this computer.")
    port: int = setting(SCHEMES["vts"].port, "Port", limits=(1, 65535))
    mirror: bool = setting(True, "Move as in a mirror")
    arkit: bool = setting(False, "Add ARKit's parameters", hint="For a model that is rigged to use them.")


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
