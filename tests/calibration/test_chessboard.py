import io
import re

import cv2
import numpy as np
import pytest
from rigs import write_image
from svgelements import SVG, Path

from tracker import Pose, ProtoposeError
from tracker.calibration.chessboard import Chessboard, board_svg
from tracker.geometry.lens import Lens
from tracker.settings import CameraSettings, Settings

TILTS = [(30, 0, 5), (-30, 10, 0), (0, 30, -10), (10, -30, 20), (-25, -25, 0), (25, 25, 170)]


def printed():
    """The shipped board, at one pixel to its own unit."""
    sheet = np.full((795, 1123), 235, np.uint8)
    for row in SVG.parse(io.BytesIO(board_svg())).elements(lambda element: isinstance(element, Path)):
        for square in row.as_subpaths():
            left, top, right, bottom = (round(edge) for edge in Path(square).bbox())
            sheet[top:bottom, left:right] = 25
    return sheet


def views(fov, tilts, size=(640, 480)):
    sheet, lens = printed(), Lens.from_fov(2 * size[0], 2 * size[1], fov)
    corners = np.float32([(0, 0), (1123, 0), (1123, 795), (0, 795)])
    for index, tilt in enumerate(tilts):
        solid = (
            np.column_stack([corners - corners.mean(axis=0), np.zeros(4)]) @ Pose(*tilt, 0, 0, 0).rotation.T
        )
        pixels = lens.project(solid + np.array([60 * index - 150, 0, 1000 * lens.focal / size[1]]))
        warp = cv2.getPerspectiveTransform(corners, np.float32(pixels))
        large = cv2.warpPerspective(sheet, warp, (2 * size[0], 2 * size[1]), borderValue=140)
        small = cv2.resize(large, size, interpolation=cv2.INTER_AREA)
        noisy = np.clip(small + np.random.default_rng(index).normal(0, 2, small.shape), 0, 255)
        yield cv2.cvtColor(noisy.astype(np.uint8), cv2.COLOR_GRAY2BGR)


def measure(images):
    board = Chessboard()
    for image in images:
        board.add(image)
    return board.measure()


@pytest.mark.parametrize(("fov", "size"), [(45, (640, 480)), (65, (1280, 720)), (90, (640, 480))])
def test_a_known_field_of_view_is_recovered(fov, size):
    assert measure(views(fov, TILTS, size)).fov == pytest.approx(fov, abs=0.5)


def test_a_board_that_is_never_tilted_is_refused():
    with pytest.raises(ProtoposeError, match="tilt it more"):
        measure(views(60, [(0, 0, roll) for roll in range(0, 60, 10)]))


def test_one_view_held_for_long_counts_once():
    with pytest.raises(ProtoposeError, match="seen in 1 different views"):
        measure(list(views(60, TILTS[:1])) * 5)


def test_the_command_measures_photographs_and_saves_the_result(tmp_path, protopose):
    for index, image in enumerate(views(72, TILTS)):
        write_image(tmp_path / f"{index}.jpg", image)
    printed_fov = float(re.search(r"view: ([\d.]+)", protopose("fov", tmp_path, "--save").out)[1])
    assert Settings().get(CameraSettings).fov == printed_fov == pytest.approx(72, abs=0.5)
    assert protopose("fov", "--board", tmp_path / "board.svg").code == 0
    assert (tmp_path / "board.svg").read_bytes() == board_svg()
