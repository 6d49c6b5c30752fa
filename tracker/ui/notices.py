"""Messages inside the window. None of them blocks: the pointer that would dismiss it may be ours."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout, QWidget

from tracker.ui import theme

_MOST_SHOWN = 3
_NEWS_MILLISECONDS = 20_000

Answers = Mapping[str, Callable[[], object]]  # each button's words, and what it does


class Notices(QWidget):
    """The strip of messages. It holds one for each topic, and shows the newest few."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: dict[str, str] = {}
        self._cards: dict[str, QFrame] = {}
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self.hide()

    def say(self, topic: str, message: str, *, news: bool = False, answers: Answers | None = None) -> None:
        """Show a problem, or `news` that goes by itself. An empty message withdraws the topic.

        With `answers` it is a question, which has a button for each, and goes by itself if none is chosen.
        """
        if self.messages.get(topic, "") == message:
            return
        if self.messages.pop(topic, None):
            old = self._cards.pop(topic)
            old.hide()
            old.deleteLater()
        if message:
            self.messages[topic] = message
            self._cards[topic] = self._card(topic, message, news, answers or {})
        for age, card in enumerate(reversed(self._cards.values())):
            card.setVisible(age < _MOST_SHOWN)
        self.setVisible(bool(self._cards))

    def _card(self, topic: str, message: str, news: bool, answers: Answers) -> QFrame:
        row, text, dismiss = (
            QHBoxLayout(),
            theme.label(message, wrap=True),
            theme.button("Cancel" if answers else "Dismiss"),
        )
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss.setAccessibleDescription(message)
        dismiss.clicked.connect(lambda: self.say(topic, ""))
        row.addWidget(text, 1)
        for words, action in answers.items():
            answer = theme.button(words)
            answer.clicked.connect(dismiss.click)
            answer.clicked.connect(lambda _=False, action=action: action())
            row.addWidget(answer)
        row.addWidget(dismiss)
        card = theme.card(row, "news" if news else "problem")
        row.setContentsMargins(14, 5, 6, 5)
        self._column.addWidget(card)
        if news or answers:
            QTimer.singleShot(_NEWS_MILLISECONDS, card, dismiss.click)
        QAccessible.updateAccessibility(QAccessibleEvent(text, QAccessible.Event.Alert))
        return card
