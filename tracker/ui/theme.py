"""The window's colours, which are the overlay video's, and its small common parts."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPalette, QPen, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QStyledItemDelegate,
)

from tracker.outputs import marks

BACKGROUND, SURFACE, TRACK, TEXT, MUTED, ACCENT, WARNING = (
    QColor(*colour)
    for colour in (
        *(marks.BACKGROUND, marks.SURFACE, marks.TRACK),
        *(marks.TEXT, marks.MUTED, marks.ACCENT, marks.WARNING),
    )
)
ANGLE_COLOURS = {name: QColor(*colour) for name, colour in marks.ANGLE_COLOURS.items()}

TARGET = 40  # px: the least width and height of a control, so that a head can point at it

_STYLE = """
QFrame[role=card], QTabWidget::pane {{ background: {surface}; border: none; border-radius: 10px; }}
QFrame[role=problem] {{ background: #3d3018; border-radius: 8px; }}
QFrame[role=news] {{ background: #16393a; border-radius: 8px; }}
QScrollArea, QScrollArea > QWidget > QWidget#page {{ background: transparent; border: none; }}
QLabel[role=muted], QLabel[role=hint] {{ color: {muted}; }}
QLabel[role=hint] {{ font-size: 9pt; }}
QLabel[role=heading] {{ font-weight: 600; }}
QLabel[role=large] {{ font-size: 23pt; }}
QLabel[role=prompt] {{ font-size: 18pt; font-weight: 600; }}
QPushButton {{ background: {track}; border: 2px solid transparent; border-radius: 7px; padding: 0 12px; }}
QPushButton {{ min-height: {inside}px; min-width: 20px; }}
QToolButton {{ background: {track}; border: none; border-radius: 7px; font-size: 15pt; }}
QPushButton:hover, QToolButton:hover {{ background: #414b60; }}
QPushButton:disabled {{ color: #737d90; background: {surface}; }}
QPushButton[role=main]:enabled {{ background: {accent}; color: {background}; font-weight: 600; }}
QPushButton:checked {{ background: {warning}; color: {background}; }}
QPushButton:focus {{ border-color: {text}; }}
QPushButton::menu-indicator {{ image: none; width: 0; }}
QComboBox, QAbstractSpinBox, QLineEdit {{ min-height: {inside}px; }}
QComboBox {{ combobox-popup: 0; }}
QComboBox QAbstractItemView::item, QFileDialog QAbstractItemView::item {{ min-height: {target}px; }}
QFileDialog QToolButton {{ background: {muted}; }}
QMenu::item {{ min-height: {target}px; padding: 0 18px; }}
QMenu::item:selected {{ background: {track}; }}
QScrollBar {{ background: {background}; border-radius: 7px; }}
QScrollBar:vertical {{ width: {target}px; }}
QScrollBar:horizontal {{ height: {target}px; }}
QScrollBar::handle {{ background: {track}; min-width: {target}px; min-height: {target}px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QTabBar::tab {{ color: {muted}; padding: 0 9px; border-bottom: 2px solid transparent; }}
QTabBar::tab {{ min-height: {target}px; min-width: {target}px; }}
QTabBar::tab:selected {{ color: {text}; border-color: {accent}; }}
QTabBar::tab:selected:focus {{ background: {track}; }}
QToolTip {{ color: {text}; background: {track}; border: none; padding: 4px; }}
"""


def apply_theme(app: QApplication) -> None:
    app.setStyle("Fusion")
    palette, role = QPalette(TRACK.darker(135), BACKGROUND), QPalette.ColorRole
    for colour, roles in (
        (TEXT, (role.WindowText, role.Text, role.ButtonText)),
        (BACKGROUND, (role.Base, role.HighlightedText)),
        (SURFACE, (role.AlternateBase,)),
        (ACCENT, (role.Highlight, role.Link, role.Accent)),
        (MUTED, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, colour)
    app.setPalette(palette)
    font = app.font()
    font.setPointSizeF(max(font.pointSizeF(), 10))
    app.setFont(font)
    colours = {"background": BACKGROUND, "surface": SURFACE, "track": TRACK, "text": TEXT, "muted": MUTED}
    colours |= {"accent": ACCENT, "warning": WARNING}
    names = {name: colour.name() for name, colour in colours.items()}
    app.setStyleSheet(_STYLE.format(target=TARGET, inside=TARGET - 4, **names))  # a border takes the rest
    app.setWindowIcon(_icon())


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label whose text is never read as HTML."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def button(text: str, tip: str = "", role: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=True)  # so that Enter presses it, as Space does
    made.setProperty("role", role)
    made.setAccessibleName(text.replace("&", ""))
    made.setToolTip(tip)
    return made


def card(layout: QLayout, role: str = "card") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    layout.setContentsMargins(14, 10, 14, 10)
    made.setLayout(layout)
    return made


def stroke(colour: QColor, width: float) -> QPen:
    return QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


class Choice(QComboBox):
    """A drop-down list whose rows are tall enough to hit, and all in view."""

    def __init__(self) -> None:
        super().__init__(maxVisibleItems=14)
        self.setItemDelegate(QStyledItemDelegate(self))  # the usual one ignores the style sheet
        self.setMinimumHeight(TARGET)

    def showPopup(self) -> None:
        """Qt keeps the list above or below the box, where a long one would scroll. This may cover the box."""
        super().showPopup()
        view, screen = self.view(), self.screen().availableGeometry()
        box = view.window().geometry()
        rows = view.sizeHintForRow(0) * min(self.count(), self.maxVisibleItems())
        box.setHeight(min(box.height() - view.viewport().height() + rows, screen.height()))
        box.moveBottom(min(box.bottom(), screen.bottom()))
        view.window().setGeometry(box)


class Switch(QCheckBox):
    """A check box that is drawn as a sliding switch, after its text."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.setAccessibleName(text)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.text()) + 56, max(metrics.height(), TARGET))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def hitButton(self, _: object) -> bool:
        return True

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(TEXT)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.text())
            track = QRectF(self.width() - 43, self.height() / 2 - 11, 41, 22)
            painter.setPen(stroke(TEXT, 2) if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(ACCENT if self.isChecked() else TRACK)
            painter.drawRoundedRect(track, 11, 11)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(BACKGROUND if self.isChecked() else MUTED)
            painter.drawEllipse(track.center() + QPointF(9.5 if self.isChecked() else -9.5, 0), 7, 7)


def _icon() -> QIcon:
    """A face with the head's axes."""
    pixmap = QPixmap(128, 128)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(BACKGROUND)
        painter.setPen(stroke(ACCENT, 9))
        painter.drawEllipse(16, 6, 96, 116)
        for name, tip in (("yaw", (62, 32)), ("pitch", (94, 70)), ("roll", (40, 92))):
            painter.setPen(stroke(ANGLE_COLOURS[name], 10))
            painter.drawLine(62, 70, *tip)
    return QIcon(pixmap)
