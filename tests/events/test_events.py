"""Known blinks, nods and shakes, recovered through the command line."""

import csv
import io
import math
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import AHEAD, write_image, write_video
from scipy.spatial.transform import Rotation

from tracker.demo.clip import Clip, render
from tracker.events.nods import find_nods_and_shakes, head_steps
from tracker.events.strokes import find_strokes
from tracker.outputs.rows import CsvFile
from tracker.tracking.result import Gaze, Result

SCENE = Clip(
    [
        *(("eyeBlink", start, start + 0.3, 1) for start in (0.5, 3.0, 3.3)),
        ("pitch", 1.0, 1.5, -9),
        ("pitch", 1.5, 2.0, -9),
        ("eyeBlinkLeft", 2.3, 2.8, 1),  # a wink
        ("yaw", 4.0, 4.5, 10),
        ("yaw", 4.3, 4.8, -10),
        ("yaw", 5.5, 6.3, 25),  # a glance aside
        ("pitch", 7.0, 10.0, -20),  # a long look down
        ("eyeBlink", 10.0, 13.0, 1),
        ("roll", 13.0, 13.6, 10),
    ],
    14,
)
KINDS = ["blink", "nod", "blink", "blink", "shake", "eyes_closed"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(results, name="a.csv", layout="protopose"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with CsvFile(Path(name), layout) as file:
        for result in results:
            file.write(result)
    return name


def table(name):
    return list(csv.DictReader(io.StringIO(Path(name).read_text(encoding="utf-8"))))


@pytest.fixture
def measure(protopose):
    def run(*arguments):
        outcome = protopose("events", *arguments)
        assert outcome.code == 0, outcome.err
        return table("events.csv"), table("events.summary.csv")

    return run


def lose(result):
    return replace(result, pose=None, gaze=None, channels=dict.fromkeys(result.channels))


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_each_event_is_found_once_and_nothing_else_is(measure, fps):
    events, (summary,) = measure(save(replace(SCENE, fps=fps).results()))
    assert [row["event"] for row in events] == KINDS
    assert [float(row["start"]) for row in events] == pytest.approx([0.5, 1.05, 3, 3.3, 4.05, 10.2], abs=0.06)
    assert [float(row["length"]) for row in events[:2]] == pytest.approx([0.26, 0.88], abs=0.04)
    assert [row["strokes"] for row in events] == list("242232")
    assert float(events[1]["size"]) == pytest.approx(9, abs=0.5)
    assert [summary[name] for name in ("seconds", "blinks", "nods", "shakes")] == ["14.000", "3", "1", "1"]
    assert float(summary["blinks_per_minute"]) == pytest.approx(60 * 3 / 14, abs=0.01)
    assert float(summary["yaw_range"]) == pytest.approx(35, abs=1)


def test_they_are_found_in_a_video_too(protopose, measure):
    write_video("a.mp4", (shot.frame for shot in replace(SCENE, seconds=6.5)))
    protopose("track", "a.mp4", "--out", "a.csv")
    assert [row["event"] for row in measure("a.csv")[0]] == KINDS[:-1]


@pytest.mark.parametrize("deleted", [False, True])
def test_nothing_is_made_of_a_jump_across_lost_frames(measure, deleted):
    results = [lose(r) if 0.65 < r.time < 1.24 or r.time >= 7 else r for r in SCENE.results()]
    events, (summary,) = measure(save(r for r in results if r.pose or not deleted or r.frame == 419))
    assert [row["event"] for row in events] == KINDS[1:-1] and events[0]["strokes"] == "3"
    assert float(summary["tracked_share"]) == pytest.approx(6.4 / 14, abs=0.005)
    assert float(summary["blinks_per_minute"]) == pytest.approx(60 * 2 / 6.4, abs=0.1)


@pytest.mark.parametrize("layout", ["protopose", "openface"])
def test_speed_and_gaze_have_their_known_values(measure, layout):
    def moving(frame):
        seconds = frame / 30
        pose = AHEAD._replace(roll=(350 + 6 * seconds) % 360 - 180, x=20 + 2 * seconds, y=-15)
        at_camera = Gaze.from_axis(pose.x, pose.y, pose.z)
        return Result(frame, seconds, 1, pose, {}, gaze=at_camera if seconds < 3 else Gaze(0, 0))

    _, (summary,) = measure(save(map(moving, range(300)), layout=layout))
    expected = {"turn_speed_mean": 6, "move_speed_mean": 2, "roll_range": 59.8, "gaze_near_seconds": 3}
    assert {name: float(summary[name]) for name in expected} == pytest.approx(expected, rel=0.01)
    assert summary["blinks"] == "" and summary["nods"] == "0"
    assert measure("a.csv", "--near", 45)[1][0]["gaze_near_share"] == "1.000"


@pytest.mark.parametrize(
    "rows", ["0,1,2,3,0,0\n", "0,,,,,\n0.03,,,,,\n", "0,0,0,0,0,0\n1,0,9,0,1,1\n2,0,0,0,0,0\n"]
)
def test_what_a_track_cannot_tell_is_left_empty(measure, rows):
    Path("a.csv").write_text("time,yaw,pitch,roll,eyeBlinkLeft,eyeBlinkRight\n" + rows)
    events, (summary,) = measure("a.csv")
    assert not events and summary["blinks"] == summary["nods"] == summary["gaze_near_share"] == ""


def test_each_face_has_its_own_row(measure):
    header, *rows = Path(save(SCENE.results())).read_text().upper().splitlines()
    header = header.replace("EYEBLINK", "Eye blink ")
    lines = [f"{header},FACE", *(f"{row},0" for row in rows), *(f"{row},3" for row in rows[210:])]
    Path("a.csv").write_text("\r\n".join(lines).replace(",", ";").replace(".", ","))
    events, summaries = measure("a.csv")
    assert [(row["face"], row["tracked_share"]) for row in summaries] == [("0", "1.000"), ("3", "0.500")]
    assert [row["event"] for row in events if row["face"] == "3"] == ["eyes_closed"]


def test_a_folder_is_searched_and_a_bad_track_does_not_stop_the_rest(protopose):
    for name in ("p10/take.csv", "p2/take.CSV"):
        save(SCENE.results(), name)
    Path("people.csv").write_text("name,age\nA,30\n")
    Path("bad.csv").write_text("time,yaw,pitch,roll\n0,1,2,3\n1,x,2,3\n")
    for _ in range(2):  # the second time, its own tables are in the folder
        outcome = protopose("events", ".", "p2")
        assert outcome.code == 1 and "1 failed:\n  bad.csv, line 3" in outcome.err
        assert outcome.err.count("Passed over") == 1 and "6 blinks, 2 nods, 2 shakes in 2" in outcome.err
        assert [row["recording"] for row in table("events.summary.csv")] == ["p2/take.CSV", "p10/take.csv"]


def test_names_stay_text_in_a_spreadsheet(measure):
    names = ["=1+1.csv", "-2.csv", "@a.csv", "é, b.csv", "007", "1.5"]
    names += ['a"\n=b.csv'] * (sys.platform != "win32")
    _, summaries = measure("--", *(save(replace(SCENE, seconds=1).results(), name) for name in names))
    expected = ["./=1+1.csv", "./-2.csv", "./@a.csv", "é, b.csv", "./007", "./1.5", 'a"\ufffd=b.csv']
    assert [row["recording"] for row in summaries] == expected[: len(names)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.csv --out a.csv", "an input"),
        ("a.csv --summary b.csv", "not a summary"),
        ("a.csv --out x.xlsx", "must end in .csv"),
        ("a.csv --out - --summary -", "standard output"),
        ("a.csv --near nan", "--near"),
        ("b.csv", "two rows at 0 s"),
        ("c.csv", "Cannot read c.csv"),
        ("empty", "no track in empty"),
    ],
)
def test_refusals_name_the_cause_and_touch_nothing(protopose, arguments, cause):
    save(replace(SCENE, seconds=1).results())
    Path("b.csv").write_text("time,yaw,pitch,roll\n0,1,2,3\n0,2,2,3\n")
    Path("empty").mkdir()
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    outcome = protopose("events", *arguments.split())
    assert outcome.code == 1 and cause in outcome.err
    assert before == {path: path.read_bytes() for path in Path().glob("*.*")}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sampled_from(["nod", "shake"]),
    st.floats(1, 4),
    st.floats(5, 30),
    st.integers(2, 5),
    st.tuples(st.floats(-50, 50), st.floats(-35, 35), st.floats(-180, 180)),
)
def test_any_nod_or_shake_is_found_however_the_camera_is_held(kind, hertz, size, cycles, view):
    time = np.arange(300) / 30
    swing = size * np.sin(math.pi * np.clip((time - 2) * hertz, 0, cycles)) ** 2
    head = Rotation.from_euler("YXZ", view, degrees=True) * Rotation.from_euler(
        "X" if kind == "nod" else "Y", swing[:, None], degrees=True
    )
    angles = head.as_euler("YXZ", degrees=True) * (1, -1, 1) + np.random.default_rng(0).normal(
        0, 0.1, (300, 3)
    )
    (event,) = find_nods_and_shakes(time, head_steps(angles))
    assert (event.kind, event.strokes) == (kind, 2 * cycles) and event.size == pytest.approx(size, rel=0.15)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 6), min_size=2, max_size=8))
def test_strokes_come_in_order_and_miss_no_swing(levels):
    strokes = find_strokes(np.arange(len(levels)) / 30, np.array(levels, float), 3)
    assert all(stroke.size >= 3 and stroke.start < stroke.end for stroke in strokes)
    for one, other in pairwise(strokes):
        assert one.end <= other.start
        assert ((one.after - one.before) * (other.after - other.before) < 0) == other.reverses(one)
    assert bool(strokes) == (np.ptp(levels) >= 3)


@pytest.mark.parametrize("out", ["a.csv", "tracks/"])
def test_unrelated_photographs_have_no_events_times_or_speeds(protopose, measure, out):
    Path("photos").mkdir()
    for index in range(5):  # as a video, they would be a shake
        image = render(AHEAD._replace(yaw=18 * (-1) ** index), person=index % 2)
        write_image(f"photos/{index}.png", image[: 480 - index])
    assert protopose("track", "photos", "--out", out).code == 0
    events, (summary,) = measure(out)
    assert not events and summary["shakes"] == summary["turn_speed_mean"] == summary["seconds"] == ""
    assert float(summary["yaw_range"]) == pytest.approx(36, abs=8) and summary["tracked_share"] == "1.000"
