"""Showing the teacher a coloured glove as skin, which is all that it was trained on."""

import cv2
import numpy as np

from tracker.hand.template import load_hand
from tracker.teacher.hand import HandTeacher, Label
from tracker.teacher.region import Region

_SKIN = (0, 1, 2)  # the channels of BGR from the darkest to the brightest, as they are on skin
_GLOVES = ((2, 1, 0), (0, 2, 1))  # and on blue, and on green
_COLOURED = 1.15  # another channel over red, at which a palm is not bare skin
# Recoloured, a blue mask or sleeve can pass for a hand now and then. So a glove's presence is held under
# certainty until this many labels running have had this presence.
_PROOFS, _PROOF_PRESENCE, _UNPROVEN_PRESENCE = 4, 0.97, 0.9
_SAMPLES = 48  # pixels across the crop in which the colour is judged


class GloveTeacher(HandTeacher):
    """A HandTeacher that puts a frame's colour channels in the order that makes the hand look like skin."""

    def __init__(self) -> None:
        self._order: tuple[int, ...] = _SKIN
        self._worn: tuple[int, ...] = _SKIN  # the order of the last palm that was labelled
        self._searches = self._proofs = 0

    def find(self, frame: np.ndarray, within: Region) -> list[Region]:
        """If the last hand's colour finds nothing, one other colour is tried, if the frame has much of it."""
        self._order, self._proofs = self._worn, 0
        if regions := super().find(self._recoloured(frame, self._order), within):
            return regions
        others = [order for order in (_SKIN, *_GLOVES) if order != self._order and _shows(frame, order)]
        if not others:
            return []
        self._searches += 1
        order = others[self._searches % len(others)]
        if regions := super().find(self._recoloured(frame, order), within):
            self._order = order
        return regions

    def label(self, frame: np.ndarray, region: Region) -> Label | None:
        label = self._label_as_skin(frame, region)
        if self._order == _SKIN:
            self._proofs = 0
        elif self._proofs < _PROOFS:
            self._proofs = self._proofs + 1 if label and label.presence >= _PROOF_PRESENCE else 0
            return label and label._replace(presence=min(label.presence, _UNPROVEN_PRESENCE))
        return label

    def _label_as_skin(self, frame: np.ndarray, region: Region) -> Label | None:
        label = super().label(self._recoloured(frame, self._order), region)
        if label is None:
            return None
        if (order := _order_on_palm(frame, label)) != self._order:
            again = super().label(self._recoloured(frame, order), region)
            if again is None or again.presence < label.presence - 0.01:
                return label
            label = again
        self._order = self._worn = order
        return label

    @staticmethod
    def _recoloured(frame: np.ndarray, order: tuple[int, ...]) -> np.ndarray:
        return frame if order == _SKIN or frame.ndim == 2 else cv2.transform(frame, np.eye(3)[list(order)])


def _order_on_palm(frame: np.ndarray, label: Label) -> tuple[int, ...]:
    if frame.ndim == 2:
        return _SKIN
    corners = label.points[load_hand().palm, :2]
    x, y = np.clip((corners + corners.mean(axis=0)) / 2, 0, np.subtract(frame.shape[1::-1], 1)).astype(int).T
    blue, green, red = frame[y, x].mean(axis=0).tolist()
    return _SKIN if max(blue, green) < _COLOURED * red + 5 else _GLOVES[green > blue]


def _shows(frame: np.ndarray, order: tuple[int, ...]) -> bool:
    """Whether enough of the frame has this order's colour to be a hand."""
    if frame.ndim == 2:
        return order == _SKIN
    step = max(max(frame.shape[:2]) // _SAMPLES, 1)
    darkest, middle, brightest = (frame[::step, ::step, channel].astype(float) for channel in order)
    return bool(np.mean(brightest > _COLOURED * np.maximum(darkest, middle / 1.1) + 10) > 0.005)
