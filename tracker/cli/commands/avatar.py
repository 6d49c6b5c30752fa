"""`protopose avatar`."""

import os
import re
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.cli import options
from tracker.errors import ProtoposeError
from tracker.run import file_kinds

if TYPE_CHECKING:
    from tracker.avatar.stage import Screen
    from tracker.cli.terminal_run import TerminalRun


def register(app: typer.Typer) -> None:
    app.command()(avatar)


def avatar(
    context: typer.Context,
    source: options.Source = None,
    character: Annotated[
        Path | None,
        typer.Option(
            "--avatar",
            metavar="FILE",
            help="A folder of PNG layers, a cartoon (.svg), a photograph, or a profile. Default: Juniper.",
        ),
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Write the avatar to a video.")
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.ppw", help="Write only each frame's weights. Give the file as SOURCE to play it."
        ),
    ] = None,
    virtual_camera: Annotated[
        bool, typer.Option("--virtual-camera", help="Offer the avatar to other programs as a webcam.")
    ] = False,
    window: Annotated[
        bool | None,
        typer.Option(
            "--window/--no-window",
            help="Default: a window, unless one of the three above is given.",
            show_default=False,
        ),
    ] = None,
    background: Annotated[
        str | None,
        typer.Option(metavar="COLOUR", help="A name or #rrggbb; green to key it out; or transparent."),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Of the picture. Default: 1280x720.")
    ] = None,
    mirror: Annotated[
        bool | None,
        typer.Option(
            "--mirror/--no-mirror", help="Move as in a mirror, which is the default.", show_default=False
        ),
    ] = None,
    sensitivity: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART=GAIN", help="From 0 to 3, for mouth, eyes, brows or head: mouth=1.5,head=0.8."
        ),
    ] = None,
    sound: Annotated[bool, typer.Option(help="Keep the recording's sound in --video.")] = True,
    example: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Only write a folder of PNG layers to paint over.")
    ] = None,
    profile: options.Profile = None,
    fov: options.Fov = None,
    smoothing: options.Smoothing = None,
    realtime: options.Realtime = False,
    send: options.Send = None,
    rotate: options.Rotate = None,
) -> None:
    """Show a character that moves as you do. In its window C centres, P pauses and Q quits."""
    from tracker.avatar.characters import open_character, refuse_other_models
    from tracker.avatar.example import write_example
    from tracker.avatar.playback import Playback, Replay
    from tracker.avatar.recording import SUFFIX, WeightsWriter
    from tracker.avatar.resynthesis import Resynthesis
    from tracker.avatar.sensitivity import Sensitivity
    from tracker.avatar.settings import AvatarSettings
    from tracker.avatar.stage import DEFAULT_SIZE, AvatarOutput, Scene, Stage
    from tracker.cli.terminal import tell
    from tracker.cli.terminal_run import TerminalRun
    from tracker.outputs.base import Output
    from tracker.settings import Settings
    from tracker.sources.addresses import is_url
    from tracker.sources.opening import is_camera

    if example:
        count = write_example(example)
        tell(f"Wrote {count} layers to {example}. Paint over them, and give that folder to --avatar.")
        return
    if source and os.path.isfile(source):  # noqa: PTH113
        refuse_other_models(Path(source))
    if character:
        refuse_other_models(character)
    window = not (video or record or virtual_camera) if window is None else window
    if not (window or video or record or virtual_camera or send):
        raise ProtoposeError("With --no-window, give --video, --record, --virtual-camera or --send.")
    pixels, realtime = _parse_size(size), realtime or window or virtual_camera
    given = options.run_options(context, realtime=realtime)
    if window:
        _start_qt()
    playback = Playback(Path(source), realtime) if source and source.lower().endswith(SUFFIX) else None
    saved = Settings().get(AvatarSettings) if is_camera(source or "") else AvatarSettings()
    gains = reduce(Sensitivity.changed, sensitivity or (), saved.sensitivity)
    character = (
        character
        or (Path(given.profile) if playback and given.profile else None)
        or (Path(saved.file) if saved.file else None)
    )

    scene: Scene | None = None
    if window or video or virtual_camera:
        # Before the source is opened, so that a slow start costs it no frames.
        background = background or saved.background
        _check_transparency(background, video, virtual_camera)
        actor = open_character(character)
        if playback and isinstance(actor, Resynthesis):
            scene = Replay(actor, playback.recording, size=pixels, background=background)
        else:
            scene = Stage(
                actor,
                size=pixels or DEFAULT_SIZE,
                background=background,
                mirror=saved.mirror if mirror is None else mirror,
                settle=is_camera(source or "") or is_url(source or ""),
                sensitivity=gains,
            )

    writes = [(video, file_kinds.VIDEO), (record, file_kinds.WEIGHTS)]
    with TerminalRun(given, playback, writes=writes, reads=[character]) as run:
        outputs: list[Output] = [WeightsWriter(record, run.source.rate)] if record else []
        if scene:
            outputs.append(
                AvatarOutput(scene, _screens(run, scene.size, video, sound, window, virtual_camera))
            )
        if playback is None:
            summary = run.track(outputs)
        else:
            summary = run.drive(playback, outputs)
            tell(f"Played {summary.frames} frames of {source}.")
            if summary.signal is not None:
                raise typer.Exit(128 + summary.signal)
    if record and not summary.tracked:
        raise ProtoposeError(f"With no face there was nothing to record, so {record} was not written.")


def _parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX*\u00d7]\s*(\d{1,9})\s*", text)):
        raise ProtoposeError(f"--size must be a width and a height, such as 1280x720, not {text!r}.")
    return int(sides[1]), int(sides[2])


def _check_transparency(background: str, video: Path | None, camera: bool) -> None:
    from tracker.avatar.stage import read_colour
    from tracker.outputs.video import ALPHA_CODECS

    if len(read_colour(background)) == 4 and (camera or (video and video.suffix.lower() not in ALPHA_CODECS)):
        raise ProtoposeError(
            f"{'A virtual camera' if camera else video} cannot hold a transparent background. Write a "
            f"{' or '.join(ALPHA_CODECS)} video, or give --background green and key it out."
        )


def _start_qt() -> None:
    from tracker.ui.qt import start_qt

    try:
        start_qt()
    except ProtoposeError as error:
        raise ProtoposeError(f"{error} With --video OUT.mp4 the avatar needs no window.") from error


def _screens(
    run: "TerminalRun", size: tuple[int, int], video: Path | None, sound: bool, window: bool, camera: bool
) -> list["Screen"]:
    from tracker.avatar.virtual_camera import VirtualCamera
    from tracker.cli.terminal import tell
    from tracker.outputs.video import VideoWriter

    screens: list[Screen] = (
        [VideoWriter(video, run.source.rate, run.source.files if sound else ())] if video else []
    )
    if camera:
        screens.insert(0, device := VirtualCamera(size, run.source.rate))
        tell(f"The avatar is on the camera {device.device}.")
    if window:
        from tracker.ui.avatar_window import AvatarWindow

        screens.append(AvatarWindow(run.controls))
    return screens
