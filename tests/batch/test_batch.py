import os
import shutil
import signal
import sys
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import pytest
from rigs import no_such_file, numbered, spawn, wait_until, write_video

from tracker.batch.pools import run_job
from tracker.cli import batching

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /proc")


class InlinePool:
    """Runs the real worker in this process, which saves loading the tracker each time."""

    def __init__(self, workers):
        pass

    def submit(self, job):
        future = Future()
        try:
            future.set_result(run_job(job))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self):
        pass


@pytest.fixture
def inline(monkeypatch):
    monkeypatch.setattr(batching, "LocalPool", InlinePool)


@pytest.fixture
def study(tmp_path, monkeypatch, demo_clip):
    """Two short recordings of one name, in the working folder."""
    monkeypatch.chdir(tmp_path)
    for name, start in (("p1", 0), ("p 2%", 30)):
        (tmp_path / "study" / name).mkdir(parents=True)
        write_video(tmp_path / "study" / name / "také.mp4", (demo_clip[start + n].frame for n in range(6)))
    return Path("study")


@pytest.fixture
def long_study(tmp_path, monkeypatch, calibration_video):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    for name in "abc":
        shutil.copy(calibration_video, f"study/{name}.mp4")
    return Path("study")


def tracks(folder="out"):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in Path(folder).rglob("*.csv")}


def drafts():
    return list(Path("out").glob(".protopose/work-*/*.part"))


def descendants(process):
    for listing in Path(f"/proc/{process}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            yield child
            yield from descendants(child)


def writer_of_a_draft():
    """The id of a process of ours that is midway through a track."""
    wanted = {path.absolute() for path in drafts()}
    with suppress(OSError):
        for process in descendants(os.getpid()) if wanted else ():
            if wanted & {link.readlink() for link in Path(f"/proc/{process}/fd").iterdir()}:
                return process
    return None


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_real_workers_give_what_single_runs_do_and_go_on_past_bad_files(protopose, study):
    (study / "junk.mp4").write_bytes(bytes(range(256)) * 400)
    write_video(study / "room.mkv", numbered(4))
    outcome = protopose("track", study, "gone.mp4", "--out", "out", "--jobs", 2, "--landmarks", "--fov", 50)
    assert outcome.code == 1 and "on 2 cores" in outcome.err and "[4/4]" in outcome.err
    remarks, failures = outcome.err.split("Check 1 track:")[1].split("2 failed:")
    assert "No face" in remarks and "room.mkv" in remarks
    assert "junk.mp4: it is not a video" in failures and f"gone.mp4: {no_such_file()}" in failures
    found = tracks()
    assert set(found) == {"study/p1/také.csv", "study/p 2%/také.csv", "study/room.csv"}
    for name in ("p1", "p 2%"):
        alone = protopose("track", study / name / "také.mp4", "--out", "-", "--landmarks", "--fov", 50)
        assert found[f"study/{name}/také.csv"] == alone.out


def test_finished_work_is_not_redone_even_when_touched_or_moved(protopose, study, inline, tmp_path_factory):
    assert "Tracked 2 recordings" in protopose("track", study, "--out", "out").err
    written = Path("out/p1/také.csv").stat().st_mtime_ns
    (study / "p1/také.mp4").touch()
    assert "Skipped 2" in protopose("track", study, "--out", "out").err
    assert Path("out/p1/také.csv").stat().st_mtime_ns == written
    moved = shutil.copytree(Path.cwd(), tmp_path_factory.mktemp("elsewhere") / "copy")
    assert "Skipped 2" in protopose("track", moved / "study", "--out", moved / "out").err


@pytest.mark.parametrize("harm", ["cut", "delete", "edit"])
def test_a_track_that_is_not_as_it_was_written_is_made_again(protopose, study, inline, harm):
    protopose("track", study, "--out", "out")
    whole, path = tracks(), Path("out/p1/také.csv")
    text = path.read_text()
    path.unlink()
    if harm != "delete":
        path.write_text(text.replace("1", "2") if harm == "edit" else "".join(text.splitlines(True)[:3]))
    assert "Skipped 1" in protopose("track", study, "--out", "out").err and tracks() == whole


def test_a_changed_recording_is_tracked_again_even_with_its_old_size_and_date(protopose, study, inline):
    first, second = study / "p1/také.mp4", study / "p 2%/také.mp4"
    size = max(first.stat().st_size, second.stat().st_size)
    for path in (first, second):
        os.truncate(path, size)
    protopose("track", study, "--out", "out")
    status = first.stat()
    first.write_bytes(second.read_bytes())
    os.utime(first, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "Skipped 1" in protopose("track", study, "--out", "out").err
    assert len(set(tracks().values())) == 1


@pytest.mark.parametrize("option", ["--fov 70", "--smoothing 0", "--format openface", "--two-pass"])
def test_work_made_with_other_options_is_not_trusted(protopose, study, inline, option):
    protopose("track", study, "--out", "out")
    assert "Tracked 2" in protopose("track", study, "--out", "out", *option.split()).err
    alone = protopose("track", study / "p1/také.mp4", "--out", "-", *option.split())
    assert tracks()["p1/také.csv"] == alone.out


def test_a_profile_counts_by_its_content(protopose, study, inline, demo_video):
    protopose("calibrate", demo_video, "--profile", "me.npz")
    assert "Tracked 2" in protopose("track", study, "--out", "out", "--profile", "me.npz").err
    protopose("calibrate", demo_video, "--profile", "me.npz", "--fov", 50)
    assert "Tracked 2" in protopose("track", study, "--out", "out", "--profile", "me.npz").err


def test_a_stale_track_is_pointed_out_when_its_recording_fails(protopose, study, inline):
    protopose("track", study, "--out", "out")
    (study / "p1/také.mp4").write_bytes(b"")
    outcome = protopose("track", study, "--out", "out")
    assert outcome.code == 1 and "is empty" in outcome.err and "from an earlier run" in outcome.err


@posix
def test_a_full_disk_fails_the_tracks_that_do_not_fit_and_leaves_none_in_part(
    protopose, study, inline, demo_video
):
    import resource

    shutil.copy(demo_video, study / "long.mp4")
    protopose("track", study / "p1", "--out", "warm")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, limits[1]))
    try:
        outcome = protopose("track", study, "--out", "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.code == 1 and "Cannot write out/long.csv" in outcome.err
    assert set(tracks()) == {"p1/také.csv", "p 2%/také.csv"} and not drafts()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("study", "name a folder"),
        ("study --out one.csv", "name a folder"),
        ("a.mp4 b.mp4 --out -", "name a folder"),
        ("study --out out --video a.mp4", "one source"),
        ("study --out out --fov 400", "400"),
        ("study --out out --rotate 45", "90, 180 or 270"),
        ("study --out out --profile gone.npz", "gone.npz"),
        ("study --out out --format xml", "openface"),
        ("study --out out --target foot", "face or hand"),
        ("--out out/", "camera"),
    ],
)
def test_a_batch_that_cannot_start_says_why_once(protopose, study, arguments, cause):
    outcome = protopose("track", *arguments.split())
    assert outcome.code == 1 and len(outcome.err.splitlines()) == 1 and cause in outcome.err
    assert not tracks(".")


