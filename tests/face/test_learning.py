"""Rounds of learning, on keyframes whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker import Pose
from tracker.demo import clip
from tracker.face.layout import face_layout, new_state
from tracker.face.learning.keyframes import Keyframe, signature, thinned
from tracker.face.learning.labels import Consensus, FaceLabel, LabelLog, taught_flows, unexplained_shapes
from tracker.face.learning.refinement import improve
from tracker.face.learning.user_model import Geometry
from tracker.face.measures import face_measures
from tracker.face.template import load_face
from tracker.geometry.lens import Lens
from tracker.tracking.zero import Zero

FACE, MEASURES, LENS = load_face(), face_measures(), Lens.from_fov(640, 480, 60)
VIEWS = [clip.REST._replace(yaw=yaw, pitch=pitch) for yaw in (-25, -12, 0, 12, 25) for pitch in (-12, 0, 12)]


def keyframe(pose, shape=None, lens=LENS, **options):
    shape = clip.puppet().shape if shape is None else shape
    state = new_state(pose.rotation, pose.position)
    return Keyframe.cut(
        clip.render(pose, noise=1, **options), lens, state, (shape, pose.rotation), np.zeros(1)
    )


def learned(keyframes, shape, rounds, lens_known=True):
    """The geometry, and the change of zoom."""
    geometry, zoom = Geometry.taught(shape, keyframes[0].state), 0
    for _ in range(rounds):
        consensus = Consensus(Zero(), np.zeros(len(MEASURES.names)), shape, np.zeros(2))
        done = improve(tuple(keyframes), geometry, consensus, None if lens_known else -zoom)
        keyframes, geometry, zoom = done.user.keyframes, done.user.geometry, zoom + done.change.zoom
    return geometry, zoom


def test_the_grey_levels_correct_a_wrong_depth():
    true = clip.puppet().shape
    wrong = true + np.outer(0.5 * np.exp(-(true[:, 0] ** 2 + (true[:, 1] - 5) ** 2) / 8), (0, 0, 1))
    geometry, _ = learned([keyframe(pose, wrong) for pose in VIEWS], wrong, 6)
    inner = np.abs(true[:, 0]) < 5
    assert np.std((geometry.mesh[:468] - true)[inner, 2]) < 0.5 * np.std((wrong - true)[inner, 2])


@pytest.mark.parametrize("zoom", [-0.4, 0.4])
def test_the_views_show_which_way_the_lens_is_wrong(zoom):
    near = [pose._replace(x=pose.yaw / 3, z=35) for pose in VIEWS]
    wrong = [keyframe(pose).carried(Zero(zoom=zoom)) for pose in near]
    assert -1.2 < learned(wrong, clip.puppet().shape, 8, lens_known=False)[1] / zoom < -0.3


def test_a_flow_takes_the_form_that_this_user_gives_it():
    rest, smile = clip.puppet().shape, FACE.mode_names.index("smile")
    own = FACE.modes[smile, :468].copy()
    own[[40, 270, 91, 321], 1] += 0.3  # no measure and no other flow has this
    blank = keyframe(clip.REST)
    smiles = [replace(blank, taught_shape=rest + share * own) for share in np.linspace(0, 1, 20)]
    weights, leftovers = unexplained_shapes(smiles, rest)
    made = np.tensordot(weights[-1], taught_flows(weights, leftovers)[:, :468], 1)
    assert np.abs(made - own)[[40, 270, 91, 321]].max() < 0.1


@settings(derandomize=True, max_examples=5, deadline=None)
@given(st.randoms())
def test_the_labels_agree_on_the_same_zero_in_any_order(random):
    shape, zeros = np.resize(FACE.template, (478, 3)), []
    rest, errors = MEASURES.of(shape), np.random.default_rng(0).normal((2, -3), 1, (400, 2)).tolist()
    for _ in range(2):
        log = LabelLog()
        random.shuffle(errors)
        for yaw, pitch in errors:
            label = FaceLabel(
                None, shape, Pose(yaw, pitch, 0, 0, 0, 0).rotation, np.array([0, 0, 60.0]), rest
            )
            log.add(label, new_state(np.eye(3), (0, 0, 60)), rest, rest, 0.1)
        zeros.append(Pose.from_matrix(*log.offset(rest).apply(np.eye(3), np.array([0, 0, 60.0]))))
    assert zeros[0] == pytest.approx(zeros[1], abs=1e-6) and zeros[0][:2] == pytest.approx((2, -3), abs=0.15)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.floats(-40, 40), min_size=1, max_size=30), st.integers(4, 8))
def test_the_store_is_bounded_and_keeps_its_range(yaws, most):
    blank = keyframe(clip.REST)
    kept = [replace(blank, state=new_state(Pose(yaw, 0, 0, 0, 0, 0).rotation, (0, 0, 60))) for yaw in yaws]
    thin = thinned(kept, most)
    assert len(thin) == min(most, len(kept))
    spans = [np.ptp([signature(each.state)[0] for each in group]) for group in (thin, kept)]
    assert spans[0] >= 0.5 * spans[1]


def test_stored_profiles_still_fit_the_layout():
    """If this fails, profiles need a new FORMAT, and the old one a migration through `relearn`."""
    layout = face_layout()
    assert layout.starts.tolist() == [0, 226, 306, 350]
    assert np.abs(layout.centres).sum() == pytest.approx(2948.482, abs=0.01)
    assert np.abs(FACE.modes).sum() == pytest.approx(1656.897, abs=0.01)
    assert np.abs(FACE.modes[:13]).sum() == pytest.approx(1446.948, abs=0.01)  # as in recordings of format 1
    assert np.abs(MEASURES.matrix * np.arange(1404)).sum() == pytest.approx(25289.500, abs=0.01)
