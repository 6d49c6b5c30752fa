"""Pictures as a webcam that other programs can open. pyvirtualcam is GPL, so it is an optional extra."""

import numpy as np

from tracker.errors import ProtoposeError


class VirtualCamera:
    """A Screen that other programs see as a webcam."""

    def __init__(self, size: tuple[int, int], rate: float) -> None:
        try:
            import pyvirtualcam
        except ImportError as error:
            raise ProtoposeError("The virtual camera needs an extra: pip install pyvirtualcam") from error
        try:
            self._camera = pyvirtualcam.Camera(*size, rate, fmt=pyvirtualcam.PixelFormat.BGR)
        except RuntimeError as error:
            raise ProtoposeError(
                "Cannot open a virtual camera, which takes OBS on Windows and macOS, and v4l2loopback on "
                f"Linux: {' '.join(str(error).split())}"
            ) from error
        self.device: str = self._camera.device

    def add(self, image: np.ndarray, seconds: float) -> None:
        try:
            self._camera.send(image)
        except RuntimeError as error:
            raise ProtoposeError(f"The virtual camera {self.device} failed: {error}") from error

    def close(self) -> None:
        self._camera.close()
