"""Makes converging.png, of one match step by step: `python docs/images/converging.py`."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure

from tracker.objects import matching, solvers
from tracker.papers.cartoons import cartoon_model, novel_drawings


def main() -> None:
    model, novel = cartoon_model(), novel_drawings(1, seed=3)[0]
    image, truth = novel.drawing.image, novel.drawing.points
    start = matching.usual_start(model, image) + novel.offset

    with patch.object(solvers, "descend", wraps=solvers.descend) as descend:
        matching.match(model, image, start)
    starts = model.appearance.cells.starts
    levels = [int(np.searchsorted(starts, call.args[2][0])) for call in descend.call_args_list]

    def points_after(count: int) -> np.ndarray:
        """The same match again, in which later steps do nothing."""
        allowed = iter([solvers.descend] * count)
        with patch.object(solvers, "descend", lambda *given: next(allowed, lambda *_: 0.0)(*given)):
            return matching.match(model, image, start).points

    steps = [points_after(count) for count in range(len(levels) + 1)]
    errors = [np.linalg.norm(points - truth, axis=1).mean() for points in steps]
    ends = {level: step for step, level in enumerate(levels, 1)}
    shown = {"start": 0, "step 1": 1} | {f"level {level}, step {step}": step for level, step in ends.items()}

    figure = Figure(figsize=(11, 3.9), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=(1.25, 1))
    for axes, (name, step) in zip(top.subplots(1, len(shown)), shown.items(), strict=True):
        axes.imshow(image, cmap="gray", vmin=-250, vmax=255)
        axes.plot(*steps[step].T, ".", color="#d7301f", markersize=2)
        axes.set(xticks=[], yticks=[], frame_on=False)
        axes.set_title(f"{name}: {errors[step]:.2f} px", fontsize=9)
    axes = bottom.subplots()
    axes.semilogy(errors, ".-", color="#2166ac")
    axes.semilogy(list(shown.values()), [errors[step] for step in shown.values()], "o", color="#d7301f")
    axes.set(xlabel="step of Levenberg-Marquardt", ylabel="mean error (px)", xticks=range(len(steps)))
    figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)


if __name__ == "__main__":
    main()
