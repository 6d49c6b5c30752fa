"""A character made of pictures: it swaps its eyes and mouths, and bends its layers to tilt and sway.

Points are complex numbers, x + iy.
"""

import math
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from tracker.avatar.bust import strip
from tracker.avatar.layers import BROWS, EYES, MOUTHS, WHOLE, Layer, read_layers
from tracker.avatar.lips import both_sides, read_lips
from tracker.avatar.posture import Posture, Sway, limited, place_on_canvas
from tracker.avatar.texturing import pack, paint

_CELL = 48  # pixels to a side of a mesh's cell
_BORDER = 3  # clear pixels around a texture, within which its edge fades
_DRAWN_GAP = 1.6  # cm between the lips, at which an open mouth has the height that it was drawn with
_MOUTH_HEIGHTS = (0.3, 1.25)
_SLACK = 0.1  # how far a value must go back past its threshold, so that a layer does not flicker
# Of the head's height: how far each layer slides in a quarter turn.
_DEPTHS = {"hair-back": -0.04, "body": 0.0, "head": 0.05, "hair-front": 0.08} | dict.fromkeys(
    (*EYES, *BROWS, *MOUTHS), 0.13
)
_HAIR_SWING = 0.06  # of the head's height
_BOUNCE = 0.012  # of the page's height, for each cm that a whole picture's mouth opens


class _Sprite:
    """A layer at one scale, on a mesh of the cells that hold any paint."""

    def __init__(self, layer: Layer, scale: float) -> None:
        size = [max(round(side * min(scale, 1)), 1) for side in layer.image.shape[1::-1]]
        image = cv2.resize(layer.image, size, interpolation=cv2.INTER_AREA)
        image = np.pad(image, ((_BORDER, _BORDER), (_BORDER, _BORDER), (0, 0)))
        # Clear pixels take their neighbours' colour, or sampling would darken the edge.
        spread = cv2.cvtColor(cv2.dilate(image, np.ones((3, 3), np.uint8)), cv2.COLOR_mRGBA2RGBA)
        spread[..., 3] = 0
        self._texture = pack(np.where(image[..., 3:], cv2.cvtColor(image, cv2.COLOR_mRGBA2RGBA), spread))

        # An even number of columns, so that one eye can be drawn without the other.
        xs = np.linspace(0, image.shape[1] - 1, 2 * math.ceil(image.shape[1] / _CELL / 2) + 1)
        ys = np.linspace(0, image.shape[0] - 1, math.ceil(image.shape[0] / _CELL) + 1)
        grid = np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2)
        triangles = strip(np.arange(len(grid)).reshape(len(ys), len(xs)))
        painted = cv2.integral((image[..., 3] > 0).astype(np.uint8))
        left, top = grid[triangles].min(axis=1).astype(int).T
        right, bottom = np.ceil(grid[triangles].max(axis=1)).astype(int).T + 1
        used = painted[bottom, right] + painted[top, left] > painted[top, right] + painted[bottom, left]
        self._triangles, self._uv = triangles[used], grid[triangles[used]]
        on_right = self._uv[..., 0].mean(axis=1) > xs[-1] / 2
        self._orders = {
            "": np.arange(len(on_right)),
            "Left": np.flatnonzero(on_right),
            "Right": np.flatnonzero(~on_right),
        }
        self._neighbours = np.zeros_like(
            self._triangles
        )  # No edge is an outline: the texture fades by itself.
        on_page = (grid + 0.5 - _BORDER) * layer.image.shape[1::-1] / size
        self.points = on_page.view(complex)[:, 0] + layer.corner

    def draw(self, canvas: np.ndarray, pixels: np.ndarray, side: str) -> None:
        """With its points at `pixels` (V,). `side` is its "Left" or "Right" half, or "" for all."""
        if len(self._triangles):
            corners, ones = (
                (pixels - (0.5 + 0.5j)).view(float).reshape(-1, 2),
                np.ones(len(pixels) + len(self._uv)),
            )
            paint(
                canvas,
                corners,
                ones,
                self._triangles,
                self._neighbours,
                self._orders[side],
                self._uv,
                ones,
                self._texture,
            )


