"""The Record tab: the track as a CSV file."""

import itertools
import time
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from PySide6.QtCore import Signal

from tracker.errors import cannot_write
from tracker.outputs.base import Output
from tracker.settings import Section, setting
from tracker.sources.kinds import typed_path
from tracker.ui import theme
from tracker.ui.panel import OutputPanel


@dataclass(frozen=True)
class RecordSettings(Section):
    """The `[record]` table of the settings."""

    table = "record"
    folder: str = setting("", "Folder", hint="Empty for Protopose, in your documents.")
    landmarks: bool = setting(False, "Save the landmarks too")


class RecordPanel(OutputPanel):
    """The Record tab. Its switch is not remembered, so that nobody is recorded unawares."""

    title, order, section = "Record", 50, RecordSettings
    switch_text = "Save the track"
    about = (
        "Pose and expression go into a new table, a row for each frame. No picture is saved. "
        "For every frame of a video, or many videos, run the command “protopose track”."
    )

    _started = Signal(str)

    def build_body(self) -> None:
        self.add_form(RecordSettings)
        self.newest = theme.label("", "muted", wrap=True)
        self.column.addWidget(self.newest)
        self._started.connect(self.newest.setText)

    def make_output(self, section: RecordSettings) -> Output:
        usual = platformdirs.user_documents_path() / "Protopose"
        path = _new_file(typed_path(section.folder) if section.folder else usual)
        self._started.emit(f"The newest table is {path}")
        assert self.host.engine.run is not None  # outputs are made only while it tracks
        return self.host.engine.run.csv(path, landmarks=section.landmarks)

    def _toggled(self, on: bool) -> None:
        self._apply()


def _new_file(folder: Path) -> Path:
    stem = time.strftime("%Y-%m-%d %H.%M.%S")
    names = itertools.chain([stem], (f"{stem} ({number})" for number in itertools.count(2)))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path = next(path for name in names if not (path := folder / f"{name}.csv").exists())
        path.touch(exist_ok=False)
    except OSError as error:
        raise cannot_write(folder, error) from error
    return path


PANEL = RecordPanel
