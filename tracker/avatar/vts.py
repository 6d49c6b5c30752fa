"""Live2D models, through VTube Studio's tracking parameters.

Its API's document gives no signs or resting values. These are what other programs that feed it send.
"""

from tracker.avatar.arkit import BLEND_SHAPES, CAPITALISED
from tracker.avatar.lips import both_sides, read_lips
from tracker.avatar.posture import Posture, PostureFilter, gaze
from tracker.avatar.sensitivity import Sensitivity
from tracker.avatar.vts_link import VtsLink
from tracker.errors import ProtoposeError
from tracker.outputs.base import Output
from tracker.tracking.result import Result

_FULLY_OPEN = 2.5  # cm between the lips


class VtsSender(Output):
    """An output that drives the model in VTube Studio, as its own tracker would.

    `arkit` also sends the blend shapes, as parameters of our own. `settle` is the PostureFilter's, and the
    last four are the Sensitivity.
    """

    def __init__(
        self,
        host: str,
        port: int,
        *,
        mirror: bool = True,
        arkit: bool = False,
        settle: bool = True,
        mouth: float = 1.0,
        eyes: float = 1.0,
        brows: float = 1.0,
        head: float = 1.0,
    ) -> None:
        self._mirror, self._shapes = (
            mirror,
            dict(zip(CAPITALISED, BLEND_SHAPES, strict=True)) if arkit else {},
        )
        self._follower = PostureFilter(settle=settle, sensitivity=Sensitivity(mouth, eyes, brows, head))
        self._link = VtsLink(host, port, list(self._shapes))

    def write(self, result: Result) -> None:
        if self._link.refusal:
            raise ProtoposeError(self._link.refusal)
        posture = self._follower.follow(result)
        posture = posture.mirrored() if self._mirror else posture
        shapes = {name: posture.channels.get(channel, 0.0) for name, channel in self._shapes.items()}
        self._link.send(shapes | parameters(posture), face_found=self._follower.presence > 0)

    def news(self) -> str | None:
        return self._link.news.popleft() if self._link.news else None

    def centre(self) -> None:
        self._follower.centre()

    def close(self) -> None:
        self._link.close()


def parameters(posture: Posture) -> dict[str, float]:
    """VTube Studio's own parameters for a model in this posture. Its left is on the right of the screen."""
    yaw, pitch, roll, x, y, z = posture.pose
    channels, lips = posture.channels, read_lips(posture.channels)

    def channel(name: str) -> float:
        return channels.get(name, 0.0)

    glum = max(both_sides(channels, "mouthFrown"), lips.rounded, 0.6 * both_sides(channels, "browDown"))
    values = {
        **{"FaceAngleX": -yaw, "FaceAngleY": pitch, "FaceAngleZ": roll},
        **{"FacePositionX": x, "FacePositionY": -y, "FacePositionZ": z},
        "MouthOpen": min(lips.gap / _FULLY_OPEN, 1),
        "MouthSmile": 0.5 + 0.5 * (lips.smile - glum * (1 - lips.smile)),
        "MouthX": channel("mouthLeft") - channel("mouthRight"),
        "CheekPuff": channel("cheekPuff"),
    }
    for side in ("Left", "Right"):
        opening = 0.5 + 0.4 * channel(f"eyeWide{side}") - 0.15 * channel(f"eyeSquint{side}")
        leftward, down = gaze(channels, side).tolist()
        raised = max(channel("browInnerUp"), channel(f"browOuterUp{side}"))
        values |= {
            f"EyeOpen{side}": opening * (1 - channel(f"eyeBlink{side}")),
            f"Eye{side}X": -leftward,
            f"Eye{side}Y": -down,
            f"Brow{side}Y": 0.5 + 0.5 * (raised - channel(f"browDown{side}")),
        }
    # Many models are wired to the last two, which add the microphone to the mouth.
    return values | {
        "Brows": (values["BrowLeftY"] + values["BrowRightY"]) / 2,
        "VoiceVolumePlusMouthOpen": values["MouthOpen"],
        "VoiceFrequencyPlusMouthSmile": values["MouthSmile"],
    }
