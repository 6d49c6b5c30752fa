import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tracker.errors import ProtoposeError
from tracker.ispm import catt as lcv
from tracker.ispm.fsm import CoupledFsm, Fsm, LinearModel, aligned, centred, gpa, normalised
from tracker.ispm.reference import ReferenceIspm, align_to_basis, epa, fundamental_matrices
from tracker.ispm.training import train_ispm
from tracker.papers.wire_face import load_wire_face

FACE = load_wire_face()
quick = settings(derandomize=True, max_examples=40, deadline=None)
seeds = st.integers(0, 10**6)


def seen(shape, yaw, pitch=0):
    return centred(shape @ Rotation.from_euler("YX", [yaw, pitch], degrees=True).as_matrix()[:2].T)


def three_affine_views(seed, points=12):
    random = np.random.default_rng(seed)
    cameras = random.normal(size=(3, 2, 3))
    return centred(random.normal(size=(points, 3)) @ cameras.transpose(0, 2, 1)), cameras


BASIS = np.array([seen(FACE.shape, -20), seen(FACE.shape, 20)])


@quick
@given(seeds)
def test_gpa_removes_position_orientation_and_size(seed):
    random = np.random.default_rng(seed)
    moved = BASIS[0] @ (1, 1j) * (random.normal(size=(6, 2)) @ (1, 1j))[:, None] + random.normal(size=(6, 1))
    views, mean = gpa(np.stack([moved.real, moved.imag], axis=-1), BASIS[0] + 3)
    assert mean == pytest.approx(BASIS[0] + 3)
    assert views == pytest.approx(np.array([mean] * 6))


def test_a_linear_model_finds_variances_and_limits_weights():
    samples = np.random.default_rng(0).normal(size=(4000, 3)) * (5, 2, 0.01)
    model = LinearModel.fit(samples, keep=0.99)
    assert model.variances == pytest.approx([25, 4], rel=0.05)
    weights = np.array([[0.5, 0.5], [4, 3]]) * np.sqrt(model.variances)
    assert model.limited(weights) == pytest.approx(weights * [[1], [3 / 5]])
    assert model.weights(model.sample(weights)) == pytest.approx(weights)


def test_an_fsm_and_a_coupled_fsm_reproduce_their_examples():
    pairs = np.array([[seen(FACE.shape + move, yaw) for yaw in (-20, 20)] for move in FACE.expressions])
    fsm, coupled = Fsm.train(pairs[:, 0]), CoupledFsm.train(pairs)
    assert len(fsm.modes) == len(coupled.joint.modes) == 4
    for pair in pairs:
        assert aligned(fsm.sample(fsm.analyse(pair[0] * 3 + 1)), pair[0]) == pytest.approx(pair[0], abs=1e-3)
        assert aligned(coupled.basis_views(coupled.analyse(pair)), pair) == pytest.approx(pair, abs=1e-3)


@quick
@given(seeds, st.sampled_from([4, 12]))
def test_lcv_and_the_catt_both_rebuild_a_third_view(seed, points):
    views, cameras = three_affine_views(seed, points)
    view, basis = views[0], views[1:]
    catt = lcv.estimate_catt(view + 7, basis - 2)
    assert abs(catt @ lcv.catt_of_cameras(cameras[0], cameras[1:])) == pytest.approx(1)
    assert lcv.lcv_error(catt, view, basis) == pytest.approx(0, abs=1e-12)
    assert lcv.synthesise(catt, basis) == pytest.approx(view, abs=1e-5)
    assert lcv.combine_views(lcv.lcv_coefficients(view, basis), basis) == pytest.approx(view, abs=1e-5)
    joint = np.concatenate([views, np.ones((3, points, 1))], axis=2)
    assert np.einsum("ni,vij,vnj->vn", joint[0], fundamental_matrices(catt), joint[1:]) == pytest.approx(
        0, abs=1e-6
    )


@quick
@given(seeds)
def test_the_estimate_satisfies_the_constraints_on_any_data(seed):
    views = np.random.default_rng(seed).normal(size=(3, 10, 2))
    assert lcv.constraints(lcv.estimate_catt(views[0], views[1:])) == pytest.approx(0, abs=1e-9)


def test_the_catt_keeps_its_sign_through_the_basis_views():
    catts = np.array([lcv.estimate_catt(seen(FACE.shape, yaw), BASIS) for yaw in range(-40, 41, 5)])
    assert np.sum(catts[1:] * catts[:-1], axis=1).min() > 0.98


