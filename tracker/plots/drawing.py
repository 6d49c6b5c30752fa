"""A track as a figure: angles, position, expressions and confidence against time."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tracker.errors import ProtoposeError, cannot_write
from tracker.plots.reading import Track

MAX_PANELS, MAX_TRACKS = 40, 8
_POSE_PANELS = {
    "degrees": ("yaw", "pitch", "roll"),
    "cm": ("x", "y"),
    "distance, cm": ("z",),
    "gaze, degrees": ("gaze_yaw", "gaze_pitch"),
}
_COLOURS = ("#0072b2", "#d55e00", "#009e73")  # told apart with any colour vision
_LOST = "#d9d9d9"
_BINS = 1500  # about one to a pixel


class _Layout(NamedTuple):
    """The panels of one face."""

    lines: list[tuple[str, list[str]]]  # each panel's label and columns
    strips: list[str]  # the columns from 0 to 1, which share a last panel

    @property
    def heights(self) -> list[float]:
        """Inches."""
        heights = [0.6 if label == "confidence" else 0.6 + 0.4 * len(group) for label, group in self.lines]
        return heights + [0.3 + 0.125 * len(self.strips)] * bool(self.strips)


def draw_tracks(tracks: Mapping[str, Track], names: Sequence[str] = ()) -> Figure:
    """Each track under its title, on one scale of time. With `names`, those columns have a panel each."""
    if len(tracks) > MAX_TRACKS:
        raise ProtoposeError(f"A plot holds up to {MAX_TRACKS} faces. Choose one with --face.")
    layouts = [_layout(track.columns, names) for track in tracks.values()]
    top = height = sum(sum(layout.heights) + 1 for layout in layouts)
    figure = Figure(figsize=(12, height), dpi=125)
    spans = np.array([_bins(track.time)[0][[0, -1]] for track in tracks.values()])
    for (title, track), layout in zip(tracks.items(), layouts, strict=True):
        heights = layout.heights
        bottom = top - sum(heights) - 1
        # Fixed margins: a layout engine would draw it all twice.
        margins = {"left": 0.125, "right": 0.92, "hspace": 0.12}
        margins |= {"top": (top - 0.45) / height, "bottom": (bottom + 0.55) / height}
        axes = figure.subplots(
            len(heights), sharex=True, squeeze=False, height_ratios=heights, gridspec_kw=margins
        )
        _draw(axes, track, title, layout)
        axes[-1, 0].set(xlabel="seconds", xlim=(spans.min(), spans.max()))
        top = bottom
    return figure


def _layout(columns: dict[str, np.ndarray], names: Sequence[str]) -> _Layout:
    if names:
        panels, strips = [(name, [name]) for name in names], []
    else:
        panels = [(unit, [n for n in group if n in columns]) for unit, group in _POSE_PANELS.items()]
        panels = [panel for panel in panels if panel[1]]
        rest = [n for n in columns if n != "confidence" and all(n not in group for _, group in panels)]
        rest = [name for name in rest if not np.isnan(columns[name]).all()]
        strips = [name for name in rest if not (np.abs(columns[name] - 0.5) > 0.5).any()]
        panels += [(name, [name]) for name in rest if name not in strips]
        panels += [("confidence", ["confidence"])] if "confidence" in columns else []
    if not 0 < len(panels) + bool(strips) <= MAX_PANELS or len(strips) > 2 * MAX_PANELS:
        raise ProtoposeError(f"Choose 1 to {MAX_PANELS} of the track's columns with --columns.")
    return _Layout(panels, strips)


def _draw(axes: np.ndarray, track: Track, title: str, layout: _Layout) -> None:
    columns, (panels, strips) = track.columns, layout
    edges, starts = _bins(track.time)
    lost = np.logical_or.reduceat(track.lost, starts)
    for axis, (label, group) in zip(axes[:, 0], panels, strict=False):
        _lines(axis, track, label, group)
        spans = np.flatnonzero(np.diff(lost, prepend=False, append=False)).reshape(-1, 2)
        bars = [(edges[first], edges[last] - edges[first]) for first, last in spans]
        axis.broken_barh(
            bars, (0, 1), transform=axis.get_xaxis_transform(), color=_LOST, linewidth=0, zorder=0
        )
    if strips:
        _strips(axes[-1, 0], edges, {name: np.fmax.reduceat(columns[name], starts) for name in strips})
    note = f"lost, in grey: {track.lost.sum()} of {len(track.time)} frames"
    axes[0, 0].set_title(title, loc="left", parse_math=False)
    axes[0, 0].set_title(note if track.lost.any() else "", loc="right", fontsize=9)


def save_figure(figure: Figure, path: Path) -> None:
    data = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # a name in a script that the typeface lacks
        figure.savefig(data, format=path.suffix[1:].lower())
    try:
        path.write_bytes(data.getvalue())
    except OSError as error:
        raise cannot_write(path, error) from error


def _bins(time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times at which up to `_BINS` runs of rows meet (bins + 1,), and each run's first row (bins,)."""
    starts = np.arange(0, len(time), -(-len(time) // _BINS))
    half = max(float(np.median(np.diff(time))) / 2, 1e-3) if len(time) > 1 else 0.5
    return np.append(time[starts] - half, time[-1] + half), starts


def _lines(axis: Axes, track: Track, label: str, names: Sequence[str]) -> None:
    for name, colour in zip(names, _COLOURS, strict=False):
        time, values = track.time, track.columns[name]
        if len(time) > 8 * _BINS:  # each run's least and greatest, so that no spike is lost
            starts = np.arange(0, len(time), len(time) // (2 * _BINS))
            extremes = [np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)]
            time, values = np.repeat(time[starts], 2), np.column_stack(extremes).ravel()
        gaps = np.isnan(np.pad(values, 1, constant_values=np.nan))
        alone = gaps[:-2] & gaps[2:] & ~gaps[1:-1]
        axis.plot(time, values, color=colour, linewidth=1, label=name.removeprefix("gaze_"))
        axis.plot(time[alone], values[alone], ".", color=colour)
    if len(names) > 1:
        axis.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, handlelength=1)
    if label == "confidence":
        axis.set_ylim(-0.05, 1.05)
    axis.set_ylabel(label, parse_math=False, rotation=0, ha="right", va="center", fontsize=9)
    axis.grid(alpha=0.3)
    axis.spines[["top", "right"]].set_visible(False)


def _strips(axis: Axes, edges: np.ndarray, peaks: dict[str, np.ndarray]) -> None:
    """A row of shades for each channel. A bin shows its peak, so that a blink shows in an hour's track."""
    rows = np.arange(len(peaks))
    axis.set_facecolor(_LOST)
    shades = np.array(list(peaks.values()))
    mesh = axis.pcolorfast(edges, np.arange(len(peaks) + 1) - 0.5, shades, cmap="Blues", vmin=0, vmax=1)
    axis.set_yticks(rows, list(peaks), fontsize=7.5, parse_math=False)
    axis.set_ylim(len(peaks) - 0.5, -0.5)
    axis.figure.colorbar(mesh, cax=axis.inset_axes((1.015, 0, 0.012, 1)))
