"""Drawing the keyboard on the screen."""

import sys

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tracker.mouse.keyboard import COLUMNS, ROWS, KeyboardView, page_keys, shifted
from tracker.ui import theme
from tracker.ui.overlay_window import draw_tile, size_font

_SIGNS = {"left": "←", "right": "→", "up": "↑", "down": "↓", "accents": "àéñ", "symbols": "#&/"}
_WORDS = {"escape": "Esc", "pageup": "Page\nup", "pagedown": "Page\ndown", "move": "Move\nthis"}
_WORDS |= {"darwin": {"super": "Cmd", "alt": "Option"}, "win32": {"super": "Win"}}.get(sys.platform, {})


def draw_keyboard(painter: QPainter, box: QRectF, view: KeyboardView) -> None:
    width, height = box.width() / COLUMNS, box.height() / ROWS
    for key in page_keys(view.page):
        name, character = key.name, len(key.name) == 1
        cell = QRectF(key.column * width, key.row * height, key.span * width, height).adjusted(3, 3, -3, -3)
        fill, ink = theme.TRACK if character or name == "space" else theme.SURFACE.lighter(115), theme.TEXT
        if name in view.latched or name == view.page:
            fill, ink = theme.WARNING if name in view.locked else theme.ACCENT, theme.BACKGROUND
        if character:
            title = shifted(name) if "shift" in view.latched else name
        else:
            title = "abc" if name == view.page else _SIGNS.get(name) or _WORDS.get(name, name.capitalize())
        size_font(painter, min(width, height) / (2.3 if len(title) == 1 else 4.2))
        draw_tile(painter, cell, title, fill, ink, under=key == view.under)
