import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.geometry.lens import Lens
from tracker.prototypes.component import AnalysisMap, Patch, describe
from tracker.prototypes.pyramid import build_pyramid

X, Y = np.meshgrid(np.arange(26.0) - 12.5, np.arange(18.0) - 8.5)
PATCH = Patch(np.array([X, Y, 0 * X], np.float32), 2)


def spot(place, gain=1.0, radius=3):
    """The features of a dark spot, `place` pixels to the right of the patch's middle."""
    x, y = np.meshgrid(np.arange(41) - 20, np.arange(41) - 20)
    image = (gain * (200 - 150 * np.exp(-((x - place) ** 2 + y**2) / (2 * radius**2)))).astype(np.uint8)
    pyramid = build_pyramid(image, Lens(100, 20, 20), (0, 0, 41, 41), 1, 1)
    return describe(pyramid, *PATCH, np.eye(3), np.array([0, 0, 100.0]))


def read(known, features):
    labels = np.empty(known.labels.shape[1], np.float32)
    return known.analyse(features, labels), labels


def test_a_component_reads_its_label_in_any_light_and_knows_what_it_has_not_seen():
    known = AnalysisMap(PATCH.size, 1, 20)
    assert read(known, spot(0))[0] == 1
    for place in range(-4, 5):
        known.add(spot(place), [place])
    variance, labels = read(known, spot(1.5, gain=0.4))
    assert variance < 0.03 and labels[0] == pytest.approx(1.5, abs=0.1)
    assert read(known, spot(10))[0] > 0.3


def test_a_full_map_keeps_its_rare_prototypes():
    known = AnalysisMap(PATCH.size, 1, 6)
    known.add(spot(9), [9])
    for place in np.random.default_rng(0).normal(0, 0.5, 100):
        known.add(spot(place), [place])
    assert known.count == 6 and read(known, spot(9))[1][0] == pytest.approx(9, abs=0.4)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(1, 300), st.integers(0, 999))
def test_it_is_the_gaussian_process_of_the_prototypes_that_it_kept(count, seed):
    rows = np.random.default_rng(seed).normal(size=(count + 1, 7)).astype(np.float32)
    features = rows[:, 1:] / np.linalg.norm(rows[:, 1:], axis=1, keepdims=True)
    known = AnalysisMap(6, 1, 12)
    for row in range(count):
        known.add(features[row], rows[row, :1])
    inverse = np.linalg.inv(np.exp(known.features @ known.features.T - 1) + 0.02 * np.eye(known.count))
    alike, mean = (
        np.exp(known.features @ features[-1] - 1),
        inverse.sum(axis=0) @ known.labels / inverse.sum(),
    )
    variance, labels = read(known, features[-1])
    assert variance == pytest.approx(1 - alike @ inverse @ alike, abs=1e-4)
    assert labels == pytest.approx(mean + alike @ inverse @ (known.labels - mean), abs=1e-3)
