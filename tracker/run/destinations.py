"""`--send SCHEME[://HOST:PORT][?OPTION=VALUE&...]`."""

import inspect
import math
from pkgutil import resolve_name
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from tracker.errors import ProtoposeError
from tracker.outputs.base import Output
from tracker.run.destination_settings import LOOPBACK, OpentrackSettings, VmcSettings, VtsSettings
from tracker.settings import Settings

_SWITCH_WORDS = dict.fromkeys(("", "1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


class Scheme(NamedTuple):
    """A kind of `--send` destination. Its class's keyword-only arguments are its options."""

    sender: str
    settings: type[OpentrackSettings | VmcSettings | VtsSettings] | None  # None: it takes no address


SCHEMES = {
    "opentrack": Scheme("tracker.outputs.opentrack:OpentrackSender", OpentrackSettings),
    "vmc": Scheme("tracker.avatar.vmc:VmcSender", VmcSettings),
    "vts": Scheme("tracker.avatar.vts:VtsSender", VtsSettings),
    "jsonl": Scheme("tracker.outputs.rows:JsonLines", None),
}


def open_destination(text: str, saved: Settings | None = None) -> Output:
    """A destination with no address is the one that is `saved`, but for the options in `text`."""
    place, _, query = text.strip().partition("?")
    name, _, address = place.partition(":")
    if (scheme := SCHEMES.get(name.lower())) is None:
        raise ProtoposeError(f"Cannot send to {text!r}. Choose from {', '.join(SCHEMES)}.")
    sender = resolve_name(scheme.sender)
    defaults = inspect.getfullargspec(sender).kwonlydefaults or {}
    options = dict(_option(key, value, defaults) for key, value in parse_qsl(query, keep_blank_values=True))
    if scheme.settings is None:
        if address:
            raise ProtoposeError(f"{name} goes to standard output, and takes no address.")
        return sender(**options)
    if saved is not None and not address:
        return sender(**vars(saved.get(scheme.settings)) | options)
    usual_port = scheme.settings.port
    try:
        parts = urlsplit(address)
        if parts.path.strip("/"):
            raise ValueError("not an address")
        host, port = parts.hostname or LOOPBACK, usual_port if parts.port is None else parts.port
    except ValueError as error:
        raise ProtoposeError(
            f"Cannot read the address in {text!r}. Write it as {name}://{LOOPBACK}:{usual_port}."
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
