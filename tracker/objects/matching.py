"""Matching a model to a novel image (Jones and Poggio, 3.2 to 3.4)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracker.errors import ProtoposeError
from tracker.ispm.fsm import on_a_line, radius
from tracker.objects.appearance import AFFINE, LEVELS, SIMILARITY, placement_of
from tracker.objects.canvas import Placement, cut_out
from tracker.objects.model import ObjectModel, checked_image
from tracker.objects.solvers import levenberg_marquardt, stochastic_gradient
from tracker.prototypes.cells import FACING, Evidence

METHODS = {"lm": levenberg_marquardt, "sgd": stochastic_gradient}
_LEAST_SCORE_DRAWN, _LEAST_SCORE_PHOTOGRAPHED = 0.85, 0.35
_START_DEVIATION = 2.0  # canvas pixels, of the error in a start's points
_SCAN_SHRINK = 4
_SCAN_SIZES = 1.15 ** -np.arange(14)  # of the largest that fits in the image
_SCAN_SIDE = 1000  # pixels at most, of the shrunken image that is scanned
_SCAN_STARTS = 6


@dataclass(frozen=True, eq=False)
class Match:
    """What a match found. The dense results are worked out when first asked for."""

    model: ObjectModel
    image: np.ndarray
    weights: np.ndarray  # (K,): c, in standard deviations of `model.flows`
    score: float  # correlation of the image's and the model's detail
    _placement: Placement  # from the model's origin to the image
    _stretch: np.ndarray  # (2,): weights of stretch and shear

    @property
    def found(self) -> bool:
        """Whether the image looks like the model here. If not, nothing else in this match means anything."""
        return self.score >= (_LEAST_SCORE_DRAWN if self.model.drawn else _LEAST_SCORE_PHOTOGRAPHED)

    @cached_property
    def affine(self) -> np.ndarray:
        """(2, 3): p, which takes the base shape on the canvas to the image. The flows are added to that."""
        stretch, shear = self._stretch
        matrix = self._placement.matrix
        linear = matrix[:, :2] @ [[1 + stretch, shear], [shear, 1 - stretch]]
        return np.column_stack([linear, matrix[:, 2] - linear @ self.model.mesh.base.mean(axis=0)])

    @cached_property
    def _vertices(self) -> np.ndarray:
        mesh = self.model.mesh
        flow = mesh.spread(self.model.shape(self.weights) - mesh.base) @ self._placement.matrix[:, :2].T
        return mesh.vertices @ self.affine[:, :2].T + self.affine[:, 2] + flow

    @property
    def points(self) -> np.ndarray:
        """(n, 2): the model's landmarks in the image."""
        return self._vertices[: len(self.model.page)]

    @property
    def correspondence(self) -> np.ndarray:
        """(height, width, 2): x and y in the image of each pixel of the base image, `model.textures.mean`."""
        return self.model.mesh.correspondence(self._vertices)

    @cached_property
    def texture_weights(self) -> np.ndarray:
        """(M,): b, in standard deviations of `model.textures`: the least-squares texture of this shape."""
        model = self.model
        placement = Placement.between(model.mesh.base, self.points)
        canvas = cut_out(self.image, placement, model.canvas_size)
        unbent = model.mesh.unbend(canvas, placement.inverse()(self._vertices))
        return model.textures.weights(unbent) / np.sqrt(model.textures.variances)

    @property
    def labels(self) -> dict[str, float]:
        return self.model.labels(self.points)

    def render(self) -> np.ndarray:
        """The model image, on white and of the novel image's size."""
        textures = self.model.textures
        texture = textures.sample(self.texture_weights * np.sqrt(textures.variances))
        return self.model.mesh.render(texture, self._vertices, np.full(self.image.shape[:2], 255, np.uint8))


def match(
    model: ObjectModel,
    image: np.ndarray,
    start: np.ndarray | None = None,
    *,
    method: str = "lm",
    levels: int = LEVELS,
) -> Match:
    """Match a grey or BGR image, from rough landmarks `start` (n, 2) or else from a search of the image.

    `method` is "lm" for Levenberg-Marquardt or "sgd" for stochastic gradient. The pyramid has `levels`.
    """
    checked_image(image, "The image to match")
    if method not in METHODS:
        raise ProtoposeError(f"The method must be {' or '.join(METHODS)}, not '{method}'.")
    if levels not in range(1, LEVELS + 1):
        raise ProtoposeError(f"The pyramid may have 1 to {LEVELS} levels, not {levels}.")
    if start is None:
        starts = [usual_start(model, image), *_scan(model, image)]
        return max(
            (_refine(model, image, start, method, levels) for start in starts), key=lambda fit: fit.score
        )
    start = np.asarray(start, dtype=float)
    if start.shape != model.page.shape:
        raise ProtoposeError(f"The start has {len(start)} points, but the model has {len(model.page)}.")
    if not np.isfinite(start).all() or on_a_line(start):
        raise ProtoposeError("The start is degenerate: its points must be finite, and not on one line.")
    if not 2 < radius(start) < 2 * max(image.shape):
        raise ProtoposeError("The start is far too small or too large for this image. Give it in pixels.")
    return _refine(model, image, start, method, levels)


