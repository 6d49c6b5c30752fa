"""What a tab of the window is. Each module in `panels/` names its class as PANEL."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QTabWidget, QVBoxLayout, QWidget

from tracker.errors import ProtoposeError
from tracker.mouse.clicking import MouseMemory
from tracker.outputs.base import Output
from tracker.settings import Section, Settings, setting
from tracker.tracking.result import Result
from tracker.ui import theme
from tracker.ui.engine import Engine
from tracker.ui.form import Form
from tracker.ui.notices import Notices


@dataclass(frozen=True)
class WindowSettings(Section):
    """The `[window]` table of the settings."""

    table = "window"
    mirror: bool = setting(True, "Mirror the preview")
    overlay: bool = setting(True, "Draw the mesh and axes")
    preview: bool = setting(True, "Show the camera's picture", hint="Off, the mesh is drawn on black.")
    welcome: bool = setting(True, "Ask what I came for", hint="At the start, if nothing is switched on.")
    outputs: str = setting("", "Outputs that are switched on")


class Host(QObject):
    """The parts of the window that its panels may use: settings, engine and notices."""

    settings_changed = Signal(object)  # the new Section
    override_edited = Signal(object)  # new values for some of `overrides`, by name
    output_failed = Signal(str)  # its table
    target_wanted = Signal(str)  # emit "hand" or "face" to change what is tracked

    def __init__(
        self, settings: Settings, engine: Engine, notices: Notices, overrides: Callable[[], dict[str, Any]]
    ) -> None:
        super().__init__()
        self.settings, self.engine, self.notices = settings, engine, notices
        self.overrides = overrides  # what the command line gave in place of saved settings
        self.memory = MouseMemory()

    def confirm(self, warning: str, verb: str, action: Callable[[], object]) -> None:
        """Do something that could strand the mouse's user. They must first click `verb`, elsewhere.

        A second click in the same place would not do, since one dwell can be a double click.
        """
        if self.memory.in_use():
            self.notices.say("question", warning, answers={verb: action})
        else:
            action()

    def save(self, section: Section) -> None:
        try:
            self.settings.put(section)
            self.notices.say("saving", "")
        except ProtoposeError as error:
            self.notices.say("saving", str(error))
        self.settings_changed.emit(section)

    def change(self, kind: type[Section], **values: Any) -> None:
        self.save(replace(self.settings.get(kind), **values))


class Panel(QWidget):
    """A tab of the window. Subclasses give `title` and `order`, and write `build`."""

    title: ClassVar[str]
    order: ClassVar[int]  # tabs are sorted by this

    def __init__(self, host: Host) -> None:
        super().__init__()
        self.setObjectName("page")
        self.host = host
        self.forms: list[Form] = []
        self.pages: QTabWidget | None = None
        self.column = self._whole = QVBoxLayout(self)
        self.column.setContentsMargins(16, 8, 16, 12)
        self.column.setSpacing(5)
        self.build()
        self.column.addStretch()
        self.reset = theme.button("Reset to defaults")
        self.reset.setAccessibleName(f"Reset {self.title} to defaults")
        self.reset.clicked.connect(lambda: self.reset_forms())
        self._whole.addWidget(self.reset, alignment=Qt.AlignmentFlag.AlignLeft)

    def build(self) -> None:
        """Add widgets to `column`."""
        raise NotImplementedError

    def show_result(self, result: Result) -> None:
        """The newest frame, while this tab can be seen."""

    def begin(self) -> None:
        """The user says that this tab is what they came for."""

    def reset_forms(self) -> None:
        for form in self.forms:
            form.reset()

    def add_page(self, title: str) -> None:
        """Start a page, which `column` then fills. Pages keep everything in view without scrolling."""
        if self.pages is None:
            self.pages = QTabWidget(usesScrollButtons=False)
            self.pages.tabBar().setAccessibleName(f"{self.title} pages")
            self._whole.addWidget(self.pages, 1)
        else:
            self.column.addStretch()
        page = QWidget()
        self.column = QVBoxLayout(page)
        self.column.setContentsMargins(0, 8, 0, 0)
        self.column.setSpacing(5)
        self.pages.addTab(page, title)

    def add_form(self, kind: type[Section], heading: str = "", without: Collection[str] = ()) -> Form:
        if heading:
            self.column.addWidget(theme.label(heading, "heading"))
        form = Form(partial(self.host.settings.get, kind), without, self.host.overrides)
        form.override_edited.connect(self.host.override_edited)
        form.edited.connect(self.host.save)
        self.host.settings_changed.connect(
            lambda section: form.reload() if isinstance(section, kind) else None
        )
        self.forms.append(form)
        self.column.addWidget(form)
        return form


class OutputPanel(Panel):
    """A tab for one output: a remembered switch, and the form of `section`. An edit restarts the output."""

    section: ClassVar[type[Section]]
    switch_text: ClassVar[str]
    about: ClassVar[str]

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.switch.setChecked(self.section.table in self._switched_on())
        self._apply()
        self.switch.toggled.connect(self._toggled)
        host.settings_changed.connect(self._settings_changed)
        host.output_failed.connect(self._output_failed)

    def build(self) -> None:
        self.switch = theme.Switch(self.switch_text)
        self.switch.setStyleSheet("font-weight: 600")
        self.column.addWidget(self.switch)
        self.column.addWidget(theme.label(self.about, "muted", wrap=True))
        self.build_body()

    def begin(self) -> None:
        self.switch.setChecked(True)

    def build_body(self) -> None:
        self.add_form(self.section)

    def make_output(self, section: Any) -> Output:
        """Called off the window's thread, so it may be slow, and must touch no widget."""
        raise NotImplementedError

    def _settings_changed(self, section: Section) -> None:
        if isinstance(section, self.section):
            self._apply()

    def _output_failed(self, table: str) -> None:
        if table == self.section.table:
            self.switch.setChecked(False)

    def _switched_on(self) -> set[str]:
        return set(self.host.settings.get(WindowSettings).outputs.replace(",", " ").split())

    def _toggled(self, on: bool) -> None:
        tables = self._switched_on() - {self.section.table} | ({self.section.table} if on else set())
        self.host.change(WindowSettings, outputs=", ".join(sorted(tables)))
        self._apply()

    def _apply(self) -> None:
        table, make = self.section.table, partial(self.make_output, self.host.settings.get(self.section))
        if self.switch.isChecked():
            self.host.notices.say(table, "")
        self.host.engine.set_output(table, make if self.switch.isChecked() else None)


def choose_file(parent: QWidget, title: str, kinds: str, chosen: Callable[[str], None]) -> None:
    """Ask for a file without blocking the window."""
    dialog = QFileDialog(parent, title, str(Path.home()), f"{kinds};;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(chosen)
    dialog.show()
