"""The VMC protocol (OSC over UDP), for VSeeFace and other programs that animate a VRM model.

Its axes are Unity's: left-handed, in metres, with x to the avatar's right, y up and z forward. Each is the
opposite of the head's own, so a rotation's quaternion carries over unchanged and a movement changes sign.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from pythonosc.parsing import osc_types
from scipy.spatial.transform import Rotation

from tracker.avatar.arkit import BLEND_SHAPES, CAPITALISED
from tracker.avatar.lips import both_sides, ramp, read_lips
from tracker.avatar.posture import Posture, PostureFilter, gaze
from tracker.avatar.sensitivity import Sensitivity
from tracker.avatar.settings import VMC_SHAPES
from tracker.avatar.vmc_skeleton import TYPICAL_OFFSETS, read_offsets
from tracker.errors import ProtoposeError
from tracker.outputs.base import Output
from tracker.outputs.centring import REST
from tracker.outputs.udp import UdpLink
from tracker.tracking.result import Result

_PRESETS: dict[str, tuple[str, ...]] = {
    "vrm0": ("A", "I", "U", "E", "O", "Blink_L", "Blink_R", "Joy", "Fun", "Angry"),
    "vrm1": ("aa", "ih", "ou", "ee", "oh", "blinkLeft", "blinkRight", "happy", "relaxed", "angry"),
}
_ARKIT = {"arkit": CAPITALISED, "arkit-lower": BLEND_SHAPES}

_MOST_BYTES = 1400  # the specification keeps bundles within 1500
_BUNDLE = osc_types.write_string("#bundle") + osc_types.write_date(osc_types.IMMEDIATELY)
_OPEN_VOWEL, _CLOSE_VOWEL = 2.0, 0.8  # cm between the lips in a full A or E, and in a full I or O
_SQUINT_SHUTS = 0.3
_NECK_SHARE = 0.4
_EYE_DEGREES = 12.0  # at a full look; the eyes of most VRM models leave their sockets soon after
_HALF_DROOP = math.radians(70) / 2  # of the arms, from the T-pose
_ARMS = {
    "LeftUpperArm": (0.0, 0.0, math.sin(_HALF_DROOP), math.cos(_HALF_DROOP)),
    "RightUpperArm": (0.0, 0.0, -math.sin(_HALF_DROOP), math.cos(_HALF_DROOP)),
}


class VmcSender(Output):
    """An output that sends the head, eyes and expression by the VMC protocol.

    `shapes` is one of VMC_SHAPES. `vrm` is the model's file, for its bones' lengths.
    `move` sends the body's position, `arms` lowers them from the T-pose, and `settle` is the PostureFilter's.
    The last four are the Sensitivity.
    """

    def __init__(
        self,
        host: str,
        port: int,
        *,
        shapes: str = "vrm0",
        mirror: bool = False,
        move: bool = True,
        arms: bool = True,
        settle: bool = True,
        vrm: str = "",
        mouth: float = 1.0,
        eyes: float = 1.0,
        brows: float = 1.0,
        head: float = 1.0,
    ) -> None:
        self._shapes, self._mirror, self._move, self._arms = shapes.lower(), mirror, move, arms
        if self._shapes not in VMC_SHAPES:
            raise ProtoposeError(f"VMC has no shapes called {shapes!r}. Choose from {', '.join(VMC_SHAPES)}.")
        self._offsets = read_offsets(Path(vrm).expanduser()) if vrm else TYPICAL_OFFSETS
        self._follower = PostureFilter(settle=settle, sensitivity=Sensitivity(mouth, eyes, brows, head))
        self._link = UdpLink(host, port)
        self._start: float | None = None
        self._elapsed = 0.0

    def write(self, result: Result) -> None:
        # Counted from the first frame, because a float32 cannot hold a clock's reading.
        self._start = result.time if self._start is None else self._start
        self._elapsed = result.time - self._start
        posture = self._follower.follow(result)
        self._send(posture.mirrored() if self._mirror else posture, tracking=result.pose is not None)

    def centre(self) -> None:
        self._follower.centre()

    def close(self) -> None:
        # A receiver keeps the last face that it was sent.
        if self._start is not None:
            self._send(Posture(REST, {}), tracking=False)
            self._start = None
        self._link.close()

    def _send(self, posture: Posture, *, tracking: bool) -> None:
        bundle = _BUNDLE
        for message in self._messages(posture, tracking):
            element = osc_types.write_int(len(message)) + message
            if len(bundle) + len(element) > _MOST_BYTES:
                self._link.send(bundle)
                bundle = _BUNDLE
            bundle += element
        self._link.send(bundle)

    def _messages(self, posture: Posture, tracking: bool) -> Iterator[bytes]:
        status = (1, 3, 0, int(tracking))  # loaded, calibrated, in the normal mode
        yield _heading("OK", ",iiii") + b"".join(map(osc_types.write_int, status))
        yield _message("T", None, [self._elapsed])
        if self._move:
            yield _message("Root/Pos", "root", [*(-posture.pose.position / 100), 0, 0, 0, 1])
        for bone, rotation in self._bones(posture).items():
            if bone in self._offsets:
                yield _message("Bone/Pos", bone, [*self._offsets[bone], *rotation])
        if self._shapes in _PRESETS:
            names, values = _PRESETS[self._shapes], _presets(posture.channels)
        else:
            names, values = _ARKIT[self._shapes], [posture.channels.get(name, 0.0) for name in BLEND_SHAPES]
        for name, value in zip(names, values, strict=True):
            yield _message("Blend/Val", name, [value])
        yield _message("Blend/Apply", None, [])

    def _bones(self, posture: Posture) -> Mapping[str, Iterable[float]]:
        turn = Rotation.from_matrix(posture.pose.rotation).as_rotvec()
        neck = _NECK_SHARE if "Neck" in self._offsets else 0
        turns = {"Neck": neck * turn, "Head": (1 - neck) * turn}
        if self._shapes in _PRESETS:  # ARKit's shapes move the eyes themselves
            for side in ("Left", "Right"):
                leftward, down = math.radians(_EYE_DEGREES) * gaze(posture.channels, side)
                turns[f"{side}Eye"] = (down, -leftward, 0)
        bones = dict(zip(turns, Rotation.from_rotvec(list(turns.values())).as_quat().tolist(), strict=True))
        return bones | _ARMS if self._arms else bones


def _presets(channels: Mapping[str, float]) -> list[float]:
    """The values of _PRESETS. Presets that move the same feature share it, so that it never overshoots."""
    gap, rounded, spread, smile = read_lips(channels)
    opened, parted = ramp(gap, 0, _OPEN_VOWEL), ramp(gap, 0, _CLOSE_VOWEL)
    plain = 1 - rounded - spread
    vowels = (
        opened * plain,
        (parted - opened) * spread,
        (1 - parted) * rounded,
        opened * spread,
        parted * rounded,
    )
    blinks = []
    for side in ("Left", "Right"):
        blink = channels.get(f"eyeBlink{side}", 0.0)
        blinks.append(blink + (1 - blink) * _SQUINT_SHUTS * channels.get(f"eyeSquint{side}", 0.0))
    # Joy shuts most models' eyes and opens their mouths, so it waits for a laugh that does both.
    joy = max(2 * smile - 1, 0) * parted * min(blinks)
    fun = smile * (1 - parted) * (1 - rounded)
    angry = min(both_sides(channels, "browDown") + both_sides(channels, "noseSneer"), 1) * (1 - smile)
    return [*((1 - joy) * value for value in (*vowels, *blinks)), joy, fun, angry]


def _message(address: str, name: str | None, numbers: list[float]) -> bytes:
    """Every number goes as a float32: receivers drop a message that has any other kind."""
    tags = ("," if name is None else ",s") + "f" * len(numbers)
    return _heading(address, tags, name) + b"".join(map(osc_types.write_float, numbers))


@cache
def _heading(address: str, tags: str, name: str | None = None) -> bytes:
    return b"".join(osc_types.write_string(text) for text in (f"/VMC/Ext/{address}", tags, name) if text)
