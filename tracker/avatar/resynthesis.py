"""The user, re-synthesised in colour from their profile's prototypes, as Jones and Poggio synthesise images.

Shape is the resting mesh plus a weighted sum of the learned flows. Texture is a weighted sum of the
keyframes, each warped back to one reference layout. The face's upper and lower halves are components with
texture weights of their own, which follow from the view and the shape weights.
"""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tracker.avatar.bust import face_triangles
from tracker.avatar.cutout import Cutout, over, polygon_mask
from tracker.avatar.features import to_tile
from tracker.avatar.portrait import Portrait
from tracker.avatar.posture import Posture
from tracker.avatar.puppet import Puppet, mouth_triangles
from tracker.avatar.texturing import edge_neighbours, pack, paint
from tracker.face.channels import channel_names
from tracker.face.learning.keyframes import Keyframe
from tracker.face.profile import Profile
from tracker.face.template import MESH_POINTS, load_face
from tracker.geometry.lens import Lens
from tracker.support.compiled import kernel
from tracker.tracking.result import Pose

_FINEST = 14.0  # pixels to the cm; keyframes have no more
# A keyframe's texture fades out over these differences from it.
_VIEW_SPREAD = np.radians(9.0)
_SHAPE_SPREAD = 0.09  # cm, RMS over a component
_BLINK_SPREAD = 0.3
_FAINTEST = 0.08  # of the strongest weight; weaker ones are dropped
_WAIST = 1.5, 3.0  # cm below the eyes, between which the upper component gives way to the lower
_BLINKS = "eyeBlinkLeft", "eyeBlinkRight"


class Resynthesis:
    """An avatar that is made from the keyframes of a profile."""

    def __init__(self, profile: Profile, name: str = "the profile") -> None:
        self._mesh, self._flows = profile.mesh[:MESH_POINTS], profile.flows[:, :MESH_POINTS]
        keyframes = profile.keyframes
        weights = [keyframe.state.shape for keyframe in keyframes]
        channels = [dict(zip(channel_names(), x.channels.tolist(), strict=True)) for x in keyframes]
        upper = self._mesh[:, 1] < np.mean(_WAIST)
        # Each maps shape weights to a point whose distances are the RMS movement of a component.
        halves = (
            self._flows[:, half].reshape(len(self._flows), -1).T / np.sqrt(half.sum())
            for half in (upper, ~upper)
        )
        self._metrics = np.array([np.linalg.qr(half, mode="r") for half in halves]) / _SHAPE_SPREAD
        self._places = np.array(
            [
                self._place(keyframe.state.rotation, keyframe.state.position, shown, weighed)
                for keyframe, shown, weighed in zip(keyframes, channels, weights, strict=True)
            ]
        )

        picture = profile.portrait
        if picture is None:
            picture = keyframes[np.square(self._places).sum(axis=(1, 2)).argmin()].image
        distance = max(float(np.median([keyframe.state.position[2] for keyframe in keyframes])), 20)
        cutout = Cutout.from_picture(
            _in_colour(picture), name, most_turn=90, finest=_FINEST, distance=distance
        )
        self._puppet = Puppet(_reshaped(cutout, self._mesh))
        self._portrait = Portrait(self._puppet)

        points = cutout.points[:MESH_POINTS]
        self._corner = left, top = np.maximum(points.min(axis=0), 0).astype(int)
        right, bottom = np.ceil(points.max(axis=0)).astype(int)
        base = self._puppet.image("face")[top:bottom, left:right]
        oval = polygon_mask(base.shape, points[load_face().spec["outlines"]["oval"]] - self._corner)
        inset = cv2.distanceTransform(np.pad(oval, 1), cv2.DIST_L2, 3)[1:-1, 1:-1] / cutout.scale
        self._lower = np.interp(
            (np.arange(top, bottom) - cutout.lens.centre_y) / cutout.scale, _WAIST, (0, 1)
        )
        faces, mouths, teeth = [], [], self._puppet.image("teeth")
        for keyframe, shown, weighed in zip(keyframes, channels, weights, strict=True):
            shape = self._shape(shown, weighed)
            face, seen = _warp_back(keyframe, shape, face_triangles(), points - self._corner, base.shape)
            cover = np.minimum(cv2.GaussianBlur(seen, (0, 0), 0.15 * cutout.scale), seen) * np.clip(
                inset / 0.8, 0, 1
            )
            # A camera's exposure drifts between keyframes, and would flicker.
            gain = np.append(
                (np.tensordot(cover, base[..., :3], 2) + 1) / (np.tensordot(cover, face[..., :3], 2) + 1), 1
            )
            faces.append(over(base, np.minimum(gain * face, 255), cover).round())
            mouth, seen = _warp_back(
                keyframe, shape, mouth_triangles(), to_tile(shape - self._mesh[13]), teeth.shape
            )
            inner = cv2.blur(cv2.erode(seen, np.ones((3, 3), np.uint8)), (3, 3))
            mouths.append(over(teeth, np.minimum(gain * mouth, 255), inner).round())
        self._faces, self._mouths = np.array(faces, np.uint8), np.array(mouths, np.uint8)

    def draw(self, canvas: np.ndarray, posture: Posture, time: float) -> None:
        # Users know their own face as a mirror shows it, so here the picture is mirrored too.
        true = posture.mirrored() if posture.in_mirror else posture
        lens, pose = self._portrait.framing(canvas, true)
        self.draw_through(lens, canvas, pose, true.channels, true.weights)
        if posture.in_mirror:
            cv2.flip(canvas, 1, canvas)

    def draw_through(
        self,
        lens: Lens,
        canvas: np.ndarray,
        pose: Pose,
        channels: Mapping[str, float | None],
        weights: np.ndarray | None,
    ) -> None:
        """Paint the user as this lens would see them. Without shape `weights`, the channels stand in."""
        if weights is not None and len(weights) < len(
            self._flows
        ):  # recorded before there were so many modes
            weights = np.pad(weights, (0, len(self._flows) - len(weights)))
        if weights is None or len(weights) != len(self._flows):
            moved = self._puppet.express({**channels, **dict.fromkeys(_BLINKS)}) - self._mesh
            weights = np.linalg.lstsq(self._flows.reshape(len(self._flows), -1).T, moved.ravel(), rcond=None)[
                0
            ]
        place = self._place(pose.rotation, pose.position, channels, weights)
        apart = np.square(self._places - place).sum(axis=2)
        shares = np.maximum(np.exp((apart.min(axis=0) - apart) / 2) - _FAINTEST, 0)
        upper, lower = (shares / shares.sum(axis=0)).T
        self._puppet.repaint(
            "face", _combine(self._faces, upper + self._lower[:, None] * (lower - upper)), *self._corner
        )
        self._puppet.repaint("teeth", _combine(self._mouths, np.tile(lower, (self._mouths.shape[1], 1))))
        self._puppet.draw(canvas, lens, pose, channels, self._shape(channels, weights))

    def _shape(self, channels: Mapping[str, float | None], weights: np.ndarray) -> np.ndarray:
        return self._puppet.move_lids(self._mesh + np.einsum("k,kvc->vc", weights, self._flows), channels)

    def _place(
        self,
        rotation: np.ndarray,
        position: np.ndarray,
        channels: Mapping[str, float | None],
        weights: np.ndarray,
    ) -> np.ndarray:
        """(2, K + 4): for each component, a point that lies near those of frames that look alike."""
        view = (position @ rotation)[:2] / (np.linalg.norm(position) + 1e-9) / _VIEW_SPREAD
        blinks = [(channels.get(name) or 0.0) / _BLINK_SPREAD for name in _BLINKS]
        return np.column_stack([self._metrics @ weights, [view, view], [blinks, (0, 0)]])


