"""The main window."""

import pkgutil
from dataclasses import fields
from functools import partial
from importlib import import_module

import numpy as np
from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QInputDialog, QMenu, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from tracker.outputs.marks import bars, marked
from tracker.run.destinations import open_destination
from tracker.run.hotkeys import Hotkeys
from tracker.run.options import RunOptions
from tracker.settings import CameraSettings, HotkeySettings, Section, Settings, TrackingSettings
from tracker.sources.live import Paced
from tracker.support.first_run import COMPILING
from tracker.ui import panels, theme
from tracker.ui.choices import Choices
from tracker.ui.engine import Engine, Feed, Listener
from tracker.ui.gauges import Bars, PoseReadout, StatusLine
from tracker.ui.monitor import Snapshot
from tracker.ui.notices import Notices
from tracker.ui.panel import Host, Panel, WindowSettings, choose_file
from tracker.ui.pickers import Picker, new_profile_path, profile_choices, source_choices
from tracker.ui.picture import Picture
from tracker.ui.pointer_overlay import overlay_problem
from tracker.ui.prompts import PromptCard
from tracker.ui.welcome import Welcome

_VIDEOS = "Videos (*.mp4 *.mov *.mkv *.webm *.avi *.wmv *.m4v)"
_SIZE = QSize(1180, 800)  # with room for a preview of 640x480 as it is
_BAR_SECONDS, _NUMBER_SECONDS = 0.06, 0.09  # between redrawings: faster ones could not be read
_RELAX_MILLISECONDS = 2000  # after a click on Resting face, which may itself have been a gesture
# For each phase without a picture: the state, and the words that stand in for the preview.
_IDLE = {
    "starting": ("Starting", "Starting…"),
    "running": (
        "Waiting for a picture",
        "No picture yet.\nTo look around without a camera, set Source to Demo.",
    ),
    "calibrating": ("Waiting for a picture", "No picture yet."),
    "learning": ("Learning", ""),
    "ended": ("Finished", "The recording has ended.\nChoose it in Source to play it again."),
    "failed": ("Stopped", "Choose a source to carry on."),
}


