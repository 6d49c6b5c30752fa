"""Avatars: CPU a frame, the round trip through the portrait, and recorded weights beside H.264.

    python benchmarks/avatars.py [VIDEO]

With a VIDEO of one person, its first half calibrates and its second half is coded. Without, the demo's are.
`--pictures FOLDER` draws the documentation's pictures instead.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

import argparse
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from tracker import Pose, Result, Tracker
from tracker.avatar.cartoon import Cartoon
from tracker.avatar.playback import Replay
from tracker.avatar.portrait import Portrait
from tracker.avatar.posture import Posture
from tracker.avatar.recording import WeightsRecording, WeightsWriter
from tracker.avatar.resynthesis import Resynthesis
from tracker.avatar.settings import BACKGROUND
from tracker.avatar.stage import Stage, backdrop
from tracker.calibration.calibrator import Calibration
from tracker.demo import clip
from tracker.face.profile import Profile
from tracker.sources.base import Frame
from tracker.sources.opening import open_source

MOST_FRAMES = 2400


def frames_of(script: clip.Clip) -> list[Frame]:
    return [Frame(shot.frame, shot.time) for shot in script]


def calibrate(frames: Iterable[Frame]) -> Profile:
    with Calibration() as calibration:
        for frame in frames:
            calibration.update(frame.image, frame.time)
        return calibration.finish(strict=False)


def track(frames: Iterable[Frame], profile: Profile | None = None) -> list[Result]:
    with Tracker(profile) as tracker:
        return [tracker.update(frame.image, frame.time) for frame in frames]


def report_speed(profile: Profile, results: Sequence[Result]) -> None:
    print(
        "| avatar | CPU ms a frame at 1280x720: mean | 99th percentile | target |\n| --- | --- | --- | --- |"
    )
    characters = {
        "cartoon": Cartoon(),
        "photograph": Portrait(clip.puppet()),
        "profile": Resynthesis(profile),
    }
    for (name, character), target in zip(characters.items(), (4, 8, 8), strict=True):
        stage, times = Stage(character, settle=False), []
        for result in results:
            start = time.process_time()
            stage.draw(result)
            times.append(1000 * (time.process_time() - start))
        print(f"| {name} | {np.mean(times):.1f} | {np.percentile(times, 99):.1f} | {target} |")


def report_round_trip() -> None:
    portrait, truth = Portrait(clip.puppet()), list(clip.DEMO.results())
    stage, canvas = Stage(portrait, mirror=False, settle=False), backdrop((16, 16), BACKGROUND)
    shown = [portrait.framing(canvas, Posture(result.pose, {}))[1] for result in truth]
    found = track(Frame(stage.draw(result), result.time) for result in truth)
    errors = [np.subtract(a.pose[:3], b[:3]) for a, b in zip(found, shown, strict=True) if a.pose]
    print(f"\nRound trip: {len(errors)} of {len(truth)} frames tracked. Degrees of yaw, pitch and roll:")
    print("mean error", np.abs(errors).mean(axis=0).round(2), "worst", np.abs(errors).max(axis=0).round(2))
    print(
        "mean error apart from a constant offset",
        np.abs(errors - np.mean(errors, axis=0)).mean(axis=0).round(2),
    )


def through_h264(frames: Sequence[Frame], shrink: int) -> tuple[int, Iterator[np.ndarray]]:
    """The bytes and pictures of a bare stream at H.264's coarsest quantiser, with one key frame."""
    height, width = frames[0].image.shape[:2]
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height = size = tuple(side // shrink // 2 * 2 for side in (width, height))
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 30)
    encoder.options = {
        "preset": "veryslow",
        "qp": "51",
        "x264-params": "keyint=infinite:ipratio=1:pbratio=1:threads=1",
    }
    packets = []
    for index, frame in enumerate(frames):
        picture = av.VideoFrame.from_ndarray(
            cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA), "bgr24"
        )
        picture.pts = index
        packets += encoder.encode(picture)
    packets += encoder.encode(None)
    decoder = av.CodecContext.create("h264", "r")
    decoded = (x.to_ndarray(format="bgr24") for packet in [*packets, None] for x in decoder.decode(packet))
    pictures = (cv2.resize(x, (width, height), interpolation=cv2.INTER_CUBIC) for x in decoded)
    return sum(packet.size for packet in packets), pictures


