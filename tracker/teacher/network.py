"""Running one of MediaPipe's networks on LiteRT. `scripts/networks.py` puts their files in the package."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from tracker.errors import ProtoposeError
from tracker.support.compiled import kernel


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

    def run_on(self, image: np.ndarray, black: float = 0.0) -> None:
        """Run on a BGR or grey image of the input's size, with its levels scaled to `black`..1."""
        levels = np.float32((1 - black) / 255), np.float32(black)
        _scale_to_rgb(image.reshape(-1), *levels, self.input(0).reshape(-1))
        self.run()


@kernel
def _scale_to_rgb(image: np.ndarray, gain: float, black: float, out: np.ndarray) -> None:
    """Flat BGR or grey bytes to flat RGB floats."""
    if len(image) == len(out):
        for pixel in range(len(out) // 3):
            for channel in range(3):
                out[3 * pixel + channel] = np.float32(image[3 * pixel + 2 - channel]) * gain + black
    else:
        for pixel in range(len(out) // 3):
            for channel in range(3):
                out[3 * pixel + channel] = np.float32(image[pixel]) * gain + black
