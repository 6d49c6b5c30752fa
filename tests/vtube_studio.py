"""A stand-in for VTube Studio on the loopback, after the API's document in DenchiSoft/VTubeStudio."""

import json
import threading
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

# No CheekPuff and no MouthX, so that a client must ask which names there are.
PARAMETERS = [
    *(f"Face{kind}{axis}" for kind in ("Angle", "Position") for axis in "XYZ"),
    *("MouthOpen", "MouthSmile", "Brows", "BrowLeftY", "BrowRightY", "EyeOpenLeft", "EyeOpenRight"),
    *("EyeLeftX", "EyeLeftY", "EyeRightX", "EyeRightY", "TongueOut"),
]


class Refusal(Exception):
    pass


class VtubeStudio:
    """`allows` is the user's answer, given once `answered` is set. `failure` is every reply's error."""

    def __init__(self):
        self.port, self.allows, self.failure, self.prompts = 0, True, None, 0
        self.tokens, self.custom, self.injected, self.errors = {}, set(), [], []
        self.answered, self.responsive = threading.Event(), threading.Event()
        self.answered.set()
        self.responsive.set()
        self._connections = []

    def start(self):
        self._server = serve(self._session, "127.0.0.1", self.port)
        self.port = self._server.socket.getsockname()[1]
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def stop(self, *exception):
        self.answered.set()
        self.responsive.set()
        self._server.shutdown()
        for connection in self._connections:
            connection.close()

    __enter__, __exit__ = start, stop

    @property
    def values(self):
        return {x["id"]: x["value"] for x in self.injected[-1]["parameterValues"]} if self.injected else {}

    def _session(self, connection):
        self._connections.append(connection)
        session = {}
        with suppress(ConnectionClosed):
            for text in connection:
                self.responsive.wait()
                request = json.loads(text)
                kind = request["messageType"].removesuffix("Request")
                try:
                    if (request["apiName"], request["apiVersion"]) != ("VTubeStudioPublicAPI", "1.0"):
                        raise Refusal(3, "The API's name or version is wrong.")
                    if not (request["requestID"].isascii() and 0 < len(request["requestID"]) <= 64):
                        raise Refusal(5, "The request's ID is wrong.")
                    reply = {
                        "messageType": f"{kind}Response",
                        "data": self._answer(session, kind, request["data"]),
                    }
                except Refusal as error:
                    self.errors.append(error.args[0])
                    reply = {
                        "messageType": "APIError",
                        "data": {"errorID": error.args[0], "message": error.args[1]},
                    }
                connection.send(json.dumps(request | {"timestamp": 1625405710728} | reply))

    def _answer(self, session, kind, data):
        if self.failure:
            raise Refusal(*self.failure)
        if kind == "APIState":
            return {"active": True, "currentSessionAuthenticated": bool(session)}
        if kind.startswith("Authentication"):
            return self._authenticate(session, kind, data)
        if not session:
            raise Refusal(8, "This request needs authentication.")
        if session["token"] not in self.tokens:
            raise Refusal(50, "User has denied API access for your plugin.")
        if kind == "InputParameterList":
            return {
                "defaultParameters": [{"name": x} for x in PARAMETERS],
                "customParameters": [{"name": x} for x in self.custom],
            }
        if kind == "ParameterCreation":
            name = data["parameterName"]
            if not (name.isalnum() and 4 <= len(name) <= 32) or name in (*PARAMETERS, "JawForward"):
                raise Refusal(352, "That name is invalid, or is taken.")
            self.custom.add(name)
            return {"parameterName": name}
        if kind != "InjectParameterData":
            raise Refusal(7, "Unknown request.")
        for item in data["parameterValues"]:
            if item["id"] not in (*PARAMETERS, *self.custom) or not abs(item["value"]) <= 1e6:
                raise Refusal(453, f"Bad parameter {item['id']}.")
        self.injected.append(data)
        return {}

    def _authenticate(self, session, kind, data):
        plugin = data["pluginName"], data["pluginDeveloper"]
        if not all(3 <= len(name) <= 32 for name in plugin):
            raise Refusal(52, "The plugin's name is invalid.")
        if kind == "Authentication":
            if valid := self.tokens.get(data["authenticationToken"]) == plugin:
                session["token"] = data["authenticationToken"]
            return {"authenticated": valid, "reason": ""}
        self.prompts += 1
        self.answered.wait()
        if not self.allows:
            raise Refusal(50, "User has denied API access for your plugin.")
        self.tokens[token := f"secret-{self.prompts}"] = plugin
        return {"authenticationToken": token}
