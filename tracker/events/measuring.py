"""From a track's file to the events and the summary of each face in it."""

import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.errors import ProtoposeError
from tracker.events.blinks import find_blinks
from tracker.events.nods import find_nods_and_shakes, head_steps
from tracker.events.strokes import Event
from tracker.plots.reading import NotATrackError, Track, read_tracks

SUMMARY_COLUMNS = (
    *("seconds", "tracked_seconds", "tracked_share"),
    *("blinks", "blinks_per_minute", "blink_median_seconds", "nods", "shakes"),
    *("yaw_range", "pitch_range", "roll_range", "yaw_sd", "pitch_sd", "roll_sd"),
    *("turn_speed_mean", "turn_speed_p95", "move_speed_mean", "move_speed_p95"),
    *("gaze_near_seconds", "gaze_near_share"),
)
_ANGLES, _PLACE = ("yaw", "pitch", "roll"), ("x", "y", "z")
_LIDS, _GAZE = ("eyeBlinkLeft", "eyeBlinkRight"), ("gaze_yaw", "gaze_pitch")
_OF_A_HAND = "pinch"
# Rows further apart than both of these have a gap between them, as when lost rows were deleted.
_GAP_SECONDS, _GAP_PERIODS = 0.3, 1.5
_LONGEST_PERIOD = 0.105  # seconds between frames, beyond which a blink or a stroke can pass unseen


class Measured(NamedTuple):
    """What was counted of one face. The summary lacks whatever the track cannot tell."""

    face: int
    events: list[Event]
    summary: dict[str, float]


class _Clock(NamedTuple):
    """The frames of a recording."""

    times: np.ndarray  # (frames,)
    lengths: np.ndarray  # (frames,): the seconds that each stands for
    period: float  # the usual seconds between two
    gap: float  # and the most

    @classmethod
    def of(cls, tracks: list[Track]) -> "_Clock":
        times = np.unique(np.concatenate([track.time for track in tracks]))
        steps = np.diff(times)
        period = float(np.median(steps)) if len(steps) else 0.0
        gap = max(_GAP_SECONDS, _GAP_PERIODS * period)
        return cls(times, np.append(np.where(steps > gap, period, steps), period), period, gap)


def measure_file(path: Path, near: float, *, photographs: bool = False) -> list[Measured]:
    """A gaze within `near` degrees of the camera counts as near it. `photographs` have no order in time."""
    tracks = read_tracks(path, (*_LIDS, _OF_A_HAND), only=True)
    if not any(set(group) <= set(tracks[0].columns) for group in (_ANGLES, _LIDS)):
        raise NotATrackError(f"{path} has neither yaw, pitch and roll nor {' and '.join(_LIDS)}.")
    for track in tracks:
        if len(twice := np.flatnonzero(np.diff(track.time) == 0)):
            raise ProtoposeError(
                f"{path} has two rows at {track.time[twice[0]]:g} s. Were its times rounded?"
            )
        if (lids := _table(track, _LIDS)) is not None and (np.abs(lids - 0.5) > 0.5).any():
            raise ProtoposeError(f"{path}: {' and '.join(_LIDS)} must be from 0 to 1.")
    clock = _Clock.of(tracks)
    measured = [_measure(track, clock, near) for track in tracks]
    return [_timeless(each) for each in measured] if photographs else measured


def _timeless(measured: Measured) -> Measured:
    kept = {
        name: value for name, value in measured.summary.items() if name.endswith(("_share", "_range", "_sd"))
    }
    return Measured(measured.face, [], kept)