class LayeredCharacter:
    """A character drawn from a folder of PNG layers."""

    def __init__(self, folder: Path) -> None:
        self._layers, self._page = read_layers(folder)
        self._has_head = "head" in self._layers
        main = next(self._layers[role] for role in ("head", "quiet", "body") if role in self._layers)
        self._neck, self._height = main.corner + complex(main.size.real / 2, main.size.imag), main.size.imag
        self._sprites: dict[str, _Sprite] = {}
        self._scale, self._sway = 0.0, Sway()
        self._passed: dict[str, bool] = {}

    def draw(self, canvas: np.ndarray, posture: Posture, time: float) -> None:
        scale = min(canvas.shape[0] / self._page.imag, canvas.shape[1] / self._page.real)
        if scale != self._scale:
            self._scale, self._sprites = scale, {role: _Sprite(x, scale) for role, x in self._layers.items()}
        gap, sway = read_lips(posture.channels).gap, self._sway.follow(posture.pose, time)
        shown = self.shown(posture.channels)
        # A picture ends at the page's lower edge, which must never rise into view.
        pose = posture.pose._replace(y=max(posture.pose.y, 0))
        for role, sprite in self._sprites.items():
            if role in shown:
                points = self._bent(
                    role, self._expressed(role, sprite.points, posture.channels, gap, sway), posture
                )
                pixels, _ = place_on_canvas(points, (0, 0, self._page.real, self._page.imag), canvas, pose)
                sprite.draw(canvas, pixels, shown[role])

    def shown(self, channels: Mapping[str, float]) -> dict[str, str]:
        """The roles to draw for this expression, each with its side, or "" for all of it."""
        lips, blinks = read_lips(channels), {}
        for side in ("Left", "Right"):
            blinks[side] = channels.get(f"eyeBlink{side}", 0.0) + 0.4 * channels.get(f"eyeSquint{side}", 0.0)
        if abs(blinks["Left"] - blinks["Right"]) < 0.4:  # Short of a wink, the eyes change together.
            blinks = dict.fromkeys(blinks, sum(blinks.values()) / 2)
        shut = {side: self._past(f"shut{side}", blink, 0.65) for side, blink in blinks.items()}
        half = {side: self._past(f"half{side}", blink, 0.35) for side, blink in blinks.items()}
        talking, lift = self._past("talking", lips.gap, 0.2), _brow_lift(channels)

        whole = "talking" if talking else "quiet"
        roles = [
            self._first({f"{whole}-blink": all(shut.values()), whole: True}),
            self._first(
                {
                    "mouth-round": self._past("round", lips.rounded, 0.45) and talking,
                    "mouth-wide": self._past("wide", lips.spread, 0.45) and talking,
                    "mouth-open": talking,
                    "mouth-smile": self._past("smile", lips.smile, 0.4),
                    "mouth-shut": True,
                }
            ),
            self._first(
                {
                    "brows-up": self._past("up", lift, 0.45),
                    "brows-down": self._past("down", -lift, 0.4),
                    "brows": True,
                }
            ),
        ]
        shown = dict.fromkeys(filter(None, ("hair-back", "body", "head", "hair-front", *roles)), "")
        for side in blinks:
            if role := self._first({"eyes-shut": shut[side], "eyes-half": half[side], "eyes-open": True}):
                shown[role] = "" if role in shown else side
        return shown

    def _first(self, wanted: dict[str, bool]) -> str | None:
        """The first role that is wanted and has been drawn."""
        return next((role for role, wish in wanted.items() if wish and role in self._layers), None)

    def _past(self, name: str, value: float, threshold: float) -> bool:
        self._passed[name] = value > threshold - _SLACK * self._passed.get(name, False)
        return self._passed[name]

    def _expressed(
        self, role: str, points: np.ndarray, channels: Mapping[str, float], gap: float, sway: float
    ) -> np.ndarray:
        """A layer's points (V,) as the expression moves them, on the page."""
        layer = self._layers[role]
        down = (points.imag - layer.corner.imag) / layer.size.imag
        if role in ("mouth-open", "mouth-round", "mouth-wide"):
            # The lower lip does most of the moving, as it does on a face.
            height = min(max(gap / _DRAWN_GAP, _MOUTH_HEIGHTS[0]), _MOUTH_HEIGHTS[1])
            return points + 1j * (height - 1) * (down - 0.3) * layer.size.imag
        if role == "brows":
            return points - 0.05j * self._height * _brow_lift(channels)
        if role.startswith("hair"):
            return points + _HAIR_SWING * self._height * sway * down**2
        if role in WHOLE:
            return points - 1j * _BOUNCE * min(gap, 2) * self._page.imag * (1 - points.imag / self._page.imag)
        return points

    def _bent(self, role: str, points: np.ndarray, posture: Posture) -> np.ndarray:
        """The points (V,) as the head's turn moves them. The page's lower edge stays where it is."""
        yaw, pitch, roll = (
            math.radians(limited(a, most)) for a, most in zip(posture.pose, (40, 25, 30), strict=False)
        )
        turn, foot = -complex(math.sin(yaw), 0.6 * math.sin(pitch)), complex(self._neck.real, self._page.imag)
        lean = roll * (0.15 if self._has_head else 0.45) - 0.1 * yaw

        def leaning(places: np.ndarray) -> np.ndarray:
            up = np.clip(1 - places.imag / self._page.imag, 0, 1)
            nod = 0 if self._has_head else 0.12j * turn.imag * self._page.imag * up
            return foot + (places - foot) * np.exp(1j * lean * np.minimum(2 * up, 1)) + nod

        if not self._has_head:  # The features keep close to a face that is part of the body.
            return leaning(points + 0.15 * _DEPTHS.get(role, 0) * self._height * turn)
        if role == "body" or role in WHOLE:
            return leaning(points)
        on_head = points + _DEPTHS[role] * self._height * turn - self._neck
        return leaning(np.array([self._neck])) + on_head * np.exp(0.8j * roll)


def _brow_lift(channels: Mapping[str, float]) -> float:
    raised = max(channels.get("browInnerUp", 0.0), both_sides(channels, "browOuterUp"))
    return raised - both_sides(channels, "browDown")
