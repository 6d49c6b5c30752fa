"""One picture of a face, levelled, cut out from its background and placed in 3D."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes, distance_transform_edt

from tracker.errors import ProtoposeError
from tracker.face.template import MESH_POINTS, load_face
from tracker.geometry.lens import Lens
from tracker.teacher.face import FaceTeacher
from tracker.teacher.person import person_probability

_EXTENT = np.array([[-25.0, -20.0], [25.0, 32.0]])  # cm about the eyes: as much as a bust needs


@dataclass(frozen=True)
class Cutout:
    """A person, cut out of one picture and placed in 3D."""

    image: np.ndarray  # BGR, with the person's colours carried on over the background
    matte: np.ndarray  # bytes, 255 on the person
    seen: np.ndarray  # bytes, 255 where the original picture reaches
    points: np.ndarray  # (478, 2) pixels
    shape: np.ndarray  # (478, 3), cm in the head's axes
    rotation: np.ndarray  # (3, 3)
    position: np.ndarray  # (3,)
    lens: Lens

    @classmethod
    def from_picture(
        cls,
        picture: np.ndarray,
        name: str = "the picture",
        *,
        most_turn: float = 25,
        finest: float = 26,
        distance: float = 90,
        refine: bool = True,
    ) -> "Cutout":
        """The largest face of a BGR picture, at up to about `finest` pixels to the cm.

        Past `most_turn` degrees, too much of the face is hidden. `distance` is the camera's, in cm. `refine`
        takes several labels, which places the face better.
        """
        teacher = FaceTeacher()
        try:
            points = teacher.label_photograph(picture)
            if points is not None and (shrink := finest / _scale(points)) < 0.8:
                picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
                points = (points + 0.5) * shrink - 0.5
            if points is not None and refine:
                points = teacher.refine(picture, points)
        finally:
            teacher.close()
        if points is None:
            raise ProtoposeError(f"No face was found in {name}. Use a well-lit one that faces the camera.")

        face, scale = load_face(), _scale(points)
        eyes, across = points[face.spec["eye_corners"], :2].mean(axis=0), points[263] - points[33]
        origin, size = -_EXTENT[0] * scale, tuple((np.ptp(_EXTENT, axis=0) * scale).astype(int))
        level = cv2.getRotationMatrix2D(tuple(eyes), np.degrees(np.arctan2(across[1], across[0])), 1)
        level[:, 2] = level[:, 2] + origin - eyes
        image = cv2.warpAffine(picture, level, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        seen = cv2.warpAffine(np.full(picture.shape[:2], 255, np.uint8), level, size)
        points[:, :2] = points[:, :2] @ level[:, :2].T + level[:, 2]
        lens = Lens(distance * scale, *origin)
        shape, rotation, position = face.place(points, lens)
        if (turn := np.degrees(np.arccos(min(rotation[2, 2], 1)))) > most_turn:
            raise ProtoposeError(
                f"The face in {name} is turned {turn:.0f} degrees away. Use one that faces the camera."
            )
        matte = _cut_out(image, points[:MESH_POINTS, :2], scale)
        core = cv2.erode(matte, np.ones((3, 3), np.uint8), iterations=max(2, round(0.2 * scale)))
        image = carry_on(image, core > 127)
        # Beyond the picture's edge its last pixels repeat, and a blur keeps them from showing as stripes.
        beyond = np.clip(cv2.distanceTransform(255 - seen, cv2.DIST_L2, 3) / scale, 0, 1)
        image = over(image, cv2.blur(image, (int(2 * scale) | 1,) * 2), beyond).astype(np.uint8)
        return cls(image, matte, seen, points[:, :2], shape, rotation, position, lens)

    @property
    def length(self) -> float:
        """How far below the eyes the picture ends, in cm."""
        column = self.seen[:, round(self.lens.centre_x)]
        return float(np.flatnonzero(column)[-1] - self.lens.centre_y) / self.scale

    @property
    def scale(self) -> float:
        """Pixels to the cm at the eyes."""
        return self.lens.focal / self.position[2]

    def project(self, shape: np.ndarray) -> np.ndarray:
        """Points (..., 3) in the head's axes to pixels."""
        return self.lens.project(shape @ self.rotation.T + self.position)

    def lift(self, pixels: np.ndarray, depth: np.ndarray | float) -> np.ndarray:
        """The points (..., 3) of the head that are seen at `pixels` (..., 2) and have this z in its axes."""
        rays = np.concatenate([self.lens.rays(pixels), np.ones_like(pixels[..., :1])], -1) @ self.rotation
        camera = -self.position @ self.rotation
        return camera + rays * ((depth - camera[2]) / rays[..., 2])[..., None]


def carry_on(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Give every pixel outside `known` the colour of the nearest one inside."""
    return image[tuple(distance_transform_edt(~known, return_distances=False, return_indices=True))]


def over(under: np.ndarray, top: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """Colours (..., channels) mixed by a `cover` (...) of 0 to 1."""
    return under + (top - under.astype(float)) * cover[..., None]


def polygon_mask(shape: tuple[int, ...], outline: np.ndarray) -> np.ndarray:
    """Bytes that are 255 inside an outline (n, 2)."""
    fine = np.round(outline * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [fine], (255,), cv2.LINE_AA, shift=4)


def _scale(points: np.ndarray) -> float:
    return float(np.linalg.norm(points[263] - points[33])) / load_face().spec["outer_eye_span"]


def _cut_out(image: np.ndarray, mesh: np.ndarray, scale: float) -> np.ndarray:
    """MediaPipe's rough matte of the person who owns the `mesh`, drawn in to the picture's own edges."""
    small = cv2.resize(image, (320, 320), interpolation=cv2.INTER_AREA)
    rough = person_probability(small)
    hull = cv2.convexHull((mesh * 320 / image.shape[1::-1]).astype(np.float32))[:, 0]
    face = polygon_mask(small.shape, 0.88 * hull + 0.12 * hull.mean(axis=0)) > 127
    person = (rough > 0.5).astype(np.uint8) | face
    labels = np.where(person, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[cv2.dilate(person, np.ones((21, 21), np.uint8)) == 0] = cv2.GC_BGD
    labels[(cv2.erode(person, np.ones((11, 11), np.uint8)) > 0) | face] = cv2.GC_FGD
    if (labels == cv2.GC_BGD).any():
        cv2.setRNGSeed(0)
        cv2.grabCut(
            small, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 1, cv2.GC_INIT_WITH_MASK
        )
    parts = cv2.connectedComponents(np.maximum(cv2.medianBlur(labels & 1, 5), face))[1]
    own = cv2.resize(binary_fill_holes(parts == parts[face][0]).astype(np.float32), image.shape[1::-1])
    return (255 * np.clip(4 * cv2.GaussianBlur(own, (0, 0), 0.22 * scale) - 1.9, 0, 1)).astype(np.uint8)