def _measure(track: Track, clock: _Clock, near: float) -> Measured:
    time, lengths = track.time, clock.lengths[np.searchsorted(clock.times, track.time)]
    seconds, tracked = clock.times[-1] - clock.times[0] + clock.period, lengths[~track.lost].sum()
    summary = {"seconds": seconds, "tracked_seconds": tracked}
    summary["tracked_share"] = tracked / seconds if seconds else float(not track.lost[0])
    events: list[Event] = []
    countable = 0 < clock.period <= _LONGEST_PERIOD and _OF_A_HAND not in track.columns

    if countable and (lids := _table(track, _LIDS)) is not None and (seen := _whole(lids)).any():
        for rows in _stretches(time, seen, clock.gap):
            events += find_blinks(time[rows], *lids[rows].T)
        blinks = [event.length for event in events if event.kind == "blink"]
        summary |= {"blinks": len(blinks), "blinks_per_minute": 60 * len(blinks) / lengths[seen].sum()}
        summary["blink_median_seconds"] = np.median(blinks) if blinks else math.nan

    if (angles := _table(track, _ANGLES)) is not None and (seen := _whole(angles)).any():
        summary |= _spread(angles[seen])
        steps = head_steps(angles)
        summary |= _speeds("turn", time, steps, seen, clock.gap)
        if countable:
            for rows in _stretches(time, seen, clock.gap):
                events += find_nods_and_shakes(time[rows], steps[rows.start : rows.stop - 1])
            counts = Counter(event.kind for event in events)
            summary |= {"nods": counts["nod"], "shakes": counts["shake"]}

    if (places := _table(track, _PLACE)) is not None:
        summary |= _speeds("move", time, np.diff(places, axis=0), _whole(places), clock.gap)
        gaze = _table(track, _GAZE)
        if gaze is not None and (seen := _whole(gaze) & _whole(places)).any():
            is_near = _degrees_from_camera(gaze[seen], places[seen]) <= near
            summary["gaze_near_seconds"] = lengths[seen][is_near].sum()
            summary["gaze_near_share"] = np.average(is_near, weights=lengths[seen] if seconds else None)
    return Measured(track.face, sorted(events), summary)


def _table(track: Track, names: tuple[str, ...]) -> np.ndarray | None:
    """(n, names), or None if a column is missing."""
    return np.column_stack([track.columns[n] for n in names]) if set(names) <= set(track.columns) else None


def _whole(table: np.ndarray) -> np.ndarray:
    return np.asarray(~np.isnan(table).any(axis=1))


def _joined(time: np.ndarray, seen: np.ndarray, gap: float) -> np.ndarray:
    """(n - 1,): whether the face was followed from each row to the next."""
    return seen[:-1] & seen[1:] & (np.diff(time) <= gap)


def _stretches(time: np.ndarray, seen: np.ndarray, gap: float) -> list[slice]:
    """The runs of rows with no lost frame and no gap."""
    edges = np.flatnonzero(np.diff(_joined(time, seen, gap), prepend=False, append=False))
    return [slice(first, last + 1) for first, last in edges.reshape(-1, 2).tolist()]


def _spread(angles: np.ndarray) -> dict[str, float]:
    """Of each angle (n, 3) about its circular mean, since an upside-down head's roll flips at 180 degrees."""
    middle = np.angle(np.exp(1j * np.radians(angles)).sum(axis=0), deg=True)
    centred = (angles - middle + 180) % 360 - 180
    return {
        f"{name}_{figure}": value
        for figure, values in (("range", np.ptp(centred, axis=0)), ("sd", centred.std(axis=0)))
        for name, value in zip(_ANGLES, values, strict=True)
    }


def _speeds(name: str, time: np.ndarray, steps: np.ndarray, seen: np.ndarray, gap: float) -> dict[str, float]:
    """Of `steps` (n - 1, 3). A jump across lost frames is no movement."""
    if not (joined := _joined(time, seen, gap)).any():
        return {}
    distances, seconds = np.linalg.norm(steps[joined], axis=1), np.diff(time)[joined]
    mean, top = distances.sum() / seconds.sum(), float(np.percentile(distances / seconds, 95))
    return {f"{name}_speed_mean": mean, f"{name}_speed_p95": top}


def _degrees_from_camera(gaze: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(n,): between each line of gaze (n, 2) and the line from the eyes at `places` (n, 3) to the camera."""
    yaw, pitch = np.radians(gaze.T)
    backwards = np.column_stack([np.cos(pitch) * np.sin(yaw), np.sin(pitch), np.cos(pitch) * np.cos(yaw)])
    across = np.linalg.norm(np.cross(backwards, places), axis=1)
    return np.degrees(np.arctan2(across, np.sum(backwards * places, axis=1)))
