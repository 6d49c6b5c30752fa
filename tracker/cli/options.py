"""The argument and options that every command which tracks has in common."""

from pathlib import Path
from typing import Annotated

import typer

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
    Path | None,
    typer.Option("--profile", metavar="FILE", help="Start from a profile made by `protopose calibrate`."),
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
    float, typer.Option("--smoothing", metavar="AMOUNT", help="More is steadier; 0 turns smoothing off.")
]
Realtime = Annotated[
    bool, typer.Option("--realtime", help="Play a recording at its own speed, as a camera would give it.")
]
Send = Annotated[
    list[str] | None,
    typer.Option(
        "--send",
        metavar="WHERE",
        help="opentrack[://HOST:PORT], vmc[://HOST:PORT], or jsonl for standard output. May be repeated.",
    ),
]
Rotate = Annotated[
    int | None,
    typer.Option("--rotate", metavar="DEG", help="Turn the picture clockwise by 90, 180 or 270 degrees."),
]
Fps = Annotated[float, typer.Option("--fps", metavar="RATE", help="The frame rate of a folder of images.")]
