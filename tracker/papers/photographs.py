"""Jones and Poggio's model on photographs (4.2): unseen people of the IMM Face Database."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracker.errors import ProtoposeError
from tracker.ispm.fsm import aligned
from tracker.objects.examples import Prototype, read_photographs
from tracker.objects.model import ObjectModel
from tracker.papers.cartoons import Trials, timed_trials

DISPLACEMENT = 0.05  # of the longer side of the landmarks' box
_POINTS = 58
_OUTER_EYE_CORNERS = [13, 21]
_FOLDS = 4
_BEARINGS = np.radians([45, 135, 225, 315])


@dataclass(frozen=True)
class Fold:
    """The results of one fold of the cross-validation.

    Errors are mean distances between corresponding points, over the span of the outer eye corners.
    """

    trials: Trials
    before: np.ndarray
    after: np.ndarray


def read_people(folder: Path) -> list[list[Prototype]]:
    """The photographs of each person. A name such as 07-3m starts with its person's number."""
    people: dict[str, list[Prototype]] = {}
    for photograph in read_photographs(folder):
        if len(photograph.points) != _POINTS:
            raise ProtoposeError(
                f"'{photograph.name}' has {len(photograph.points)} points, not IMM's {_POINTS}."
            )
        people.setdefault(photograph.name.split("-")[0], []).append(photograph)
    if len(people) < _FOLDS:
        raise ProtoposeError(f"{folder} shows {len(people)} people, and the experiment needs {_FOLDS}.")
    return list(people.values())


def run_fold(people: list[list[Prototype]], fold: int = _FOLDS - 1, method: str = "lm") -> Fold:
    """Train on three quarters of the people and match the rest, from four starts a photograph.

    A start is the mean shape, laid on the true landmarks by a similarity and then displaced.
    """
    held_out = np.array_split(np.arange(len(people)), _FOLDS)[fold]
    model = ObjectModel.build(
        photo for index, person in enumerate(people) if index not in held_out for photo in person
    )
    cases = []
    for photo in (photo for index in held_out for photo in people[index]):
        offsets = (
            DISPLACEMENT
            * np.ptp(photo.points, axis=0).max()
            * np.column_stack([np.cos(_BEARINGS), np.sin(_BEARINGS)])
        )
        cases += [
            (photo.image, aligned(model.page, photo.points) + offset, photo.points) for offset in offsets
        ]
    trials = timed_trials(model, cases, method)
    spans = np.array([np.linalg.norm(np.subtract(*truth[_OUTER_EYE_CORNERS])) for _, _, truth in cases])
    before = np.array([np.linalg.norm(start - truth, axis=1).mean() for _, start, truth in cases])
    return Fold(trials, before / spans, trials.errors / spans)


def run_folds(people: list[list[Prototype]]) -> list[Fold]:
    return [run_fold(people, fold) for fold in range(_FOLDS)]