def face_quality(frames: Sequence[Frame], results: Sequence[Result], copies: Iterable[np.ndarray]) -> str:
    """PSNR and SSIM of grey levels, within the hull of the landmarks."""
    errors, similarities = [], []
    for frame, result, copy in zip(frames, results, copies, strict=True):
        if result.pose is None:
            continue
        a, b = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32) for image in (frame.image, copy))
        hull = cv2.convexHull(result.landmarks.astype(np.int32))
        face = cv2.fillConvexPoly(np.zeros(a.shape, np.uint8), hull, 1) > 0
        ma, mb, aa, bb, ab = (cv2.GaussianBlur(x, (11, 11), 1.5)[face] for x in (a, b, a * a, b * b, a * b))
        light = (2 * ma * mb + 2.55**2) / (ma**2 + mb**2 + 2.55**2)
        detail = (2 * (ab - ma * mb) + 7.65**2) / (aa + bb - ma**2 - mb**2 + 7.65**2)
        errors.append(np.mean((a - b)[face] ** 2))
        similarities.append(np.mean(light * detail))
    return f"{10 * np.log10(255**2 / np.mean(errors)):.1f} | {np.mean(similarities):.2f}"


def report_bandwidth(profile: Profile, frames: Sequence[Frame], results: Sequence[Result]) -> None:
    print("\n| coding | bytes a frame | face PSNR, dB | face SSIM |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path, saved = Path(folder) / "talk.ppw", Path(folder) / "profile.npz"
        with WeightsWriter(path) as writer:
            for result in results:
                writer.write(result)
        recording = WeightsRecording(path)
        pictures = map(Replay(Resynthesis(profile), recording).draw, recording)
        quality = face_quality(frames, results, pictures)
        print(f"| weights | {path.stat().st_size / len(frames):.0f} | {quality} |")
        for shrink in (1, 2, 4):
            size, pictures = through_h264(frames, shrink)
            quality = face_quality(frames, results, pictures)
            print(f"| H.264, 1/{shrink} size | {size / len(frames):.0f} | {quality} |")
        profile.save(saved)
        print(f"\n{len(frames)} frames. The profile, sent once, is {saved.stat().st_size / 1e6:.1f} MB.")


def draw_pictures(folder: Path, frames: Sequence[Frame], results: Sequence[Result]) -> None:
    """The tracked demo beside the cartoon that it drives, and a sheet of the cartoon's views."""
    stage, pictures = Stage(Cartoon(), size=(220, 240), mirror=False, settle=False), []
    for frame, result in zip(frames, results, strict=True):
        picture = np.hstack([backdrop((100, 240), BACKGROUND), stage.draw(result)])
        picture[60:180, 8:108] = cv2.resize(
            frame.image[70:370, 205:455], (100, 120), interpolation=cv2.INTER_AREA
        )
        if result.frame % 3 == 0 and not 3.35 < frame.time < 5.55:  # The slides would double its size.
            pictures.append(picture[..., ::-1])
    palette = Image.fromarray(np.vstack(pictures[::8])).quantize(40, Image.Quantize.MAXCOVERAGE, kmeans=4)
    first, *rest = (Image.fromarray(x).quantize(palette=palette, dither=Image.Dither.NONE) for x in pictures)
    first.save(folder / "avatar.gif", save_all=True, append_images=rest, duration=100, loop=0, optimize=True)

    smile = {"mouthSmileLeft": 1, "mouthSmileRight": 1}
    cells = []
    for angles, channels in [
        ((45, 0, 0), {}),
        ((15, 12, 6), {"jawOpen": 0.8, "browInnerUp": 1, "eyeWideLeft": 1, "eyeWideRight": 1}),
        ((0, 0, 0), {"mouthFunnel": 1}),
        ((-8, -6, 0), {name + side: 1 for name in ("browDown", "eyeSquint") for side in ("Left", "Right")}),
        ((-15, -10, -10), smile | {"eyeBlinkLeft": 1}),
        ((-45, 0, 0), smile | {"jawOpen": 0.3}),
    ]:
        cells.append(backdrop((230, 300), BACKGROUND))
        Cartoon().draw(cells[-1], Posture(Pose(*angles, 0, 0, 0), channels), 0)
    sheet = Image.fromarray(np.hstack(cells)[..., ::-1])
    sheet.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2).save(folder / "juniper.png", optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?")
    parser.add_argument("--pictures", type=Path)
    arguments = parser.parse_args()
    if arguments.video and not arguments.pictures:
        with open_source(arguments.video) as source:
            everything = list(islice(source, MOST_FRAMES))
        practice, frames = everything[: len(everything) // 2], everything[len(everything) // 2 :]
    else:
        practice, frames = frames_of(clip.CALIBRATION), frames_of(clip.DEMO)
    profile = calibrate(practice)
    results = track(frames, profile)
    if arguments.pictures:
        draw_pictures(arguments.pictures, frames, results)
        return
    report_speed(profile, results)
    report_round_trip()
    report_bandwidth(profile, frames, results)


if __name__ == "__main__":
    main()
