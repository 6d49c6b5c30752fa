"""Messages for the user. They all go to standard error, leaving standard output for data."""

from contextlib import suppress

from rich.console import Console

console = Console(stderr=True, highlight=False, markup=False, emoji=False)


def tell(message: str) -> None:
    with suppress(OSError):  # the terminal may have been closed
        console.print(message, soft_wrap=True)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
