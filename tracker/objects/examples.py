"""The prototypes that a model is built from, and reading them from a folder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import ProtoposeError
from tracker.objects.drawings import Drawing, read_drawing
from tracker.objects.tables import LANDMARK_SUFFIXES, read_labels, read_landmarks
from tracker.support.pictures import MAX_SIDE, picture_size

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp")
LABELS_FILE = "labels.csv"
MAX_PROTOTYPES = 1000

Parts = Mapping[str, Sequence[int]]  # each component's points; "eyes/left" lies within "eyes"


@dataclass(frozen=True, eq=False)
class Prototype:
    """One example of an object: its picture, its landmarks and any labels."""

    name: str
    image: np.ndarray  # uint8, grey or BGR
    points: np.ndarray  # (n, 2) pixels; NaN for the parts that a prototype of only some parts lacks
    labels: Mapping[str, float] = field(default_factory=dict)


def read_image(path: Path | str) -> np.ndarray:
    """A picture or an SVG drawing as grey levels (uint8). What is transparent becomes white."""
    path = Path(path)
    if path.suffix.lower() == ".svg":
        return read_drawing(path).image
    check_area(str(path), *picture_size(path))
    try:
        data = np.fromfile(path, np.uint8)
        grey = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)
    except OSError as error:
        raise ProtoposeError(f"Cannot read {path}: {error.strerror or error}.") from error
    except cv2.error:
        grey = None
    if grey is None:
        raise ProtoposeError(f"{path} is damaged, or is not an image.")
    if path.suffix.lower() in (".png", ".webp", ".tif", ".tiff"):
        whole = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
        if whole is not None and whole.shape == (*grey.shape, 4):
            opaque = {"uint8": 255, "uint16": 65535}.get(whole.dtype.name, 1)
            opacity = cv2.extractChannel(whole, 3)
            return 255 - cv2.multiply(255 - grey, opacity, scale=1 / opaque, dtype=cv2.CV_8U)
    return grey


def check_area(name: str, width: int, height: int) -> None:
    if width * height > MAX_SIDE**2:
        raise ProtoposeError(
            f"{name} is {width} x {height}, over the limit of {MAX_SIDE} x {MAX_SIDE} pixels in all."
        )


def files_of(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """The folder's visible files with these suffixes in any letter case, apart from the labels."""
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in suffixes)
    except OSError as error:
        raise ProtoposeError(f"Cannot read the folder {folder}: {error.strerror or error}.") from error
    return [path for path in paths if not path.name.startswith(".") and path.name.lower() != LABELS_FILE]


def read_photographs(folder: Path) -> Iterator[Prototype]:
    """Each image with the landmarks that lie beside it, one at a time, as they may be large."""
    images, landmarks = files_of(folder, IMAGE_SUFFIXES), {}
    for path in files_of(folder, LANDMARK_SUFFIXES):
        # Both face.pts and face.jpg.pts belong to face.jpg. A .pts sorts after a .csv, and so prevails.
        landmarks[_bare(path.stem)] = path
    if not images:
        raise ProtoposeError(f"{folder} holds no SVG drawings, and no images with landmarks.")
    for image in images:
        if _bare(image.name) not in landmarks:
            raise ProtoposeError(f"{image} has no landmarks: there is no {image.stem}.pts or .csv beside it.")
    for orphan in sorted(set(landmarks) - {_bare(image.name) for image in images}):
        if landmarks[orphan].suffix.lower() == ".pts":
            raise ProtoposeError(f"{landmarks[orphan]} has no image beside it.")
    prototypes = (
        Prototype(path.stem, read_image(path), read_landmarks(landmarks[_bare(path.name)])) for path in images
    )
    return _labelled(prototypes, images)


def read_views(folder: Path) -> list[np.ndarray]:
    """The points (n, 2) of each landmark file. No images are needed."""
    paths = files_of(folder, LANDMARK_SUFFIXES)
    _check_count(paths)
    views = [read_landmarks(path) for path in paths]
    for path, view in zip(paths, views, strict=True):
        if len(view) != len(views[0]):
            raise ProtoposeError(f"{path} has {len(view)} points, but {paths[0].name} has {len(views[0])}.")
    return views


def read_drawings(folder: Path) -> tuple[Iterator[Prototype], Parts]:
    """The SVG files as prototypes, and their groups as parts. A file may hold only some of the groups."""
    paths = files_of(folder, (".svg",))
    _check_count(paths)
    outlines = [replace(read_drawing(path), image=np.empty(0)) for path in paths]
    base, fullest = max(zip(paths, outlines, strict=True), key=lambda pair: len(pair[1].paths))
    owners = np.repeat(fullest.groups, [len(line) for line in fullest.paths])
    parts = {name: np.flatnonzero(owners == name).tolist() for name in fullest.groups if name}
    points = [_in_order(outline, fullest, path, base) for path, outline in zip(paths, outlines, strict=True)]
    prototypes = (
        Prototype(path.stem, read_image(path), own) for path, own in zip(paths, points, strict=True)
    )
    return _labelled(prototypes, paths), parts


def _in_order(drawing: Drawing, fullest: Drawing, path: Path, base: Path) -> np.ndarray:
    """A drawing's points in the order of the fullest's: by group if their names agree, else as drawn."""
    by_group = set(drawing.groups) <= set(fullest.groups)
    own, wanted = (np.array(d.groups if by_group else [""] * len(d.groups)) for d in (drawing, fullest))
    lines = [np.full_like(line, np.nan) for line in fullest.paths]
    for group in dict.fromkeys(own):
        where = f" in the group '{group}'" if group else ""
        sources, targets = np.flatnonzero(own == group), np.flatnonzero(wanted == group)
        if len(sources) != len(targets):
            raise ProtoposeError(
                f"{path} has {len(sources)} paths{where}, but {base.name} has {len(targets)}."
            )
        for number, (source, target) in enumerate(zip(sources, targets, strict=True), 1):
            if len(drawing.paths[source]) != len(lines[target]):
                raise ProtoposeError(f"{path}: path {number}{where} has not as many nodes as in {base.name}.")
            lines[target] = drawing.paths[source]
    return np.vstack(lines)


def _labelled(prototypes: Iterable[Prototype], paths: list[Path]) -> Iterator[Prototype]:
    _check_count(paths)
    tables = [path for path in paths[0].parent.iterdir() if path.name.lower() == LABELS_FILE]
    labels = {_bare(name): row for table in tables for name, row in read_labels(table).items()}
    for unknown in sorted(set(labels) - {_bare(path.name) for path in paths}):
        raise ProtoposeError(f"{tables[0]} labels '{unknown}', but there is no such prototype.")
    return (replace(prototype, labels=labels.get(_bare(prototype.name), {})) for prototype in prototypes)


def _check_count(paths: list[Path]) -> None:
    if not paths:
        raise ProtoposeError("The folder holds no prototypes.")
    if len(paths) > MAX_PROTOTYPES:
        raise ProtoposeError(
            f"{paths[0].parent} holds {len(paths)} prototypes, over the limit of {MAX_PROTOTYPES}."
        )


def _bare(name: str) -> str:
    stem, dot, suffix = name.lower().rpartition(".")
    return stem if dot + suffix in (*IMAGE_SUFFIXES, ".svg") else name.lower()
