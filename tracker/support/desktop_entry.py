"""The freedesktop.org file that names a program for a menu or a login."""

import os
from collections.abc import Sequence


def desktop_entry(command: Sequence[str], name: str) -> bytes:
    # A desktop entry is unescaped twice: as a string, and then as a command line.
    escapes = {ord(sign): "\\\\" + sign for sign in '"`$'} | {ord("\\"): "\\" * 4, ord("%"): "%%"}
    line = " ".join(f'"{word.translate(escapes)}"' for word in command)
    return os.fsencode(f"[Desktop Entry]\nType=Application\nName={name}\nExec={line}\n")