@posix
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_batch_leaves_only_whole_tracks_and_carries_on(protopose, long_study, inline, how):
    (long_study / "c.mp4").unlink()
    with spawn("track", long_study, "--out", "out", "--jobs", 1, start_new_session=True) as process:
        worker = wait_until(lambda: tracks() and writer_of_a_draft(), 180)
        os.killpg(process.pid, signal.SIGINT) if how == "SIGINT" else process.kill()
        errors = process.communicate()[1]
    wait_until(lambda: not is_running(worker))
    assert "Traceback" not in errors and set(tracks()) == {"a.csv"}
    if how == "SIGINT":
        assert process.returncode == 130 and "Stopped with 1 of 2" in errors
    assert "Skipped 1" in protopose("track", long_study, "--out", "out").err
    assert tracks()["b.csv"] == tracks()["a.csv"] and not drafts()


@posix
def test_a_local_worker_that_is_killed_is_replaced(long_study):
    with spawn("track", long_study, "--out", "out", "--jobs", 2) as process:
        os.kill(wait_until(writer_of_a_draft, 180), signal.SIGKILL)
        errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert [len(text.splitlines()) for text in tracks().values()] == [601] * 3 and not drafts()


@posix
def test_a_dask_cluster_finishes_the_job_when_a_worker_is_killed_midway(protopose, long_study):
    distributed = pytest.importorskip("distributed")
    (long_study / "junk.mp4").write_bytes(bytes(range(256)) * 400)
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        spawn("track", long_study, "--out", "out", "--scheduler", cluster.scheduler_address) as process,
    ):
        victim = wait_until(writer_of_a_draft, 180)
        assert victim in [nanny.pid for nanny in cluster.workers.values()]
        time.sleep(0.1)
        os.kill(victim, signal.SIGKILL)
        errors = process.communicate()[1]
    assert process.returncode == 1 and "1 failed:\n  Cannot open study/junk.mp4" in errors
    alone = protopose("track", long_study / "a.mp4", "--out", "-").out
    assert tracks() == dict.fromkeys(["a.csv", "b.csv", "c.csv"], alone) and not drafts()
    (long_study / "junk.mp4").unlink()
    assert "Skipped 3" in protopose("track", long_study, "--out", "out").err


def test_a_scheduler_that_is_not_there_is_one_line(protopose, study, unused_port, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("tracker.batch.pools._CONNECT_SECONDS", 0.2)
    outcome = protopose("track", study, "--out", "out", "--scheduler", f"tcp://127.0.0.1:{unused_port}")
    assert outcome.code == 1 and len(outcome.err.splitlines()) == 1 and "Cannot reach" in outcome.err


def test_without_dask_the_extra_is_named(protopose, study, monkeypatch, unused_port):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = protopose("track", study, "--out", "out", "--scheduler", f"tcp://127.0.0.1:{unused_port}")
    assert outcome.code == 1 and "dask[distributed]" in outcome.err
