"""MediaPipe's selfie segmentation, which tells people from their background."""

import cv2
import numpy as np

from tracker.teacher.network import Network

_SIDE = 256  # of the input, in pixels


def person_probability(image: np.ndarray) -> np.ndarray:
    """(side, side): how likely each pixel of a square BGR image, 256 pixels or more, is to be of a person."""
    network = Network("person")
    network.run_on(image, np.eye(2, 3) * len(image) / _SIDE)
    return cv2.resize(network.output(0)[..., 0], image.shape[:2])
