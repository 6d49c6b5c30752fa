"""Keeping the secrets in typed addresses off the terminal, whoever prints them: we, Typer or a traceback."""

import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, TextIO

from tracker.sources.addresses import without_secrets


class _CensoredStream:
    """A text stream that replaces each key of `shown` with its value."""

    def __init__(self, stream: TextIO, shown: dict[str, str]) -> None:
        self._stream, self._shown = stream, shown
        self._pattern = re.compile("|".join(map(re.escape, sorted(shown, key=len, reverse=True))))

    def censored(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._shown[found[0]], text)

    def write(self, text: str) -> int:
        return self._stream.write(self.censored(text))

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # writing to it would go round the censor
            raise AttributeError(name)
        return getattr(self._stream, name)


@contextmanager
def hiding_secrets(arguments: Sequence[str]) -> Iterator[None]:
    """In the block, standard error shows each address among the arguments only as its host."""
    shown: dict[str, str] = {}
    for argument in arguments:
        word = argument.partition("=")[2] if argument.startswith("--") else argument
        if (safe := without_secrets(word)) != word.rstrip("/") and safe != word:
            # An option that expects a file may also name it as a path, by its stem or by its folder.
            path = Path(word)
            spellings = [word, path, path.parent / path.stem] + [path.parent] * (len(path.parts) > 2)
            hidden = dict.fromkeys(map(str, spellings), safe)
            if "@" in word:
                hidden[word[: word.rindex("@") + 1].split("://", 1)[-1]] = ""
            for text, replacement in hidden.items():
                if len(text) > 1:
                    shown[text] = shown[repr(text)[1:-1]] = replacement
    if not shown:
        yield
        return
    stream: Any = _CensoredStream(sys.stderr, shown)
    with redirect_stderr(stream):
        try:
            yield
        except SystemExit as leaving:
            if isinstance(leaving.code, str):  # Python prints it after this block
                leaving.code = stream.censored(leaving.code)
            raise
        except Exception:
            traceback.print_exc()
            sys.exit(1)
