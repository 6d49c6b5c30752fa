"""Several faces, folders of profiles and folders of photographs, through the command line."""

import csv
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from rigs import AHEAD, Listed, Recorder, write_image, write_video

from tracker import Loop, Pose, Result, open_source
from tracker.calibration.calibrator import Calibration
from tracker.cli.readout import Readout
from tracker.demo import clip
from tracker.outputs.marks import ACCENT, BACKGROUND
from tracker.outputs.overlay import OverlayVideo

FRAMES, ARRIVAL = 90, 15


def truth(frame, person):
    """Person 0 shakes her head on the left. Person 1 comes later, and nods on the right."""
    swing = 9 * np.sin(np.pi * np.clip(frame - 45, 0, 32) / 8)
    return Pose(0, swing, 0, 14, -2, 62) if person else Pose(swing, 0, 0, -14, -2, 62)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    def shot(frame):
        first = clip.render(truth(frame, 0), noise=1.5, seed=frame)
        return clip.render(truth(frame, 1), background=first, person=1) if frame >= ARRIVAL else first

    return write_video(tmp_path_factory.mktemp("clips") / "pair.mp4", map(shot, range(FRAMES)))


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    for person, name in enumerate(["left", "right"]):
        with Calibration() as calibration:
            for shot in replace(clip.CALIBRATION, seconds=7, fps=10, person=person):
                calibration.update(shot.frame, shot.time)
            calibration.finish().save(folder / f"{name}.npz")
    return folder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(text):
    return list(csv.DictReader(io.StringIO(text), skipinitialspace=True))


def test_each_person_has_their_own_rows_panel_and_events(protopose, pair):
    outcome = protopose("track", pair, "--faces", 2, "--out", "a.csv", "--video", "a.mp4", "--send", "jsonl")
    assert f"Tracked {FRAMES} of {FRAMES} frames" in outcome.err and "Face 1 is in" in outcome.err
    rows, lines = table(Path("a.csv").read_text()), map(json.loads, outcome.out.splitlines())
    assert [(int(row["frame"]), int(row["face"])) for row in rows] == [(o["frame"], o["face"]) for o in lines]
    for person, angle in enumerate(["yaw", "pitch"]):
        own = [row for row in rows if row["face"] == str(person)]
        assert [int(row["frame"]) for row in own] == list(range(FRAMES - len(own), FRAMES)) and len(own) > 45
        true = [getattr(truth(int(row["frame"]), person), angle) for row in own]
        assert np.corrcoef(true, [float(row[angle]) for row in own])[0, 1] > 0.95
        assert np.median([float(row["x"]) for row in own]) == pytest.approx(truth(0, person).x, abs=2)

    with open_source("a.mp4") as video:
        first, *_, last = (frame.image for frame in video)
    assert last.shape == (480, 640 + 2 * 240, 3) and first[:, 890:].max() < 60 < last[:, 890:].max()
    events = table(protopose("events", "a.csv", "--out", "-").out)
    assert [(row["face"], row["event"]) for row in events] == [("0", "shake"), ("1", "nod")]
    assert "Face 1: " in protopose("plot", "a.csv").out


def test_openface_and_landmarks_tell_the_faces_apart(protopose, pair):
    for layout, number in (("openface", "face_id"), ("protopose", "face")):
        text = protopose("track", pair, "--faces", 3, "--format", layout, "--landmarks", "--out", "-").out
        assert [(row[number], float(row["x_30"]) > 320) for row in table(text)[-2:]] == [("0", 0), ("1", 1)]


def test_a_batch_recognises_and_is_made_again_when_the_folder_changes(protopose, pair, profiles):
    shutil.copytree(profiles, "people")
    command = "track", pair, "--faces", 2, "--profile", "people", "--out", "tracks/", "--jobs", 1
    assert protopose(*command).code == 0
    about = json.loads(protopose("about", "tracks/pair.csv").out)
    assert [(each["face"], each["profile"]) for each in about["recognised"]] == [(0, "left"), (1, "right")]
    Path("people/notes.txt").write_text("not a profile")
    assert "Skipped 1" in protopose(*command).err
    Path("people/right.npz").unlink()
    assert "Tracked 1 recording" in protopose(*command).err


