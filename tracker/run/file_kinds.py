"""The kinds of file that commands write: what each may be called, and how one is recognised."""

import gzip
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tracker.sources.kinds import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from tracker.support.pictures import MADE_BY

DEMO_VIDEO = Path("protopose-demo.mp4")
_OTHERS = (
    "csv tsv txt json jsonl xls xlsx ods parquet npy npz ppw pts svg pdf gif md toml py doc docx zip vrm"
)
# Names that promise some format, and so are wrong for a folder or for a kind whose name is otherwise free.
FORMAT_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES | {f".{name}" for name in _OTHERS.split()}
_SEARCHED_BYTES = 2**16


class FileKind(NamedTuple):
    """One kind of output file."""

    name: str  # with its article, for messages
    suffixes: tuple[str, ...]
    recognises: Callable[[Path], bool]  # whether an existing file is of this kind
    streams: bool = False  # whether it can also go to a pipe or a device
    free_name: bool = False  # whether any suffix will do that is not another format's

    def allows_name(self, path: Path) -> bool:
        suffix = path.suffix.lower()
        return suffix in self.suffixes or (self.free_name and suffix not in FORMAT_SUFFIXES)


def _ends(path: Path) -> tuple[bytes, bytes]:
    with path.open("rb") as file:
        head = file.read(_SEARCHED_BYTES)
        file.seek(max(path.stat().st_size - _SEARCHED_BYTES, 0))
        return head, file.read(_SEARCHED_BYTES)


def _starts_with(pattern: bytes) -> Callable[[Path], bool]:
    return lambda path: re.match(pattern, _ends(path)[0], re.DOTALL) is not None


def _mentions(maker: str) -> Callable[[Path], bool]:
    """Formats keep their metadata near one end or the other."""
    return lambda path: any(maker.encode() in end for end in _ends(path))


def _archive_of(kind: str) -> Callable[[Path], bool]:
    def recognises(path: Path) -> bool:
        from tracker.support.archive import archive_kind

        return archive_kind(path) == kind

    return recognises


def _is_our_video(path: Path) -> bool:
    return path.name == DEMO_VIDEO.name or _mentions(MADE_BY)(path)


def _is_weights(path: Path) -> bool:
    from tracker.avatar.recording import MARK

    try:
        with gzip.open(path) as file:
            return MARK.encode() in file.read(64)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


def _is_chessboard(path: Path) -> bool:
    from tracker.calibration.chessboard import board_svg

    return _ends(path)[0] == board_svg()


# OpenFace's own output has more columns than ours in its layout, and is not ours to replace.
_TRACK_HEADER = (
    rb"\W*frame\W+(time\W+state\W+confidence\W|face_id\W[^\n]*success\W+pose_Tx(?![^\n]*(AU|p_scale)))"
)

TRACK = FileKind("a track", (".csv",), _starts_with(_TRACK_HEADER), streams=True)
EVENTS = FileKind("a table of events", (".csv",), _starts_with(rb"\W*recording\W+face\W+event\W"), True)
SUMMARY = FileKind("a summary", (".csv",), _starts_with(rb"\W*recording\W+face\W+seconds\W"), True)
MOUSE_EVENTS = FileKind("a list of mouse events", (".csv",), _starts_with(rb"\W*time\W+event\W+x\W"), True)
VIDEO = FileKind("a video made by Protopose", (".mp4", ".m4v", ".mov", ".mkv", ".webm"), _is_our_video)
WEIGHTS = FileKind("a recording of weights", (".ppw",), _is_weights)
PROFILE = FileKind("a profile", (".npz",), _archive_of("profile"), free_name=True)
OBJECT_MODEL = FileKind("an object model", (".npz",), _archive_of("object model"))
LANDMARKS = FileKind("a file of landmarks", (".pts", ".csv"), _starts_with(rb"\W*(version:|x\W+y\W*\n)"))
PICTURE = FileKind("a picture made by Protopose", (".png", ".jpg", ".jpeg"), _mentions(MADE_BY))
FLOW = FileKind(
    "a flow field", (".npy",), _starts_with(rb"\x93NUMPY.{4}\{'descr': '<f4'[^(]*\(\d+, \d+, 2\)")
)
PLOT = FileKind("a plot", (".png", ".svg", ".pdf"), _mentions("matplotlib.org"))
CHESSBOARD = FileKind("a chessboard", (".svg",), _is_chessboard)
REPORT = FileKind("a table of the papers' results", (".md",), _starts_with(rb"### Cartoon faces: "))
