"""Jones and Poggio's experiment (3.5): matching novel cartoon faces to a model of fourteen."""

import time
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from tracker.objects.appearance import LEVELS
from tracker.objects.drawings import Drawing, parse_drawing
from tracker.objects.matching import Match, match, usual_start
from tracker.objects.model import ObjectModel
from tracker.papers.cartoon_face import PAGE, PARAMETERS, PARTS, cartoon_svg

FARTHEST_START = 0.1  # of the image's side
CONVERGED = 1.0  # pixels: the mean distance between corresponding points


@dataclass(frozen=True)
class Novel:
    """A drawing that is not a prototype, with its truth and where its match starts."""

    drawing: Drawing
    values: dict[str, float]
    offset: np.ndarray  # (2,): of the start, in pixels


@dataclass(frozen=True)
class Trials:
    """The results of matching a set of novel images."""

    matches: list[Match]
    errors: np.ndarray  # the mean distance between corresponding points, in pixels
    seconds: float  # median CPU time of a match

    @property
    def converged(self) -> float:
        return float(np.mean(self.errors < CONVERGED))


def cartoon_model(components: bool = True, blur: float | None = None) -> ObjectModel:
    return ObjectModel.from_folder(
        str(files("protopose_models") / "cartoon"), None if components else {}, blur
    )


def novel_drawings(count: int, seed: int = 0, loose: bool = False) -> list[Novel]:
    """Faces with every parameter at random, turned by up to 8 degrees and scaled by up to 8%.

    If `loose`, each part is also shifted by up to 3 pixels, turned by up to 10 degrees and scaled by up to
    12%, as no prototype's is. Starts lie in any direction, at distances spread evenly up to the farthest.
    """
    random, novels = np.random.default_rng(seed), []

    def jolt(shift: float, turn: float, scale: float) -> str:
        x, y, angle, size = random.uniform(-1, 1, 4) * (shift, shift, turn, scale)
        return f"translate({x} {y}) rotate({angle}) scale({1 + size})"

    for distance in np.linspace(FARTHEST_START * PAGE, 0, count, endpoint=False):
        values = {name: random.uniform(-1, 1) for name in PARAMETERS}
        text = cartoon_svg(values, jolt(0, 8, 0.08), {part: jolt(3, 10, 0.12) for part in PARTS if loose})
        bearing = random.uniform(0, 2 * np.pi)
        novels.append(
            Novel(
                parse_drawing(text.encode()), values, distance * np.array([np.cos(bearing), np.sin(bearing)])
            )
        )
    return novels


def timed_trials(
    model: ObjectModel,
    cases: list[tuple[np.ndarray, np.ndarray, np.ndarray]],
    method: str = "lm",
    levels: int = LEVELS,
) -> Trials:
    """Match each (image, start, true points)."""
    matches, errors, seconds = [], [], []
    for image, start, truth in cases:
        began = time.process_time()
        matches.append(match(model, image, start, method=method, levels=levels))
        points = matches[-1].points
        seconds.append(time.process_time() - began)
        errors.append(np.linalg.norm(points - truth, axis=1).mean())
    return Trials(matches, np.array(errors), float(np.median(seconds)))


def match_novels(model: ObjectModel, novels: list[Novel], method: str = "lm", levels: int = LEVELS) -> Trials:
    """Each start is the base shape, with all weights zero."""
    cases = [
        (n.drawing.image, usual_start(model, n.drawing.image) + n.offset, n.drawing.points) for n in novels
    ]
    return timed_trials(model, cases, method, levels)


def label_error(novels: list[Novel], trials: Trials) -> float:
    """RMS error of the parameters that are read from the matches (5.1). They run from -1 to 1."""
    pairs = zip(novels, trials.matches, strict=True)
    return float(
        np.sqrt(
            np.mean([(n.values[name] - value) ** 2 for n, fit in pairs for name, value in fit.labels.items()])
        )
    )
