"""`protopose avatar`."""

import re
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
            "--avatar", metavar="FILE", help="A cartoon (.svg), a photograph, or a profile. Default: Juniper."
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
        typer.Option(metavar="COLOUR", help="A name or #rrggbb; green, blue or magenta to key it out."),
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
    profile: options.Profile = None,
    fov: options.Fov = None,
    smoothing: options.Smoothing = None,
    realtime: options.Realtime = False,
    send: options.Send = None,
    rotate: options.Rotate = None,
) -> None:
    """Show a character that moves as you do. In its window C centres, P pauses and Q quits."""
    from tracker.avatar.playback import Playback, Replay
    from tracker.avatar.recording import SUFFIX, WeightsWriter
    from tracker.avatar.resynthesis import Resynthesis
    from tracker.avatar.settings import AvatarSettings
    from tracker.avatar.stage import DEFAULT_SIZE, AvatarOutput, Scene, Stage, open_character
    from tracker.cli.terminal import tell
    from tracker.cli.terminal_run import TerminalRun
    from tracker.outputs.base import Output
    from tracker.settings import Settings
    from tracker.sources.addresses import is_url
    from tracker.sources.opening import is_camera

    window = not (video or record or virtual_camera) if window is None else window
    if not (window or video or record or virtual_camera or send):
        raise ProtoposeError("With --no-window, give --video, --record, --virtual-camera or --send.")
    pixels, realtime = _parse_size(size), realtime or window or virtual_camera
    given = options.run_options(context, realtime=realtime)
    if window:
        _start_qt()
    playback = Playback(Path(source), realtime) if source and source.lower().endswith(SUFFIX) else None
    saved = Settings().get(AvatarSettings) if is_camera(source or "") else AvatarSettings()
    character = (
        character
        or (Path(given.profile) if playback and given.profile else None)
        or (Path(saved.file) if saved.file else None)
    )

    scene: Scene | None = None
    if window or video or virtual_camera:
        # Before the source is opened, so that a slow start costs it no frames.
        actor, background = open_character(character), background or saved.background
        if playback and isinstance(actor, Resynthesis):
            scene = Replay(actor, playback.recording, size=pixels, background=background)
        else:
            scene = Stage(
                actor,
                size=pixels or DEFAULT_SIZE,
                background=background,
                mirror=saved.mirror if mirror is None else mirror,
                settle=is_camera(source or "") or is_url(source or ""),
            )

    writes = [(video, file_kinds.VIDEO), (record, file_kinds.WEIGHTS)]
    with TerminalRun(given, playback, writes=writes, reads=[character]) as run:
        outputs: list[Output] = [WeightsWriter(record, run.source.rate)] if record else []
        if scene:
            outputs.append(AvatarOutput(scene, _screens(run, scene.size, video, window, virtual_camera)))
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


def _start_qt() -> None:
    from tracker.ui.qt import start_qt

    try:
        start_qt()
    except ProtoposeError as error:
        raise ProtoposeError(f"{error} With --video OUT.mp4 the avatar needs no window.") from error


def _screens(
    run: "TerminalRun", size: tuple[int, int], video: Path | None, window: bool, camera: bool
) -> list["Screen"]:
    from tracker.avatar.virtual_camera import VirtualCamera
    from tracker.cli.terminal import tell
    from tracker.outputs.video import VideoWriter

    screens: list[Screen] = [VideoWriter(video, run.source.rate)] if video else []
    if camera:
        screens.insert(0, device := VirtualCamera(size, run.source.rate))
        tell(f"The avatar is on the camera {device.device}.")
    if window:
        from tracker.ui.avatar_window import AvatarWindow

        screens.append(AvatarWindow(run.controls))
    return screens
