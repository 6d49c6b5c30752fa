"""A form made from a Section of the settings."""

from collections.abc import Callable, Collection
from dataclasses import Field, fields, replace
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from tracker.settings import Section
from tracker.ui import theme

_EDITOR_WIDTH = 176


class Form(QWidget):
    """An editor for each field, but those in `without`. `read` gives the section as it is now.

    A field that is in `overrides` shows that value, which is not saved unless the user edits it.
    """

    edited = Signal(object)  # the section with the change made
    override_edited = Signal(object)  # the new values of overridden fields, by name

    def __init__(
        self, read: Callable[[], Section], without: Collection[str], overrides: Callable[[], dict[str, Any]]
    ) -> None:
        super().__init__()
        self._read, self._overrides = read, overrides
        self.editors: dict[str, QWidget] = {}
        self._setters: dict[str, Callable[[Any], None]] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(5)
        grid.setColumnStretch(0, 1)
        grid.setColumnMinimumWidth(1, _EDITOR_WIDTH)
        for item in fields(read()):
            if item.name not in without:
                self._add(grid, item)
        self.reload()

    def reload(self) -> None:
        values = vars(self._read()) | self._overrides()
        for name, show in self._setters.items():
            self.editors[name].blockSignals(True)
            show(values[name])
            self.editors[name].blockSignals(False)

    def reset(self) -> None:
        """Put the shown fields back to their defaults."""
        defaults = type(self._read())()
        self._edit(**{name: getattr(defaults, name) for name in self.editors})
        self.reload()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling the page past an editor must not change its value."""
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False

    def _edit(self, **changes: Any) -> None:
        if overridden := {name: value for name, value in changes.items() if name in self._overrides()}:
            self.override_edited.emit(overridden)
        if (section := replace(self._read(), **changes)) != self._read():
            self.edited.emit(section)

    def _add(self, grid: QGridLayout, item: Field[Any]) -> None:
        text, hint = item.metadata["label"], item.metadata["hint"]
        editor, self._setters[item.name] = _editor(item, lambda value: self._edit(**{item.name: value}))
        self.editors[item.name] = editor
        editor.setAccessibleName(text)
        editor.setAccessibleDescription(hint)
        editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        editor.installEventFilter(self)
        editor.setMinimumHeight(theme.TARGET)
        row, words, controls = grid.rowCount(), QVBoxLayout(), QHBoxLayout()
        words.setSpacing(0)
        if isinstance(editor, theme.Switch):
            words.addWidget(editor)
            grid.addLayout(words, row, 0, 1, 2)
        else:
            words.addWidget(theme.label(text, wrap=True))
            controls.setSpacing(4)
            controls.addWidget(editor)
            editor.setFixedWidth(_EDITOR_WIDTH)
            if isinstance(editor, _NumberBox):
                editor.setFixedWidth(_EDITOR_WIDTH - 2 * (theme.TARGET + controls.spacing()))
                controls.insertWidget(0, editor.step_button(-1))
                controls.addWidget(editor.step_button(1))
            grid.addLayout(words, row, 0)
            grid.addLayout(controls, row, 1)
        if hint:
            words.addWidget(theme.label(hint, "hint", wrap=True))


class _NumberBox(QDoubleSpinBox):
    """A number's editor. An optional number has one more value, "Not set", just below its least."""

    def __init__(self, item: Field[Any], unit: str) -> None:
        super().__init__(suffix=unit)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        (self._least, most), self._usual = item.metadata["limits"], item.metadata["usual"]
        optional = item.default is None
        self.setRange(self._least - optional, most)
        self.setSpecialValueText("Not set" if optional else "")

    def step_button(self, steps: int) -> QToolButton:
        """A large button in place of one of the box's own arrows. A keyboard has arrow keys for this."""
        button = QToolButton()
        button.setText("+" if steps > 0 else "\N{MINUS SIGN}")
        button.setAutoRepeat(True)
        button.setAccessibleName(f"{self.accessibleName()}: {'more' if steps > 0 else 'less'}")
        button.setFixedSize(theme.TARGET, theme.TARGET)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.clicked.connect(lambda: self.stepBy(steps))
        return button

    def stepBy(self, steps: int) -> None:
        if self.value() < self._least and steps > 0:
            self.setValue(self._usual)
        else:
            super().stepBy(steps)


def _editor(item: Field[Any], edit: Callable[[Any], None]) -> tuple[QWidget, Callable[[Any], None]]:
    """A widget that calls `edit` with each new value, and the function that sets it."""
    kind: type = type(item.metadata["usual"])
    choices, limits, unit = (item.metadata[key] for key in ("choices", "limits", "unit"))
    unit = f" {unit}" if unit[:1].isalpha() else unit
    if kind is bool:
        switch = theme.Switch(item.metadata["label"])
        switch.toggled.connect(edit)
        return switch, switch.setChecked
    if choices:
        combo = theme.Choice()
        combo.addItems([f"{choice}{unit}" for choice in choices])
        combo.currentIndexChanged.connect(lambda index: edit(choices[index]))
        return combo, lambda value: combo.setCurrentIndex(choices.index(value))
    if limits:
        span = limits[1] - limits[0]
        spin = _NumberBox(item, unit)
        spin.setKeyboardTracking(False)
        spin.setDecimals(0 if kind is int else 2 if span <= 5 else 1)
        spin.setSingleStep(1 if kind is int or span > 20 else 0.05 if span <= 2 else 0.1)
        spin.valueChanged.connect(lambda value: edit(kind(value) if value >= limits[0] else None))
        return spin, lambda value: spin.setValue(spin.minimum() if value is None else value)
    line = QLineEdit()
    line.editingFinished.connect(lambda: edit(line.text().strip()))
    return line, line.setText
