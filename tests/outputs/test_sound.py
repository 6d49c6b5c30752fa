"""Sound and transparency in the videos that commands write."""

import av
import numpy as np
import pytest

from tracker.avatar.recording import WeightsWriter
from tracker.demo import clip
from tracker.outputs.video import VideoWriter

RATE = 48000


def recording(path, codec, start=0):
    """One second of grey, with a beep from 0.5 s. Its clock begins at `start` seconds."""
    with av.open(str(path), "w") as file:
        video, sound = file.add_stream("libx264", 30), file.add_stream(codec, RATE, layout="mono")
        video.codec_context.width = video.codec_context.height = 64
        for index in range(30):
            frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), 99, np.uint8))
            frame.pts = 30 * start + index
            file.mux(video.encode(frame))
        times = np.arange(RATE) / RATE
        wave = (np.sin(4000 * times) * (times >= 0.5) / 2).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(wave[None], "flt", "mono")
        frame.rate, frame.pts = RATE, RATE * start
        file.mux([*sound.encode(frame), *sound.encode(), *video.encode()])
    return path


def beep(path):
    """When it begins and ends, from the first picture."""
    with av.open(str(path)) as file:
        first = next(file.decode(video=0)).time
    with av.open(str(path)) as file:
        loud = [
            x.time + np.flatnonzero(np.abs(x.to_ndarray()[0]) > 0.25) / x.rate for x in file.decode(audio=0)
        ]
    return np.concatenate(loud)[[0, -1]] - first


@pytest.mark.parametrize(
    ("source", "codec", "start", "out"),
    [
        ("in.mp4", "aac", 0, "out.mp4"),
        ("in.mp4", "aac", 0, "out.webm"),
        ("in.mov", "pcm_s16le", 0, "out.mp4"),
        ("in.ts", "aac", 7, "out.mkv"),
        ("in.mkv", "libopus", 3, "out.mov"),
    ],
)
def test_the_overlay_keeps_the_sound_in_step(protopose, tmp_path, source, codec, start, out):
    source = recording(tmp_path / source, codec, start)
    assert protopose("track", source, "--video", tmp_path / out).code == 0
    assert beep(tmp_path / out)[0] == pytest.approx(beep(source)[0], abs=0.012)
    assert beep(tmp_path / out)[1] == pytest.approx(1, abs=0.04)


def test_the_avatar_keeps_the_sound_unless_told_not_to(protopose, tmp_path):
    source, out = recording(tmp_path / "in.mp4", "aac"), tmp_path / "out.mp4"
    assert protopose("avatar", source, "--video", out, "--size", "64x64").code == 0
    assert beep(out)[0] == pytest.approx(0.5, abs=0.012)
    assert protopose("avatar", source, "--video", out, "--size", "64x64", "--no-sound").code == 0
    with av.open(str(out)) as file:
        assert not file.streams.audio


def test_a_video_of_part_of_a_recording_has_that_part_of_its_sound(tmp_path):
    writer = VideoWriter(tmp_path / "out.mp4", 30, [recording(tmp_path / "in.mp4", "aac")])
    for index in range(9, 24):
        writer.add(np.zeros((64, 64, 3), np.uint8), index / 30)
    writer.close()
    assert beep(tmp_path / "out.mp4") == pytest.approx([0.2, 0.5], abs=0.025)


@pytest.mark.parametrize("out", ["out.mp4", "out.webm"])
def test_joined_and_damaged_recordings_keep_what_sound_they_have(protopose, tmp_path, out):
    whole = recording(tmp_path / "in.ts", "aac").read_bytes()
    (tmp_path / "joined.ts").write_bytes(whole * 2)
    assert protopose("track", tmp_path / "joined.ts", "--video", tmp_path / out).code == 0
    assert beep(tmp_path / out) == pytest.approx([0.5, 2], abs=0.08)
    spoiled = bytearray(whole * 2)
    spoiled[len(whole) + 3000 : -2000 : 97] = bytes(len(spoiled[len(whole) + 3000 : -2000 : 97]))
    (tmp_path / "spoiled.ts").write_bytes(spoiled[:-999])
    assert protopose("track", tmp_path / "spoiled.ts", "--video", tmp_path / out).code == 0
    assert beep(tmp_path / out)[0] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("name", ["out.webm", "out.mov", "out.mp4"])
def test_a_transparent_background_is_kept_or_refused(protopose, tmp_path, name):
    with WeightsWriter(tmp_path / "still.ppw") as writer:
        for result in clip.Clip([], 0.2).results():
            writer.write(result)
    assert protopose("avatar", "--example", tmp_path / "layers").code == 0
    code, _, error = protopose(
        *("avatar", tmp_path / "still.ppw", "--avatar", tmp_path / "layers", "--size", "320x180"),
        *("--video", tmp_path / name, "--background", "transparent", "--sensitivity", "head=0.5"),
    )
    if name == "out.mp4":
        assert code == 1 and ".webm or .mov" in error and not (tmp_path / name).exists()
        return
    with av.open(str(tmp_path / name)) as file:
        # FFmpeg's own VP9 decoder leaves the alpha plane out.
        decoder = av.CodecContext.create("libvpx-vp9", "r") if name == "out.webm" else file.streams[0]
        picture = decoder.decode(next(file.demux()))[0].to_ndarray(format="rgba")
    assert picture[5, 5, 3] < 3
    assert picture[170, 190].tolist() == pytest.approx([0xFF, 0xC2, 0x4B, 255], abs=8)
