import signal
from dataclasses import replace

import pytest
from rigs import Listed, Recorder, StandIn, numbered

from tracker import ProtoposeError
from tracker.loop import Loop
from tracker.outputs.base import Controls, PictureOutput


class Broken(Recorder):
    def write(self, result):
        raise ProtoposeError("broken")


def states(recorder):
    return "".join(result.state[0] for result in recorder.results)


def test_a_stall_gives_lost_rows_that_are_counted_and_never_stale():
    images, recorder = numbered(3), Recorder()
    summary = Loop(Listed([None, images[1], None, None, images[2]]), StandIn(), [recorder]).run()
    assert states(recorder) == "tllt" and (summary.frames, summary.tracked) == (4, 2)
    assert [result.frame for result in recorder.results] == [0, 1, 2, 3]
    assert recorder.results[1].channels == {"jawOpen": None} and recorder.results[1].landmarks is None


def test_picture_outputs_get_the_frame_and_in_a_stall_the_last_one():
    class Pictures(PictureOutput):
        def write_picture(self, result, image):
            seen.append(image[0, 0, 0])

    seen = []
    Loop(Listed([*numbered(2), None]), StandIn(), [Pictures()]).run()
    assert seen == [0, 10, 10]


def test_pause_withholds_poses_and_centre_reaches_every_output():
    controls, game, file = Controls(), Recorder(), Recorder()
    file.ignores_pause = True
    requests = {0: controls.toggle_pause, 2: controls.toggle_pause, 3: controls.centre, 4: controls.stop}
    tracker = StandIn(lambda frame: requests.get(frame, int)())
    Loop(Listed(numbered(9)), tracker, [game, file], controls=controls).run()
    assert (states(game), states(file)) == ("tlltt", "ttttt")
    assert game.events == file.events == [("pause", 1), ("resume", 3), ("centre", 4), ("close", 5)]


def test_every_output_is_closed_after_an_error_even_if_one_cannot_be():
    class Stuck(Recorder):
        def close(self):
            raise ProtoposeError("stuck")

    first, last = Recorder(), Recorder()
    with pytest.raises(ProtoposeError):
        Loop(Listed(numbered(3)), StandIn(), [first, Broken(), Stuck(), last]).run()
    assert (first.events, last.events) == ([("close", 1)], [("close", 0)])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_between_frames(number):
    recorder, handler = Recorder(), signal.getsignal(number)
    tracker = StandIn(lambda frame: frame == 2 and signal.raise_signal(number))
    assert Loop(Listed(numbered(9)), tracker, [recorder]).run().signal == number
    assert recorder.events == [("close", 3)] and signal.getsignal(number) == handler


def test_a_failed_output_can_be_dropped_while_the_rest_go_on():
    broken, recorder, failures = Broken(), Recorder(), []
    Loop(
        Listed(numbered(3)), StandIn(), [broken, recorder], on_failure=lambda *f: failures.append(f[0])
    ).run()
    assert failures == [broken] and broken.events == [("close", 0)] and states(recorder) == "ttt"


def test_outputs_can_be_swapped_while_it_runs():
    old, new, late = Recorder(), Recorder(), Recorder()
    swaps = {1: (old, new), 4: (None, late)}
    loop = Loop(Listed(numbered(5)), StandIn(lambda frame: loop.swap(*swaps.get(frame, (None, None)))), [old])
    loop.run()
    assert (old.events, new.events, late.events) == ([("close", 2)], [("close", 3)], [("close", 0)])


def test_a_source_s_problem_is_told_once_and_so_is_its_end():
    source, told = Listed(numbered(6)), []
    tracker = StandIn(lambda frame: setattr(source, "problem", "Unplugged." if frame < 3 else None))
    Loop(source, tracker, tell=told.append).run()
    assert told == ["Unplugged.", "the list is back."]


@pytest.mark.parametrize(("blink", "taken_after"), [(0, 3), (4, 7), (100, 18)])
def test_the_resting_face_is_declared_once_and_not_during_a_blink(blink, taken_after):
    controls, taken, told = Controls(), [], []

    class Blinker(StandIn):
        def update(self, image, seconds):
            result = super().update(image, seconds)
            return replace(result, channels={"eyeBlinkLeft": float(2 <= result.frame < 2 + blink)})

        def declare_rest(self):
            taken.append(self.frames)
            return True

    tracker = Blinker(lambda frame: frame == 2 and controls.declare_rest())
    Loop(Listed(numbered(24)), tracker, controls=controls, tell=told.append).run()
    assert taken == [taken_after] and told == ["This is now your resting face."]


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs SIGHUP")
@pytest.mark.parametrize("outlives", [True, False])
def test_closing_the_terminal_ends_a_run_unless_it_is_someones_pointer(outlives):
    tracker = StandIn(lambda frame: frame == 2 and signal.raise_signal(signal.SIGHUP))
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    summary = Loop(Listed(numbered(9)), tracker, controls=Controls(outlives_terminal=lambda: outlives)).run()
    signal.signal(signal.SIGHUP, before)
    assert summary.frames == (9 if outlives else 3)
