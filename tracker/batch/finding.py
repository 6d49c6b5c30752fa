"""From the files and folders that the user gave to a list of recordings."""

import os
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tracker.sources.kinds import IMAGE_SUFFIXES, VIDEO_SUFFIXES, natural_order, typed_path


class Recording(NamedTuple):
    """A recording that was found, with its place among the others."""

    path: Path  # a video, a photograph or a folder of images, as the user would write it
    place: Path  # the same, below the folder that holds all that was given


def find_recordings(texts: Sequence[str], skip: Path | None = None) -> list[Recording]:
    """Each recording once, however it is spelled. Folders are searched all the way down, except `skip`.

    Whatever is named, or cannot be searched, is listed even if it is no recording, so that it is reported.
    """
    given = [typed_path(text) for text in texts]
    found: dict[str, Path] = {}
    searched = {os.path.realpath(skip)} - set(map(os.path.realpath, given)) if skip else set()
    tops = []
    for path in given:
        inside = list(_search(path, searched)) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not inside and not any(Path(os.path.realpath(path)) in Path(real).parents for real in found):
            inside = [path]
        tops.append(_absolute(path).parent if path in inside else _absolute(path))
        for each in inside:
            found.setdefault(os.path.realpath(each), each)
    levels = zip(*(top.parts[1:] for top in tops), strict=False)  # below the drive
    depth = 1 + len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [Recording(path, Path(*_absolute(path).parts[depth:])) for path in found.values()]


def _absolute(path: Path) -> Path:
    """Without `..`, but with links as they are: their names are the ones that the user knows."""
    return Path(os.path.normpath(path.absolute()))


def _search(folder: Path, searched: set[str]) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in searched:
        return
    searched.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = [(Path(e.path), e.is_dir()) for e in listing if not e.name.startswith((".", "@eaDir"))]
    except OSError:
        yield folder
        return
    files = [path for path, is_folder in entries if not is_folder]
    videos = sorted((path for path in files if path.suffix.lower() in VIDEO_SUFFIXES), key=natural_order)
    images = sum(path.suffix.lower() in IMAGE_SUFFIXES for path in files)
    folders = sorted((path for path, is_folder in entries if is_folder), key=natural_order)
    below = [path for inner in folders for path in _search(inner, searched)]
    # A few pictures among videos are thumbnails or plots, and a lone one above other recordings is a cover.
    if images > 3 * len(videos) + bool(below):
        yield folder
    yield from videos
    yield from below
