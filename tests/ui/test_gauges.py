"""The gauges draw only what has changed, so the screen is compared with a whole drawing."""

from itertools import pairwise

import numpy as np
import pytest
from rigs import wait_until

from tracker import Pose
from tracker.outputs.marks import bars
from tracker.ui.qt import start_qt


@pytest.fixture
def app(xdotool):
    return start_qt()


def levels(pixmap):
    image = pixmap.toImage()
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., 2::-1]


def columns_in(colour, widget):
    near = np.abs(levels(widget.grab()).astype(int) - colour.getRgb()[:3]).max(axis=2) < 60
    return np.nonzero(near.any(axis=0))[0]


def test_bars_that_are_drawn_row_by_row_end_as_if_drawn_whole(app):
    from tracker.ui.gauges import Bars

    gauge, random = Bars(), np.random.default_rng(0)
    gauge.show()
    wait_until(lambda: gauge.windowHandle().isExposed(), 30, app.processEvents)
    channels, first = dict.fromkeys(("eyeBlinkLeft", "jawOpen", "mouthSmileRight", "mouthPucker"), 0.0), None
    for name in random.choice(list(channels), 20):
        channels[name] = random.random()
        gauge.show_bars(bars(channels), mirror=True)
        app.processEvents()
        shown = levels(gauge.screen().grabWindow(gauge.winId()))
        first = shown if first is None else first
    assert (shown == levels(gauge.grab())).all() and (shown != first).any()
    gauge.close()


def test_the_plot_keeps_its_last_seconds_with_a_gap_where_the_face_was_lost(app):
    from tracker.ui import theme
    from tracker.ui.gauges import Plot

    plot, history = Plot(), []
    plot.resize(842, 100)  # 100 px a second
    for frame in range(601):
        history.append((frame / 30, None if 480 < frame < 510 else Pose(10, -10, 0, 0, 0, 0)))
        if frame % 3 == 0:
            plot.follow(history)
    drawn = columns_in(theme.ANGLE_COLOURS["yaw"], plot)
    gaps = [(a, b) for a, b in pairwise(drawn) if b > a + 1]
    assert np.allclose([drawn[0], *np.ravel(gaps), drawn[-1]], [0, 400, 500, 800], atol=4)
    plot.follow(())
    assert not len(columns_in(theme.ANGLE_COLOURS["yaw"], plot))


def test_a_progress_bar_fills_its_share(app):
    from tracker.ui import theme
    from tracker.ui.picture import Picture

    picture = Picture("Preview", theme.SURFACE)
    picture.resize(400, 300)
    picture.show_words("", 0.25)
    assert len(columns_in(theme.ACCENT, picture)) == 50 and "25%" in picture.accessibleDescription()
