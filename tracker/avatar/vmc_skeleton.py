"""Where each bone sits on its parent. VMC sends this with every rotation, and some receivers apply it."""

import json
import math
import struct
from pathlib import Path

from tracker.errors import ProtoposeError

Offsets = dict[str, tuple[float, ...]]

# Metres in Unity's axes, for a figure about 1.6 m tall.
TYPICAL_OFFSETS: Offsets = {
    "Neck": (0.0, 0.12, -0.03),
    "Head": (0.0, 0.075, 0.01),
    "LeftEye": (-0.016, 0.06, 0.02),
    "RightEye": (0.016, 0.06, 0.02),
    "LeftUpperArm": (-0.075, -0.01, 0.0),
    "RightUpperArm": (0.075, -0.01, 0.0),
}
MAX_JSON_BYTES = 32 * 2**20

_HEADER = struct.Struct("<4s8xI4s")  # of binary glTF: its mark, and the length and kind of its first chunk


def read_offsets(path: Path) -> Offsets:
    """Those of the bones above that a VRM 0.x or 1.0 model has. Its meshes and images are not read."""
    try:
        with path.open("rb") as file:
            mark, length, kind = _HEADER.unpack(file.read(_HEADER.size))
            if (mark, kind) != (b"glTF", b"JSON"):
                raise ValueError("not binary glTF")
            if length > MAX_JSON_BYTES:
                raise ProtoposeError(f"{path} has a description over the limit of {MAX_JSON_BYTES >> 20} MB.")
            model = json.loads(file.read(length))
        # glTF is right-handed. A 1.0 model faces along z, and an older one against it.
        if "VRMC_vrm" in model["extensions"]:
            bones, signs = model["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"], (-1, 1, 1)
        else:
            listed = model["extensions"]["VRM"]["humanoid"]["humanBones"]
            bones, signs = {bone["bone"]: bone for bone in listed}, (1, 1, -1)
        offsets = {}
        for name in TYPICAL_OFFSETS:
            if bone := bones.get(name[0].lower() + name[1:]):
                node = model["nodes"][bone["node"]]
                place = node["matrix"][12:15] if "matrix" in node else node.get("translation", (0, 0, 0))
                offsets[name] = tuple(sign * float(x) for sign, x in zip(signs, place, strict=True))
        if not all(math.hypot(*offset) < 1e6 for offset in (offsets["Head"], *offsets.values())):
            raise ValueError("not a length")
    except OSError as error:
        raise ProtoposeError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (
        struct.error,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise ProtoposeError(f"{path} is damaged, or is not a VRM model.") from error
    return offsets
