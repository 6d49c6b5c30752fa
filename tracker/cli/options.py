"""The argument and options that every command which tracks has in common."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from tracker.run.options import NO_PROFILE, RunOptions

Source = Annotated[
    str | None,
    typer.Argument(
        metavar="SOURCE",
        help="A video, a photograph, a folder of images, a stream URL, or a camera's name or number. "
        "Default: your camera.",
        show_default=False,
    ),
]
Profile = Annotated[
    str | None,
    typer.Option(
        "--profile",
        metavar="FILE|FOLDER",
        help="Start from a profile made by `protopose calibrate`, or from the one in a folder "
        "that matches the face, or `none`. "
        "Default: on a camera or stream, the one chosen in the window.",
    ),
]
Fov = Annotated[
    float | None,
    typer.Option(
        "--fov",
        metavar="DEG",
        help="The lens's horizontal field of view. Default: 60, or the one saved for your camera.",
    ),
]
Smoothing = Annotated[
    float | None,
    typer.Option(
        "--smoothing",
        metavar="AMOUNT",
        help="More is steadier; 0 turns smoothing off. Default: 1, or the saved amount on a live source.",
    ),
]
Realtime = Annotated[
    bool, typer.Option("--realtime", help="Play a recording at its own speed, as a camera would give it.")
]
Send = Annotated[
    list[str] | None,
    typer.Option(
        "--send",
        metavar="WHERE",
        help="opentrack, vmc or vts (each [://HOST:PORT]), or jsonl for standard output. May be repeated.",
    ),
]
Rotate = Annotated[
    int | None,
    typer.Option("--rotate", metavar="DEG", help="Turn the picture clockwise by 90, 180 or 270 degrees."),
]
Fps = Annotated[
    float, typer.Option("--fps", metavar="RATE", help="The frame rate of a folder or stack of images.")
]


def run_options(context: typer.Context, **overrides: Any) -> RunOptions:
    """The checked record of a command's options. Each parameter that is named as a field sets that field."""
    given = context.params | overrides
    values = {item.name: given[item.name] for item in fields(RunOptions) if given.get(item.name) is not None}
    options = RunOptions(**values)
    profile = options.profile
    if profile and profile.lower() == NO_PROFILE and not Path(profile).is_file():
        profile = ""
    options = replace(
        options,
        profile=profile,
        send=tuple(options.send),
        target=options.target.lower(),
        format=options.format.lower(),
    )
    options.check()
    return options
