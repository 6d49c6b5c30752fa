"""The experiments' figures."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from tracker.objects.matching import Match
from tracker.papers.views import YAWS, Modes
from tracker.papers.wire_face import load_wire_face
from tracker.support.archive import replacing

_COLOURS = ("#b2182b", "#8c8c8c", "#2166ac")


def draw_modes(path: Path, models: dict[str, Modes]) -> None:
    """The paper's figures 2 and 3: the first two modes overlaid, the eigenvalues, and weight against yaw."""
    figure = Figure(figsize=(11, 5.2), layout="constrained")
    grid = figure.subplots(2, len(models) + 1, width_ratios=[1] * len(models) + [1.5])
    bars, scatter = grid[:, -1]
    for column, ((name, modes), colour) in enumerate(zip(models.items(), _COLOURS, strict=True)):
        for row, sweep in enumerate(modes.sweeps):
            axes = grid[row, column]
            for shape, shade in zip(sweep, colormaps["coolwarm"](np.linspace(0, 1, len(sweep))), strict=True):
                for line in load_wire_face().lines:
                    axes.plot(*shape[line].T, color=shade, linewidth=1)
            axes.set(xlim=(-2.8, 2.8), ylim=(2.8, -2.0), aspect="equal", xticks=[], yticks=[])
            axes.set_xlabel(f"mode {row + 1}: |r| with yaw {modes.yaw_correlations[row]:.2f}")
        grid[0, column].set_title(name, fontsize=10)
        values = modes.eigenvalues[:5]
        bars.bar(np.arange(len(values)) + 0.73 + 0.27 * column, values, 0.27, color=colour, label=name)
        scatter.plot(YAWS, modes.weights[:, 0] / modes.weights[:, 0].std(), ".", color=colour)
    bars.set(xlabel="mode", ylabel="eigenvalue")
    bars.legend(fontsize=8)
    scatter.set(xlabel="yaw (degrees)", ylabel="first weight (s.d.)")
    _save(figure, path)


def draw_matches(path: Path, rows: dict[str, list[np.ndarray]], marked: list[Match] | None = None) -> None:
    """Rows of grey images. The first row shows the landmarks of `marked`, and all are cropped to them."""
    count = len(next(iter(rows.values())))
    figure = Figure(figsize=(1.25 * count + 0.4, 1.25 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), count, squeeze=False)
    for line, (name, images) in zip(grid, rows.items(), strict=True):
        for axes, image in zip(line, images, strict=True):
            axes.imshow(image, cmap="gray", vmin=0, vmax=255)
            axes.set(xticks=[], yticks=[], frame_on=False)
        line[0].set_ylabel(name, fontsize=8)
    for column, fit in zip(grid.T, marked or (), strict=False):
        column[0].plot(*fit.points.T, ".", color="yellow", markersize=2)
        (x, y), reach = fit.points.mean(axis=0), 0.75 * np.ptp(fit.points, axis=0).max()
        for axes in column:
            axes.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach))
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=90)
