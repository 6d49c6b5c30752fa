import gc
import subprocess
import sys
import threading
import weakref

import cv2
import hands
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker import ProtoposeError, Tracker
from tracker.demo.clip import photograph
from tracker.teacher import network
from tracker.teacher.detector import merge_overlapping
from tracker.teacher.face import FaceTeacher
from tracker.teacher.hand import HandTeacher, around_hand
from tracker.teacher.person import person_probability
from tracker.teacher.region import Region

FACE = Region(265.0, 215.0, 330.0, 0.1)
# What MediaPipe 0.10.21 itself says of that region: the trunk, the lips, each eye and each iris.
MEDIAPIPE = {
    1: (270.07, 244.94, -44.72),
    152: (270.4, 335.17, 12.21),
    13: (265.75, 278.78, -12.29),
    291: (301.74, 275.61, 7.14),
    159: (218.29, 185.94, -1.83),
    70: (182.17, 176.18, 8.96),
    386: (308.81, 181.37, 1.37),
    263: (324.33, 187.38, 13.52),
    468: (220.81, 190.39, 2.43),
    471: (211.7, 190.73, 2.43),
    473: (304.64, 186.76, 5.52),
    476: (295.74, 186.73, 5.52),
}


@pytest.fixture(scope="module")
def teacher():
    return FaceTeacher()


def test_each_part_of_the_mesh_agrees_with_mediapipe(teacher):
    points = teacher.label(photograph(), FACE)
    assert points.shape == (478, 3) and teacher.log_odds > 5
    assert points[list(MEDIAPIPE)] == pytest.approx(np.array(list(MEDIAPIPE.values())), abs=0.15)


@pytest.mark.parametrize("far", [False, True])
@pytest.mark.parametrize("degrees", [-20, 0, 25])
def test_a_face_is_found_and_labelled_where_it_was_put(teacher, far, degrees):
    move = cv2.getRotationMatrix2D(FACE[:2], degrees, 0.8) + np.array([[0, 0, 120], [0, 0, 30]])
    picture = cv2.warpAffine(photograph(), move, (720, 540))
    true = teacher.label_photograph(photograph())[:, :2] @ move[:, :2].T + move[:, 2]
    (region,) = teacher.find(picture, far=far)
    assert region.angle == pytest.approx(Region.around_face(true).angle, abs=0.15)
    assert np.abs(teacher.label(picture, region)[:, :2] - true).mean() < 2


def test_grey_is_read_as_three_equal_colours(teacher):
    grey = cv2.cvtColor(photograph(), cv2.COLOR_BGR2GRAY)
    assert np.array_equal(teacher.label(grey, FACE), teacher.label(np.dstack([grey] * 3), FACE))


def test_no_answer_depends_on_or_changes_with_another_call(teacher):
    first = teacher.label(photograph(), FACE)
    kept = first.copy()
    assert teacher.label(np.zeros((64, 64), np.uint8), FACE) is None and teacher.log_odds < 0
    teacher.label(photograph(), FACE._replace(angle=-0.2))
    assert np.array_equal(first, kept) and np.array_equal(teacher.label(photograph(), FACE), kept)


def test_an_empty_picture_holds_nothing(teacher):
    blank, other = np.full((240, 320, 3), 128, np.uint8), HandTeacher()
    assert teacher.find(blank) == teacher.find(blank, far=True) == other.find(blank, FACE) == []
    assert other.label(blank, FACE) is None


@pytest.mark.parametrize(("right", "roll"), [(True, 0), (True, 50), (False, -30)])
def test_a_hand_gives_its_pixels_its_side_and_centimetres_along_the_pictures_axes(right, roll):
    pose, teacher = hands.REST._replace(roll=roll), HandTeacher()
    frame, true = hands.render(pose, right=right), hands.landmarks(pose, right=right)
    height, width = frame.shape[:2]
    region = teacher.find(frame, Region(width / 2, height / 2, width, 0))[0]
    label = teacher.label(frame, around_hand(teacher.label(frame, region).points))
    palm, metric = true[9] - true[0], label.world[9] - label.world[0]
    assert np.linalg.norm(label.points[:, :2] - true, axis=1).mean() < 0.15 * np.linalg.norm(palm)
    assert label.presence > 0.9 and (label.rightness > 0) == right
    assert 7 < np.linalg.norm(metric) < 12
    assert metric[:2] @ palm > 0.95 * np.linalg.norm(metric[:2]) * np.linalg.norm(palm)


