"""Head tracking for games, through opentrack's "UDP over network" input."""

import struct

from tracker.outputs.base import Output
from tracker.outputs.centring import REST, Centring
from tracker.outputs.udp import UdpLink
from tracker.tracking.result import Pose, Result

_PACKET = struct.Struct("<6d")  # X left, Y up, Z back in cm; yaw right, pitch up, roll left in degrees


class OpentrackSender(Output):
    """An output that sends the centred pose to opentrack.

    `hold` and `ease` are the seconds for which a loss keeps the view, and then takes to centre it.
    """

    def __init__(
        self, host: str, port: int, *, hold: float = 1.0, ease: float = 1.0, follow_posture: bool = True
    ) -> None:
        self._link = UdpLink(host, port)
        self._centring = Centring(hold=hold, ease=ease, follow_posture=follow_posture)
        self._started = False

    def write(self, result: Result) -> None:
        if (pose := self._centring.update(result)) is not None:
            self._send(pose)

    def centre(self) -> None:
        self._centring.centre()

    def close(self) -> None:
        # opentrack keeps the last pose for ever.
        if self._started:
            self._send(REST)
        self._link.close()

    def _send(self, pose: Pose) -> None:
        self._started = True
        self._link.send(_PACKET.pack(pose.x, -pose.y, pose.z, pose.yaw, pose.pitch, pose.roll))
