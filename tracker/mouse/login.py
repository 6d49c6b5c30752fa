"""Starting at login, through a file in the user's own start-up folder."""

import os
import plistlib
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from tracker.errors import ProtoposeError, cannot_write
from tracker.settings import FOLDER_VARIABLE, config_folder
from tracker.support.archive import replacing
from tracker.support.desktop_entry import desktop_entry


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


def login_advice() -> str:
    """What the user must do before a login can give them a pointer. Empty if nothing."""
    if sys.platform == "darwin":
        return (
            "It starts in Terminal, and shows any problem there. Before you log out, run `protopose mouse` "
            "once in Terminal, and allow Terminal under Privacy & Security > Accessibility and Camera."
        )
    return ""


def start_at_login(arguments: Sequence[str] | None) -> Path:
    """Have `protopose ARGUMENTS` run at each login, or with None no longer.

    Returns the file that holds the arguments, which only the user can read.
    """
    # -P: a login starts in the home folder, which may hold a `tracker` of its own.
    command = [sys.executable, "-P", "-m", "tracker", *(arguments or ())]
    if any(re.search(r"[\x00-\x1f]", word) for word in (*command, _chosen_folder())):
        raise ProtoposeError("A name with a line break or another control character cannot be used at login.")
    files = _login_files(command)
    for path, content in files.items():
        try:
            if arguments is None:
                path.unlink(missing_ok=True)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(content)
            if path.suffix == ".command":
                path.chmod(0o700)
        except OSError as error:
            raise cannot_write(path, error) from error
    return next(iter(files))


def _chosen_folder() -> str:
    """The settings folder, if a variable chose it. A login does not inherit the shell's variables."""
    return str(config_folder().absolute()) if os.environ.get(FOLDER_VARIABLE) else ""


def _login_files(command: list[str]) -> dict[Path, bytes]:
    """Each file's content. The first holds the command."""
    folder = _chosen_folder()
    if sys.platform == "win32":
        return {login_file(): _batch_file(command, folder)}
    if folder:
        command = ["/usr/bin/env", f"{FOLDER_VARIABLE}={folder}", *command]
    if sys.platform == "darwin":
        # macOS grants the pointer and the camera to Terminal, and a Python that launchd starts has neither.
        script = config_folder().absolute() / "start-at-login.command"
        agent = {
            "Label": "protopose.mouse",
            "ProgramArguments": ["/usr/bin/open", "-a", "Terminal", str(script)],
            "RunAtLoad": True,
            "StandardErrorPath": str(script.with_suffix(".log")),
        }
        return {
            script: os.fsencode(f"#!/bin/sh\nexec {shlex.join(command)}\n"),
            login_file(): plistlib.dumps(agent),
        }
    return {login_file(): desktop_entry(command, "Protopose mouse")}


def _batch_file(command: list[str], folder: str = "") -> bytes:
    """Inside quotes cmd.exe heeds only % and the next quote, so every word is quoted and both are doubled.

    The C runtime then reads "" as one quote, and halves any backslashes that come before a quote.
    """
    words = (re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""').replace("%", "%%") for word in command)
    line = " ".join(f'"{word}"' for word in words)
    lines = ["@chcp 65001 >nul", "@setlocal DisableDelayedExpansion"]
    if folder:
        lines.append(f'@set "{FOLDER_VARIABLE}={folder}"'.replace("%", "%%"))
    return "\r\n".join([*lines, f'@start "Protopose" /min {line}', ""]).encode()
