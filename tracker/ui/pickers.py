"""The choosers of source and profile."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from tracker.sources.addresses import is_address, without_secrets
from tracker.sources.camera import list_cameras
from tracker.ui import theme
from tracker.ui.engine import Feed

Entries = list[tuple[str, Any]]  # the text of each, and its value


class Picker(theme.Choice):
    """A list that is read again whenever it is opened. `read` gives its choices and the present value."""

    picked = Signal(object)

    def __init__(self, name: str, read: Callable[[], tuple[Entries, Any]]) -> None:
        super().__init__()
        self._read = read
        self._values: list[Any] = []
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(12)
        self.setMaximumWidth(260)
        self.activated.connect(lambda index: self.picked.emit(self._values[index]))

    def reload(self) -> None:
        choices, present = self._read()
        self._values = [value for _, value in choices]
        self.clear()
        self.addItems([text for text, _ in choices])
        self.setCurrentIndex(self._values.index(present))

    def showPopup(self) -> None:
        self.reload()
        super().showPopup()


def source_choices(present: Feed) -> tuple[Entries, Feed]:
    names = [device.name for device in list_cameras()]
    choices: Entries = [(name, Feed("camera", name)) for name in names]
    if present == Feed() and names:
        present = Feed("camera", names[0])
    elif present.kind == "camera" and present.text not in names:
        choices.append((f"{present.text} (not connected)" if present.text else "No camera", present))
    elif present.kind == "other":
        choices.append((_short(present.text), present))
    if not names and present.kind != "camera":
        choices.insert(0, ("No camera", Feed()))
    return [*choices, ("Demo", Feed("demo"))], present


def profile_choices(folder: Path, present: str) -> tuple[Entries, str]:
    saved = [str(path) for path in sorted(folder.glob("*.npz"))]
    paths = dict.fromkeys([*[str(folder)] * bool(saved), *saved, *filter(None, [present])])
    names = ("Recognise who is in view" if path == str(folder) else Path(path).stem for path in paths)
    return [("None: learn as I go", ""), *zip(names, paths, strict=True)], present


def new_profile_path(folder: Path) -> Path:
    return folder / time.strftime("%Y-%m-%d %H.%M.%S.npz")


def _short(source: str) -> str:
    return without_secrets(source) if is_address(source) else Path(source).name or source
