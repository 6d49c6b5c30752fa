import copy
from dataclasses import replace

import pytest

from tracker import Tracker


@pytest.mark.parametrize("target", ["face", "hand"])  # no hand is in view, so its Results are lost ones
def test_a_result_equals_its_copy_and_no_other(demo_clip, target):
    with Tracker(target=target) as tracker:
        first, second = (tracker.update(demo_clip[index].frame, index / 30) for index in range(2))
    assert second == copy.deepcopy(second) and second != first and second != "a result"
    if target == "face":
        assert second != replace(second, weights=second.weights + 1) and second != replace(
            second, weights=None
        )
        assert second != replace(second, locate=lambda: second.landmarks + 1)
