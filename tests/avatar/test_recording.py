import gzip
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker import Pose, ProtoposeError, Result
from tracker.avatar.recording import WeightsRecording, WeightsWriter
from tracker.demo.clip import CHANNELS, DEMO


def record(path, results):
    with WeightsWriter(path) as writer:
        for result in results:
            writer.write(result)
    return path


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.booleans(), min_size=1, max_size=20).filter(any), st.integers(0, 99))
def test_frames_come_back_to_within_a_step(seen, seed):
    random = np.random.default_rng(seed)
    results = [
        Result(
            n,
            1e6 + time,
            1.0,
            Pose(*random.uniform(-180, 180, 6)),
            {"jawOpen": random.random()},
            None,
            random.uniform(-2, 2, 14),
        )
        for n, time in enumerate(np.cumsum(random.uniform(0.001, 100, len(seen))))
    ]
    results = [
        x if face else replace(x, pose=None, weights=None) for x, face in zip(results, seen, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        played = list(WeightsRecording(record(Path(folder) / "talk.ppw", results)))
    for before, after in zip(results, played, strict=True):
        assert after.state == before.state
        assert after.time == pytest.approx(before.time - results[0].time, abs=6e-4)
        if before.pose:
            assert after.pose == pytest.approx(before.pose, abs=0.0101)
            assert after.weights == pytest.approx(before.weights, abs=0.0101)
            assert after.channels == pytest.approx(before.channels, abs=0.0101)


def test_even_noise_takes_under_100_bytes_a_frame(tmp_path):
    random = np.random.default_rng(0)
    noise = (
        Result(
            n,
            n / 30,
            1.0,
            Pose(*random.normal(0, 50, 6)),
            {x: random.random() for x in CHANNELS},
            None,
            random.normal(size=30),
        )
        for n in range(100)
    )
    assert record(tmp_path / "noise.ppw", noise).stat().st_size < 100 * 100


def test_a_recording_that_was_never_closed_plays_to_its_last_flush(tmp_path):
    with WeightsWriter(tmp_path / "live.ppw") as writer:
        for result in DEMO.results():
            writer.write(result)
        (tmp_path / "crashed.ppw").write_bytes((tmp_path / "live.ppw").read_bytes())
    recording = WeightsRecording(tmp_path / "crashed.ppw")
    assert len(list(recording)) >= len(DEMO) - 61
    assert "cut short" in recording.problem
    assert recording.size == DEMO.size


def test_no_face_leaves_an_older_file_alone(tmp_path):
    (tmp_path / "talk.ppw").write_text("older")
    assert record(tmp_path / "talk.ppw", [Result(0, 0.0, 0.0, None, {})]).read_text() == "older"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (b"frame,time", "damaged"),
        (gzip.compress(b"[1]\n"), "damaged"),
        (gzip.compress(b'{"format":"Protopose weights","version":2}\n'), "newer"),
    ],
    ids=["empty", "text", "other", "newer"],
)
def test_other_files_are_refused(tmp_path, data, cause):
    (tmp_path / "talk.ppw").write_bytes(data)
    with pytest.raises(ProtoposeError, match=cause):
        WeightsRecording(tmp_path / "talk.ppw")