def test_one_face_is_recognised_among_a_folder_s_profiles(protopose, profiles):
    write_video("a.mp4", (clip.render(person=1, noise=1.5, seed=seed) for seed in range(10)))
    outcome = protopose("track", "a.mp4", "--profile", profiles, "--out", "-")
    assert "Recognised right" in outcome.err and "face" not in table(outcome.out)[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--faces 0", "from 1 to 8"),
        ("--faces 9", "from 1 to 8"),
        ("--faces 2 --target hand", "one hand"),
        ("--faces 2 --two-pass", "learns one face"),
        ("--faces 2 --send opentrack", "Only --send jsonl"),
        ("--faces 2 --send vmc", "Only --send jsonl"),
        ("--profile .", "no profile in the folder"),
    ],
)
def test_what_cannot_be_done_is_refused_before_a_file_is_made(protopose, pair, arguments, cause):
    outcome = protopose("track", pair, "--out", "a.csv", *arguments.split())
    assert outcome.code == 1 and cause in outcome.err and not list(Path().iterdir())


def people(*poses):
    """The Result of one frame, with a pose or None for faces 0, 1 and so on."""
    first, *others = (Result(0, 0.0, 1.0, pose, {"jawOpen": 0.0}, face=n) for n, pose in enumerate(poses))
    return replace(first, others=tuple(others))


def test_in_a_stall_everyone_is_lost_and_frames_are_counted_for_all():
    class Three:
        def update(self, image, seconds):
            return people(None, AHEAD, AHEAD)

    image, seen = np.zeros((2, 2, 3), np.uint8), Recorder()
    summary = Loop(Listed([image, None, image]), Three(), [seen]).run()
    rows = [(each.frame, each.face, bool(each.pose)) for result in seen.results for each in result.everyone]
    assert rows == [(frame, face, frame != 1 and face > 0) for frame in range(3) for face in range(3)]
    assert (summary.tracked, summary.faces) == (2, {1: 2, 2: 2})
    lines = [line.plain for line in Readout(Listed([])).lines(seen.results[0])]
    assert [line[:6] for line in lines[::2]] == ["face 1", "face 2"]


@pytest.mark.parametrize("faces", [2, 3, 8])
def test_a_newcomer_takes_the_panel_of_someone_who_has_left(faces):
    everybody = [AHEAD._replace(yaw=45)] * faces
    with OverlayVideo(Path("a.mp4"), 30, faces=faces) as video:
        for frame, poses in enumerate([everybody, [None, *everybody[1:]], [None, *everybody[1:], AHEAD]]):
            video.write_picture(replace(people(*poses), time=frame / 30), np.zeros((480, 640, 3), np.uint8))
    with open_source("a.mp4") as source:
        frames = [frame.image.astype(int) for frame in source]
    dot = (25 if faces == 2 else 15), 640 + 22
    assert [np.abs(frame[dot] - ACCENT[::-1]).max() < 50 for frame in frames] == [True, False, True]
    assert np.abs(frames[0][-1, -1] - BACKGROUND[::-1]).max() < 10


def photographs():
    random = np.random.default_rng(0)
    for index in range(6):
        pose = Pose(*random.uniform(-20, 20, 3), *random.uniform(-3, 3, 2), random.uniform(50, 60))
        yield clip.render(pose, {"mouthSmileLeft": index % 3 / 2}, person=index % 2, noise=1.5, seed=index)


@pytest.mark.parametrize("options", [[], ["--two-pass"], ["--faces", 2]])
def test_each_photograph_in_a_folder_gets_the_answer_that_it_gets_alone(protopose, options):
    Path("photos").mkdir()
    for index, image in enumerate(photographs()):
        write_image(f"photos/{index}.png", image)
    together = protopose("track", "photos", "--out", "-", *options)
    assert together.err.count("each is tracked alone") == 1
    for index, row in enumerate(table(together.out)):
        (alone,) = table(
            protopose("track", f"photos/{index}.png", "--out", "-", *options * (len(options) > 1)).out
        )
        assert row["state"] == "tracking" and list(row.values())[2:] == list(alone.values())[2:]
    assert index == 5


def test_frames_with_a_cut_and_a_bad_file_are_still_a_video(demo_clip):
    for index in range(20):
        write_image(f"{index}.jpg", replace(demo_clip, person=index // 10, noise=6)[15 + 2 * index].frame)
    Path("4.jpg").write_bytes(b"damaged")
    assert not open_source(".").unrelated and not open_source("0.jpg").unrelated


@pytest.mark.parametrize(("sizes", "unrelated"), [([(1, 1)] * 3, False), ([(9, 900), (900, 9)], True)])
def test_images_of_any_size_are_judged(sizes, unrelated):
    for index, size in enumerate(sizes):
        write_image(f"{index}.png", np.zeros((*size, 3), np.uint8))
    assert open_source(".").unrelated == unrelated
