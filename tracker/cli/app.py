"""The `protopose` command: it gathers the subcommands, and turns errors into one line."""

import atexit
import gc
import glob
import io
import logging
import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from tracker.cli import commands
from tracker.cli.compiling_bar import CompilingBar
from tracker.cli.secrets import hiding_secrets
from tracker.errors import ProtoposeError
from tracker.support.first_run import watching_compilation
from tracker.support.libraries import explaining_missing_libraries

if TYPE_CHECKING:
    import typer


def build_app() -> "typer.Typer":
    import typer  # here, where an early Ctrl-C is caught

    app = typer.Typer(
        help="A webcam tracker that learns its user. With no command it opens the window.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def expand_wildcards(words: list[str]) -> list[str]:
    """What a Windows shell leaves to the program: *, ? and a leading ~.

    Typer's own way would also rewrite $name, %name% and [1], which are ordinary in a file's name or a URL.
    """
    expanded = []
    for word in words:
        word = os.path.expanduser(word) if word.startswith(("~/", "~\\")) else word  # noqa: PTH111
        wild = "://" not in word and ("*" in word or "?" in word)
        expanded += (wild and sorted(glob.glob(word.replace("[", "[[]"), recursive=True))) or [word]  # noqa: PTH207
    return expanded


def main() -> None:
    # The libraries make many objects and little garbage. Searching them cost a fifth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Read when the libraries load. Their thread pools would spin between frames.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    # For workers, which would otherwise keep the freed memory of each recording's threads.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    # Without this, opening a camera on Windows can take minutes.
    os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
    # With no writable home it uses a temporary folder, and says so at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe or a file has the old code page, which lacks most letters of a name.
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with hiding_secrets(sys.argv[1:]):
        _run()


def _run() -> None:
    try:
        with explaining_missing_libraries(), watching_compilation(CompilingBar().show):
            words = expand_wildcards(sys.argv[1:]) if os.name == "nt" else sys.argv[1:]
            build_app()(words, prog_name="protopose")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except ProtoposeError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:  # as when a library finds the disk full
        sys.exit(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
