"""Whether a window can open. Qt aborts the process when it cannot, so this is asked first, without Qt."""

import os
import sys

from tracker.support.libraries import loads

# What Qt's X11 plugin links to and desktops often lack, with Debian's package for each.
_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def display_problem() -> str | None:
    if sys.platform != "linux" or os.environ.get("QT_QPA_PLATFORM", "xcb") != "xcb":
        return None
    wayland = bool(os.environ.get("WAYLAND_DISPLAY"))
    if not wayland and not _x11_answers():
        return "There is no display to open a window on. `protopose track` and `protopose demo` need none."
    missing = [
        package
        for library, package in _LIBRARIES.items()
        if not (wayland and ("xcb" in library or "x11" in library)) and not loads(library)
    ]
    if missing:
        return f"The window needs system libraries. On Debian or Ubuntu: sudo apt install {' '.join(missing)}"
    return None


def _x11_answers() -> bool:
    from Xlib import display, error

    try:
        display.Display().close()
    except (error.DisplayError, error.ConnectionClosedError, error.XauthError, OSError):
        return False
    return True
