"""Addresses of streams, and showing them without their secrets. This loads no library.

Cameras take a password before the host, in the path or in the query, so only the host and port are shown.
"""

import os
import re

from tracker.errors import ProtoposeError

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+]+://")
_HOST = re.compile(r"(\w[\w.-]*|\[[0-9A-Fa-f:.]+\])(:\d{1,5})?")
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
# A mistyped scheme, a password, a query, a user before a host, or a host with a port or a numeric address.
_ADDRESS_SIGNS = re.compile(
    r":[/\\]|:.*@|\?.*=|^[^/]*@[^/]*/|^/*([\w.-]+:\d+|\d+(\.\d+){3})[/?]|^[\w.-]+\.[A-Za-z]+/.*=", re.DOTALL
)
_HIDDEN = "..."


def is_url(text: str) -> bool:
    return bool(_SCHEME.match(text))


def is_address(text: str) -> bool:
    """Whether this is a URL, or names no file and looks like a URL that was mistyped."""
    if is_url(text):
        return True
    suspect = _ADDRESS_SIGNS.search(text[2:] if _DRIVE.match(text) else text)
    return bool(suspect) and not os.path.lexists(os.path.expanduser(text))  # noqa: PTH111


def without_secrets(text: str) -> str:
    """Whatever the user typed, fit to print. Anything but an address is unchanged."""
    if not is_address(text) or text.startswith("file:///"):
        return text
    scheme = found[0] if (found := _SCHEME.match(text)) else ""
    authority, rest = _split(text[len(scheme) :])
    host = authority.rpartition("@")[2]
    # With an @ further on, what looks like the host may be the start of a password, or the reverse.
    if "@" in rest or not _HOST.fullmatch(host):
        return scheme + _HIDDEN
    return scheme + host + (f"/{_HIDDEN}" if rest.strip("/") else "")


def check_not_mistyped(text: str) -> None:
    """Refuse an address that has no scheme, before it is taken for a file's name and shown as one."""
    if is_address(text) and not is_url(text):
        raise ProtoposeError(
            f"Cannot open {without_secrets(text)}: there is no such file. If it is a stream's address, "
            "start it with rtsp:// or http://."
        )


def password_advice(url: str) -> str:
    """A sentence to add when a URL cannot be opened, if a sign in its password may be the cause."""
    if "@" in _split(url.partition("://")[2])[1]:
        return " In a password, write # as %23, ? as %3F and / as %2F."
    return ""


def _split(address: str) -> tuple[str, str]:
    """Before and from the first /, ? or #."""
    end = found.start() if (found := re.search(r"[/?#\\]", address)) else len(address)
    return address[:end], address[end:]
