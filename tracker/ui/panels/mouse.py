"""The Mouse tab. It is often worked by the mouse that it sets, so no change here may strand its user."""

from dataclasses import fields

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout

from tracker.errors import ProtoposeError
from tracker.mouse.backends import open_backend
from tracker.mouse.clicking import MouseMemory
from tracker.mouse.device import PointerDevice
from tracker.mouse.gestures import levels
from tracker.mouse.login import login_advice, login_file, start_at_login
from tracker.mouse.mouse import Mouse
from tracker.mouse.settings import GESTURES, MouseSettings
from tracker.outputs.base import Output
from tracker.settings import Section
from tracker.sources.live import Paced
from tracker.tracking.result import Result
from tracker.ui import theme
from tracker.ui.form import Form
from tracker.ui.gesture_card import GestureCard
from tracker.ui.panel import OutputPanel
from tracker.ui.pointer_overlay import PointerOverlay, overlay_problem
from tracker.ui.revert_timer import RevertTimer

_ALL = [item.name for item in fields(MouseSettings)]


class _Idle(Output):
    """An output that does nothing, in place of a mouse that may not run."""

    def write(self, result: Result) -> None:
        pass


class MousePanel(OutputPanel):
    """The Mouse tab, which runs the mouse and shows a meter for each gesture."""

    title, order, section = "Mouse", 20, MouseSettings
    switch_text = "Move the pointer"
    about = "Point with your head or hand. Click with a gesture, or by resting."

    _palette_changed = Signal(object)
    _told = Signal(str)

    def build_body(self) -> None:
        self.overlay, self.memory = PointerOverlay(), self.host.memory
        self._mouse: Mouse | None = None
        self._known: MouseSettings = self.host.settings.get(MouseSettings)
        self._source: object = None  # the source on which the centre was taken
        self._allowed: object = None  # a recording that was playing when the switch was turned on
        self._set_up_next = False
        self.revert_timer = RevertTimer(self.host, self.switch, self.overlay, self.memory)
        self._palette_changed.connect(lambda changes: self.host.change(MouseSettings, **changes))
        self._told.connect(lambda message: self.host.notices.say("mouse", message))
        self.overlay.chosen.connect(lambda tile: self._mouse.choose(tile) if self._mouse else None)

        self.set_up_button = theme.button("Set up with no hands", "Measures your reach and gestures", "main")
        self.set_up_button.clicked.connect(self.begin)
        self.add_page("Pointing")
        self.column.addWidget(self.set_up_button)
        self._fields("target")
        self._modes = {"face": self._fields("mode"), "hand": self._fields("hand_mode")}
        self._fields("gain", "acceleration", "tremor")
        self.add_page("Reach")
        self._fields("gain_left", "gain_right", "gain_up", "gain_down", "scroll_speed")
        self.add_page("Clicks")
        self._fields("dwell", "dwell_time", "dwell_radius", "palette", "sound")
        self.add_page("Gestures")
        self._add_gestures()
        self.add_page("Starting")
        self.at_login = theme.Switch("Start when I log in")
        self.at_login.setChecked(login_file().exists())
        self.at_login.toggled.connect(self._set_login)
        self.column.addWidget(self.at_login)
        self._fields("backend")
        self._arrange()

    def _add_gestures(self) -> None:
        grid, self._choice = QGridLayout(), QButtonGroup(self)
        self.column.addLayout(grid)
        self.cards: dict[str, GestureCard] = {}
        for row, titles in enumerate(GESTURES.values()):
            for index, (name, title) in enumerate(titles.items()):
                self.cards[name] = GestureCard(name, title, self._fields)
                self._choice.addButton(self.cards[name])
                grid.addWidget(self.cards[name], 2 * row + index // 3, index % 3)
        self._choice.buttonClicked.connect(self._arrange)

    def begin(self) -> None:
        """Run the hands-free set-up, switching the mouse on if need be."""
        if self._mouse is not None:
            self._mouse.choose("set up")
        else:
            self._set_up_next = True
            self.switch.setChecked(True)

    def reset_forms(self) -> None:
        warning = "With the default gains and gestures, you may not be able to reach or click."
        self.host.confirm(warning, "Reset", super().reset_forms)

    def _fields(self, *names: str) -> Form:
        return self.add_form(MouseSettings, without=set(_ALL) - set(names))

    def _arrange(self) -> None:
        for target, form in self._modes.items():
            form.setVisible(target == self._known.target)
        cards = [self.cards[name] for name in GESTURES[self._known.target]]
        if self._choice.checkedButton() not in cards:
            cards[0].setChecked(True)
        for name, card in self.cards.items():
            card.arrange(self._known.binding(name), name in GESTURES[self._known.target])

    def show_result(self, result: Result) -> None:
        for name, level in levels(result).items():
            if name in self.cards:
                self.cards[name].show_level(level)

    def make_output(self, section: MouseSettings) -> Output:
        source = self.host.engine.source
        if isinstance(source, Paced) and source is not self._allowed:
            self._told.emit("A recording moves the pointer only if you switch the mouse on while it plays.")
            return _Idle()
        problem = overlay_problem()
        self._told.emit(f"{problem} Until then only gestures click." if problem else "")
        fresh, self._source = source is not self._source, source
        self.memory.head = MouseMemory().head if fresh else self.memory.head
        self._mouse = Mouse(
            self._known,
            PointerDevice(open_backend(section.backend)),
            self.host.engine.controls,
            show=None if problem else self.overlay.present,
            save=self._palette_changed.emit,
            memory=self.memory,
        )
        if self._set_up_next:
            self._set_up_next = False
            self._mouse.choose("set up")
        elif fresh and section.target == "face" and not isinstance(source, Paced):
            self._mouse.choose("centre")
        return self._mouse

    def _settings_changed(self, section: Section) -> None:
        """The running mouse takes the change, and keeps its centre, unless it must be made anew."""
        if not isinstance(section, MouseSettings):
            return
        old, self._known = self._known, section
        self._arrange()
        if (old.target, old.backend) != (section.target, section.backend):
            self._apply()
        elif self._mouse is not None:
            self._mouse.configure(section)
        try:
            section.check_keys()
            self.host.notices.say("mouse keys", "")
        except ProtoposeError as error:
            self.host.notices.say("mouse keys", str(error))

    def _toggled(self, on: bool) -> None:
        if on or self.revert_timer.failed:
            self._switch_to(on)
        else:
            self._show_switch(True)
            warning = "Switching the mouse on again will take hands. Pause can be undone without."
            self.host.confirm(warning, "Switch off", lambda: self._switch_to(False))

    def _switch_to(self, on: bool) -> None:
        self._show_switch(on)
        self._source, self._allowed = None, self.host.engine.source
        self._set_up_next &= on
        self.revert_timer.failed &= not on
        super()._toggled(on)

    def _show_switch(self, on: bool) -> None:
        with QSignalBlocker(self.switch):
            self.switch.setChecked(on)

    def _output_failed(self, table: str) -> None:
        if table == self.section.table:
            self.revert_timer.failed = True
        super()._output_failed(table)

    def _apply(self) -> None:
        self._mouse = None
        super()._apply()
        # Later, because the window listens only once it has made its panels.
        target = self._known.target if self.switch.isChecked() else "face"
        QTimer.singleShot(0, self, lambda: self.host.target_wanted.emit(target))

    def _set_login(self, on: bool) -> None:
        try:
            start_at_login(["window"] if on else None)  # the window restores the mouse's switch
            self.host.notices.say("login", login_advice() if on else "")
        except ProtoposeError as error:
            self.host.notices.say("login", str(error))
            self.at_login.setChecked(login_file().exists())


PANEL = MousePanel