class Window(QWidget):
    """The main window. A `feed` takes the place of the source that `options` name."""

    # These carry the engine's calls over to the window's thread.
    _changed = Signal()
    _said = Signal(str, str)
    _failed = Signal(str)
    _calibrated = Signal(str, str)

    def __init__(
        self, settings: Settings, options: RunOptions | None = None, feed: Feed | None = None
    ) -> None:
        super().__init__(windowTitle="Protopose")
        self.settings, self.notices = settings, Notices()
        self.engine = Engine(
            Listener(self._changed.emit, self._said.emit, self._failed.emit, self._calibrated.emit)
        )
        options, camera = options or RunOptions(), settings.get(CameraSettings)
        self.host = Host(settings, self.engine, self.notices, lambda: self.choices.overrides)
        feed = feed or (Feed("other", options.source) if options.source else Feed("camera", camera.name))
        self.choices, self._target = Choices(feed, options), "face"
        self._saved = self._saved_options()
        self._profiles = settings.path.parent / "profiles"
        self._shown: Snapshot | None = None
        self._bars_at = self._numbers_at = 0.0
        self._hotkeys: Hotkeys | None = None
        self._lay_out()

        self._changed.connect(self._refresh)
        self._said.connect(self._say)
        self._failed.connect(self.host.output_failed)
        self._calibrated.connect(self._use_new_profile)
        self.host.settings_changed.connect(self._settings_changed)
        self.host.override_edited.connect(self._edit_options)
        self.host.target_wanted.connect(self._use_target)
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(lambda: self.status.measure(self.engine.monitor.frames))
        self._clock.start()
        QShortcut(QKeySequence("Ctrl+Q"), self).activated.connect(self._quit)
        for text in options.send:
            self.engine.set_output(f"--send {text}", partial(open_destination, text, settings))
        self._listen_for_hotkeys()
        for index, problem in enumerate(settings.problems):
            self.notices.say(f"settings {index}", problem)
        view = settings.get(WindowSettings)
        self._show_welcome(view.welcome and not (view.outputs.strip() or options.send))
        self.welcome.answered.connect(self._begin)
        self.preview.clicked.connect(self._choose_face)
        self._configure()

    def _lay_out(self) -> None:
        self.preview, self.status = Picture("Camera preview", theme.SURFACE), StatusLine()
        self.pose, self.bars, self.prompts = PoseReadout(), Bars(), PromptCard(self.engine)
        self.welcome, self._gauges = Welcome(), QWidget()
        stage, expressions, gauges = QVBoxLayout(), QVBoxLayout(), QHBoxLayout(self._gauges)
        gauges.setContentsMargins(0, 0, 0, 0)
        stage.addLayout(self.status)
        stage.addWidget(self.preview, 1)
        expressions.addWidget(self.bars)
        gauges.addWidget(theme.card(self.pose), 3)
        gauges.addWidget(theme.card(expressions), 2)
        left, body, page = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        page.setContentsMargins(14, 12, 14, 14)
        page.setSpacing(10)
        page.addLayout(self._toolbar())
        page.addLayout(body, 1)
        body.addLayout(left, 1)
        left.addWidget(self.notices)  # not above the tabs, which would then move from under the pointer
        left.addWidget(self.welcome)
        left.addWidget(self.prompts)
        left.addWidget(theme.card(stage), 1)
        left.addWidget(self._gauges)
        body.addWidget(self._tabs())
        self.resize(self.screen().availableSize().boundedTo(_SIZE))
        self.centre.setFocus()

    def _toolbar(self) -> QHBoxLayout:
        self.sources = Picker("Source", lambda: source_choices(self.choices.feed))
        self.profiles = Picker(
            "Profile", lambda: profile_choices(self._profiles, self.choices.profile(self.settings))
        )
        self.sources.picked.connect(self.use_feed)
        self.profiles.picked.connect(self.use_profile)
        opener, menu = theme.button("&Open…"), QMenu(self)
        menu.addAction("&Video file…", lambda: choose_file(self, "Video", _VIDEOS, self._use_source))
        menu.addAction("&Stream address…", self._ask_for_stream)
        menu.addAction(
            "&Profile…", lambda: choose_file(self, "Profile", "Profiles (*.npz)", self.use_profile)
        )
        opener.setMenu(menu)
        self.calibrate = theme.button("Ca&librate", "Teach it your face, in about half a minute")
        self.centre, self.pause = theme.button("&Centre", role="main"), theme.button("&Pause")
        self.rest = theme.button("Resting &face")
        self.rest.clicked.connect(self._declare_rest)
        self.pause.setCheckable(True)
        self.calibrate.clicked.connect(lambda: self.engine.calibrate(new_profile_path(self._profiles)))
        self.centre.clicked.connect(self.engine.controls.centre)
        self.pause.clicked.connect(self._toggle_pause)
        row = QHBoxLayout()
        for text, picker in (("&Source", self.sources), ("P&rofile", self.profiles)):
            caption = theme.label(text, "muted")
            caption.setBuddy(picker)
            row.addWidget(caption)
            row.addWidget(picker, 3)
        row.addWidget(opener)
        row.addWidget(self.calibrate)
        row.addStretch(1)
        row.addWidget(self.rest)
        row.addWidget(self.centre)
        row.addWidget(self.pause)
        return row

    def _tabs(self) -> QTabWidget:
        kinds = [
            import_module(f"{panels.__name__}.{m.name}").PANEL for m in pkgutil.iter_modules(panels.__path__)
        ]
        self.panels: dict[str, Panel] = {k.title: k(self.host) for k in sorted(kinds, key=lambda k: k.order)}
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.tabs.tabBar().setAccessibleName("Outputs and settings")
        for title, panel in self.panels.items():
            scroller = QScrollArea(widgetResizable=True)
            scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            scroller.setWidget(panel)
            self.tabs.addTab(scroller, title)
        least = max(470, 38 * self.fontMetrics().horizontalAdvance("M"))
        self.tabs.setFixedWidth(max(least, self.tabs.tabBar().sizeHint().width()))
        return self.tabs

    def _show_welcome(self, shown: bool) -> None:
        self.welcome.setVisible(shown)
        self._gauges.setVisible(not shown)

    def _begin(self, title: str) -> None:
        """Start what the user came for."""
        self._show_welcome(False)
        self.host.change(WindowSettings, welcome=False)
        if panel := self.panels.get(title):
            self.tabs.setCurrentIndex(list(self.panels).index(title))
            panel.begin()

    def _declare_rest(self) -> None:
        self.notices.say("tracker", "Relax your face for two seconds.", news=True)
        QTimer.singleShot(_RELAX_MILLISECONDS, self, self.engine.controls.declare_rest)

    def _choose_face(self, across: float, down: float) -> None:
        if (sight := self._shown) is None or self._target != "face":
            return
        across = 1 - across if self.settings.get(WindowSettings).mirror else across
        pixel, points = np.multiply((across, down), sight.image.shape[1::-1]), sight.result.landmarks
        choose = partial(self.engine.choose, *pixel.tolist())
        if points is not None and ((points.min(axis=0) < pixel) & (pixel < points.max(axis=0))).all():
            choose()
        else:
            self.host.confirm("If another face is there, it will take over the pointer.", "Follow it", choose)

    def _toggle_pause(self) -> None:
        controls = self.engine.controls
        if overlay_problem() and not controls.paused:  # there is no pad to resume with
            self.host.confirm(
                "Without the palette, resuming will take hands.", "Pause", controls.toggle_pause
            )
        else:
            controls.toggle_pause()

    def _quit(self) -> None:
        """The user has asked to close the window. While it runs the mouse, that takes a second answer."""
        if "mouse" not in self.engine.outputs:
            self.close()
            return
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        answers = {"Minimise": self.showMinimized, "Quit": self.close}
        self.notices.say("question", "Quitting stops the pointer. Minimised, it goes on.", answers=answers)

    def use_feed(self, feed: Feed) -> None:
        self.use_choices(self.choices.with_feed(feed))

    def use_choices(self, choices: Choices) -> None:
        self.choices = choices
        if choices.feed.kind == "camera" and choices.feed.text:
            self.host.change(CameraSettings, name=choices.feed.text)
        self._configure(again=self.engine.phase in ("ended", "failed"))

    def use_profile(self, path: str) -> None:
        self.choices = self.choices.with_edits(profile=path)
        self.host.change(TrackingSettings, profile=path)

    def _use_source(self, text: str) -> None:
        if text.strip():
            self.use_feed(Feed("other", text.strip()))

    def _use_target(self, target: str) -> None:
        self._target = target
        self._configure()

    def _use_new_profile(self, path: str, report: str) -> None:
        self.notices.say("calibration", f"Your profile is saved and in use. {report}", news=True)
        self.use_profile(path)

    def _ask_for_stream(self) -> None:
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Stream")
        dialog.setLabelText("Address of the stream, starting http:// or rtsp://")
        dialog.textValueSelected.connect(self._use_source)
        dialog.finished.connect(dialog.deleteLater)
        dialog.show()

    def _settings_changed(self, section: Section) -> None:
        if isinstance(section, WindowSettings) and section.outputs:
            self._show_welcome(False)
        elif isinstance(section, HotkeySettings):
            self._listen_for_hotkeys()
        elif isinstance(section, CameraSettings | TrackingSettings):
            before, self._saved = self._saved, self._saved_options()
            self._edit_options({name: value for name, value in self._saved.items() if value != before[name]})

    def _edit_options(self, edits: dict[str, object]) -> None:
        self.choices = self.choices.with_edits(**edits)
        self._configure()

    def _saved_options(self) -> dict[str, object]:
        """The saved settings that are also options of a run."""
        saved = vars(self.settings.get(CameraSettings)) | vars(self.settings.get(TrackingSettings))
        return {item.name: saved[item.name] for item in fields(RunOptions) if item.name in saved}

    def _configure(self, again: bool = False) -> None:
        options = self.choices.options(self.settings, self._target)
        self.engine.configure(self.choices.feed, options, again=again)
        self.sources.reload()
        self.profiles.reload()

    def _listen_for_hotkeys(self) -> None:
        if self._hotkeys is not None:
            self._hotkeys.close()
        keys = self.settings.get(HotkeySettings)
        self._hotkeys = Hotkeys(keys, self.engine.controls)
        self.notices.say("hotkeys", self._hotkeys.problem or "")
        self.centre.setToolTip(f"Make this pose straight ahead. Hotkey: {keys.centre or 'none'}")
        self.rest.setToolTip(f"Take your relaxed face as no expression. Hotkey: {keys.rest or 'none'}")
        self.pause.setToolTip(f"Rest every output. Hotkey: {keys.pause or 'none'}")

    def _say(self, topic: str, message: str) -> None:
        self.notices.say(topic, message, news=topic == "tracker")
        if topic == "source":
            self.sources.reload()

    def _refresh(self) -> None:
        engine, sight = self.engine, self.engine.monitor.sight
        if sight is not None and sight is self._shown:  # frames came faster than they could be drawn
            return
        self._shown = sight
        self.pause.setChecked(engine.controls.paused)
        self.calibrate.setEnabled(engine.phase == "running" and sight is not None and self._target == "face")
        self.rest.setEnabled(self.calibrate.isEnabled())
        if sight is None:
            state, words = _IDLE[engine.phase]
            self.status.show_state(state, good=False)
            self.preview.show_words(COMPILING if engine.compiling else words, engine.compiled)
            self.pose.show_pose(None, ())
            self.bars.rest()
            self.prompts.refresh()
        else:
            self._show_sight(sight)

    def _show_sight(self, sight: Snapshot) -> None:
        result, view = sight.result, self.settings.get(WindowSettings)
        size = self.preview.fitting(*sight.image.shape[1::-1])
        image = sight.image if view.preview else np.zeros_like(sight.image)
        picture = marked(image, result, size, marks=view.overlay)
        (self.preview.show_mirrored if view.mirror else self.preview.show_image)(picture)
        # A recording is not the user.
        if self.welcome.isVisible() and not isinstance(self.engine.source, Paced):
            self.welcome.steer(result)
        paused = self.engine.controls.paused
        state = "Tracking" if sight.centred else "Hold still a moment" if result.pose else "Lost"
        self.status.show_state("Paused" if paused else state, good=bool(result.pose) and not paused)
        if not 0 <= result.time - self._bars_at < _BAR_SECONDS:
            self._bars_at = result.time
            self.bars.show_bars(bars(result.channels), view.mirror)
        if not 0 <= result.time - self._numbers_at < _NUMBER_SECONDS:
            self._numbers_at = result.time
            self.pose.show_pose(sight.centred, list(self.engine.monitor.history), result.unknown)
            self.prompts.refresh()
        list(self.panels.values())[self.tabs.currentIndex()].show_result(result)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self.engine.monitor.watched = not self.isMinimized()
            (self._clock.stop if self.isMinimized() else self._clock.start)()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        app = QGuiApplication.instance()
        logging_out = isinstance(app, QGuiApplication) and app.isSavingSession()
        if event.spontaneous() and "mouse" in self.engine.outputs and not logging_out:
            event.ignore()
            self._quit()
            return
        self.hide()
        if self._hotkeys is not None:
            self._hotkeys.close()
        self.engine.close()
        super().closeEvent(event)
