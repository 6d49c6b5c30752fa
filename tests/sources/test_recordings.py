import re
import socket
import wave
from fractions import Fraction

import cv2
import hands
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, TiffImagePlugin
from rigs import REFUSED, no_such_file, numbered, write_image, write_video

from tracker import ProtoposeError
from tracker.sources.continuity import are_unrelated
from tracker.sources.opening import open_source


def read(path, **options):
    with open_source(str(path), **options) as source:
        frames = list(source)
    return [frame.image for frame in frames], [frame.time for frame in frames], source.problem


def numbers(images):
    return [round(image.mean() / 10) for image in images]


def corner_lit():
    image = np.zeros((48, 64, 3), np.uint8)
    image[:16, :16] = 255
    return image


def noise(count):
    return list(np.random.default_rng(0).integers(0, 255, (count, 48, 64, 3), np.uint8))


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size"),
    [
        ("a.mp4", "libx264", "yuv420p", (64, 48)),
        ("hevc.mov", "libx265", "yuv420p", (64, 64)),
        ("ten-bit.mkv", "libx264", "yuv420p10le", (64, 48)),
        ("a.webm", "libvpx-vp9", "yuv420p", (64, 48)),
        ("a.wmv", "wmv2", "yuv420p", (64, 48)),
        ("a.avi", "mjpeg", "yuvj420p", (64, 48)),
        ("starts-late.ts", "libx264", "yuv420p", (64, 48)),
        ("no-timestamps.h264", "libx264", "yuv420p", (64, 48)),
        ("grey.mkv", "ffv1", "gray", (64, 48)),
        ("deep-grey.mkv", "ffv1", "gray16le", (64, 48)),
        ("odd.webm", "libvpx-vp9", "yuv420p", (67, 45)),
        ("4k.mp4", "libx264", "yuv420p", (3840, 2160)),
        ("Zoë's take 100%d: 2.MP4", "libx264", "yuv420p", (64, 48)),
    ],
)
def test_every_kind_of_video_gives_its_frames_and_times(tmp_path, name, codec, pixels, size):
    count = 2 if size[0] > 1000 else 12
    path = write_video(tmp_path / name, numbered(count, size), codec=codec, pixels=pixels)
    images, times, problem = read(path)
    assert numbers(images) == list(range(count))
    assert images[0].shape == (size[1], size[0], 3) and images[0].dtype == np.uint8
    assert times == pytest.approx(np.arange(count) / 30, abs=1e-3)
    assert problem is None


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_variable_frame_rate_keeps_its_times(tmp_path, suffix):
    times = [0, 0.033, 0.1, 0.117, 0.6, 0.633, 0.65]
    _, found, problem = read(write_video(tmp_path / f"phone{suffix}", numbered(7), times=times))
    assert found == pytest.approx(times, abs=1e-3) and problem is None


def test_times_go_on_rising_through_joined_recordings(tmp_path):
    part = write_video(tmp_path / "part.ts", numbered(10)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part + part)
    assert read(tmp_path / "joined.ts")[1] == pytest.approx(np.arange(20) / 30, abs=1e-3)


