"""The Avatar tab."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QHBoxLayout

from tracker.avatar.sensitivity import Sensitivity
from tracker.avatar.settings import AvatarSettings, SensitivitySettings
from tracker.outputs.base import Output
from tracker.tracking.result import Result
from tracker.ui import theme
from tracker.ui.avatar_window import AvatarView
from tracker.ui.panel import OutputPanel, Panel, choose_file
from tracker.ui.picture import Picture

_PREVIEW_SIZE = (400, 300)
_KINDS = "Cartoons, photographs and profiles (*.svg *.jpg *.jpeg *.png *.webp *.npz)"


def add_sensitivity_page(panel: Panel, kind: type[SensitivitySettings]) -> None:
    panel.add_page("Sensitivity")
    panel.column.addWidget(
        theme.label("1 copies you, more exaggerates, and 0 holds still.", "hint", wrap=True)
    )
    panel.add_form(kind, without={item.name for item in fields(kind)} - set(Sensitivity._fields))


class _AvatarPreview(Output):
    """An output that keeps the newest Result, which the window draws only while the avatar can be seen."""

    def __init__(self, section: AvatarSettings, on_result: Callable[[], None]) -> None:
        from tracker.avatar.characters import open_character
        from tracker.avatar.stage import Stage

        self.stage = Stage(
            open_character(section.file),
            size=_PREVIEW_SIZE,
            background=section.background,
            mirror=section.mirror,
            sensitivity=section.sensitivity,
        )
        self._on_result = on_result
        self.newest: Result | None = None

    def write(self, result: Result) -> None:
        self.newest = result
        self._on_result()

    def centre(self) -> None:
        self.stage.centre()

    def close(self) -> None:
        self.newest = None


class AvatarPanel(OutputPanel):
    """The Avatar tab, with a live picture of the character and a button for its own window."""

    title, order, section = "Avatar", 30, AvatarSettings
    switch_text = "Show an avatar"
    about = "A character that moves as you do."
    _arrived = Signal()  # a Result, from the loop's thread

    def build_body(self) -> None:
        self._preview: _AvatarPreview | None = None
        self._drawn: Result | None = None
        self.view: AvatarView | None = None
        self._wants_view, self._view_planes = False, 0
        self._arrived.connect(self._draw, Qt.ConnectionType.QueuedConnection)
        self.picture = Picture("The avatar")
        self.picture.setFixedHeight(176)
        self.picture.setVisible(False)
        self.full_size = theme.button("Open full size")
        self.full_size.setCheckable(True)
        self.full_size.setAccessibleDescription("A window with only the avatar, for OBS to capture")
        self.full_size.toggled.connect(self._full_size_toggled)
        self.switch.toggled.connect(self._switch_toggled)
        row = QHBoxLayout()
        row.addWidget(self.picture, 1)
        row.addWidget(self.full_size, alignment=Qt.AlignmentFlag.AlignRight)
        self.column.addLayout(row)

        self.add_page("Character")
        self.add_form(AvatarSettings, without=Sensitivity._fields)
        file, folder, row = theme.button("Choose a file…"), theme.button("Choose a folder…"), QHBoxLayout()
        file.clicked.connect(lambda: choose_file(self, "Avatar", _KINDS, self._choose))
        folder.clicked.connect(self._ask_for_folder)
        row.addWidget(file)
        row.addWidget(folder)
        row.addStretch()
        self.column.addLayout(row)
        add_sensitivity_page(self, AvatarSettings)

    def make_output(self, section: AvatarSettings) -> Output:
        self._preview = _AvatarPreview(section, self._on_result)
        return self._preview

    def show_result(self, result: Result) -> None:
        if self._preview is None or self._preview.newest is None:
            self.picture.show_words("Getting ready…")
        else:
            self._draw()

    def _on_result(self) -> None:
        """The full-size window runs on, even when this tab or the whole window is out of sight."""
        if self._wants_view:
            self._arrived.emit()

    def _draw(self) -> None:
        from tracker.avatar.stage import DEFAULT_SIZE

        preview = self._preview
        if preview is None or (newest := preview.newest) is None or newest is self._drawn:
            return
        self._drawn = newest
        preview.stage.resize(DEFAULT_SIZE if self._wants_view else _PREVIEW_SIZE)
        image = preview.stage.draw(newest)
        self.picture.show_image(image)
        if self._wants_view:
            # A window cannot become translucent once it is open, so that takes a new one.
            if self.view is not None and self._view_planes != image.shape[2]:
                self._close_view()
            if self.view is None:
                self.view = AvatarView(self.host.engine.controls, lambda: self.full_size.setChecked(False))
                self._view_planes = image.shape[2]
            self.view.show_image(image)

    def _switch_toggled(self, on: bool) -> None:
        self.picture.setVisible(on)
        if not on:
            self.full_size.setChecked(False)

    def _full_size_toggled(self, on: bool) -> None:
        self._wants_view = on
        if on:
            self.switch.setChecked(True)
        else:
            self._close_view()

    def _close_view(self) -> None:
        view, self.view = self.view, None
        if view is not None:
            view.hide()
            view.deleteLater()

    def _choose(self, path: str) -> None:
        self.host.change(AvatarSettings, file=path)

    def _ask_for_folder(self) -> None:
        dialog = QFileDialog(self, "A folder of PNG layers", str(Path.home()))
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self._choose)
        dialog.show()


PANEL = AvatarPanel
