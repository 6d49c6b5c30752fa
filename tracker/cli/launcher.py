"""`protopose-window`: the window with no terminal. What it would print is logged, and a failure is shown."""

import ctypes
import io
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import TextIO

from tracker.cli import app
from tracker.errors import ProtoposeError
from tracker.settings import config_folder

_ERROR_ICON = 0x10  # Windows' MB_ICONERROR
_STOPPED_BY_SIGNAL = 128  # exit codes above this are no failure to show


def main() -> None:
    sys.argv[1:1] = ["window"]
    path = config_folder() / "window.log"
    log: TextIO
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        log, details = path.open("w+", 1, "utf-8", "replace"), f"\n\nThe log is {path}"
    except OSError:  # no reason to go without the window
        log, details = io.StringIO(), ""
    with log:
        with redirect_stdout(log), redirect_stderr(log):
            code = _run()
        log.seek(0)
        last_line = log.read().strip().rpartition("\n")[2]
    if 0 < code < _STOPPED_BY_SIGNAL:
        show_error(last_line.removeprefix("Error: ") + details)
    sys.exit(code)


def _run() -> int:
    """Run the command, print what Python would as it ends, and give its exit code."""
    try:
        app.main()
    except SystemExit as leaving:
        if not isinstance(leaving.code, str):
            return leaving.code or 0
        print(leaving.code, file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def show_error(text: str) -> None:
    if sys.platform == "win32":  # without Qt, which may be what failed
        ctypes.windll.user32.MessageBoxW(None, text, "Protopose", _ERROR_ICON)
    else:
        print(text, file=sys.stderr)
        with suppress(ProtoposeError, ImportError):
            from tracker.ui.desktop import alert

            alert(text)
