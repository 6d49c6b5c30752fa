from dataclasses import replace

from rigs import AHEAD, results

from tracker.calibration.guide import Guide, load_routine
from tracker.demo import clip
from tracker.face.channels import channel_names

# The routine, done as asked.
OBEDIENT = clip.Clip(
    [
        *(("yaw", 2.2, 4, -30), ("yaw", 4, 6, 30), ("pitch", 6.2, 7.6, 16), ("pitch", 7.6, 9, -16)),
        *(("mouthSmile", 9.2, 10.1, 1), ("jawOpen", 10.1, 11, 1), ("mouthPucker", 11, 12, 1)),
        *(("mouthUpperUp", 12.2, 13.1, 1), ("mouthPress", 13.1, 14, 1)),
        *(("browInnerUp browOuterUp", 14.2, 15.1, 1), ("browDown", 15.1, 16, 1), ("eyeBlink", 16.5, 17.5, 1)),
        *(("eyeLookOutLeft eyeLookInRight", 18.2, 19.1, 1), ("eyeLookInLeft eyeLookOutRight", 19.1, 20, 1)),
        *(("yaw", 20.2, 24, 25), ("mouthSmile", 21, 22, 1), ("jawOpen", 22, 23, 1)),
    ],
    seconds=25,
)


def follow(stream):
    """The guide, and the time at which it ended, if it did."""
    ended = []
    guide = Guide(lambda: ended.append(result.time))
    for result in stream:
        guide.write(result)
    return guide, ended


def test_it_advances_as_each_step_is_seen():
    guide, ended = follow(OBEDIENT.results())
    assert guide.prompt is None and guide.skipped == [] and len(ended) == 1 and 23.5 < ended[0] < 25


def test_angles_count_from_where_the_user_sits():
    aside = (replace(r, pose=r.pose._replace(pitch=r.pose.pitch - 20)) for r in OBEDIENT.results())
    guide, ended = follow(aside)
    assert ended and guide.skipped == []


def test_it_waits_for_the_side_that_is_missing():
    guide, _ = follow(results((2.5, AHEAD), (6, AHEAD._replace(yaw=-30))))
    assert guide.prompt.number == 2 and guide.prompt.goals == {"left": True, "right": False}


def test_someone_who_cannot_move_gets_through_without_hands():
    guide, ended = follow(results((80, AHEAD)))
    assert ended and guide.skipped == [step.name for step in load_routine()[1:]]


def test_time_without_a_face_does_not_use_up_a_step():
    guide, _ = follow(results((30, None)))
    assert guide.prompt.number == 1 and "not in view" in guide.prompt.hint


def test_every_step_can_be_skipped():
    guide = Guide()
    for result in results((len(load_routine()) / 30, None)):
        assert guide.prompt is not None
        guide.skip()
        guide.write(result)
    assert guide.prompt is None


def test_every_goal_measures_something_that_exists():
    measures = {name for step in load_routine() for goal in step.goals for name in goal.measure}
    assert measures <= {*channel_names(), "yaw", "pitch"}
