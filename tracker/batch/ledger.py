"""The folder of tracks: which file belongs to which recording, and whether it can be trusted.

Each track has a receipt in `.protopose/`. A track is written in a run's work folder there, and moved to
its name only when whole.
"""

import hashlib
import json
import os
import shutil
import time
import unicodedata
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Self

from tracker import __version__
from tracker.batch.finding import Recording
from tracker.batch.job import Report, Stamp, digest
from tracker.errors import ProtoposeError, cannot_write
from tracker.run.about import About, file_digest, model_digests, profile_digests
from tracker.run.options import RunOptions

FORMAT = 1
_RECORDS = ".protopose"
_ABANDONED_SECONDS = 3600  # a running batch touches its work folder several times a second
_LONGEST_STEM = 200  # bytes


@dataclass
class Receipt:
    """The record of how a track was made. One with only a source and a track reserves the name."""

    source: str  # from the folder of tracks, so that the two can be moved together
    track: str
    format: int = FORMAT
    options: dict[str, Any] = field(default_factory=dict)
    source_stamp: str = ""
    source_digest: str = ""
    track_digest: str = ""
    frames: int = 0
    tracked: int = 0
    remark: str | None = None
    about: About = field(default_factory=dict)

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(_folded(self.track))).hexdigest()[:24]


class Ledger:
    """The receipts of one output folder, with this run's work folder in it."""

    def __init__(self, folder: Path, options: RunOptions) -> None:
        self.folder, self._records = folder, folder / _RECORDS
        self.work_folder = self._records / f"work-{uuid.uuid4().hex[:12]}"
        self._options = options.recipe() | {
            "profile": _profiles_recipe(options),
            "models": model_digests(),
            "version": __version__,
        }
        try:
            self.work_folder.mkdir(parents=True)
        except OSError as error:
            raise cannot_write(folder, error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        shutil.rmtree(self.work_folder, ignore_errors=True)

    def receipts(self, recordings: Sequence[Recording]) -> list[Receipt]:
        """One for each recording: the one it has, or a new one for a name that nothing else has."""
        known = {receipt.source: receipt for receipt in _read_receipts(self.folder)}
        stems = Counter(_folded(_stem(recording)) for recording in recordings)
        receipts = []
        for recording in recordings:
            source = self._name_of(recording.path)
            names = _names(recording, shares_stem=stems[_folded(_stem(recording))] > 1)
            receipts.append(known.get(source) or self._reserve(source, names))
        self._clear_work_folders({receipt.key for receipt in receipts})
        return receipts

    def is_done(self, receipt: Receipt, source: Path, stamp: Stamp) -> bool:
        track = self.folder / receipt.track
        if receipt.options != self._options or not track.is_file() or digest(track) != receipt.track_digest:
            return False
        # It may only have been copied or touched. On Windows, where st_ctime is the date of creation,
        # a program that keeps a file's dates can change it and leave its stamp as it was.
        if receipt.source_stamp != stamp.mark or os.name == "nt":
            if digest(source) != receipt.source_digest:
                return False
            receipt.source_stamp = stamp.mark
            self._write(receipt)
        return True

    def accept(self, receipt: Receipt, stamp: Stamp, report: Report) -> None:
        """Store the receipt and then the track. After a crash between the two, the track is made again."""
        draft, track = self.work_folder / report.draft, self.folder / receipt.track
        receipt.options, receipt.track_digest = self._options, digest(draft)
        receipt.source_stamp, receipt.source_digest = stamp.mark, report.source_digest
        receipt.frames, receipt.tracked, receipt.remark = report.frames, report.tracked, report.remark
        receipt.about = report.about | {"source": receipt.source, "track_sha256": file_digest(draft)}
        self._write(receipt)
        try:
            track.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(track)
        except OSError as error:
            raise cannot_write(track, error) from error

    def _name_of(self, source: Path) -> str:
        real = os.path.realpath(source)
        with suppress(ValueError):  # another drive
            real = os.path.relpath(real, os.path.realpath(self.folder))
        return Path(real).as_posix()

    def _reserve(self, source: str, names: Iterator[str]) -> Receipt:
        while True:
            receipt = Receipt(source, next(names))
            if os.path.lexists(self.folder / receipt.track):
                continue
            try:
                with (self._records / f"{receipt.key}.json").open("x") as file:  # another run may want it too
                    json.dump(asdict(receipt), file)
            except FileExistsError:
                continue
            except OSError as error:
                raise cannot_write(self.folder, error) from error
            return receipt

    def _write(self, receipt: Receipt) -> None:
        draft = self.work_folder / f"{receipt.key}.json"
        try:
            with draft.open("w") as file:
                json.dump(asdict(receipt), file, indent=1)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._records / draft.name)
        except OSError as error:
            raise cannot_write(self.folder / receipt.track, error) from error

    def _clear_work_folders(self, keys: set[str]) -> None:
        """Remove what killed runs left behind, but not the work of a run on other recordings."""
        for work_folder in self._records.glob("work-*"):
            with suppress(OSError):
                abandoned = time.time() - work_folder.stat().st_mtime > _ABANDONED_SECONDS
                if abandoned or any(path.name.partition(".")[0] in keys for path in work_folder.iterdir()):
                    shutil.rmtree(work_folder)


def _profiles_recipe(options: RunOptions) -> object:
    """A lone profile's name does not matter. In a folder, the names say who was recognised."""
    digests = profile_digests(options) or {}
    return digests if len(digests) > 1 else list(digests.values())


def batch_records(folder: Path) -> Iterator[tuple[About, str]]:
    """The records of the batches that were written to this folder, each with its track's path."""
    for receipt in _read_receipts(folder):
        if receipt.track_digest:
            # The first release's receipts hold the version among the options, and no more.
            about = {"protopose": receipt.options.get("version"), "options": receipt.options}
            yield receipt.about or about, str(folder / receipt.track)


def _read_receipts(folder: Path) -> Iterator[Receipt]:
    for path in (folder / _RECORDS).glob("*.json"):
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise ProtoposeError(f"{folder} was written by a newer Protopose. Upgrade.")
            receipt = Receipt(**fields)
            track = Path(receipt.track)
            if receipt.key == path.stem and not track.is_absolute() and ".." not in track.parts:
                yield receipt
        except (OSError, ValueError, TypeError, KeyError):
            continue  # its track is then taken for the user's own file, which is left alone


def _folded(name: str) -> str:
    """Names that some file system would take for the same give the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _stem(recording: Recording) -> str:
    place = recording.place
    is_folder = os.path.isdir(recording.path)  # noqa: PTH112 (Path.is_dir raises if it may not look)
    return (place if is_folder else place.parent / place.stem).as_posix()


def _names(recording: Recording, *, shares_stem: bool) -> Iterator[str]:
    """take.csv, or take.mp4.csv beside a take.mov; then take-2.csv, take-3.csv and so on."""

    def fitted(name: str) -> str:
        folder, slash, last = name.rpartition("/")
        return folder + slash + os.fsencode(last)[:_LONGEST_STEM].decode(errors="ignore")

    stem = fitted(_stem(recording))
    yield f"{fitted(recording.place.as_posix()) if shares_stem else stem}.csv"
    yield from (f"{stem}-{number}.csv" for number in count(2))
