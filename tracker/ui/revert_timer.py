"""Gives the pointer back when a change made without hands, or a fault, has taken it away."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QCheckBox

from tracker.mouse.clicking import MouseMemory
from tracker.mouse.mouse import MouseView
from tracker.mouse.settings import MouseSettings
from tracker.settings import CameraSettings, TrackingSettings
from tracker.sources.live import Paced
from tracker.ui.choices import Choices
from tracker.ui.panel import Host
from tracker.ui.pointer_overlay import PointerOverlay

_TRIAL_SECONDS = 20.0


class RevertTimer(QObject):
    """A timer that restores the source, camera, profile, target and backend of the last mouse that worked."""

    def __init__(self, host: Host, switch: QCheckBox, overlay: PointerOverlay, memory: MouseMemory) -> None:
        super().__init__()
        self.failed = False  # whether it was a failure that turned the switch off
        self._host, self._switch, self._memory = host, switch, memory
        self._good: tuple[Choices | None, CameraSettings, TrackingSettings, MouseSettings] | None = None
        self._working = self._by_own_click = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._go_back)
        overlay.presented.connect(self._watch)

    @property
    def _window(self) -> Any:
        return self._switch.window()

    def _watch(self, view: MouseView | None) -> None:
        if view is None and self._working:
            self._working, self._by_own_click = False, self._memory.in_use()
            self._timer.start(round(1000 * _TRIAL_SECONDS))
        elif view is not None and view.state in ("pointing", "setting up") and not self._working:
            source, camera = self._host.engine.source, self._host.settings.get(CameraSettings)
            choices = None if source is None or isinstance(source, Paced) else self._window.choices
            self._good = choices, camera, self._host.settings.get(TrackingSettings), view.settings
            self._working, self.failed = True, False
            self._timer.stop()

    def _go_back(self) -> None:
        host, phase = self._host, self._host.engine.phase
        if phase in ("calibrating", "learning", "starting"):  # these end by themselves
            self._timer.start()
        elif (
            self._good
            and (self._switch.isChecked() or self.failed)
            and (self._by_own_click or phase == "failed")
        ):
            choices, camera, tracking, mouse = self._good
            host.save(camera)
            host.save(tracking)
            host.save(replace(host.settings.get(MouseSettings), target=mouse.target, backend=mouse.backend))
            if choices is not None:
                self._window.use_choices(choices)
            self._switch.setChecked(True)
            host.notices.say(
                "revert_timer", "The pointer had stopped, so the last change was undone.", news=True
            )
