"""The sound of a click. The part of Qt that we install plays none, so the system's own player does."""

import shutil
import subprocess
import sys
import wave
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtWidgets import QApplication

_PLAYERS = ("afplay", "paplay", "pw-play", "aplay")  # macOS, PulseAudio, PipeWire and ALSA
_RATE, _SECONDS, _HERTZ, _DECAY_SECONDS = 44_100, 0.08, 1400, 0.012


class ClickSound:
    """A short tick, played without waiting for it. With no player, it is the system's bell."""

    def __init__(self) -> None:
        self._playing: list[subprocess.Popen[bytes]] = []

    def play(self) -> None:
        with suppress(OSError, RuntimeError):  # no fault of the sound's may stop the pointer
            if sys.platform == "win32":
                import winsound

                winsound.PlaySound(self._file, winsound.SND_FILENAME | winsound.SND_ASYNC)
            elif self._player is None:
                QApplication.beep()
            else:
                self._playing = [process for process in self._playing if process.poll() is None]
                if len(self._playing) < 3:  # players hang while the sound server does
                    quiet = subprocess.DEVNULL
                    command = [self._player, self._file]
                    self._playing.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))

    @cached_property
    def _player(self) -> str | None:
        return next(filter(None, map(shutil.which, _PLAYERS)), None)

    @cached_property
    def _file(self) -> str:
        self._folder = TemporaryDirectory(prefix="protopose-", ignore_cleanup_errors=True)
        path, times = str(Path(self._folder.name, "click.wav")), np.arange(int(_RATE * _SECONDS)) / _RATE
        samples = 12_000 * np.sin(2 * np.pi * _HERTZ * times) * np.exp(-times / _DECAY_SECONDS)
        with wave.open(path, "wb") as file:
            file.setparams((1, 2, _RATE, 0, "NONE", ""))
            file.writeframes(samples.astype(np.int16).tobytes())
        return path
