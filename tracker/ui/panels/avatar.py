"""The Avatar tab."""

from PySide6.QtWidgets import QHBoxLayout

from tracker.avatar.settings import AvatarSettings
from tracker.outputs.base import Output
from tracker.tracking.result import Result
from tracker.ui import theme
from tracker.ui.panel import OutputPanel, choose_file
from tracker.ui.picture import Picture

_SIZE = (640, 480)
_KINDS = "Cartoons, photographs and profiles (*.svg *.jpg *.jpeg *.png *.webp *.npz)"


class _AvatarPreview(Output):
    """An output that keeps the newest Result, which the window draws only while the avatar can be seen."""

    def __init__(self, section: AvatarSettings) -> None:
        from tracker.avatar.stage import Stage, open_character

        self.stage = Stage(
            open_character(section.file), size=_SIZE, background=section.background, mirror=section.mirror
        )
        self.newest: Result | None = None
        self.stage.draw(Result(0, 0.0, 0.0, None, {}))  # the first drawing may have to compile

    def write(self, result: Result) -> None:
        self.newest = result

    def centre(self) -> None:
        self.stage.centre()

    def close(self) -> None:
        self.newest = None


class AvatarPanel(OutputPanel):
    """The Avatar tab, with a live picture of the character."""

    title, order, section = "Avatar", 30, AvatarSettings
    switch_text = "Show an avatar"
    about = "A character that moves as you do. To stream it, run the command “protopose avatar”."

    def build_body(self) -> None:
        self._preview: _AvatarPreview | None = None
        self.picture = Picture("The avatar")
        self.picture.setFixedHeight(236)
        self.picture.setVisible(False)
        self.switch.toggled.connect(self.picture.setVisible)
        self.column.addWidget(self.picture)
        self.add_form(AvatarSettings)
        choose, row = theme.button("Choose an avatar…"), QHBoxLayout()
        choose.clicked.connect(
            lambda: choose_file(
                self, "Avatar", _KINDS, lambda path: self.host.change(AvatarSettings, file=path)
            )
        )
        row.addWidget(choose)
        row.addStretch()
        self.column.addLayout(row)

    def make_output(self, section: AvatarSettings) -> Output:
        self._preview = _AvatarPreview(section)
        return self._preview

    def show_result(self, result: Result) -> None:
        preview = self._preview
        if preview is not None and (newest := preview.newest) is not None:
            self.picture.show_image(preview.stage.draw(newest))
        else:
            self.picture.show_words("Getting ready…")


PANEL = AvatarPanel
