"""Starting at login, through a file in the user's own start-up folder."""

import os
import plistlib
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tracker.outputs.files import cannot_write
from tracker.support.archive import replacing


def login_file() -> Path:
    if sys.platform == "win32":
        return Path(
            os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Startup/protopose-mouse.cmd"
        )
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents/protopose.mouse.plist"
    return Path(
        os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "autostart/protopose-mouse.desktop"
    )


def start_at_login(arguments: Sequence[str] | None) -> Path:
    """Have `protopose ARGUMENTS` run at each login, or with None no longer."""
    path = login_file()
    try:
        if arguments is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                # -P: a login starts in the home folder, which may hold a `tracker` of its own.
                file.write(_entry([sys.executable, "-P", "-m", "tracker", *arguments]))
    except OSError as error:
        raise cannot_write(path, error) from error
    return path


def _entry(command: list[str]) -> bytes:
    if sys.platform == "win32":
        line = subprocess.list2cmdline(command).replace("%", "%%")
        return f'@chcp 65001 >nul\r\n@start "Protopose" /min {line}\r\n'.encode()
    if sys.platform == "darwin":
        return plistlib.dumps({"Label": "protopose.mouse", "ProgramArguments": command, "RunAtLoad": True})
    # A desktop entry is unescaped twice: as a string, and then as a command line.
    escapes = {ord(sign): "\\\\" + sign for sign in '"`$'} | {
        ord("\\"): "\\" * 4,
        ord("%"): "%%",
        ord("\n"): "\\n",
    }
    line = " ".join(f'"{word.translate(escapes)}"' for word in command)
    return f"[Desktop Entry]\nType=Application\nName=Protopose mouse\nExec={line}\n".encode()
