"""The Games tab: opentrack."""

from dataclasses import asdict

from tracker.outputs.base import Output
from tracker.outputs.opentrack import OpentrackSender
from tracker.run.destination_settings import OpentrackSettings
from tracker.ui.panel import OutputPanel


class GamesPanel(OutputPanel):
    """The Games tab, which sends to opentrack."""

    title, order, section = "Games", 10, OpentrackSettings
    switch_text = "Send to opentrack"
    about = "Look around in a game by turning your head. In opentrack, choose the input “UDP over network”."

    def make_output(self, section: OpentrackSettings) -> Output:
        return OpentrackSender(**asdict(section))


PANEL = GamesPanel