@pytest.mark.parametrize("tag", [90, 180, -90])
def test_a_rotation_tag_turns_the_picture_as_opencv_does(tmp_path, tag):
    path = write_video(tmp_path / "a.mp4", [corner_lit()] * 2, prepare=lambda s: s.set_display_rotation(tag))
    capture = cv2.VideoCapture(str(path))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    image = read(path)[0][0]
    assert np.abs(image.astype(int) - np.rot90(corner_lit(), tag // 90)).mean() < 3
    assert np.abs(image.astype(int) - capture.read()[1]).mean() < 3


@pytest.mark.parametrize("tag", [0, 90, 180])
def test_a_mirror_tag_is_a_reflection_after_the_turn(tmp_path, tag):
    def mirror(stream):
        stream.set_display_rotation(tag, hflip=True)

    image = read(write_video(tmp_path / "a.mp4", [corner_lit()] * 2, prepare=mirror))[0][1]
    assert np.abs(image.astype(int) - np.rot90(corner_lit(), tag // 90)[:, ::-1]).mean() < 3


def test_rotate_turns_clockwise(tmp_path):
    image = read(write_video(tmp_path / "a.mp4", [corner_lit()]), rotate=90)[0][0]
    assert image.shape[:2] == (64, 48) and image[:16, -16:].mean() > 240


def test_oblong_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert read(write_video(tmp_path / "dv.mp4", numbered(2), prepare=widen))[0][0].shape[:2] == (48, 96)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_truncated_file_keeps_its_frames_and_says_where_it_ended(tmp_path, name, options):
    path = write_video(tmp_path / name, noise(90), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    _, times, problem = read(path)
    assert 40 <= len(times) <= 46
    assert f"ends at {times[-1]:.2f} s of 3.00 s" in problem


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.wmv", "wmv2", {}),
        ("a.ts", "mpeg2video", {}),
        ("a.avi", "mpeg4", {}),
        ("unfinished.mkv", "libx264", {"live": "1"}),
    ],
)
def test_a_cut_is_noticed_in_a_file_that_does_not_say_how_long_it_was(tmp_path, name, codec, options):
    frames = np.random.default_rng(0).integers(0, 255, (40, 240, 320, 3), np.uint8)
    path = write_video(tmp_path / name, frames, codec=codec, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    _, times, problem = read(path)
    assert 5 < len(times) < 40 and f"ends at {times[-1]:.2f} s" in problem


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(0, 1), st.binary(min_size=1, max_size=300), st.sampled_from(["a.mp4", "a.mkv", "a.avi"]))
def test_damage_anywhere_gives_ordered_frames_or_a_plain_error(tmp_path_factory, where, junk, name):
    path = write_video(tmp_path_factory.mktemp("damaged") / name, noise(8))
    data = bytearray(path.read_bytes())
    start = int(where**3 * len(data))
    data[start : start + len(junk)] = junk
    path.write_bytes(data)
    try:
        assert (np.diff(read(path)[1]) > 0).all()
    except ProtoposeError as error:
        assert name in str(error)


def test_a_folder_is_read_in_counting_order_without_its_clutter(tmp_path):
    for index, image in enumerate(numbered(12)):
        suffix = ".PNG" if index % 2 else ".png"
        (tmp_path / f"é 5% {index}{suffix}").write_bytes(cv2.imencode(".png", image)[1])
    (tmp_path / "._é 5% 0.png").write_bytes(b"resource fork")
    (tmp_path / "Thumbs.db").write_bytes(b"clutter")
    images, times, problem = read(tmp_path, rate=10)
    assert numbers(images) == list(range(12)) and problem is None
    assert times == pytest.approx(np.arange(12) / 10)


def test_a_bad_image_keeps_its_place_and_is_named(tmp_path):
    for index, image in enumerate(numbered(4)):
        write_image(tmp_path / f"{index}.png", image)
    (tmp_path / "2.png").write_bytes(b"")
    images, _, problem = read(tmp_path)
    assert numbers(images) == [0, 1, 0, 3] and "2.png" in problem


def test_a_photograph_is_one_upright_frame(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown turned clockwise
    Image.fromarray(corner_lit()).save(tmp_path / "me.jpg", exif=exif)
    (image,), times, _ = read(tmp_path / "me.jpg")
    assert times == [0] and image.shape[:2] == (64, 48) and image[:16, -16:].mean() > 240


def test_a_sixteen_bit_grey_photograph_is_scaled_not_clipped(tmp_path):
    write_image(tmp_path / "deep.png", np.full((8, 8), 100 * 256, np.uint16))
    assert (read(tmp_path / "deep.png")[0][0] == 100).all()


@pytest.mark.parametrize(
    ("name", "options", "times"),
    [
        ("stack.tif", {}, [0, 1 / 30, 2 / 30]),
        ("film.webp", {"lossless": True, "duration": [100, 50, 100]}, [0, 0.1, 0.15]),
        ("film.png", {"duration": 200}, [0, 0.2, 0.4]),
    ],
)
def test_every_picture_of_a_stack_is_read(tmp_path, name, options, times):
    images = [np.full((24, 32, 3), (level, 0, 200), np.uint8) for level in (10, 90, 170)]
    first, *others = (Image.fromarray(image[..., ::-1]) for image in images)
    first.save(tmp_path / name, save_all=True, append_images=others, **options)
    with open_source(tmp_path / name) as source:
        frames = list(source)
    assert np.array_equal([frame.image for frame in frames], images) and source.problem is None
    assert [frame.time for frame in frames] == pytest.approx(times)


def test_a_16_bit_stack_is_scaled_and_a_thumbnail_is_no_frame(tmp_path):
    deep = Image.fromarray(np.full((24, 32), 100 * 256, np.uint16))
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "stack.tif", new=True) as file:
        for reduced in (0, 1, 0):
            deep.save(file, "TIFF", tiffinfo={254: reduced})
            file.newFrame()
    with open_source(tmp_path / "stack.tif") as source:
        assert [frame.image.mean() for frame in source] == [100, 100]


def test_a_stack_that_is_cut_short_says_so(tmp_path):
    first, *others = [Image.new("RGB", (64, 48), "grey")] * 4
    first.save(path := tmp_path / "stack.tif", save_all=True, append_images=others)
    path.write_bytes(path.read_bytes()[:-3000])
    with open_source(path) as source:
        assert len(list(source)) == 3 and "ends before picture 4" in source.problem


def sound(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("gone.mp4", lambda path: None, no_such_file()),
        ("empty.mp4", lambda path: path.touch(), "is empty"),
        ("junk.mp4", lambda path: path.write_bytes(bytes(range(256)) * 20), "not a video"),
        ("notes.txt", lambda path: path.write_text("some notes\n" * 500), "no video|not a video"),
        ("junk.jpg", lambda path: path.write_text("words"), "not an image"),
        ("IMG_1.HEIC", lambda path: path.write_text("tiles"), "Export it as JPEG"),
        ("sound.wav", sound, "no video"),
        ("folder", lambda path: path.mkdir(), "no images"),
        ("wide.png", lambda path: Image.new("1", (9000, 2)).save(path), "limit of 8192"),
        ("wide.mp4", lambda path: write_video(path, numbered(1, (8200, 16))), "limit of 8192"),
    ],
)
def test_a_bad_source_is_refused_with_its_name_and_the_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(ProtoposeError, match=cause) as refusal:
        open_source(str(tmp_path / name))
    assert name in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["a.m3u8", "a.ffconcat", "a.mpd", "holiday.mp4"])
@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{}/a.ts\n#EXT-X-ENDLIST\n",
        '#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-KEY:METHOD=AES-128,URI="http://{}/key"\n'
        "#EXTINF:1,\npart.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile 'http://{}/a.ts'\n",
        '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" profiles="urn:mpeg:dash:profile:isoff-on-demand:2011">'
        '<Period><AdaptationSet mimeType="video/mp4"><Representation id="1"><BaseURL>http://{}/a.mp4</BaseURL>'
        "</Representation></AdaptationSet></Period></MPD>",
    ],
    ids=["hls", "hls key", "concat", "dash"],
)
def test_a_playlist_on_disk_cannot_open_a_connection(tmp_path, name, playlist):
    write_video(tmp_path / "part.ts", numbered(3))
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(playlist.format(f"127.0.0.1:{server.getsockname()[1]}"))
        with pytest.raises(ProtoposeError):
            open_source(str(tmp_path / name))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_stream_s_password_is_never_shown(unused_port):
    with pytest.raises(ProtoposeError, match=re.escape(f"http://127.0.0.1:{unused_port}/...: {REFUSED}")):
        open_source(f"http://me:secret@127.0.0.1:{unused_port}/a?key=secret")


def test_frames_of_a_quick_movement_are_a_video_and_shuffled_they_are_not():
    """A hand that sweeps to and fro as it opens and closes, at 10 frames a second."""
    phases = np.arange(16) * 0.22
    poses = [
        hands.REST._replace(x=14 * np.sin(a), roll=45 * np.cos(a), yaw=30 * np.sin(2 * a)) for a in phases
    ]
    shapes = [hands.OPEN + np.sin(a) ** 2 * (hands.FIST - hands.OPEN) for a in phases]
    frames = [hands.render(pose, shape) for pose, shape in zip(poses, shapes, strict=True)]
    assert not are_unrelated(16, frames.__getitem__)
    assert are_unrelated(16, lambda index: frames[index * 7 % 16])
