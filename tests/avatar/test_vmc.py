"""VMC, decoded from a real loopback socket."""

import json
import socket
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from tracker import Pose, ProtoposeError, Result
from tracker.outputs.centring import NECK
from tracker.run.destinations import open_destination

SIN, COS = 0.1736, 0.9848  # of half of 20 degrees


def seated(yaw=0, pitch=0, roll=0, x=0, y=0, z=0):
    """A head that turns about its neck."""
    eyes = np.add((x, y, 60 + z), NECK) - Pose(yaw, pitch, roll, 0, 0, 0).rotation @ NECK
    return Pose(yaw, pitch, roll, *eyes)


class Receiver:
    def __init__(self, options=""):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(5)
        self.address = f"vmc://127.0.0.1:{self.socket.getsockname()[1]}?{options}"
        self.frames = 0

    def __enter__(self):
        self.sender = open_destination(self.address)
        self.play(seated(), frames=30)
        return self

    def __exit__(self, *exception):
        self.sender.close()
        self.socket.close()

    def play(self, pose, frames=1, **channels):
        for _ in range(frames):
            self.frames += 1
            self.sender.write(Result(self.frames, 1e9 + self.frames / 30, 1.0, pose, channels))
            self.receive()
        return self

    def receive(self):
        self.datagrams, self.messages = [], []
        while not self.messages or self.messages[-1].address != "/VMC/Ext/Blend/Apply":
            self.datagrams.append(self.socket.recv(65536))
            self.messages += [timed.message for timed in OscPacket(self.datagrams[-1]).messages]

    def sent(self, address):
        return [message.params for message in self.messages if message.address == f"/VMC/Ext/{address}"]

    @property
    def bones(self):
        return {name: numbers for name, *numbers in self.sent("Bone/Pos")}

    @property
    def shapes(self):
        return dict(self.sent("Blend/Val"))

    @property
    def head(self):
        neck, head = (Rotation.from_quat(self.bones[name][3:]) for name in ("Neck", "Head"))
        return (neck * head).as_quat(canonical=True)


@pytest.mark.parametrize(
    ("motion", "quaternion", "position"),
    [
        ({}, (0, 0, 0, 1), (0, 0, 0)),
        ({"yaw": 20}, (0, SIN, 0, COS), (0, 0, 0)),
        ({"pitch": 20}, (-SIN, 0, 0, COS), (0, 0, 0)),
        ({"roll": 20}, (0, 0, SIN, COS), (0, 0, 0)),
        ({"x": 10}, (0, 0, 0, 1), (-0.1, 0, 0)),
        ({"y": -10}, (0, 0, 0, 1), (0, 0.1, 0)),
        ({"z": 10}, (0, 0, 0, 1), (0, 0, -0.1)),
    ],
)
@pytest.mark.parametrize("mirror", [False, True])
def test_the_table_of_signs(motion, quaternion, position, mirror):
    if mirror:
        quaternion, position = np.multiply(quaternion, (1, -1, -1, 1)), np.multiply(position, (-1, 1, 1))
    with Receiver(f"mirror={mirror}") as receiver:
        receiver.play(seated(**motion))
        assert receiver.head == pytest.approx(quaternion, abs=1e-3)
        assert receiver.sent("Root/Pos")[0][1:4] == pytest.approx(position, abs=1e-3)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.tuples(*[st.floats(-60, 60)] * 3))
def test_neck_and_head_together_make_the_whole_rotation(angles):
    with Receiver() as receiver:
        sent = Rotation.from_quat(receiver.play(seated(*angles)).head)
        assert sent.as_matrix() == pytest.approx(seated(*angles).rotation, abs=1e-3)


def test_numbers_are_float32_and_bundles_fit_a_packet():
    with Receiver("shapes=arkit") as receiver:
        receiver.play(seated(), jawOpen=1, eyeBlinkLeft=0)
        tags = {
            m.address.removeprefix("/VMC/Ext/"): m.dgram.split(b",")[1].split(b"\0")[0]
            for m in receiver.messages
        }
        assert tags == {
            **{"OK": b"iiii", "T": b"f", "Root/Pos": b"sfffffff", "Bone/Pos": b"sfffffff"},
            **{"Blend/Val": b"sf", "Blend/Apply": b""},
        }
        assert len(receiver.datagrams) > 1
        assert max(map(len, receiver.datagrams)) <= 1400
        assert receiver.sent("T") == [[pytest.approx(1.0, abs=1e-4)]]
        assert len(receiver.shapes) == 52
        assert receiver.shapes["JawOpen"] == 1
        assert "LeftEye" not in receiver.bones


