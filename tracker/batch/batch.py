"""One run over many recordings."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue

from tracker.batch.finding import Recording
from tracker.batch.job import Job, Report, Stamp, stamp
from tracker.batch.ledger import Ledger, Receipt
from tracker.batch.pools import Pool
from tracker.errors import ProtoposeError
from tracker.run.options import RunOptions

_POLL_SECONDS = 0.2


@dataclass
class Item:
    """One recording of a batch, and how far it has got."""

    recording: Recording
    receipt: Receipt
    job: Job
    stamp: Stamp = Stamp(0, "")  # noqa: RUF009
    done: bool = False
    error: str | None = None


class Batch:
    """The recordings of one run. On creation it finds which are already done, and which cannot be read."""

    def __init__(self, recordings: Sequence[Recording], options: RunOptions, ledger: Ledger) -> None:
        self._ledger = ledger
        self.items: list[Item] = []
        for each, receipt in zip(recordings, ledger.receipts(recordings), strict=True):
            own = replace(options, source=str(each.path.absolute())).with_full_paths()
            self.items.append(Item(each, receipt, Job(own, receipt.key, ledger.work_folder.absolute())))
        for item in self.items:
            try:
                item.stamp = stamp(item.recording.path)
                item.done = ledger.is_done(item.receipt, item.recording.path, item.stamp)
            except ProtoposeError as error:
                item.error = str(error)
        # Largest first, so that the run does not end with one core on a long recording.
        self.due = sorted((i for i in self.items if not i.done and not i.error), key=lambda i: -i.stamp.size)
        self._by_key = {item.job.key: item for item in self.due}

    def run(self, pool: Pool, tell: Callable[[str], None]) -> Iterator[Item | None]:
        """Yield each due item as it ends, and None several times a second."""
        ended: SimpleQueue[Future[Report]] = SimpleQueue()
        waiting = {pool.submit(item.job): item for item in self.due}
        for future in waiting:
            future.add_done_callback(ended.put)
        told = False
        while waiting:
            try:
                os.utime(self._ledger.work_folder)
            except OSError as error:
                raise ProtoposeError(
                    f"{self._ledger.folder} is gone, or another run has taken over these recordings."
                ) from error
            with suppress(OSError):
                if not told and (message := self.due[0].job.compiling_file.read_text()):
                    told = True
                    tell(message)
            try:
                future = ended.get(timeout=_POLL_SECONDS)
            except Empty:
                yield None
            else:
                yield self._conclude(waiting.pop(future), future)

    def under_way(self) -> list[tuple[Item, float]]:
        """The items that workers have begun, each with the share of it that is done."""
        found = []
        for path in self._ledger.work_folder.glob("*.share"):
            with suppress(OSError, ValueError):  # caught as it is written
                found.append((self._by_key[path.stem], float(path.read_text())))
        return found

    def _conclude(self, item: Item, future: Future[Report]) -> Item:
        def as_given(message: str) -> str:
            draft = re.escape(str(item.job.work_folder / item.job.key)) + r"\.\w+\.part"
            message = re.sub(draft, lambda _: str(self._ledger.folder / item.receipt.track), message)
            return message.replace(str(item.job.source), str(item.recording.path))

        try:
            report = future.result()
            if stamp(item.job.source) != item.stamp:
                raise ProtoposeError(f"{item.job.source} changed while it was tracked.")
            report = report._replace(remark=report.remark and as_given(report.remark))
            self._ledger.accept(item.receipt, item.stamp, report)
            item.done = True
        except ProtoposeError as error:
            item.error = as_given(str(error))
        except Exception as error:  # whatever one recording does, the others go on
            item.error = f"Tracking {item.recording.path} failed: {error!r}"
        with suppress(OSError):
            item.job.progress_file.unlink()
        return item
