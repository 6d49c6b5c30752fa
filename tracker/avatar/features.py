"""What one picture does not show: the rest of each eyeball, a shut lid, and the inside of the mouth."""

import cv2
import numpy as np

from tracker.avatar.bust import opaque
from tracker.avatar.cutout import Cutout, over, polygon_mask

TILE_SIDE = 160
TILE_SCALE = 20.0  # pixels to the cm
_TOOTH_EDGES = np.array([0, 0.85, 1.5, 2.05, 2.5, 2.85, 3.2])  # cm from the middle
_Y, _X = (np.mgrid[:TILE_SIDE, :TILE_SIDE] - TILE_SIDE / 2) / TILE_SCALE


def to_tile(offsets: np.ndarray) -> np.ndarray:
    """Offsets (..., 2 or 3) in cm from a tile's middle to its pixels."""
    return offsets[..., :2] * TILE_SCALE + TILE_SIDE / 2


def eyeball(cutout: Cutout, opening: list[int], iris: int) -> np.ndarray:
    """A tile about the point `iris`: the photographed eye, with its iris and white made whole."""
    centre = cutout.shape[iris]
    photo, inside = _window(cutout, centre, opening)
    radius = np.linalg.norm(cutout.shape[iris + 1 : iris + 5] - centre, axis=1).mean()
    distance = np.hypot(_X, _Y) / radius
    white = _typical(photo[(inside > 0.2) & (distance > 1.1)], 75, np.percentile(photo, 85))
    colour = _typical(
        photo[(inside > 0.5) & (distance > 0.4) & (distance < 0.9)], 40, np.percentile(photo, 3)
    )
    disc = colour * np.interp(distance, [0.3, 0.45, 0.8, 1], [0.3, 1, 1, 0.7])[..., None]
    whole = over(white, disc, np.clip((1.05 - distance) / 0.15, 0, 1))
    return opaque(over(whole, photo, inside * np.clip((2.1 - distance) / 0.8, 0, 1)))


def eyelid(cutout: Cutout, below: list[int]) -> np.ndarray:
    """A tile of shut lid, crease at the top and lashes at the bottom, in the skin of the points `below`."""
    x, y = np.round(cutout.points[below]).astype(int).T
    skin = np.median(cv2.blur(cutout.image, (3, 3))[y, x], axis=0)
    down, across = _Y / np.ptp(_Y) + 0.5, _X / np.ptp(_X) * 2
    light = np.interp(down, [0, 0.45, 0.76, 0.9, 1], [0.75, 1, 0.85, 0.3, 0.2]) * (1 - 0.25 * across**2)
    tile = opaque(skin * light[..., None])
    tile[..., 3] = np.interp(down, [0.02, 0.25], [0, 255])
    return tile


def mouth(cutout: Cutout, opening: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Two tiles: throat, tongue and lower teeth about the lower lip, and upper teeth about the upper."""
    x, y = np.round(cutout.points[[4, 50, 280, 151]]).astype(int).T
    light = np.clip(cutout.image[y, x].max(axis=1).mean() / 200, 0.4, 1)
    dim = light * np.clip(1 - (_X / 3.1) ** 2, 0.12, 1)[..., None]
    tongue = np.clip(2.5 * (1 - np.hypot(_X / 2.1, (_Y + 0.2) / 1.2)), 0, 1)
    throat = over(np.array([22.0, 18, 42]), np.array([78.0, 72, 150]), tongue) * dim
    teeth, shape = _teeth(_X * 1.35, _Y + 0.3 + 0.03 * _X**2)
    lower = opaque(over(throat, 0.8 * teeth * dim, shape))
    teeth, shape = _teeth(_X, 0.42 - _Y - 0.03 * _X**2)
    upper = teeth * dim
    if cutout.shape[14, 1] - cutout.shape[13, 1] > 0.3:  # The picture shows the person's own.
        photo, inside = _window(cutout, cutout.shape[13], opening)
        inside *= np.clip((0.9 - _Y) / 0.2, 0, 1)
        upper, shape = over(upper, photo, inside), np.maximum(shape, inside)
    return lower, np.dstack([upper, 255 * shape]).astype(np.uint8)


def _teeth(across: np.ndarray, from_tips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colours and the cover of a row of teeth with their gum."""
    gap = np.exp(-((np.abs(np.abs(across)[..., None] - _TOOTH_EDGES).min(axis=-1) / 0.07) ** 2))
    enamel = np.array([200.0, 220, 236]) * (1 - 0.3 * gap)[..., None]
    colours = over(enamel, np.array([105.0, 100, 185]), np.clip((from_tips - 0.95 + 0.2 * gap) / 0.1, 0, 1))
    return colours, np.clip((from_tips - 0.07 * gap) / 0.08, 0, 1)


def _window(cutout: Cutout, centre: np.ndarray, opening: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The picture as a tile about `centre`, and how far each pixel is within the `opening`, 0 to 1."""
    where = cutout.project(centre + np.dstack([_X, _Y, 0 * _X])).astype(np.float32)
    photo = cv2.remap(cutout.image, where[..., 0], where[..., 1], cv2.INTER_CUBIC)
    inside = polygon_mask(photo.shape, to_tile(cutout.shape[opening] - centre))
    return photo, np.clip(cv2.GaussianBlur(inside, (0, 0), 1) / 127.5 - 1, 0, 1)


def _typical(colours: np.ndarray, percentile: float, grey: float) -> np.ndarray:
    return np.percentile(colours, percentile, axis=0) if len(colours) else np.full(3, grey)
