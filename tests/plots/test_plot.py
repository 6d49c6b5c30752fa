import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import AHEAD, read_image, results

from tracker import ProtoposeError
from tracker.outputs.rows import CsvFile
from tracker.plots import reading
from tracker.plots.drawing import draw_tracks
from tracker.plots.reading import Track, read_tracks
from tracker.tracking.result import Gaze


def read_track(path):
    (track,) = read_tracks(path)
    return track


def turning(seconds):
    return AHEAD._replace(yaw=40 * seconds - 20, pitch=-12.5, roll=7.25, x=-3.5)


def save(path, layout="protopose"):
    with CsvFile(path, layout) as file:
        for result in results((0.2, None), (1, turning), (0.3, None), (0.5, AHEAD)):
            file.write(replace(result, gaze=result.pose and Gaze(result.pose.yaw + 30, -25.0)))
    return path


def each_line(change):
    return lambda text: "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines()))


RESAVED = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "german": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted commas": each_line(lambda _, line: ",".join(f'"{c.replace(".", ",")}"' for c in line.split(","))),
    "tabs": lambda text: text.replace(",", "\t"),
    "title and footnote": lambda text: (
        f"Trial 2, time of day 9\n,,,\n{text}\n,,,\nRecorded on day 3, indoors\n"
    ),
    "capitals": str.upper,
    "units": lambda text: text.replace("yaw", "Yaw (deg)").replace("\n", "\n,s,,,deg,deg\n", 1),
    "pandas": each_line(lambda number, line: f"{number - 1 if number else ''},{line}"),
    "r": lambda text: re.sub(r"(?<=,)(?=[,\n])", "NA", text),
    "notes": each_line(lambda number, line: line + {0: ",note", 9: ",he laughs"}.get(number, ",")),
    "sorted": lambda text: "\n".join(text.splitlines()[:1] + sorted(text.splitlines()[1:])),
    "typeset minus": lambda text: text.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("change", RESAVED.values(), ids=RESAVED)
def test_a_track_reads_the_same_however_it_was_saved(tmp_path, change):
    path = save(tmp_path / "a.csv")
    path.write_bytes(change(path.read_text()).encode())
    track = read_track(path)
    assert track.time == pytest.approx(np.arange(60) / 30, abs=1e-5) and track.lost.sum() == 15
    assert track.columns["yaw"][6:36] == pytest.approx(40 * np.arange(30) / 30 - 20, abs=1e-3)
    assert len(track.columns) == 10


def test_an_openface_track_reads_as_ours_does(tmp_path):
    ours, theirs = read_track(save(tmp_path / "a.csv")), read_track(save(tmp_path / "b.csv", "openface"))
    assert (ours.lost == theirs.lost).all()
    for name, values in theirs.columns.items():
        assert values == pytest.approx(ours.columns[name], abs=0.06, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("time,yaw\n", "no rows"),
        ("time,yaw\n0,1\n1,#DIV/0!\n", "line 3: yaw is '#DIV/0!'"),
        ("time,yaw\n0,1\n,2\n", "line 3: the time is missing"),
        ("time,yaw\n0,5,1,5\n", "line 2: expected 2 cells"),
        ("time,yaw,Yaw\n0,1,2\n", "two columns"),
        ("time,jawOpen\n0,1\n1,wide\n", "numbers and words"),
        ("frame,time,yaw\n0,0,1\n1,1,1\n0,0,2\n1,1,2\n", "more than one track"),
        ("time,yaw,face\n0,1,0\n1,1,\n", "whole number"),
        ("time,yaw\n0,1\n".encode("utf-16").decode("latin-1"), "UTF-8"),
        ("time,yaw\n" + "0,1\n" * 11, "limit of 10 rows"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(reading, "MAX_ROWS", 10)
    (tmp_path / "a.csv").write_text(text, encoding="latin-1")
    with pytest.raises(ProtoposeError, match=cause):
        read_track(tmp_path / "a.csv")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 400), st.integers(0, 40), st.text('01.,;-e"\n #x', max_size=8))
def test_damage_gives_a_track_or_a_plain_error(tmp_path_factory, start, length, junk):
    path = save(tmp_path_factory.getbasetemp() / "damaged.csv")
    text = path.read_text()
    path.write_text(text[:start] + junk + text[start + length :])
    try:
        assert (np.diff(read_track(path).time) >= 0).all()
    except ProtoposeError as error:
        assert "damaged.csv" in str(error)


def test_the_command_draws_lost_time_in_grey_and_prints_ranges(protopose, tmp_path):
    outcome = protopose("plot", save(tmp_path / "$_{100%.csv"))
    assert "60 frames from 0.00 to 1.97 s, 15 lost" in outcome.out and re.search(r"yaw +-20.00", outcome.out)
    across = read_image(tmp_path / "$_{100%.plot.png", cv2.IMREAD_GRAYSCALE)[70:150, 190:1378]
    grey = np.median(across, axis=0) < 230
    assert grey.mean() == pytest.approx(0.25, abs=0.02) and grey[10] and not grey[400]


def test_columns_and_times_can_be_chosen(protopose, tmp_path):
    path, out = save(tmp_path / "a.csv"), tmp_path / "a.svg"
    shown = protopose("plot", path, "--columns", "YAW, jawopen", "--start", 1.5, "--out", out).out
    assert shown.startswith("15 frames") and "jawOpen" in out.read_text() and "pitch" not in out.read_text()
    assert "It has: confidence, yaw" in protopose("plot", path, "--columns", "nod").err
    assert "runs from 0" in protopose("plot", path, "--start", 9).err
    assert ".png" in protopose("plot", path, "--out", path.with_name("b.csv")).err


def test_each_face_has_its_own_panels(protopose, tmp_path):
    path, out = tmp_path / "a.csv", tmp_path / "a.svg"
    path.write_text("frame,time,yaw,Face\n0,0,1,0\n1,1,3,0\n1,1,-20,4\n2,2,5,0\n2,2,,4\n")
    shown = protopose("plot", path, "--out", out).out
    assert re.search(r"Face 0: 3 frames.* 3.00 .*Face 4: 2 frames from 1.00 .* 1 lost.* -20.00", shown, re.S)
    assert "face 0" in out.read_text() and "face 4" in out.read_text()
    assert "Face 0" not in protopose("plot", path, "--face", 4, "--out", out).out
    assert "face 0" not in out.read_text() and "It has: 0, 4" in protopose("plot", path, "--face", 1).err


def test_one_frame_s_spike_shows_in_an_hour():
    time = np.arange(108000) / 30
    spike = (np.arange(108000) == 54321).astype(float)
    figure = draw_tracks({"an hour": Track(time, {"yaw": 30 * spike, "eyeBlinkLeft": spike}, spike < 0)})
    assert figure.axes[0].lines[0].get_ydata().max() == 30 and figure.axes[1].images[0].get_array().max() == 1
