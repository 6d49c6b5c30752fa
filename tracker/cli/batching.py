"""`protopose track` on many recordings: what the terminal shows, and the account at the end."""

import time
from collections.abc import Sequence
from contextlib import closing, nullcontext
from pathlib import Path

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from tracker.batch.batch import Batch, Item
from tracker.batch.finding import Recording
from tracker.batch.ledger import Ledger
from tracker.batch.pools import DaskPool, LocalPool, usable_cores
from tracker.cli.terminal import console, counted, tell
from tracker.run.options import RunOptions

_QUIET_SECONDS = 30  # the longest that a log goes without a line


def track_batch(
    recordings: Sequence[Recording],
    folder: Path,
    options: RunOptions,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    started = time.perf_counter()
    with Ledger(folder, options) as ledger:
        batch = Batch(recordings, options, ledger)
        before = sum(item.done for item in batch.items)
        try:
            if batch.due:
                _check_profile(options)
                _work(batch, jobs, scheduler, before)
        except (KeyboardInterrupt, SystemExit):
            done = sum(item.done for item in batch.items)
            tell(f"Stopped with {done} of {len(batch.items)} done. The same command carries on from here.")
            raise
    made = [item.receipt.frames for item in batch.due if item.done]
    failed = [item for item in batch.items if item.error]
    seconds = time.perf_counter() - started
    tell(
        f"Tracked {counted(len(made), 'recording')} into {folder}"
        + (f": {counted(sum(made), 'frame')} in {seconds:.1f} s." if made else ".")
        + (f" Skipped {before} already done." if before else "")
    )
    if remarks := [item.receipt.remark for item in batch.items if item.done and item.receipt.remark]:
        tell("\n  ".join([f"Check {counted(len(remarks), 'track')}:", *remarks]))
    if failed:
        tell("\n  ".join([f"{len(failed)} failed:", *(_failure(item, folder) for item in failed)]))
        raise typer.Exit(1)


def _check_profile(options: RunOptions) -> None:
    """Refuse a bad profile once, rather than once for each recording."""
    if options.profile:
        from tracker.face.profile import load_profiles
        from tracker.support.first_run import announcing_compilation

        with announcing_compilation(tell):
            load_profiles(options.profile)


def _work(batch: Batch, jobs: int | None, scheduler: str | None, before: int) -> None:
    workers = min(jobs or usable_cores(), len(batch.due))
    pool = DaskPool(scheduler, tell) if scheduler else LocalPool(workers)
    tell(
        f"Tracking {counted(len(batch.due), 'recording')} on {scheduler or counted(workers, 'core')}"
        + (f"; {before} already done." if before else ".")
    )
    total, finished, ended, spoke = sum(item.stamp.size + 1 for item in batch.due), 0, 0, time.monotonic()
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, console=console, transient=True, auto_refresh=False)
    task = bar.add_task("", total=total)
    with closing(pool), bar if console.is_terminal else nullcontext():
        for item in batch.run(pool, tell):
            if item is not None:
                finished, ended, spoke = finished + item.stamp.size + 1, ended + 1, time.monotonic()
                tell(f"[{ended}/{len(batch.due)}] {_outcome(item)}")
            reached = finished + sum(each.stamp.size * share for each, share in batch.under_way())
            if console.is_terminal:
                reached = max(reached, bar.tasks[0].completed)
                bar.update(task, completed=reached, description=f"{ended} of {len(batch.due)}", refresh=True)
            elif time.monotonic() - spoke > _QUIET_SECONDS:
                spoke = time.monotonic()
                tell(f"{reached / total:.0%} done.")


def _outcome(item: Item) -> str:
    receipt = item.receipt
    if item.error:
        return f"{item.recording.path} failed."
    return (
        f"{item.recording.path} -> {receipt.track}, {receipt.tracked} of {counted(receipt.frames, 'frame')}."
    )


def _failure(item: Item, folder: Path) -> str:
    error, track = str(item.error), folder / item.receipt.track
    named = error if str(item.recording.path) in error else f"{item.recording.path}: {error}"
    return f"{named} {track} is from an earlier run." if track.is_file() else named