@pytest.mark.parametrize(
    ("options", "channels", "shape"),
    [
        ("", {"jawOpen": 1}, "A"),
        ("", {"mouthSmileLeft": 0.5, "mouthSmileRight": 0.5}, "Fun"),
        ("", {"mouthStretchLeft": 1, "mouthStretchRight": 1}, None),
        ("", {"jawOpen": 0.6, "mouthClose": 0.9}, None),
        ("", {"mouthFunnel": 1}, "O"),
        ("", {"browDownLeft": 1, "browDownRight": 1}, "Angry"),
        ("", {"eyeSquintRight": 1}, "Blink_R"),
        ("", {"mouthPucker": 1}, "U"),
        ("", {"jawOpen": 1, "mouthSmileLeft": 1, "mouthSmileRight": 1}, "E"),
        ("", {"jawOpen": 1, "mouthPucker": 1}, "O"),
        ("", {"mouthSmileLeft": 1, "mouthSmileRight": 1}, "Fun"),
        (
            "",
            {"jawOpen": 1} | {x + y: 1 for x in ("mouthSmile", "eyeBlink") for y in ("Left", "Right")},
            "Joy",
        ),
        ("mouth=0", {"jawOpen": 1}, None),
        ("", {"eyeBlinkLeft": 1}, "Blink_L"),
        ("mirror", {"eyeBlinkLeft": 1}, "Blink_R"),
        ("shapes=VRM1", {"jawOpen": 1}, "aa"),
        ("shapes=arkit&mirror", {"jawLeft": 1}, "JawRight"),
        ("shapes=arkit-lower", {"eyeLookInLeft": 1}, "eyeLookInLeft"),
    ],
)
def test_an_expression_drives_one_shape(options, channels, shape):
    with Receiver(options) as receiver:
        assert [name for name, value in receiver.play(seated(), **channels).shapes.items() if value] == (
            [shape] if shape else []
        )


def test_spread_lips_pass_from_i_to_e_as_they_part():
    with Receiver() as receiver:
        stretch = {"mouthStretchLeft": 1, "mouthStretchRight": 1, "mouthDimpleLeft": 1, "mouthDimpleRight": 1}
        for jaw, vowel in ((0.25, "I"), (0.7, "E")):
            shapes = receiver.play(seated(), jawOpen=jaw, **stretch).shapes
            assert max(shapes, key=shapes.get) == vowel


def test_eyes_turn_as_the_head_would_and_arms_hang():
    with Receiver() as receiver:
        bones = receiver.play(seated(), eyeLookOutRight=1, eyeLookInLeft=1, eyeLookUpLeft=1).bones
    pointing = {name: Rotation.from_quat(bone[3:]).apply for name, bone in bones.items()}
    assert pointing["RightEye"]([0, 0, 1])[0] > 0.1
    assert min(pointing["LeftEye"]([0, 0, 1])[:2]) > 0.1
    assert pointing["LeftUpperArm"]([-1, 0, 0])[1] < -0.9
    assert pointing["RightUpperArm"]([1, 0, 0])[1] < -0.9
    assert all(np.linalg.norm(bone[:3]) > 0.01 for bone in bones.values())


def test_a_loss_eases_to_rest_and_closing_leaves_it_there():
    with Receiver() as receiver:
        receiver.play(seated(yaw=30), jawOpen=1)
        jaws = [receiver.play(None).shapes["A"] for _ in range(40)]
        assert (jaws[0], jaws[-1]) == (1, 0)
        assert np.abs(np.diff(jaws)).max() < 0.1
        assert receiver.sent("OK") == [[1, 3, 0, 0]]
        assert receiver.head == pytest.approx((0, 0, 0, 1))
        assert receiver.play(seated(yaw=30), frames=15, jawOpen=1).shapes["A"] == 1
        receiver.sender.close()
        receiver.receive()
        assert not any(receiver.shapes.values())


@pytest.mark.parametrize(
    ("extension", "expected"),
    [
        ({"VRM": {"humanoid": {"humanBones": [{"bone": "head", "node": 1}]}}}, (0.25, 0.5, -0.125)),
        ({"VRMC_vrm": {"humanoid": {"humanBones": {"head": {"node": 1}}}}}, (-0.25, 0.5, 0.125)),
    ],
)
def test_bone_positions_come_from_the_users_model(tmp_path, extension, expected):
    text = json.dumps({"extensions": extension, "nodes": [{}, {"translation": [0.25, 0.5, 0.125]}]}).encode()
    (tmp_path / "me.vrm").write_bytes(
        struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text
    )
    with Receiver(f"vrm={tmp_path / 'me.vrm'}") as receiver:
        assert receiver.play(seated(yaw=20)).bones == {
            "Head": pytest.approx((*expected, 0, SIN, 0, COS), abs=1e-3)
        }


def test_bad_options_are_named(tmp_path):
    (tmp_path / "me.vrm").write_bytes(b"glTF")
    for options, cause in [
        ("shapes=mmd", "Choose from vrm0"),
        (f"vrm={tmp_path / 'me.vrm'}", "not a VRM model"),
        (f"vrm={tmp_path / 'none.vrm'}", "Cannot read"),
    ]:
        receiver = Receiver(options)
        with receiver.socket, pytest.raises(ProtoposeError, match=cause):
            open_destination(receiver.address)
