"""`--send SCHEME[://HOST:PORT][?OPTION=VALUE&...]`."""

import inspect
import math
from pkgutil import resolve_name
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from tracker.errors import ProtoposeError
from tracker.outputs.base import Output

LOOPBACK = "127.0.0.1"
_SWITCH_WORDS = dict.fromkeys(("", "1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


class Scheme(NamedTuple):
    """A kind of `--send` destination. Its class's keyword-only arguments are its options."""

    sender: str
    port: int | None  # None for a sender that takes no address


SCHEMES = {
    "opentrack": Scheme("tracker.outputs.opentrack:OpentrackSender", 4242),
    "vmc": Scheme("tracker.avatar.vmc:VmcSender", 39539),
    "vts": Scheme("tracker.avatar.vts:VtsSender", 8001),
    "jsonl": Scheme("tracker.outputs.rows:JsonLines", None),
}


def open_destination(text: str) -> Output:
    place, _, query = text.strip().partition("?")
    name, _, address = place.partition(":")
    if (scheme := SCHEMES.get(name.lower())) is None:
        raise ProtoposeError(f"Cannot send to {text!r}. Choose from {', '.join(SCHEMES)}.")
    sender = resolve_name(scheme.sender)
    defaults = inspect.getfullargspec(sender).kwonlydefaults or {}
    options = dict(_option(key, value, defaults) for key, value in parse_qsl(query, keep_blank_values=True))
    if scheme.port is None:
        if address:
            raise ProtoposeError(f"{name} goes to standard output, and takes no address.")
        return sender(**options)
    try:
        parts = urlsplit(address)
        if parts.path.strip("/"):
            raise ValueError("not an address")
        host, port = parts.hostname or LOOPBACK, scheme.port if parts.port is None else parts.port
    except ValueError as error:
        raise ProtoposeError(
            f"Cannot read the address in {text!r}. Write it as {name}://{LOOPBACK}:{scheme.port}."
        ) from error
    return sender(host, port, **options)


def _option(key: str, text: str, defaults: dict[str, Any]) -> tuple[str, Any]:
    key = key.lower().replace("-", "_")
    if key not in defaults:
        raise ProtoposeError(f"--send has no option {key!r} here. Choose from {', '.join(defaults)}.")
    default = defaults[key]
    if isinstance(default, bool):
        if text.lower() not in _SWITCH_WORDS:
            raise ProtoposeError(f"The --send option {key} must be true or false, not {text!r}.")
        return key, _SWITCH_WORDS[text.lower()]
    if not isinstance(default, int | float):
        return key, text
    try:
        if 0 <= (number := type(default)(text)) < math.inf:
            return key, number
    except ValueError:
        pass
    raise ProtoposeError(f"The --send option {key} must be a number from 0 up, not {text!r}.")
