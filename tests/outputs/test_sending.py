import json

import numpy as np
import pytest
from rigs import AHEAD, results
from scipy.spatial.transform import Rotation

from tracker import Pose, ProtoposeError
from tracker.outputs import opentrack
from tracker.outputs.centring import NECK
from tracker.run.destinations import open_destination


def send(destination, *stretches):
    with open_destination(destination) as output:
        for result in results(*stretches):
            output.write(result)


@pytest.mark.parametrize(
    ("turn", "shift", "packet"),
    [
        pytest.param((0, 20, 0), (0, 0, 0), (0, 0, 0, 20, 0, 0), id="turn right"),
        pytest.param((-20, 0, 0), (0, 0, 0), (0, 0, 0, 0, 20, 0), id="look up"),
        pytest.param((0, 0, 20), (0, 0, 0), (0, 0, 0, 0, 0, 20), id="tilt to the left shoulder"),
        pytest.param((0, 0, 0), (10, 0, 0), (10, 0, 0, 0, 0, 0), id="slide left"),
        pytest.param((0, 0, 0), (0, -10, 0), (0, 10, 0, 0, 0, 0), id="rise"),
        pytest.param((0, 0, 0), (0, 0, 10), (0, 0, 10, 0, 0, 0), id="lean back"),
    ],
)
def test_packets_have_opentrack_s_signs(receiver, turn, shift, packet):
    rotation = Rotation.from_rotvec(turn, degrees=True).as_matrix()
    moved = Pose.from_matrix(rotation, AHEAD.position + shift + NECK - rotation @ NECK)
    send(f"opentrack://127.0.0.1:{receiver.port}", (1, AHEAD), (0.2, moved))
    poses = receiver.poses()
    assert poses[-2] == pytest.approx(packet, abs=1e-6)
    assert not poses[0].any() and not poses[-1].any()  # opentrack centres on the first, and keeps the last


def test_nothing_is_sent_until_tracking_has_settled(receiver):
    send(f"opentrack://:{receiver.port}", (1, None), (1, lambda t: AHEAD._replace(yaw=40 * t)))
    assert receiver.datagrams() == []


def test_options_are_typed_loosely(receiver):
    turned = AHEAD._replace(yaw=20)
    destination = f" OpenTrack://localhost:{receiver.port}/?Hold=0&ease=0&follow-posture=No"
    send(destination, (1, AHEAD), (0.1, turned), (0.1, None))
    assert receiver.poses()[-5:, 3] == pytest.approx([20, 0, 0, 0, 0])


def test_the_default_address_is_this_computer(monkeypatch):
    addresses = []
    monkeypatch.setattr(opentrack, "UdpLink", lambda *address: addresses.append(address))
    open_destination("opentrack")
    assert addresses == [("127.0.0.1", 4242)]


def test_a_receiver_that_has_gone_is_no_error(receiver):
    receiver.close()
    with open_destination(f"opentrack://127.0.0.1:{receiver.port}") as output:
        assert [output.write(result) for result in results((1, AHEAD))] == [None] * 30


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trackir", "Choose from opentrack, vmc, vts, jsonl"),
        ("opentrack://127.0.0.1:99999", "Cannot read the address"),
        ("opentrack://127.0.0.1:0", "from 1 to 65535"),
        ("opentrack:4242", "Write it as opentrack://127.0.0.1:4242"),
        ("opentrack?speed=2", "no option 'speed'"),
        ("opentrack?hold=nan", "must be a number"),
        ("opentrack?follow_posture=maybe", "true or false"),
        ("jsonl://out.txt", "takes no address"),
    ],
)
def test_a_bad_destination_is_named(text, cause):
    with pytest.raises(ProtoposeError, match=cause):
        open_destination(text)


def test_json_lines_are_the_rows_with_null_for_lost(capfd):
    send("jsonl", (0.1, AHEAD._replace(yaw=np.float64(12.5))), (0.1, None))
    rows = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    assert [row["yaw"] for row in rows] == [12.5] * 3 + [None] * 3
    assert list(rows[0]) == list(next(results((1, AHEAD))).as_dict())


def test_json_lines_can_be_centred(capfd):
    send("jsonl?centred", (1, AHEAD._replace(yaw=10)), (0.1, AHEAD._replace(yaw=25)))
    assert json.loads(capfd.readouterr().out.splitlines()[-1])["yaw"] == pytest.approx(15)
