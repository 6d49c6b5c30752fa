"""The claims of docs/papers.md, on other random draws than those in its tables."""

import os
from pathlib import Path

import numpy as np
import pytest

from tracker.papers import cartoons, photographs, views


@pytest.fixture(scope="module")
def plain():
    return cartoons.novel_drawings(60, seed=11)


@pytest.fixture(scope="module")
def model():
    return cartoons.cartoon_model()


@pytest.mark.parametrize("method", ["lm", "sgd"])
def test_novel_cartoons_converge_to_under_a_pixel_and_their_parameters_are_read(model, plain, method):
    trials = cartoons.match_novels(model, plain, method)
    assert trials.converged >= 0.95
    assert all(fit.found for fit in trials.matches)
    assert cartoons.label_error(plain, trials) < 0.15


def test_the_pyramid_and_blurring_each_widen_the_reach(model, plain):
    flat, shallow = (cartoons.match_novels(model, plain, levels=levels).converged for levels in (1, 3))
    sharp = cartoons.match_novels(cartoons.cartoon_model(blur=0), plain, levels=3).converged
    assert flat + 0.1 < sharp < shallow - 0.1


def test_components_follow_parts_that_no_prototype_moves(model):
    loose = cartoons.novel_drawings(40, seed=12, loose=True)
    assert cartoons.match_novels(model, loose).converged >= 0.95
    assert cartoons.match_novels(cartoons.cartoon_model(components=False), loose).converged < 0.2


def test_the_fsm_models_yaw_as_shape_and_the_ispm_does_not():
    draws = [views.compare_models(views.make_views(seed)[0]) for seed in range(100, 109)]
    for draw in draws:
        assert draw[views.FSM].yaw_correlations[0] > 0.99
        assert draw[views.TRACKER].yaw_correlations.max() < 0.1
    first = {name: np.median([draw[name].eigenvalues[0] for draw in draws]) for name in draws[0]}
    assert max(first[views.PAPER], first[views.TRACKER]) < first[views.FSM] / 10
    assert np.median([draw[views.PAPER].yaw_correlations for draw in draws], axis=0).max() < 0.1


def test_only_the_trackers_alignment_keeps_a_smiles_width():
    kept = views.smile_widening_kept(views.make_views(100)[0])
    assert kept[views.PAPER] < 0.2
    assert kept[views.TRACKER] == pytest.approx(1, abs=0.1)


@pytest.mark.skipif(
    "PROTOPOSE_IMM" not in os.environ, reason="PROTOPOSE_IMM does not name the IMM photographs"
)
def test_unseen_people_are_matched_within_a_twentieth_of_the_eye_span():
    fold = photographs.run_fold(photographs.read_people(Path(os.environ["PROTOPOSE_IMM"])))
    assert np.median(fold.after) < 0.05 < np.median(fold.before)
