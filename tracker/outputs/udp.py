"""Datagrams to a program that may or may not be listening."""

import socket
from contextlib import suppress
from typing import Any

from tracker.errors import ProtoposeError


class UdpLink:
    """A UDP socket to one address, which never blocks and ignores lost datagrams."""

    def __init__(self, host: str, port: int) -> None:
        if not 0 < port < 65536:
            raise ProtoposeError(f"The port must be from 1 to 65535, not {port}.")
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
            # Receivers mostly listen on IPv4 alone, and "localhost" can name both.
            family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise ProtoposeError(f"Cannot send to {host!r}: no such host can be reached.") from error
        self._address: Any = address
        self._socket.setblocking(False)

    def send(self, datagram: bytes) -> None:
        # A network that drops out must not end tracking, and the next frame supersedes this one.
        with suppress(OSError):
            self._socket.sendto(datagram, self._address)

    def close(self) -> None:
        self._socket.close()
