import json
from importlib.resources import files

import numpy as np
import pytest
from rigs import read_image, write_image
from typer.testing import CliRunner

from tracker.cli.app import build_app
from tracker.demo import clip
from tracker.errors import ProtoposeError
from tracker.ispm.fsm import aligned
from tracker.objects.tables import read_landmarks, write_landmarks
from tracker.papers.cartoon_face import cartoon_svg
from tracker.papers.views import make_views
from tracker.papers.wire_face import load_wire_face
from tracker.support.archive import write_archive
from tracker.tracking.result import Pose


def run(*words):
    result = CliRunner().invoke(build_app(), ["model", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def photograph(path, random):
    pose = Pose(*random.uniform(-1, 1, 6) * (20, 10, 10, 4, 2, 4) + (0, 0, 0, 0, -2, 45))
    channels = {name: random.uniform() for name in ("jawOpen", "mouthSmileLeft", "browInnerUp")}
    image = clip.render(pose, channels, size=(320, 240)) * random.uniform(0.6, 1)
    write_image(path, image.astype(np.uint8))
    points = clip.landmarks(pose, channels, size=(320, 240))[::8][:58]
    write_landmarks(path.with_suffix(".pts"), points)
    return points


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("photographs"), np.random.default_rng(0)
    for number in range(16):
        photograph(folder / f"{number // 4}-{number}.{'JPG' if number % 2 else 'png'}", random)
    return folder


@pytest.mark.parametrize(
    ("building", "matching"),
    [([], []), (["--part", "a/b=1-20", "--part", "a/c=21-30,40"], ["--method", "sgd"])],
)
def test_photographs_are_built_and_matched(photographs, tmp_path, building, matching):
    model, novel, fit = tmp_path / "model.npz", tmp_path / "novel.png", tmp_path / "fit.csv"
    assert "16 images of 58 points" in run("build", photographs, "--out", model, *building)
    truth = photograph(novel, np.random.default_rng(1))
    write_landmarks(tmp_path / "start.pts", aligned(read_landmarks(photographs / "0-0.pts"), truth) + 3)
    for start in ([], ["--start", tmp_path / "start.pts"]):
        pictures = ["--render", tmp_path / "image.png", "--flow", tmp_path / "flow.npy"]
        report = json.loads(run("match", model, novel, "--out", fit, *start, *pictures, *matching))
        assert np.linalg.norm(read_landmarks(fit) - truth, axis=1).mean() < 0.8
    assert report["found"] and report["texture"] and len(report["affine"]) == 6
    rendered, real = (read_image(path, 0).astype(float) for path in (tmp_path / "image.png", novel))
    assert np.abs(rendered - real)[rendered < 255].mean() < 6
    assert np.load(tmp_path / "flow.npy").mean(axis=(0, 1)) == pytest.approx(truth.mean(axis=0), abs=8)


def test_drawings_are_built_analysed_and_shown(tmp_path):
    model, novel = tmp_path / "model.npz", tmp_path / "novel.svg"
    assert "7 components" in run("build", files("protopose_models") / "cartoon", "--out", model)
    novel.write_text(cartoon_svg({"smile": -0.6, "nose_length": 0.8}))
    labels = json.loads(run("match", model, novel))["labels"]
    assert (labels["smile"], labels["nose_length"], labels["eyes_open"]) == pytest.approx(
        (-0.6, 0.8, 0), abs=0.15
    )
    assert "mouth/shape 1" in run("modes", model, "--out", tmp_path / "modes.png")
    assert read_image(tmp_path / "modes.png").min() < 60

    write_image(tmp_path / "blank.png", np.zeros((90, 90), np.uint8))
    with pytest.raises(ProtoposeError, match="was not found"):
        run("match", model, tmp_path / "blank.png", "--out", tmp_path / "fit.pts")
    assert not (tmp_path / "fit.pts").exists()
    assert not json.loads(run("match", model, tmp_path / "blank.png", "--force"))["found"]
    with pytest.raises(ProtoposeError, match="it is an input"):
        run("match", model, tmp_path / "blank.png", "--render", tmp_path / "blank.png")


def test_the_shipped_examples_are_matched_described_and_viewed(tmp_path):
    models, model, fit = files("protopose_models"), tmp_path / "cartoon.npz", tmp_path / "fit.pts"
    run("build", models / "cartoon", "--out", model)
    printed = run("match", model, models / "novel_cartoon.svg", "--out", fit)
    assert json.loads(printed)["labels"]["smile"] == pytest.approx(0.6, abs=0.1)
    assert max(map(len, printed.splitlines()[:70])) < 80
    assert "moves left_eye and right_eye sideways: eye_spacing" in run("modes", model)

    views = []
    for source, yaw in ((model, 0), (models / "cartoon", 60)):
        report = json.loads(run("view", source, "--like", fit, "--yaw", yaw, "--out", tmp_path / "view.pts"))
        views.append(read_landmarks(tmp_path / "view.pts"))
    assert report["roll"] == pytest.approx(6, abs=0.5)
    assert np.linalg.norm(aligned(views[0], read_landmarks(fit)) - read_landmarks(fit), axis=1).mean() < 0.5
    assert np.ptp(views[1], axis=0) / np.ptp(views[0], axis=0) == pytest.approx((0.5, 1), abs=0.01)

    like = models / "wire_face" / "happy-30.csv"
    report = json.loads(run("view", models / "wire_face", "--like", like, "--out", tmp_path / "wire.png"))
    assert report["yaw"] == pytest.approx(-30, abs=3)


def test_a_shape_from_one_view_is_synthesised_in_another(tmp_path):
    (folder := tmp_path / "views").mkdir()
    views, expressions = make_views()
    for number, view in enumerate(views):
        write_landmarks(folder / f"{number:02}.csv", view)
    anchors = ",".join(str(anchor + 1) for anchor in load_wire_face().anchors)
    like, out = folder / "04.csv", tmp_path / "view.pts"
    report = json.loads(run("view", folder, "--like", like, "--yaw", 25, "--anchors", anchors, "--out", out))
    assert (report["yaw"], report["pitch"]) == pytest.approx((-25, 0), abs=1)
    assert expressions[4] == expressions[34]
    assert np.linalg.norm(aligned(read_landmarks(out), views[34]) - views[34], axis=1).mean() < 1


def test_a_model_is_drawn_in_a_new_view(photographs, tmp_path):
    run("build", photographs, "--out", tmp_path / "model.npz")
    for name, yaw in (("left", -20), ("right", 20)):
        run("view", tmp_path / "model.npz", "--yaw", yaw, "--weight", -1, "--out", tmp_path / f"{name}.png")
    left, right = (read_image(tmp_path / f"{name}.png", 0).astype(float) for name in ("left", "right"))
    assert np.abs(left - right).mean() > 2


def test_one_command_writes_every_figure_and_table(photographs, tmp_path, monkeypatch):
    monkeypatch.setattr("tracker.papers.report._DRAWS", 1)
    text = run("reproduce", tmp_path / "out", "--trials", 8, "--photographs", photographs)
    assert (tmp_path / "out" / "results.md").read_text().strip() == text.strip()
    assert text.count("### ") == len(list((tmp_path / "out").glob("*.png"))) == 3


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ({}, [], "holds no SVG drawings"),
        ({"a.png": ""}, [], "a.png has no landmarks"),
        ({"a.png": "", "a.pts": "", "b.pts": ""}, [], "b.pts has no image"),
        ({"a.png": "junk", "a.pts": "1 1\n9 1\n9 9"}, [], "a.png: it is damaged"),
        ({"a.svg": cartoon_svg({}), "labels.csv": "name,smile\nb,1"}, [], "labels 'b', but there is no such"),
        ({}, ["--part", "eye=0-3"], "numbers from 1"),
        ({}, ["--out", "model.txt"], "must end in .npz"),
    ],
)
def test_an_unfit_folder_is_named_and_an_old_model_kept(tmp_path, contents, options, message):
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    write_archive(tmp_path / "model.npz", "object model", 1, {})
    older = (tmp_path / "model.npz").read_bytes()
    with pytest.raises(ProtoposeError, match=message):
        run("build", tmp_path, "--out", tmp_path / "model.npz", *options)
    assert (tmp_path / "model.npz").read_bytes() == older


@pytest.mark.parametrize("side", [9000, 20000])
def test_a_huge_picture_is_refused_from_its_header(protopose, tmp_path, side):
    run("build", files("protopose_models") / "cartoon", "--out", tmp_path / "model.npz")
    (tmp_path / "huge.pgm").write_bytes(f"P5 {side} {side} 255\n".encode())  # there are no pixels to decode
    outcome = protopose("model", "match", tmp_path / "model.npz", tmp_path / "huge.pgm")
    assert outcome.code == 1 and "over the limit of 8192 x 8192" in outcome.err
