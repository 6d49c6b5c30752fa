"""What the window needs in order to start without a terminal: a menu entry, and a box for errors."""

import os
import plistlib
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import platformdirs

from tracker.errors import ProtoposeError, cannot_write
from tracker.support.desktop_entry import desktop_entry

_LAUNCHER = "protopose-window"
_BUNDLE = {
    "CFBundleName": "Protopose",
    "CFBundleIdentifier": "protopose.window",
    "CFBundleExecutable": "Protopose",
    "CFBundlePackageType": "APPL",
    # macOS ends a program that opens a camera and gives no reason.
    "NSCameraUsageDescription": "Protopose follows your head or hand.",
}


def shortcut_path() -> Path:
    if sys.platform == "win32":
        return Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Protopose.lnk")
    if sys.platform == "darwin":
        return Path.home() / "Applications/Protopose.app"
    return platformdirs.user_data_path("applications") / "protopose.desktop"


def add_shortcut() -> Path:
    """Put this installation's window in the user's Start menu, Applications folder or desktop menu."""
    launcher, path = _launcher(), shortcut_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if sys.platform == "win32":
            from PySide6.QtCore import QFile

            if not (file := QFile(launcher)).link(str(path)):  # on Windows, Qt's link is a shortcut
                raise OSError(0, file.errorString())
        elif sys.platform == "darwin":
            script = path / "Contents/MacOS/Protopose"
            script.parent.mkdir(parents=True, exist_ok=True)
            script.write_bytes(os.fsencode(f"#!/bin/sh\nexec {shlex.quote(launcher)}\n"))
            script.chmod(0o755)
            (path / "Contents/Info.plist").write_bytes(plistlib.dumps(_BUNDLE))
        else:
            path.write_bytes(
                desktop_entry([launcher], "Protopose") + b"Icon=camera-web\nCategories=Utility;\n"
            )
    except OSError as error:
        raise cannot_write(path, error) from error
    return path


def remove_shortcut() -> Path:
    if (path := shortcut_path()).is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
    return path


def alert(text: str) -> None:
    """Show an error, and wait until it is dismissed."""
    from tracker.ui.qt import start_qt

    start_qt()
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QMessageBox

    box = QMessageBox(QMessageBox.Icon.Critical, "Protopose", text)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()


def _launcher() -> str:
    schemes = sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")
    name = _LAUNCHER + (".exe" if sys.platform == "win32" else "")
    for scheme in schemes:
        if (path := Path(sysconfig.get_path("scripts", scheme), name)).is_file():
            return str(path)
    raise ProtoposeError(f"This installation has no {name}. Install Protopose again.")