def _in_colour(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def _reshaped(cutout: Cutout, mesh: np.ndarray) -> Cutout:
    """The cutout with the learned `mesh` in place of the shape that was guessed from its one picture."""
    guess = cutout.shape[:MESH_POINTS]
    old, new = guess - guess.mean(axis=0), mesh - mesh.mean(axis=0)
    turn, growth = Rotation.align_vectors(new, old)[0].as_matrix(), np.linalg.norm(new) / np.linalg.norm(old)
    # Growing about the camera leaves the picture as it was.
    rotation = cutout.rotation @ turn.T
    position = growth * (cutout.rotation @ guess.mean(axis=0) + cutout.position) - rotation @ mesh.mean(
        axis=0
    )
    irises = []
    for iris, corners in ((slice(468, 473), [33, 133]), (slice(473, 478), [362, 263])):
        irises.append(
            growth * (cutout.shape[iris] - guess[corners].mean(axis=0)) @ turn.T + mesh[corners].mean(axis=0)
        )
    return replace(cutout, shape=np.vstack([mesh, *irises]), rotation=rotation, position=position)


def _warp_back(
    keyframe: Keyframe, shape: np.ndarray, triangles: np.ndarray, layout: np.ndarray, size: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """A keyframe's `triangles` with their corners at `layout`, as BGRA, and how well each pixel was seen."""
    solid = shape @ keyframe.state.rotation.T + keyframe.state.position
    corners, uv = solid[triangles], keyframe.lens.project(solid)[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(normals, axis=1) * np.linalg.norm(corners[:, 0], axis=1)
    facing = np.sum(normals * corners[:, 0], axis=1) / (lengths + 1e-9)
    within = ((uv >= 0) & (uv < keyframe.image.shape[1::-1])).all(axis=(1, 2))
    image = cv2.cvtColor(_in_colour(keyframe.image), cv2.COLOR_BGR2BGRA)
    # Enlarged first, because two bilinear samplings in a row would blur it.
    image, uv = cv2.resize(image, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC), 3 * uv + 1
    mesh = (
        np.ascontiguousarray(layout),
        np.ones(len(layout)),
        triangles,
        edge_neighbours(triangles),
        np.arange(len(triangles)),
        uv,
    )
    colours, seen = np.zeros((2, *size[:2], 3), np.uint8)
    paint(colours, *mesh, np.ones(len(triangles)), pack(image))
    paint(seen, *mesh, np.clip(4 * facing - 0.4, 0, 1) * within, pack(np.full((2, 2, 4), 255, np.uint8)))
    return cv2.cvtColor(colours, cv2.COLOR_BGR2BGRA), seen[..., 0] / 255


@kernel
def _combine(textures: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The sum of `textures` (m, height, width, 4), weighted in each row by `shares` (height, m)."""
    count, height, width, planes = textures.shape
    rows = textures.reshape(count, height, width * planes)
    mixed, total = np.empty((height, width * planes), np.uint8), np.empty(width * planes, np.float32)
    for y in range(height):
        total[:] = 0.5
        for k in range(count):
            share = np.float32(shares[y, k])
            if share > 0:
                for x in range(len(total)):
                    total[x] += share * np.float32(rows[k, y, x])
        for x in range(len(total)):
            mixed[y, x] = np.uint8(total[x])
    return mixed.reshape(height, width, planes)
