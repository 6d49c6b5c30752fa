"""The pointer beside one that MediaPipe drives with the same gain: travel in a click, jitter, lag and clicks.

    python benchmarks/pointer.py --task face_landmarker.task --face CLIP... --hand CLIP...

The baselines are Face Landmarker's pose, with its own filter, and the centre of MediaPipe Hands' palm points.
Acceleration is off, since it would lower our gain at rest, and the desktop is too large to stop a pointer.
Gestures and rests are found from the baseline. A CSV of poses beside a face clip is taken as its truth.

travel  the furthest that the pointer gets from where a gesture began: until a pinch has closed, or until a
        face's gesture has ended. Those are all bound, and count if the head ends within a degree of its start
jitter  RMS about a straight line, in 12-frame windows in which the baseline stays within 24 px of its mean
lag     the delay that best fits the pointer to the truth, or else to the baseline. Hands in clips mostly
        stay in one place, so for this measure their picture is slid from side to side
"""

import argparse
import csv
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from baselines import Baseline, landmarker
from scipy.ndimage import find_objects, label

from tracker import Pose, Result, Tracker
from tracker.geometry.lens import Lens
from tracker.mouse.aiming import HandAim, HeadAim
from tracker.mouse.backends import USUAL_SCREEN, Backend
from tracker.mouse.device import PointerDevice
from tracker.mouse.gestures import levels
from tracker.mouse.mouse import Mouse
from tracker.mouse.screens import Desktop, Rect, whole
from tracker.mouse.settings import GESTURES, NOTHING, MouseSettings
from tracker.mouse.steering import REACH, Steering
from tracker.sources.opening import open_source

FOV, ROOM, WINDOW = 60, 8, 12
LARGE = Rect(0, 0, ROOM * USUAL_SCREEN.width, ROOM * USUAL_SCREEN.height)
STEP = USUAL_SCREEN.width / 2 / REACH[0]  # px
PALM, OTHER_TIPS = [0, 5, 9, 13, 17], [12, 16, 20]
PALM_CM = 9.5  # from the wrist to the middle knuckle
NOWHERE = complex(np.nan, np.nan)


@dataclass
class Tracks:
    name: str
    ours: list[Result]
    theirs: list[Result]
    truth: list[Result] | None
    swept: "Tracks | None"


class Notebook(Backend):
    def __init__(self, screen: Rect) -> None:
        super().__init__()
        self.screen, self.at, self.presses = screen, NOWHERE, []

    def monitors(self) -> list[Rect]:
        return [self.screen]

    def _put(self, x: int, y: int) -> None:
        self.at = complex(x, y)

    def set(self, control: str, down: bool) -> None:
        self.presses += [(self.seconds, self.cause)] * down

    def scroll(self, right: int, down: int) -> None:
        pass


def posed(like: Result, row: dict) -> Result:
    pose = Pose(*(float(row[name]) for name in Pose._fields)) if row else None
    return Result(like.frame, like.time, float(bool(row)), pose, row, target=like.target)


def palm_centre(depth: Callable[[], float | None]) -> Callable[[np.ndarray, float], dict]:
    """MediaPipe Hands on every frame. `depth` is ours, so that a pixel of the picture is worth the same."""
    hands = Baseline("hands")

    def estimate(frame: np.ndarray, _: float) -> dict:
        found = hands(frame)
        if not found:
            return {}
        height, width = frame.shape[:2]
        points = np.array(found)[:, :2] * (width, height)
        lens, palm = Lens.from_fov(width, height, FOV), np.linalg.norm(points[9] - points[0])
        z = depth() or PALM_CM * lens.focal / palm
        gap = np.linalg.norm(points[4] - points[8]) / palm
        reach = np.linalg.norm(points[OTHER_TIPS] - points[0], axis=1).min() / palm
        x, y = (points[PALM].mean(axis=0) - lens[1:]) / lens.focal * z
        closed = float(np.clip((0.75 - gap) / 0.6, 0, 1)) * (reach > 1.5)  # 0.75 at a gap of 0.3 palm
        return Pose(0, 0, 0, x, y, z)._asdict() | {"gap": gap, "reach": reach, "pinch": closed}

    return estimate


def swept(image: np.ndarray, seconds: float) -> np.ndarray:
    """Slid by a twentieth of its width each way, every two seconds."""
    height, width = image.shape[:2]
    slide = np.array([[1, 0, width / 20 * np.sin(np.pi * seconds)], [0, 1, 0]])
    return cv2.warpAffine(image, slide, (width, height), borderMode=cv2.BORDER_REPLICATE)


