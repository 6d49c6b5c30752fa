import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tracker.errors import ProtoposeError
from tracker.ispm import angles
from tracker.ispm.baselines import fsm_reader, rigid_reader
from tracker.ispm.catt import constraints
from tracker.ispm.fsm import centred
from tracker.ispm.model import Ispm
from tracker.papers.wire_face import load_wire_face

FACE = load_wire_face()
NEARLY_A_SMILE = FACE.expressions[2] + np.random.default_rng(0).normal(0, 0.005, FACE.shape.shape)
MODES = np.array([*FACE.expressions[1:], NEARLY_A_SMILE])
TRUST = np.where(np.isin(np.arange(len(FACE.shape)), FACE.anchors), 1, 0.1)
MODEL = Ispm.from_solid(FACE.shape, MODES, TRUST)
AHEAD = np.array([0, 0, 60.0])
quick = settings(derandomize=True, max_examples=150, deadline=None)
poses = st.tuples(st.floats(-80, 80), st.floats(-60, 60), st.floats(-180, 180))


def head(yaw, pitch, roll):
    return Rotation.from_euler("YXZ", [yaw, -pitch, roll], degrees=True).as_matrix()


def degrees_apart(first, second):
    return np.degrees(Rotation.from_matrix(first @ second.T).magnitude())


def photograph(shape, rotation, position):
    points = shape @ rotation.T + position
    return points[:, :2] / points[:, 2:]


@quick
@given(poses, st.sampled_from([1, -1]))
def test_polynomials_agree_with_the_closed_form_for_either_sign(pose, sign):
    catt = sign * angles.catt_of_rotation(head(*pose))
    assert degrees_apart(angles.closed_form(catt), head(*pose)) < 1e-6
    assert degrees_apart(angles.read_rotation(catt, angles.fitted_polynomials()), head(*pose)) < 0.001


def test_the_reported_rotation_comes_through_the_polynomials(monkeypatch):
    monkeypatch.setattr("tracker.ispm.model.fitted_polynomials", lambda: angles.fitted_polynomials() / 2)
    turned = head(40, 0, 0)
    centroid = TRUST @ FACE.shape / TRUST.sum()
    view = Ispm.from_solid(FACE.shape, MODES, TRUST).analyse(photograph(FACE.shape - centroid, turned, AHEAD))
    assert degrees_apart(view.rotation, head(20, 0, 0)) < 0.01


@quick
@given(poses, st.floats(25, 150), st.floats(-0.5, 0.5), st.floats(-0.4, 0.4), st.integers(0, 999))
def test_pose_and_weights_are_recovered_from_a_cold_start(pose, distance, across, down, seed):
    weights = np.random.default_rng(seed).uniform(-0.3, 1, len(MODES))
    rotation, position = head(*pose), np.array([across, down, 1]) * distance
    view = MODEL.analyse(photograph(FACE.shape + np.tensordot(weights, MODES, 1), rotation, position), 1e-9)
    assert degrees_apart(view.rotation, rotation) < 0.005
    assert view.position == pytest.approx(position, abs=0.005)
    assert view.weights == pytest.approx(weights, abs=1e-3)
    assert view.residual < 1e-6
    assert constraints(view.catt) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("thickness", [0, 0.4])
def test_a_thin_shape_is_read_in_any_orientation(thickness):
    random = np.random.default_rng(1)
    shape, modes = random.normal(size=(21, 3)) * (3, 5, thickness), random.normal(0, 0.5, (6, 21, 3))
    model = Ispm.from_solid(shape, modes, np.ones(21))
    for rotation in Rotation.random(100, random_state=2).as_matrix():
        view = model.analyse(model.project(random.uniform(0, 1, 6), rotation, AHEAD), 1e-9)
        assert degrees_apart(view.rotation, rotation) < 0.005


@pytest.mark.parametrize("position", [AHEAD, AHEAD + 9, -AHEAD, AHEAD * np.nan])
def test_a_start_does_not_change_the_answer_and_is_left_alone(position):
    start = (head(10, 5, 0), position.copy(), np.zeros(5))
    view = MODEL.analyse(photograph(FACE.shape, head(25, -10, 5), AHEAD), 1e-6, start)
    assert degrees_apart(view.rotation, head(25, -10, 5)) < 0.005
    np.testing.assert_array_equal(start[1], position)


def test_a_catt_synthesises_any_shape_in_its_view():
    rotation, weights = head(35, 20, -50), np.eye(5)[3]
    expected = centred((FACE.shape + MODES[3]) @ rotation[:2].T)
    assert MODEL.synthesise(weights, angles.catt_of_rotation(rotation)) == pytest.approx(expected)


@pytest.mark.parametrize("start", [None, (np.eye(3), AHEAD, np.zeros(5))])
def test_degenerate_landmarks_give_no_view(start):
    rays = photograph(FACE.shape, np.eye(3), AHEAD)
    scattered = np.random.default_rng(0).normal(0, 0.1, rays.shape)
    one_missing = np.vstack([rays[1:], [np.nan, 0]])
    for bad in (0 * rays, 0 * rays + 0.1, rays[:, [0, 0]], one_missing, rays + np.inf, scattered):
        assert MODEL.analyse(bad, start=start) is None


def test_wrong_arguments_are_named():
    with pytest.raises(ProtoposeError, match="has 41 points"):
        MODEL.analyse(np.zeros((5, 2)))
    with pytest.raises(ProtoposeError, match="4 trusted points"):
        Ispm.from_solid(FACE.shape, MODES, 0 * TRUST)
    with pytest.raises(ProtoposeError, match="finite"):
        Ispm.from_solid(FACE.shape * np.nan, MODES, TRUST)


def test_the_baselines_read_pose_but_less_well():
    rotation = head(20, -12, 15)
    neutral, surprised = (
        MODEL.project(weights, rotation, AHEAD + 8) for weights in np.eye(5)[3] * [[0], [1]]
    )
    rigid, fsm = rigid_reader(MODEL), fsm_reader(MODEL)
    assert degrees_apart(rigid(neutral), rotation) < 0.005
    assert degrees_apart(fsm(neutral), rotation) < 2
    ours = degrees_apart(MODEL.analyse(surprised, 1e-4).rotation, rotation)
    assert min(degrees_apart(read(surprised), rotation) for read in (rigid, fsm)) > 10 * ours


def test_a_stored_model_reads_alike(tmp_path):
    MODEL.save(tmp_path / "ispm.npz")
    rays = photograph(FACE.shape + MODES[0], head(10, 5, 0), AHEAD)
    assert Ispm.load(tmp_path / "ispm.npz").analyse(rays).catt == pytest.approx(MODEL.analyse(rays).catt)
