"""The fitter on a textured dome that it has never been told is anything else."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from tracker.geometry.lens import Lens
from tracker.prototypes.cells import Evidence, place_cells, sample_cells
from tracker.prototypes.fitter import Search, match, scores
from tracker.prototypes.model import Model, State, attach_cells, barycentric, cell_frames, gram_of
from tracker.prototypes.pyramid import build_pyramid

LENS = Lens.from_fov(240, 240, 25)
PAINT, STAIN = (
    cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(200, 200)), (0, 0), 2) * 150
    + cv2.GaussianBlur(np.random.default_rng(seed + 9).normal(size=(200, 200)), (0, 0), 7) * 400
    for seed in (0, 1)
)
FLAT = np.array([(x, y) for y in np.linspace(-8, 8, 33) for x in np.linspace(-8, 8, 33)])
SEARCH = Search(steps=8, settled=0.02, caution=20.0)


def dome(flat, bend=0.0):
    x, y = np.moveaxis(flat, -1, 0)
    return np.stack([x, y + bend * np.exp(-(x**2 + (y - 3) ** 2) / 10), (x**2 + y**2) / 25], axis=-1)


def state(turn=(0, 0, 0), move=(0, 0, 0), bend=0.0, textures=1):
    rotation = np.ascontiguousarray(Rotation.from_rotvec(turn, degrees=True).as_matrix())
    return State(rotation, np.add(move, (0, 0, 60.0)), np.array([bend]), np.zeros((3, 1, textures)))


def picture(pose, stain=0.0):
    """Each pixel's place on the dome is found by iteration, so that nothing here shares the fitter's code."""
    pixels = np.dstack(np.meshgrid(np.arange(240.0), np.arange(240.0)))
    flat = np.zeros_like(pixels)
    for _ in range(25):
        seen = LENS.project(dome(flat, pose.shape[0]) @ pose.rotation.T + pose.position)
        flat = (flat + (pixels - seen) * 0.09).clip(-10, 10)
    where = (flat * 10 + 100).astype(np.float32)
    return (
        (128 + cv2.remap(PAINT + stain * STAIN, where, None, cv2.INTER_CUBIC)).clip(0, 255).astype(np.uint8)
    )


def pyramid(image):
    return build_pyramid(image, LENS, (0, 0, 240, 240), 1.35, 3)


@pytest.fixture(scope="module")
def model():
    axes = [np.arange(-reach, reach + 0.1, step) for reach, step in ((6, 1.2), (5.4, 1.8), (4, 2))]
    grids = [np.array([(x, y) for y in axis for x in axis]) for axis in axes]
    starts, n = np.cumsum([0, *map(len, grids)]), sum(map(len, grids))
    attachment = attach_cells(Delaunay(FLAT), np.vstack(grids), np.repeat([0.15, 0.3, 0.6], np.diff(starts)))
    blank = np.zeros((n, 1, 64), np.float32)
    bare = Model(
        starts=starts,
        frames=cell_frames(attachment, dome(FLAT)),
        flows=cell_frames(attachment, (dome(FLAT, 1) - dome(FLAT))[None]),
        base=blank[:, 0],
        textures=blank,
        gram=gram_of(blank),
        part=np.zeros(n, np.int64),
        worth=np.ones(n, np.float32),
        doubt=np.full((3, n), 0.01, np.float32),
        home=np.array([0, 0, 1.0]),
        rest=np.zeros(1),
        stiffness=np.array([[1.0, 0, 0]]),
    )

    def sampled(stain):
        evidence = Evidence.empty(n)
        place_cells(bare, *state()[:3], 0, n, evidence)
        for level in range(3):
            sample_cells(
                pyramid(picture(state(), stain)), level, np.arange(*starts[level : level + 2]), True, evidence
            )
        return evidence.seen

    textures = (sampled(1) - sampled(0))[:, None]
    return bare._replace(base=sampled(0), textures=textures, gram=gram_of(textures))


def fitted(model, image):
    found, evidence = state(), Evidence.empty(len(model.base))
    match(model, pyramid(image), found, SEARCH, evidence)
    fine = (np.arange(len(model.base)) < model.starts[1])[None].astype(np.float32)
    return found, scores(fine, model.worth, evidence.cells)[0]


def assert_same_pose(found, true, degrees=0.25):
    assert np.degrees(Rotation.from_matrix(found.rotation @ true.rotation.T).magnitude()) < degrees
    assert found.position == pytest.approx(true.position, abs=degrees / 2)


@settings(derandomize=True, max_examples=12, deadline=None)
@given(st.tuples(*[st.floats(-6, 6)] * 3), st.tuples(*[st.floats(-0.6, 0.6)] * 3), st.floats(-0.5, 0.5))
def test_pose_and_shape_are_recovered(model, turn, move, bend):
    true = state(turn, move, bend)
    found, score = fitted(model, picture(true))
    assert_same_pose(found, true)
    assert found.shape == pytest.approx(bend, abs=0.03)
    assert score > 0.9


def test_texture_has_weights_of_its_own(model):
    true = state((3, -4, 2), (0.3, 0, 0), 0.3)
    found, _ = fitted(model, picture(true, stain=0.6))
    assert_same_pose(found, true)
    assert found.texture[0, 0, 0] == pytest.approx(0.6, abs=0.1)


def test_light_and_cover_do_not_move_the_fit(model):
    true = state((2, 3, -2), (0.2, -0.3, 0))
    image = (picture(true) * np.linspace(0.3, 1, 240)).astype(np.uint8)
    image[:100, :110] = 90
    found, score = fitted(model, image)
    assert_same_pose(found, true, 0.5)
    assert 0.6 < score < 0.9


@pytest.mark.parametrize("image", [np.zeros((240, 240)), picture(state()).T, np.ones((3, 3))])
def test_anything_else_scores_low_and_stays_finite(model, image):
    found, score = fitted(model, image.astype(np.uint8))
    assert not score > 0.3
    assert np.isfinite(found.rotation).all()


@pytest.mark.parametrize("spacing", [0.5, 1.4, 2, 3.1, 6])
@pytest.mark.parametrize("colour", [False, True])
def test_every_level_of_a_pyramid_agrees_with_its_lens(spacing, colour):
    ramp = np.tile(np.arange(240, dtype=np.uint8), (240, 1))
    built = build_pyramid(np.dstack([ramp] * 3) if colour else ramp, LENS, (13.5, -20, 230, 200), spacing, 3)
    for (start, _, width), (focal, centre, _) in zip(built.layout, built.lens, strict=True):
        column = width // 2
        assert built.pixels[start + column] == pytest.approx(
            (column - centre) / focal * LENS.focal + LENS.centre_x, abs=0.01
        )


def test_points_outside_a_mesh_are_extrapolated():
    points = np.array([(0.3, -2.2), (9, 1), (-8.5, -8.2)])
    assert barycentric(Delaunay(FLAT), points) @ FLAT == pytest.approx(points)
