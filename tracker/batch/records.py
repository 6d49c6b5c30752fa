"""Finding the record of what made a track, wherever its run left that."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tracker.batch.ledger import batch_records
from tracker.run.about import SUFFIX, About, file_digest, piped_record, read_record


class RecordFinder:
    """A search for the records of tracks, which reads each folder's only once."""

    def __init__(self) -> None:
        self._in_folder = cache(_records_in)

    def find(self, track: Path) -> tuple[About | None, bool]:
        """The track's record, and True. If the track has changed, the record under its name, and False."""
        digest, namesake = file_digest(track), None
        for record, same_name in self._candidates(track, digest):
            if record.get("track_sha256") == digest:
                return record, True
            namesake = namesake or (record if same_name else None)
        return namesake, False

    def is_of_photographs(self, track: Path) -> bool:
        """Whether its rows are of unrelated photographs. A pipe can be read only once, so is not tried."""
        options = (self.find(track)[0] or {}).get("options") if os.path.isfile(track) else None  # noqa: PTH113
        return isinstance(options, dict) and options.get("unrelated_photographs") is True

    def _candidates(self, track: Path, digest: str) -> Iterator[tuple[About, bool]]:
        for path, same_name in ((track.with_suffix(SUFFIX), True), (piped_record(digest), False)):
            if record := read_record(path):
                yield record, same_name
        real = Path(os.path.realpath(track))
        for folder in real.parents:
            for record, named in self._in_folder(folder, folder == real.parent):
                yield record, named == str(real)


def _records_in(folder: Path, with_singles: bool) -> list[tuple[About, str]]:
    """A batch's records with their tracks' paths, and those of single tracks, which may have been renamed."""
    singles = map(read_record, folder.glob(f"*{SUFFIX}")) if with_singles else ()
    return [(record, "") for record in singles if record] + list(batch_records(folder))
