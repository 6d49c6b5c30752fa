"""The checks of `protopose doctor`. They look, and change nothing."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import NamedTuple

from tracker.errors import ProtoposeError
from tracker.settings import CameraSettings, HotkeySettings, Settings, TrackingSettings
from tracker.support.libraries import explaining_missing_libraries
from tracker.ui.display import display_problem

_WATCH_SECONDS = 2.0
_SLOWEST_RATE, _DARKEST = 20, 40  # frames a second; mean grey level
_SLOWEST_MS = 10
_LIBRARIES = {"NumPy": "numpy", "OpenCV": "cv2", "Numba": "numba", "LiteRT": "ai_edge_litert", "PyAV": "av"}


class Finding(NamedTuple):
    """The outcome of one check, with the remedy if it failed."""

    good: bool
    text: str


def run_checks(source: str | None) -> Iterator[tuple[str, Finding]]:
    settings = Settings()
    checks: dict[str, Callable[[], Finding]] = {
        "Libraries": check_libraries,
        "Settings": partial(check_settings, settings),
        "Camera": partial(check_camera, source, settings),
        "Display": check_display,
        "Pointer": check_pointer,
        "Hotkeys": partial(check_hotkeys, settings),
        "Speed": check_speed,
    }
    for name, check in checks.items():
        try:
            with explaining_missing_libraries():
                finding = check()
        except ProtoposeError as error:
            finding = Finding(False, str(error))
        yield name, finding
        if name == "Libraries" and not finding.good:  # the rest would only say the same
            return


def check_libraries() -> Finding:
    versions = [f"{name} {import_module(module).__version__}" for name, module in _LIBRARIES.items()]
    import_module("tracker.teacher.network")  # LiteRT's native part
    return Finding(True, f"Python {platform.python_version()}, {', '.join(versions)}.")


def check_settings(settings: Settings) -> Finding:
    from tracker.avatar.settings import AvatarSettings
    from tracker.mouse.settings import MouseSettings

    for kind in (CameraSettings, TrackingSettings, HotkeySettings, MouseSettings, AvatarSettings):
        settings.get(kind)
    return Finding(not settings.problems, " ".join(settings.problems) or str(settings.path))


def check_camera(source: str | None, settings: Settings) -> Finding:
    from tracker.sources.opening import open_camera, open_source

    camera, times, image = settings.get(CameraSettings), [], None
    with (
        open_source(source, realtime=True)
        if source
        else open_camera(camera.name, size=camera.pixels) as opened
    ):
        for frame in opened:
            if frame.image is not None:
                image = frame.image
                times.append(frame.time)
            if frame.time > _WATCH_SECONDS:
                break
    if image is None or len(times) < 2:
        return Finding(False, opened.problem or f"{opened.name} gives no moving picture. Plug it in again.")
    rate = (len(times) - 1) / (times[-1] - times[0])
    text = f"{opened.name}: {image.shape[1]}x{image.shape[0]} at {rate:.0f} frames a second."
    if image.mean() < _DARKEST:
        return Finding(False, f"{text} The picture is dark: put a light in front of you.")
    if rate < _SLOWEST_RATE:
        return Finding(False, f"{text} That is slow: add light, or choose a smaller picture size.")
    return Finding(True, text)


def check_display() -> Finding:
    problem = display_problem()
    return Finding(problem is None, problem or "The window can open.")


def check_pointer() -> Finding:
    from tracker.mouse.backends import open_backend

    try:
        open_backend().close()
    except ProtoposeError as error:
        return Finding(False, str(error))
    return Finding(True, "The pointer can be moved.")


def check_hotkeys(settings: Settings) -> Finding:
    from tracker.outputs.base import Controls
    from tracker.run.hotkeys import Hotkeys

    keys = settings.get(HotkeySettings)
    with Hotkeys(keys, Controls()) as hotkeys:
        text = f"Centre is {keys.centre or 'off'}, and pause is {keys.pause or 'off'}."
    if os.environ.get("WAYLAND_DISPLAY"):
        text += " On Wayland they work only while an X11 program, as most games are, has the focus."
    return Finding(hotkeys.problem is None, hotkeys.problem or text)


def check_speed() -> Finding:
    from tracker.demo.clip import DEMO
    from tracker.pipeline.tracker import Tracker

    costs = []
    with Tracker() as tracker:
        for shot in replace(DEMO, seconds=4):
            started = time.perf_counter()
            if tracker.update(shot.frame, shot.time).pose is not None:
                costs.append(1000 * (time.perf_counter() - started))
    if not costs:
        return Finding(False, "The test face was not found. Install Protopose again.")
    text = f"Tracking takes {statistics.median(costs):.1f} ms a frame."
    if statistics.median(costs) > _SLOWEST_MS:
        return Finding(False, f"{text} That is slow: close busy programs, and turn off power saving.")
    return Finding(True, text)
