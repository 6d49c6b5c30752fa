"""What the lips are doing, from all of the channels together.

No one channel is the gap between the lips: a dropped jaw, a funnel and a sneer all part them, and
`mouthClose` shuts them again. Each channel's signature says by how much.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from tracker.face.channels import signatures
from tracker.face.measures import face_measures

WIDEST_GAP = 2.9  # cm, of `jawOpen` at 1
_SHUT = 0.1  # cm of gap that is measured on lips that touch
_SHUT_IN_A_SMILE = 0.32  # whose signature parts them, whether or not the user does
_ROUNDED, _SPREAD = (0.05, 0.65), (0.1, 1.2)  # cm of change in the mouth's width, from nothing to all


class Lips(NamedTuple):
    """The shape of a mouth. All but `gap` run from 0 to 1."""

    gap: float  # cm, and exactly 0 when shut
    rounded: float
    spread: float
    smile: float


def read_lips(channels: Mapping[str, float | None]) -> Lips:
    gap = widening = 0.0
    for name, parts, widens in _effects():
        if value := channels.get(name):
            gap, widening = gap + value * parts, widening + value * widens
    smile = both_sides(channels, "mouthSmile")
    # Nothing up to the threshold, and the true gap from twice that.
    gap = max(min(2 * (gap - _SHUT - (_SHUT_IN_A_SMILE - _SHUT) * smile), gap), 0.0)
    return Lips(gap, ramp(-widening, *_ROUNDED), ramp(widening, *_SPREAD), smile)


def both_sides(channels: Mapping[str, float | None], name: str) -> float:
    """The mean of a channel's Left and Right."""
    return ((channels.get(f"{name}Left") or 0.0) + (channels.get(f"{name}Right") or 0.0)) / 2


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, rising evenly to 1 at `high`."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


@cache
def _effects() -> list[tuple[str, float, float]]:
    """Each channel's name, and the cm that it adds to the gap and to the width."""
    table, measures = signatures(), face_measures().names
    gaps, widths = (table.matrix[measures.index(name)] for name in ("lip_gap", "mouth_width"))
    # A mouth also narrows when it opens or is pushed aside, and that does not round it.
    widths = np.where(np.isin(table.names, ["jawOpen", "mouthLeft", "mouthRight"]), 0, widths)
    return list(zip(table.names, gaps.tolist(), widths.tolist(), strict=True))
