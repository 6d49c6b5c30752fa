"""Running one of MediaPipe's networks on LiteRT. `scripts/networks.py` puts their files in the package."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from tracker.errors import ProtoposeError
from tracker.support.compiled import byte_rows, inline_kernel, kernel

_F, _U = np.float32, np.uint64


def _read(name: str) -> bytes:
    try:
        return (files("protopose_models") / "networks" / name).read_bytes()
    except FileNotFoundError as error:
        raise ProtoposeError(f"{error.filename} is missing. Install Protopose again.") from None


@cache
def mesh_layout() -> dict[str, Any]:
    """The face mesh's `edges`, as pairs of points, and the `parts` that its network looks at twice."""
    return json.loads(_read("mesh.json"))


class Network:
    """A network that runs on the caller's thread, and serves one thread at a time.

    `input` and `output` give views of its own memory. LiteRT refuses to `run` while one is still held.
    """

    def __init__(self, name: str) -> None:
        # From bytes, since on Windows LiteRT cannot open a path that is not ASCII.
        self._interpreter = Interpreter(model_content=_read(f"{name}.tflite"), num_threads=1)
        self._interpreter.allocate_tensors()
        tensor = self._interpreter.tensor
        self._inputs = [tensor(found["index"]) for found in self._interpreter.get_input_details()]
        self._outputs = [tensor(found["index"]) for found in self._interpreter.get_output_details()]

    def input(self, index: int) -> np.ndarray:
        return self._inputs[index]()[0]

    def output(self, index: int) -> np.ndarray:
        return self._outputs[index]()[0]

    def run(self) -> None:
        self._interpreter.invoke()

    def run_on(self, image: np.ndarray, to_image: np.ndarray, black: float = 0.0) -> None:
        """Run on part of a BGR or grey image, with its levels scaled to `black`..1.

        `to_image` (2, 3) maps the input's pixels to the image's. All is black beyond the image's edges.
        """
        resample(image, to_image, black, self.input(0))
        self.run()


def resample(image: np.ndarray, to_image: np.ndarray, black: float, out: np.ndarray) -> None:
    """Fill RGB `out` (side, side, 3) with bilinear samples.

    OpenCV 5's `warpAffine` wakes a thread pool at any size, whose spinning costs half as much as a network.
    """
    _resample(*byte_rows(image), to_image.astype(_F), _F((1 - black) / 255), _F(black), out)


def warm_up_resampling() -> None:
    resample(np.zeros((1, 1), np.uint8), np.eye(2, 3), 0.0, np.empty((1, 1, 3), _F))


@kernel
def _resample(
    rows: np.ndarray, channels: int, to_image: np.ndarray, gain: float, black: float, out: np.ndarray
) -> None:
    pixels, height, width, side = rows.ravel(), len(rows), rows.shape[1] // channels, len(out)
    right, down = channels * (width > 1), rows.shape[1] * (height > 1)
    at, taps = np.empty(side, np.uint32), np.empty((4, side), np.uint32)
    left_share, right_share, upper_share, lower_share = np.empty((4, side), _F)
    last_x, last_y, one, none = _F(max(width - 2, 0)), _F(max(height - 2, 0)), _F(1), _F(0)
    step_x, step_y = to_image[0, 0], to_image[1, 0]
    for v in range(side):
        first_x, first_y = to_image[0, 1] * _F(v) + to_image[0, 2], to_image[1, 1] * _F(v) + to_image[1, 2]
        for u in range(side):
            x, y = first_x + step_x * _F(np.int32(u)), first_y + step_y * _F(np.int32(u))
            column, row = (
                np.int32(min(x, last_x) if x > 0 else none),
                np.int32(min(y, last_y) if y > 0 else none),
            )
            at[u], x, y = (row * np.int32(width) + column) * np.int32(channels), x - _F(column), y - _F(row)
            left_share[u], right_share[u] = max(one - abs(x), none), max(one - abs(x - one), none)
            upper_share[u], lower_share[u] = max(one - abs(y), none), max(one - abs(y - one), none)
        for tap in range(4):  # each pixel is packed into one number, so that the last loop vectorises
            near, packed = pixels[tap % 2 * right + tap // 2 * down :], taps[tap]
            if channels == 1:
                for u in range(side):
                    packed[u] = 0x10101 * near[at[u]]
            else:
                for u in range(side):
                    i = _U(at[u])
                    packed[u] = near[i] | near[i + _U(1)] << 8 | near[i + _U(2)] << 16
        line = out[v].ravel()
        for u in range(side):
            for channel in range(3):
                shift = 16 - 8 * channel
                above = left_share[u] * _byte(taps[0, u], shift) + right_share[u] * _byte(taps[1, u], shift)
                below = left_share[u] * _byte(taps[2, u], shift) + right_share[u] * _byte(taps[3, u], shift)
                line[3 * u + channel] = gain * (upper_share[u] * above + lower_share[u] * below) + black


@inline_kernel
def _byte(packed: int, shift: int) -> np.float32:
    return _F(np.int32(packed >> shift & 255))
