"""The Games tab: opentrack."""

from dataclasses import asdict, dataclass

from tracker.outputs.base import Output
from tracker.outputs.opentrack import OpentrackSender
from tracker.run.destinations import LOOPBACK, SCHEMES
from tracker.settings import Section, setting
from tracker.ui.panel import OutputPanel


@dataclass(frozen=True)
class OpentrackSettings(Section):
    """The `[opentrack]` table of the settings."""

    table = "opentrack"
    host: str = setting(LOOPBACK, "Address", hint=f"{LOOPBACK} is this computer.")
    port: int = setting(SCHEMES["opentrack"].port, "Port", limits=(1, 65535))
    hold: float = setting(
        1.0, "Hold the view for", limits=(0, 60), unit="s", hint="When your face is hidden or out of view."
    )
    ease: float = setting(1.0, "Then centre it over", limits=(0, 10), unit="s")
    follow_posture: bool = setting(
        True, "Follow my posture", hint="The centre creeps after you as you settle into your chair."
    )


class GamesPanel(OutputPanel):
    """The Games tab, which sends to opentrack."""

    title, order, section = "Games", 10, OpentrackSettings
    switch_text = "Send to opentrack"
    about = "Look around in a game by turning your head. In opentrack, choose the input “UDP over network”."

    def make_output(self, section: OpentrackSettings) -> Output:
        return OpentrackSender(**asdict(section))


PANEL = GamesPanel