def usual_start(model: ObjectModel, image: np.ndarray) -> np.ndarray:
    """(n, 2): the base shape, where the prototypes lay on average in their own images."""
    height, width = image.shape[:2]
    return model.page * np.hypot(width, height) + ((width - 1) / 2, (height - 1) / 2)


def _refine(model: ObjectModel, image: np.ndarray, start: np.ndarray, method: str, levels: int) -> Match:
    appearance, base = model.appearance, model.mesh.base
    to_image = Placement.between(start, base).inverse()
    flows = model.flow_array.reshape(-1, base.size)
    bend = (to_image.inverse()(start) - base).ravel()
    weights = np.linalg.solve(flows @ flows.T + _START_DEVIATION**2 * np.eye(len(flows)), flows @ bend)
    state = appearance.state(
        Placement(1, complex(*base.mean(axis=0))), np.concatenate([np.zeros(AFFINE), weights])
    )
    pyramid = appearance.pyramid(cut_out(image, to_image, model.canvas_size))
    evidence = Evidence.empty(len(appearance.cells.base))
    for level in reversed(range(levels)):
        METHODS[method](appearance, pyramid, state, level, evidence)
    score = _correlation(evidence, appearance.cells.starts[1], model.drawn)
    return Match(
        model,
        image,
        state.shape[AFFINE:],
        score,
        to_image.after(placement_of(state)),
        state.shape[SIMILARITY:AFFINE],
    )


def _correlation(evidence: Evidence, count: int, drawn: bool) -> float:
    """Mean correlation with the model of the first `count` cells."""
    seen = evidence.seen[:count] * (evidence.cells[FACING, :count, None] > 0)
    seen, expected = (
        cells - cells.mean(axis=1, keepdims=True) for cells in (seen, evidence.expected[:count, 0])
    )
    contrast = np.linalg.norm(expected, axis=1) + 1e-6
    correlations = np.sum(seen * expected, axis=1) / (contrast * (np.linalg.norm(seen, axis=1) + 1e-6))
    # Blank cells get no weight. In a photograph weights are capped, so that no strong edge dominates.
    say = contrast if drawn else np.minimum(contrast, contrast.mean() / 2)
    return float(np.nan_to_num(np.average(correlations, weights=say)))


def _scan(model: ObjectModel, image: np.ndarray) -> Iterator[np.ndarray]:
    """Starts where the upright base image correlates best with the image, each at another size."""
    mesh = model.mesh
    shrink = Placement(_SCAN_SHRINK, 0)
    size = (int(mesh.width) // _SCAN_SHRINK + 1, int(mesh.height) // _SCAN_SHRINK + 1)
    template = _detail(cut_out(model.textures.mean.astype(np.uint8), shrink, size))
    extent, peaks = np.array(image.shape[1::-1]), []
    largest = 1.1 * float(np.min(extent / np.array(size)))
    scales = [scale for scale in largest * _SCAN_SIZES if scale > max(0.5, extent.max() / _SCAN_SIDE)]
    if not scales:
        return
    overview = Placement(max(1.0, scales[-1] / 2), 0)
    small = cut_out(image, overview, tuple(np.ceil(extent / overview.factor).astype(int).tolist()))
    for scale in scales:
        border = np.array(size) // 4
        placement = Placement(scale, -scale * complex(*border))
        window = tuple((np.ceil(extent / scale).astype(int) + 2 * border + 1).tolist())
        scene = _detail(cut_out(small, overview.inverse().after(placement), window))
        _, peak, _, corner = cv2.minMaxLoc(cv2.matchTemplate(scene, template, cv2.TM_CCOEFF_NORMED))
        peaks.append((peak, placement(shrink.inverse()(mesh.base - mesh.corner) + corner)))
    for _, start in sorted(peaks, key=lambda peak: -peak[0])[:_SCAN_STARTS]:
        yield start


def _detail(grey: np.ndarray) -> np.ndarray:
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8)
    return smooth - cv2.GaussianBlur(smooth, (0, 0), 3.0)
