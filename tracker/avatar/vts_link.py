"""A connection to VTube Studio's plugin API (JSON over a WebSocket), kept up by a thread of its own."""

import json
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from tracker.errors import ProtoposeError
from tracker.settings import config_folder
from tracker.support.archive import replacing

_PLUGIN = {"pluginName": "Protopose", "pluginDeveloper": "The Protopose project"}
_NOT_AUTHENTICATED, _DENIED = 8, 50  # of the API's error numbers
_RETRY_SECONDS = 1.0
_REPLY_SECONDS = 5.0
_REPEAT_SECONDS = 0.4  # a parameter lapses unless it is sent every second
_POLL_SECONDS = 0.1  # how soon a wait for a reply notices that the link is closed
_REFUSED = (
    "VTube Studio refused Protopose permission. To be asked again, start sending again, "
    "and choose Allow in VTube Studio's window."
)


class _ApiError(Exception):
    """VTube Studio's answer to a request that failed."""

    def __init__(self, number: int, message: str) -> None:
        super().__init__(f"VTube Studio reports error {number}: {message[:200]!r}")
        self.number = number


class VtsLink:
    """Sends the newest parameters, and never makes its caller wait. It connects when first given some.

    `own` names parameters to add to VTube Studio's. `news` gathers what the user should be told, and
    `refusal` is set once the user has said no, which ends the link.
    """

    def __init__(self, host: str, port: int, own: Sequence[str] = ()) -> None:
        if not 0 < port < 65536:
            raise ProtoposeError(f"The port must be from 1 to 65535, not {port}.")
        self._place, self._own = f"[{host}]:{port}" if ":" in host else f"{host}:{port}", own
        # One token for each host, so that no computer is shown another's.
        self._token_file = config_folder() / f"vts-{quote(host.lower(), safe='')}.token"
        self._token = ""
        self.news: deque[str] = deque(maxlen=8)
        self.refusal: str | None = None
        self._said = ""
        self._newest: tuple[Mapping[str, float], bool] = ({}, False)
        self._fresh, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="VTube Studio", daemon=True)

    def send(self, values: Mapping[str, float], face_found: bool) -> None:
        self._newest = values, face_found
        self._fresh.set()
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        """The thread lets go by itself. VTube Studio takes its parameters back within a second."""
        self._closed.set()
        self._fresh.set()

    def _keep_up(self) -> None:
        with suppress(OSError, UnicodeError):
            self._token = self._token_file.read_text(encoding="ascii").strip()
        while not self._closed.is_set() and self.refusal is None:
            try:
                # No proxy, whatever the environment says: a face goes only where the user sends it.
                with connect(
                    f"ws://{self._place}", proxy=None, compression=None, ping_interval=None, close_timeout=1
                ) as socket:
                    self._authenticate(socket)
                    self._stream(socket, self._parameters(socket))
            except _ApiError as error:
                if error.number == _DENIED:
                    self.refusal = _REFUSED
                else:
                    self._say(f"{error}. Trying again.")
            except (OSError, WebSocketException, ValueError, LookupError, TypeError, RecursionError):
                self._say(
                    f"VTube Studio does not answer at {self._place}. Start it, switch on “Allow Plugin API "
                    "access” in its settings, and check the port there. Trying again."
                )
            self._closed.wait(_RETRY_SECONDS)

    def _authenticate(self, socket: ClientConnection) -> None:
        if self._token and self._accepts_token(socket):
            return
        self._ask(socket, "APIState")  # so that only VTube Studio is said to be asking
        self._say("VTube Studio is asking whether to let Protopose in. Choose Allow in its window.")
        self._token = str(
            self._ask(socket, "AuthenticationToken", _PLUGIN, wait=float("inf"))["authenticationToken"]
        )
        if not self._accepts_token(socket):
            raise _ApiError(_DENIED, "")
        try:
            self._token_file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._token_file) as file:
                file.write(self._token.encode())
        except (OSError, ProtoposeError) as error:
            self._say(f"VTube Studio will ask again next time, as its permission was not saved. {error}")

    def _accepts_token(self, socket: ClientConnection) -> bool:
        return bool(
            self._ask(socket, "Authentication", _PLUGIN | {"authenticationToken": self._token})[
                "authenticated"
            ]
        )

    def _parameters(self, socket: ClientConnection) -> set[str]:
        """The names that may be sent. One unknown name would fail a whole request."""
        known = {item["name"] for item in self._ask(socket, "InputParameterList")["defaultParameters"]}
        for name in self._own:
            if name not in known:
                wanted = {"parameterName": name, "explanation": "An ARKit blend shape", "min": 0, "max": 1}
                with suppress(_ApiError):  # another plugin's, or one too many
                    self._ask(socket, "ParameterCreation", wanted | {"defaultValue": 0})
                    known.add(name)
        return known

    def _stream(self, socket: ClientConnection, known: set[str]) -> None:
        while not self._closed.is_set():
            self._fresh.clear()
            values, face_found = self._newest
            listed = [
                {"id": name, "value": round(value, 4)} for name, value in values.items() if name in known
            ]
            try:
                self._ask(
                    socket,
                    "InjectParameterData",
                    {"faceFound": face_found, "mode": "set", "parameterValues": listed},
                )
                self._say("Sending to VTube Studio.")
            except _ApiError as error:
                if error.number in (_NOT_AUTHENTICATED, _DENIED):
                    raise
                self._say(f"{error}. Trying again.")  # such as another plugin's hold on a parameter
            self._fresh.wait(_REPEAT_SECONDS)

    def _ask(
        self, socket: ClientConnection, kind: str, data: object = None, wait: float = _REPLY_SECONDS
    ) -> dict[str, Any]:
        """One request, and the `data` of its response."""
        heading = {"apiName": "VTubeStudioPublicAPI", "apiVersion": "1.0", "requestID": kind}
        socket.send(json.dumps(heading | {"messageType": f"{kind}Request", "data": data}))
        while True:
            try:
                reply = json.loads(socket.recv(_POLL_SECONDS))
                break
            except TimeoutError:
                if (wait := wait - _POLL_SECONDS) <= 0 or self._closed.is_set():
                    raise
        if reply["messageType"] == "APIError":
            raise _ApiError(int(reply["data"]["errorID"]), str(reply["data"]["message"]))
        return reply["data"]

    def _say(self, message: str) -> None:
        if message != self._said:
            self._said = message
            self.news.append(message)
