from dataclasses import replace

from rigs import AHEAD, results

from tracker.calibration.guide import Guide, load_routine
from tracker.demo import clip

# The routine, done as asked.
OBEDIENT = clip.Clip(
    [
        *(("yaw", 2.2, 4, -30), ("yaw", 4, 6, 30), ("pitch", 6.2, 7.6, 16), ("pitch", 7.6, 9, -16)),
        *(("mouthSmile", 9.2, 10.1, 1), ("jawOpen", 10.1, 11, 1), ("mouthPucker", 11, 12, 1)),
        *(("browInnerUp browOuterUp", 12.2, 13.1, 1), ("browDown", 13.1, 14, 1), ("eyeBlink", 14.5, 15.5, 1)),
        *(("yaw", 16.2, 20, 25), ("mouthSmile", 17, 18, 1), ("jawOpen", 18, 19, 1)),
    ],
    seconds=21,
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
    assert guide.prompt is None and guide.skipped == [] and len(ended) == 1 and 19.5 < ended[0] < 21


def test_angles_count_from_where_the_user_sits():
    aside = (replace(r, pose=r.pose._replace(pitch=r.pose.pitch - 20)) for r in OBEDIENT.results())
    guide, ended = follow(aside)
    assert ended and guide.skipped == []


def test_it_waits_for_the_side_that_is_missing():
    guide, _ = follow(results((2.5, AHEAD), (6, AHEAD._replace(yaw=-30))))
    assert guide.prompt.number == 2 and guide.prompt.goals == {"left": True, "right": False}


def test_someone_who_cannot_move_gets_through_without_hands():
    guide, ended = follow(results((70, AHEAD)))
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
    assert measures <= {*clip.CHANNELS, "yaw", "pitch"}