def test_the_person_is_told_from_the_background():
    person = person_probability(cv2.resize(photograph(), (320, 320), interpolation=cv2.INTER_AREA))
    assert person[110, 165] > 0.9 and person[280, 165] > 0.9 and person[30, 300] < 0.1


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(-500, 500), st.floats(-500, 500), st.floats(10, 900), st.floats(-4, 4))
def test_a_crops_points_go_back_to_the_pixels_that_it_was_cut_from(x, y, side, angle):
    region, points = Region(x, y, side, angle), np.array([[0.5, 0.5, 0], [191.5, 20.5, 96]])
    to_image = region.to_image(192)
    pixels = (points[:, :2] - 0.5) @ to_image[:, :2].T + to_image[:, 2]
    assert region.uncrop(points, 192) == pytest.approx(np.column_stack([pixels, (0, side / 2)]), abs=1e-6)


def test_overlapping_boxes_are_averaged_by_score_and_others_kept_apart():
    boxes = np.array([[(50, 0), (10, 10)], [(0, 0), (10, 10)], [(3, 0), (10, 10)], [(9, 9), (0, 0)]], float)
    merged = merge_overlapping(boxes, np.array([0.6, 1.0, 0.5, 0.9]))
    assert np.array(merged) == pytest.approx(np.array([[(1, 0), (10, 10)], [(50, 0), (10, 10)]]))


def test_a_missing_network_asks_for_a_new_installation():
    with pytest.raises(ProtoposeError, match=r"absent\.tflite is missing"):
        network.Network("absent")


@pytest.mark.parametrize("options", [{}, {"live": True}, {"target": "hand"}])
def test_a_dropped_tracker_frees_its_networks_and_threads(options, demo_clip, monkeypatch):
    networks, real = [], network.Interpreter

    def watched(**arguments):
        networks.append(weakref.ref(made := real(**arguments)))
        return made

    monkeypatch.setattr(network, "Interpreter", watched)
    before = set(threading.enumerate())
    tracker = Tracker(**options)
    for shot, _ in zip(demo_clip, range(40), strict=False):
        tracker.update(shot.frame, shot.time)
    started = set(threading.enumerate()) - before
    del tracker
    gc.collect()
    for thread in started:
        thread.join(120)  # it may be compiling
    gc.collect()
    assert networks and not any(made() for made in networks)
    assert not any(thread.is_alive() for thread in started)


def test_mediapipe_is_never_imported():
    script = (
        "import sys; sys.modules['mediapipe'] = None\n"
        "from tracker.avatar.bust import face_triangles\n"
        "from tracker.teacher import face, hand, person\n"
        "print(len(face_triangles()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "852"


@pytest.mark.parametrize("shape", [(90, 120, 3), (90, 120), (1, 1, 3), (2, 50)])
@pytest.mark.parametrize("region", [Region(60, 40, 70, 0.4), Region(0, 10, 300, -2), Region(900, 0, 20, 0)])
def test_a_network_is_shown_what_opencv_would_cut_out(shape, region):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    shown = np.empty((32, 32, 3), np.float32)
    network.resample(image, region.to_image(32), -1.0, shown)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cut = cv2.warpAffine(image, region.to_image(32), (32, 32), flags=flags).reshape(32, 32, -1)
    assert np.abs(shown - (cut[..., ::-1] / 127.5 - 1)).max() < 0.07


def test_a_refined_label_hardly_depends_on_the_first_crop():
    teacher, image = FaceTeacher(), photograph()
    starts = [teacher.label(image, FACE._replace(y=FACE.y + step)) for step in range(0, 24, 3)]
    refined = [teacher.refine(image, points) for points in starts]
    assert np.std(refined, axis=0).mean() < np.std(starts, axis=0).mean() / 2
