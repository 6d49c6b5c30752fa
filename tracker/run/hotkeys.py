"""Keys for centre, pause and the resting face that work whichever program has the focus."""

import sys
from dataclasses import fields
from typing import Any, Self

from tracker.errors import ProtoposeError
from tracker.outputs.base import Controls
from tracker.run.key_listeners import Chord, MacListener, WindowsListener, X11Listener
from tracker.settings import HotkeySettings

_LISTENERS = {"win32": WindowsListener, "darwin": MacListener}


class Hotkeys:
    """The hotkeys, heard until closed. Tracking can do without them, so trouble is put in `problem`."""

    def __init__(self, keys: HotkeySettings, controls: Controls) -> None:
        self.problem: str | None = None
        self.summary = ""  # the keys that work, in words
        self._listener: Any = None
        wanted = ((keys.centre, controls.centre), (keys.pause, controls.toggle_pause))
        try:
            actions = {Chord.parse(text): action for text, action in wanted if text.strip()}
            if len(actions) < sum(bool(text.strip()) for text, _ in wanted):
                raise ProtoposeError("Centre and pause cannot share a hotkey.")
            if (
                keys.rest.strip()
                and actions.setdefault(Chord.parse(keys.rest), controls.declare_rest) != controls.declare_rest
            ):
                self.problem = f"The resting face has no hotkey, since {keys.rest} is taken."
            if actions:
                self._listener = _LISTENERS.get(sys.platform, X11Listener)(actions)
                self.summary = " ".join(
                    f"{item.metadata['label']}: {text.strip().title()}."
                    for item in fields(keys)
                    if (text := getattr(keys, item.name)).strip()
                    and not (item.name == "rest" and self.problem)
                )
        except ProtoposeError as error:
            self.problem = str(error)

    def close(self) -> None:
        if self._listener is not None:
            self._listener.stop()
            self._listener = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
