"""Gives the pointer back when a change made without hands, or a fault, has taken it away."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QCheckBox

from tracker.mouse.clicking import Memory
from tracker.mouse.mouse import MouseView
from tracker.mouse.settings import MouseSettings
from tracker.settings import CameraSettings
from tracker.sources.live import Paced
from tracker.sources.opening import is_url
from tracker.ui.engine import Feed
from tracker.ui.panel import Host
from tracker.ui.pointer_overlay import PointerOverlay

_TRIAL_SECONDS = 20.0


class RevertTimer(QObject):
    """Notes the source, camera, target and backend of the last mouse that worked, and goes back to them."""

    def __init__(self, host: Host, switch: QCheckBox, overlay: PointerOverlay, memory: Memory) -> None:
        super().__init__()
        self.failed = False  # whether it was a failure that turned the switch off
        self._host, self._switch, self._memory = host, switch, memory
        self._good: tuple[Feed | None, CameraSettings, MouseSettings] | None = None
        self._working = self._own_doing = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._go_back)
        overlay.presented.connect(self._watch)

    def _watch(self, view: MouseView | None) -> None:
        if view is None and self._working:
            self._working, self._own_doing = False, self._memory.just_clicked()
            self._timer.start(round(1000 * _TRIAL_SECONDS))
        elif view is not None and view.state == "pointing" and not self._working:
            source, camera = self._host.engine.source, self._host.settings.get(CameraSettings)
            feed = None
            if source is not None and not isinstance(source, Paced):
                feed = Feed("other", source.name) if is_url(source.name) else Feed("camera", camera.name)
            self._working, self.failed, self._good = True, False, (feed, camera, view.settings)
            self._timer.stop()

    def _go_back(self) -> None:
        host, phase = self._host, self._host.engine.phase
        if phase in ("calibrating", "learning", "starting"):  # these end by themselves
            self._timer.start()
        elif (
            self._good
            and (self._switch.isChecked() or self.failed)
            and (self._own_doing or phase == "failed")
        ):
            feed, camera, mouse = self._good
            host.save(camera)
            host.save(replace(host.settings.get(MouseSettings), target=mouse.target, backend=mouse.backend))
            if feed is not None:
                window: Any = self._switch.window()
                window.use_feed(feed)
            self._switch.setChecked(True)
            host.notices.say(
                "revert_timer", "The pointer had stopped, so the last change was undone.", news=True
            )