def track(path: Path, target: str, task: Path | None, sweep: bool = False) -> Tracks:
    ours: list[Result] = []
    theirs, truth = [], None
    baseline = (
        landmarker(task, FOV) if target == "face" else palm_centre(lambda: ours[-1].pose and ours[-1].pose.z)
    )
    with open_source(str(path)) as source, Tracker(fov=FOV, target=target) as tracker:
        for frame in source:
            image = swept(frame.image, frame.time) if sweep else frame.image
            result = tracker.update(image, frame.time)
            ours.append(
                replace(result, locate=result.landmarks.copy if target == "hand" and result.pose else None)
            )
            theirs.append(posed(result, baseline(image, frame.time)))
    if target == "face" and path.with_suffix(".csv").exists():
        with path.with_suffix(".csv").open(newline="") as file:
            truth = [
                replace(posed(*pair), channels={}) for pair in zip(ours, csv.DictReader(file), strict=True)
            ]
    moving = track(path, target, task, sweep=True) if target == "hand" and not sweep else None
    return Tracks(path.stem, ours, theirs, truth, moving)


def run_mouse(
    results: Sequence[Result], settings: MouseSettings, screen: Rect = LARGE
) -> tuple[np.ndarray, list]:
    """The pointer at each frame, NaN where it is not being moved; and the time and cause of each press."""
    notebook, path = Notebook(screen), []
    with Mouse(settings, PointerDevice(notebook, watched=False)) as mouse:
        for result in results:
            mouse.write(result)
            path.append(notebook.at if mouse.state in ("pointing", "weak") else NOWHERE)
    return np.array(path), notebook.presses


def bare(results: Sequence[Result], settings: MouseSettings) -> np.ndarray:
    """The same centring and gain, and nothing else."""
    aiming, steering = (
        HeadAim() if settings.target == "face" else HandAim(),
        Steering(settings, Desktop([LARGE])),
    )
    aims = [aiming.update(result) for result in results]
    return np.array([NOWHERE if aim is None else complex(*whole(steering.place(aim))) for aim in aims])


def face_gestures(results: Sequence[Result]) -> list[slice]:
    """Runs in which a gesture rises from under 0.1 to over 0.4, and is over within two seconds."""
    spans = []
    for name in GESTURES["face"]:
        level = np.array([levels(result)[name] for result in results])
        for (run,) in find_objects(label(level > 0.1)[0]):
            if (level[run] > 0.4).sum() >= 6 and run.stop - run.start <= 60:
                spans.append(slice(max(run.start - 2, 0), run.stop + 1))
    return spans


def pinches(results: Sequence[Result]) -> list[slice]:
    """From where the gap starts to fall until it is under 0.3 palm, with the other fingers out."""
    gap, reach = (np.array([r.channels.get(name, np.nan) for r in results]) for name in ("gap", "reach"))
    spans, is_open = [], False
    for frame in range(len(gap)):
        if gap[frame] > 0.45:
            is_open = True
        elif gap[frame] < 0.3 and is_open:
            is_open, start = False, frame
            while start > max(frame - 15, 0) and gap[start - 1] > gap[start] + 0.01:
                start -= 1
            if reach[frame] > 1.5:
                spans.append(slice(start, frame + 1))
    return spans


def travels(path: np.ndarray, spans: Sequence[slice]) -> np.ndarray:
    return np.array([np.abs(path[span] - path[span.start]).max() for span in spans])


def jitters(paths: Sequence[np.ndarray], baseline: np.ndarray, spans: Sequence[slice]) -> list[float] | None:
    usable = np.isfinite(np.sum(paths, axis=0) + baseline)
    for span in spans:
        usable[span] = False
    windows = [slice(start, start + WINDOW) for start in range(0, len(baseline) - WINDOW + 1, WINDOW)]
    rests = [
        w for w in windows if usable[w].all() and np.abs(baseline[w] - baseline[w].mean()).max() < STEP / 2
    ]
    if len(rests) < 3:
        return None
    line = np.linalg.qr(np.vander(np.arange(WINDOW), 2))[0]
    stacks = [np.array([path[w] for w in rests]) for path in paths]
    return [float(np.sqrt(np.mean(np.abs(stack - stack @ line @ line.T) ** 2))) for stack in stacks]


def lag(path: np.ndarray, reference: np.ndarray, times: np.ndarray) -> float | None:
    """In ms, from movements over 0.2 s, so that a pointer which has been lifted or pinned still counts."""
    apart = round(0.2 / np.median(np.diff(times)))
    ours, errors, delays = path[apart:] - path[:-apart], [], np.arange(-50, 200, 2)
    for delay in delays:
        late = np.interp(times - delay / 1000, times, reference)
        theirs = late[apart:] - late[:-apart]
        both = np.isfinite(ours + theirs)
        if not both.any() or np.sqrt(np.mean(np.abs(theirs[both]) ** 2)) < STEP / 2:
            return None  # too little movement to tell
        errors.append(
            -np.vdot(theirs[both], ours[both]).real
            / np.linalg.norm(theirs[both])
            / np.linalg.norm(ours[both])
        )
    return float(delays[np.argmin(errors)]) if min(errors) < -0.7 else None  # or they are not one movement


