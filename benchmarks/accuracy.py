"""Error and CPU beside MediaPipe, and what each of the two papers adds.

    python benchmarks/accuracy.py [CLIP ...] [--calibration CLIP] [--task FILE] [--plot OUT.png]

With no clips it renders the demo, and calibrates on the demo's routine. A clip's true angles are read from a
CSV of the same name, with Protopose's columns. A clip without one gets only `unsteadiness` and CPU.
One constant turn of the head's axes is removed for each clip: every tracker has its own straight ahead.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from baselines import cpu_seconds, face_mesh, landmarker
from scipy.spatial.transform import Rotation

from tracker import Pose, Result, Tracker
from tracker.calibration.calibrator import Calibration
from tracker.demo.clip import CALIBRATION, DEMO
from tracker.face.profile import Profile
from tracker.face.template import load_face
from tracker.ispm.baselines import fsm_reader, rigid_reader
from tracker.ispm.model import Ispm
from tracker.sources.opening import open_recording
from tracker.teacher.face import FaceTeacher
from tracker.teacher.region import Region

MOST_BYTES = 2**31
TEACHER_NOISE = 0.1  # cm, as the ISPM is told
MOBILE_TRUST = 0.5  # of a landmark that expressions move, against 1 for an anchor

Rotations = list[np.ndarray | None]


class Recording(NamedTuple):
    frames: list[tuple[np.ndarray, float]]
    truth: list[np.ndarray] | None


def load(path: Path) -> Recording:
    frames, size = [], 0
    with open_recording(path) as source:
        for frame in source:
            frames.append((frame.image, frame.time))
            if (size := size + frame.image.nbytes) > MOST_BYTES:
                break
    if not path.with_suffix(".csv").exists():
        return Recording(frames, None)
    with path.with_suffix(".csv").open(newline="") as file:
        return Recording(frames, [rotation_of(row) for row in csv.DictReader(file)][: len(frames)])


def rendered(clip) -> Recording:
    shots = list(clip)
    return Recording([shot[:2] for shot in shots], [shot.pose.rotation for shot in shots])


def rotation_of(row: dict) -> np.ndarray | None:
    angles = [row.get(name) for name in ("yaw", "pitch", "roll")]
    return None if angles[0] in (None, "") else Pose(*map(float, angles), 0, 0, 0).rotation


def timed(estimate: Callable, recording: Recording) -> tuple[list, float]:
    """The answers, and CPU milliseconds a frame over all threads."""
    started = cpu_seconds()
    answers = [estimate(*frame) for frame in recording.frames]
    return answers, 1000 * (cpu_seconds() - started) / len(answers)


def trackers(
    recording: Recording, profile: Profile | None, options
) -> Iterator[tuple[str, Rotations, float]]:
    baselines = {"Face Mesh, rigid fit": face_mesh(options.fov)}
    if options.task:
        baselines["Face Landmarker"] = landmarker(options.task, options.fov)
    for name, estimate in baselines.items():
        rows, cost = timed(estimate, recording)
        yield name, list(map(rotation_of, rows)), cost
    for name, start in {"Protopose, no profile": None, "Protopose, profile": profile}.items():
        if start or "no profile" in name:
            with Tracker(start, options.fov) as tracker:
                results, cost = timed(tracker.update, recording)
            yield name, [result.pose and result.pose.rotation for result in results], cost


def ablations(recording: Recording, profile: Profile, fov: float) -> Iterator[tuple[str, Rotations, float]]:
    """Each way of reading a pose, on the teacher's landmarks, which owe nothing to the model that reads them.

    All three know the profile's shape, and trust its landmarks alike. Last comes the fit, unsmoothed.
    """
    spec, geometry, teacher = load_face().spec, profile.user.geometry, FaceTeacher()
    chosen = spec["landmarks"]
    trust = np.where(np.isin(chosen, spec["anchors"]), 1, MOBILE_TRUST)
    ispm = Ispm.from_solid(geometry.mesh[chosen], geometry.modes[:, chosen], trust)
    with Tracker(profile, fov, smoothing=0) as tracker:
        results: list[Result] = timed(tracker.update, recording)[0]
    taught = [
        result.pose and teacher.label(image, Region.around_face(result.landmarks))
        for (image, _), result in zip(recording.frames, results, strict=True)
    ]
    readers = {
        "rigid fit": rigid_reader(ispm),
        "FSM": fsm_reader(ispm),
        "ISPM": lambda rays: getattr(ispm.analyse(rays, TEACHER_NOISE / 60), "rotation", None),
    }
    for name, read in readers.items():
        pairs = zip(results, taught, strict=True)
        rotations = [None if at is None else read(result.lens.rays(at[chosen, :2])) for result, at in pairs]
        yield f"teacher's landmarks, {name}", rotations, np.nan
    yield (
        "Protopose, profile, unsmoothed",
        [result.pose and result.pose.rotation for result in results],
        np.nan,
    )


def figures(found: Rotations, truth: list[np.ndarray] | None) -> dict[str, float]:
    rows = np.flatnonzero([rotation is not None for rotation in found])
    result = {"lost (%)": 100 * (1 - len(rows) / len(found))}
    if len(rows) < 3:
        return result
    seen = Rotation.from_matrix([found[row] for row in rows])
    steps = (seen[1:] * seen[:-1].inv()).as_rotvec(degrees=True)
    result["unsteadiness"] = float(np.median(np.linalg.norm(np.diff(steps, axis=0), axis=1)))
    if truth:
        true = Rotation.from_matrix([truth[row] for row in rows])
        errors = np.degrees((seen * (seen.inv() * true).mean() * true.inv()).magnitude())
        result |= {"mean error": errors.mean(), "95% error": np.percentile(errors, 95)}
    return result


def plot(table: dict[str, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    names = [name for name, row in table.items() if np.isfinite(row["CPU (ms)"])]
    columns = [column for column in ("mean error", "95% error", "CPU (ms)") if column in table[names[0]]]
    figure = Figure((3.4 * len(columns), 2.2), layout="constrained")
    for axes, column in zip(
        figure.subplots(1, len(columns), sharey=True, squeeze=False)[0], columns, strict=True
    ):
        colours = ["#1f7a8c" if "Protopose" in name else "#b0b0b0" for name in names]
        axes.bar_label(axes.barh(names, [table[name][column] for name in names], color=colours), fmt=" %.2f")
        axes.set(title="CPU a frame (ms)" if "CPU" in column else f"{column} (degrees)", xticks=[])
        axes.margins(x=0.2)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.invert_yaxis()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", nargs="*", type=Path)
    parser.add_argument(
        "--calibration", type=Path, help="a clip of the same person, for a profile and the ablation"
    )
    parser.add_argument("--task", type=Path, help="Face Landmarker's model")
    parser.add_argument("--fov", type=float, default=60)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    profile = None
    if options.calibration or not options.clips:
        with Calibration(options.fov) as calibration:
            timed(
                calibration.update,
                load(options.calibration) if options.calibration else rendered(CALIBRATION),
            )
            profile = calibration.finish()
    measured = defaultdict(lambda: defaultdict(list))
    for recording in map(load, options.clips) if options.clips else [rendered(DEMO)]:
        runs = [
            *trackers(recording, profile, options),
            *(ablations(recording, profile, options.fov) if profile else ()),
        ]
        for name, rotations, cost in runs:
            for column, value in (figures(rotations, recording.truth) | {"CPU (ms)": cost}).items():
                measured[name][column].append(value)
    table = {
        name: {column: np.mean(values) for column, values in row.items()} for name, row in measured.items()
    }
    columns = list(max(table.values(), key=len))
    print(f"{'degrees, unless marked':32}" + "".join(f"{column:>14}" for column in columns))
    for name, row in table.items():
        print(
            f"{name:32}"
            + "".join(f"{row.get(column, np.nan):14.3f}" for column in columns).replace("nan", "  -")
        )
    if options.plot:
        plot(table, options.plot)


if __name__ == "__main__":
    main()
