"""All the experiments, as figures and tables in one folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tracker.errors import ProtoposeError
from tracker.objects.examples import Prototype
from tracker.papers import cartoons, figures, photographs, views
from tracker.support.archive import replacing

RESULTS = "results.md"
FIGURES = {name: f"papers-{name}.png" for name in ("cartoons", "modes", "photographs")}
_SHOWN = 8  # matches in a figure
_DRAWS = 15  # of the 39 views' noise


def write_report(folder: Path, imm: Path | None = None, trials: int = 200) -> str:
    """Write the figures and `results.md`, and return the latter's text. `imm` holds the photographs."""
    people = photographs.read_people(imm) if imm else None
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ProtoposeError(f"Cannot make the folder {folder}: {error.strerror or error}.") from error
    sections = [_cartoons(folder, trials), _views(folder)]
    text = "\n".join([*sections, _photographs(folder, people)] if people else sections)
    with replacing(folder / RESULTS) as file:
        file.write(text.encode())
    return text


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"### {title}", "", *lines, ""])


def _cartoons(folder: Path, trials: int) -> str:
    plain, loose = cartoons.novel_drawings(trials), cartoons.novel_drawings(trials, loose=True)
    full, sharp, whole = (
        cartoons.cartoon_model(),
        cartoons.cartoon_model(blur=0),
        cartoons.cartoon_model(components=False),
    )
    designs = {
        "everything, by Levenberg-Marquardt": (full, "lm", 4),
        "everything, by stochastic gradient": (full, "sgd", 4),
        "no components": (whole, "lm", 4),
        "no blur": (sharp, "lm", 4),
        "3 levels": (full, "lm", 3),
        "3 levels, no blur": (sharp, "lm", 3),
        "no pyramid": (full, "lm", 1),
        "no pyramid, no blur": (sharp, "lm", 1),
    }
    results = {
        name: [cartoons.match_novels(model, novels, method, levels) for novels in (plain, loose)]
        for name, (model, method, levels) in designs.items()
    }
    best, stochastic, rigid = list(results.values())[:3]
    pictures = {
        "novel": [fit.image for fit in best[0].matches[:_SHOWN]],
        "its match": [fit.render() for fit in best[0].matches[:_SHOWN]],
        "novel, parts moved": [fit.image for fit in best[1].matches[:_SHOWN]],
        "with components": [fit.render() for fit in best[1].matches[:_SHOWN]],
        "without": [fit.render() for fit in rigid[1].matches[:_SHOWN]],
    }
    figures.draw_matches(folder / FIGURES["cartoons"], pictures)
    table = _table(
        f"Cartoon faces: {trials} novel drawings, and {trials} with their parts moved",
        [
            "match",
            "under 1 px",
            "median error (px)",
            "CPU (ms)",
            "parts moved: under 1 px",
            "median error (px)",
        ],
        (
            [
                name,
                f"{a.converged:.1%}",
                f"{np.median(a.errors):.2f}",
                f"{a.seconds * 1e3:.1f}",
                f"{b.converged:.1%}",
                f"{np.median(b.errors):.2f}",
            ]
            for name, (a, b) in results.items()
        ),
    )
    speed, error = best[0].seconds / stochastic[0].seconds, cartoons.label_error(plain, best[0])
    return (
        f"{table}\nStochastic gradient is {speed:.1f} times as fast as Levenberg-Marquardt.\n"
        f"The nine parameters, each from -1 to 1, are read with an RMS error of {error:.2f}.\n"
    )


def _views(folder: Path) -> str:
    dealt, drawn = (
        [views.compare_models(views.make_views(seed, balanced)[0]) for seed in range(_DRAWS)]
        for balanced in (True, False)
    )
    figures.draw_modes(folder / FIGURES["modes"], dealt[0])
    kept = [views.smile_widening_kept(views.make_views(seed)[0]) for seed in range(_DRAWS)]
    rows = []
    for name in dealt[0]:
        correlations = np.array([[draw[name].yaw_correlations for draw in draws] for draws in (dealt, drawn)])
        eigenvalues = np.median([draw[name].eigenvalues[:3] for draw in dealt], axis=0)
        medians = np.median(correlations, axis=1)
        cells = [eigenvalues, medians[0], correlations[0].max(axis=0), medians[1]]
        smile = f"{np.median([shares[name] for shares in kept]):.0%}" if name in kept[0] else ""
        rows.append([name, *(", ".join(f"{value:.3f}" for value in cell) for cell in cells), smile])
    header = [
        "model",
        "eigenvalues 1 to 3",
        "correlation of modes 1, 2 with yaw",
        "worst draw",
        "expressions at random",
        "smile's widening kept",
    ]
    return _table(f"39 views: medians over {_DRAWS} draws of the noise", header, rows)


def _photographs(folder: Path, people: list[list[Prototype]]) -> str:
    folds = photographs.run_folds(people)
    last = folds[-1].trials.matches
    shown = [last[index] for index in np.linspace(0, len(last) - 1, _SHOWN).astype(int)]
    pictures = {"novel": [fit.image for fit in shown], "its match": [fit.render() for fit in shown]}
    figures.draw_matches(folder / FIGURES["photographs"], pictures, shown)
    rows = []
    for name, chosen in (("the last quarter", folds[-1:]), ("each quarter in turn", folds)):
        before, after = np.concatenate([f.before for f in chosen]), np.concatenate([f.after for f in chosen])
        seconds = np.median([fold.trials.seconds for fold in chosen])
        shares = [np.median(before), np.median(after), np.quantile(after, 0.9)]
        rows.append([name, str(len(after)), *(f"{share:.1%}" for share in shares), f"{seconds * 1e3:.1f}"])
    header = [
        "people held out",
        "matches",
        "median error at the start",
        "median error",
        "90th percentile",
        "CPU (ms)",
    ]
    return _table(
        f"Photographs of {len(people)} people: error over the span of the outer eye corners", header, rows
    )