def report(tracks: Tracks) -> None:
    target = tracks.ours[0].target
    even = MouseSettings(target=target, gain=1 / ROOM, acceleration=0.0)
    gestures = (face_gestures if target == "face" else pinches)(tracks.theirs)
    print(f"\n{tracks.name}")
    for measure in (report_travel, report_jitter, report_lag, report_clicks):
        if line := measure(tracks, even, gestures):
            print(f"  {measure.__name__.removeprefix('report_'):8}{line}")


def all_bound_to(action: str, settings: MouseSettings) -> MouseSettings:
    return replace(settings, **{f"{name}_action": action for name in GESTURES[settings.target]})


def report_travel(tracks: Tracks, even: MouseSettings, gestures: list[slice]) -> str | None:
    face = even.target == "face"
    bound = all_bound_to("left click", even) if face else even
    ours, theirs = run_mouse(tracks.ours, bound)[0], bare(tracks.theirs, even)
    spans = [span for span in gestures if np.isfinite(ours[span] + theirs[span]).all()]
    spans = [span for span in spans if not face or abs(theirs[span][-1] - theirs[span][0]) < STEP]
    if not spans:
        return None
    mine, base = travels(ours, spans), travels(theirs, spans)
    free = travels(run_mouse(tracks.ours, all_bound_to(NOTHING, even))[0], spans)
    helped = travels(run_mouse(tracks.theirs, bound)[0], spans)
    return (
        f"{mine.mean():.1f} px against {base.mean():.1f}: ratio {mine.sum() / base.sum():.2f}, "
        f"worst {(mine / np.maximum(base, 1)).max():.2f} of {len(spans)}; "
        f"never pinned {free.sum() / base.sum():.2f}; "
        f"baseline with our filter and pin {np.nansum(helped) / base.sum():.2f}"
    )


def report_jitter(tracks: Tracks, even: MouseSettings, gestures: list[slice]) -> str | None:
    theirs = bare(tracks.theirs, even)
    variants = even, all_bound_to(NOTHING, even), replace(even, acceleration=MouseSettings().acceleration)
    if not (found := jitters([theirs, *(run_mouse(tracks.ours, s)[0] for s in variants)], theirs, gestures)):
        return None
    base, mine, free, usual = found
    return (
        f"{mine:.2f} px against {base:.2f}: ratio {mine / base:.2f}; never pinned {free / base:.2f}; "
        f"with the default acceleration {usual / base:.2f}"
    )


def report_lag(tracks: Tracks, even: MouseSettings, gestures: list[slice]) -> str | None:
    tracks, times = tracks.swept or tracks, np.array([result.time for result in tracks.ours])
    ours, reference = run_mouse(tracks.ours, even)[0], bare(tracks.truth or tracks.theirs, even)
    if (delay := lag(ours, reference, times)) is None:
        return None
    beside = "the baseline"
    if tracks.truth:
        beside = f"the truth; baseline {lag(bare(tracks.theirs, even), reference, times):.0f} ms"
    moved, could = np.abs(np.diff([ours, run_mouse(tracks.ours, all_bound_to(NOTHING, even))[0]]))
    for span in gestures:
        moved[span] = np.nan
    kept = np.nansum(moved) / could[np.isfinite(moved + could)].sum()
    return f"{delay:.0f} ms behind {beside}; pins swallow {max(1 - kept, 0):.0%} of other movement"


def report_clicks(tracks: Tracks, even: MouseSettings, gestures: list[slice]) -> str:
    usual = MouseSettings(target=even.target)
    presses = run_mouse(tracks.ours, usual, USUAL_SCREEN)[1]
    line = ", ".join(f"{cause} at {seconds:.1f} s" for seconds, cause in presses) or "none"
    if even.target == "hand":
        closings = ", ".join(f"{tracks.ours[span.stop - 1].time:.1f} s" for span in gestures)
        return f"{line}; the baseline closes at {closings or 'no time'}"
    winks = replace(usual, left_wink_action="left click", right_wink_action="left click")
    counts = Counter(cause for _, cause in run_mouse(tracks.ours, winks, USUAL_SCREEN)[1])
    return f"{line}; with winks bound, {counts['left_wink']} left and {counts['right_wink']} right"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--task", type=Path, help="Face Landmarker's model")
    for target in GESTURES:
        parser.add_argument(f"--{target}", type=Path, nargs="+", default=[], metavar="CLIP")
    options = parser.parse_args()
    if not (options.face or options.hand) or (options.face and not options.task):
        parser.error("give --hand clips, or --face clips and --task")
    for target in GESTURES:
        for path in getattr(options, target):
            report(track(path, target, options.task))


if __name__ == "__main__":
    main()