def test_basis_views_are_far_apart_and_of_one_shape():
    shapes = FACE.shape + FACE.expressions[[4, 0, 0, 0, 0, 0, 2]]
    views = np.array([seen(shape, yaw) for shape, yaw in zip(shapes, range(-30, 31, 10), strict=True)])
    assert lcv.choose_basis_views(views) == (1, 5)


def test_the_papers_alignment_keeps_motion_across_epipolar_lines_and_loses_motion_along_them():
    lifted, widened = FACE.shape.copy(), FACE.shape.copy()
    lifted[-1, 1] += 0.1
    widened[-1, 0] += 0.1
    moved = [(align_to_basis(seen(shape, 5), BASIS) - BASIS)[0, -1] for shape in (lifted, widened)]
    assert moved[0] == pytest.approx([0, 0.1], abs=0.015)
    assert moved[1] == pytest.approx([0, 0], abs=0.005)


def test_epa_removes_all_pose_from_a_rigid_object():
    pairs, means = epa(np.array([seen(FACE.shape, yaw, pitch) for yaw in (-30, 0, 25) for pitch in (-9, 12)]))
    assert pairs == pytest.approx(np.array([means] * 6), abs=1e-6)


def test_the_reference_ispm_puts_one_views_shape_in_anothers_pose():
    raised = FACE.shape + FACE.expressions[3] * (0, 1, 0)
    model = ReferenceIspm.train(
        np.array([seen(s, yaw) for yaw in range(-30, 31, 6) for s in (FACE.shape, raised)])
    )
    catt, weights = model.analyse(seen(FACE.shape, 14) * 9)[0], model.analyse(seen(raised, -8))[1]
    errors = [np.abs(model.synthesise(weights, catt) / 9 - seen(s, 14)).max() for s in (raised, FACE.shape)]
    assert errors[0] < 0.15 < 0.5 < errors[1]


def random_views(random, count, sweep):
    rotations = Rotation.from_euler("YXZ", random.uniform(-1, 1, (count, 3)) * sweep, degrees=True)
    weights = np.eye(5)[random.integers(5, size=count)] * random.uniform(0.3, 1, (count, 1))
    points = (FACE.shape + np.tensordot(weights, FACE.expressions, 1)) @ rotations.inv().as_matrix()
    points += random.uniform((-12, -8, 40), (12, 8, 70), (count, 1, 3))
    return points[..., :2] / points[..., 2:], rotations, weights[:, 1:]


def test_training_on_landmarks_alone_separates_pose_from_expression():
    random, noise = np.random.default_rng(0), 0.3 / 600
    rays = random_views(random, 300, (30, 15, 10))[0]
    model = train_ispm(rays + random.normal(0, noise, rays.shape), FACE.anchors, modes=6)
    rays, rotations, weights = random_views(random, 100, (40, 25, 30))
    views = [model.analyse(view, noise) for view in rays]
    offsets = rotations.inv() * Rotation.from_matrix([view.rotation for view in views])
    assert np.degrees(offsets.mean().magnitude()) < 3
    assert np.degrees((offsets.mean().inv() * offsets).magnitude()).max() < 0.25
    found = np.array([[*view.weights, 1] for view in views])
    assert found @ np.linalg.lstsq(found, weights, rcond=None)[0] == pytest.approx(weights, abs=0.03)


STILL = np.array([normalised(BASIS[0]) * scale for scale in np.linspace(0.1, 0.2, 14)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gpa(BASIS[:1]), "Too few views: 1"),
        (lambda: gpa([BASIS[0], BASIS[1, :9]]), r"View 2 has shape \(9, 2\)"),
        (lambda: gpa([BASIS[0], BASIS[1] * np.nan]), "View 2 .* not a finite"),
        (lambda: gpa([BASIS[0], BASIS[1] * (1, 0)]), "View 2 is degenerate"),
        (lambda: lcv.estimate_catt(BASIS[0, :3], BASIS[:, :3]), "Too few points: 3"),
        (lambda: lcv.estimate_catt(BASIS[0], STILL[:2]), "basis views are degenerate"),
        (lambda: lcv.synthesise(np.zeros(12), BASIS), "CATT is degenerate"),
        (lambda: epa(STILL), "always seen from one side"),
        (lambda: train_ispm(STILL, FACE.anchors), "at least three directions"),
        (lambda: train_ispm(np.tile(BASIS / 1e6, (7, 1, 1)), FACE.anchors), "at least three directions"),
        (lambda: train_ispm(STILL, [0, 1, 2, 99]), "anchors, each one of the 41 points"),
    ],
)
def test_unfit_views_are_named(call, message):
    with pytest.raises(ProtoposeError, match=message):
        call()
