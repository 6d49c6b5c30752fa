"""Trains models/hand/tilt.json, on hands that the tests' renderer draws and the teacher labels.

    python scripts/hand_tilt.py [LABELS.pickle]

It takes about six minutes. Most of that is drawing, which is kept in LABELS.pickle if that is given.
"""

import json
import pickle
import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tracker.hand.template import MIDDLE_KNUCKLE, load_hand
from tracker.hand.tilt import UNIT, activations, predict, upright
from tracker.teacher.hand import HandTeacher, Label, around_hand
from tracker.teacher.region import Region
from tracker.tracking.result import Pose

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
import hands  # noqa: E402

HANDS, COPIES = 7416, 10  # drawn; and varied copies of each label
NETWORKS, WIDTHS, STEPS, BATCH = 4, (80, 40), 20_000, 128
Example = tuple[np.ndarray, bool, Pose, list[Label]]  # shape, whether a right hand, pose, labels


def random_shape(random: np.random.Generator) -> np.ndarray:
    """(21, 3): a hand of its own proportions, with each finger bent and spread in its own way."""
    hand = load_hand()
    shape, fingers = hand.template.copy(), dict(hand.spec["fingers"])
    thumb, closed = fingers.pop("thumb"), random.choice([0.0, 0.0, 1.0, random.random()])
    alike, spread = random.random() < 0.6, random.normal(-3, 5)
    for place, joints in zip((1, 0, -0.7, -1.5), fingers.values(), strict=True):
        curl = closed if alike else random.choice([0.0, 1.0, random.random()], p=[0.55, 0.25, 0.2])
        angles = np.cumsum(curl * np.array([80, 95, 45]) + random.normal(1, 5 + 6 * curl, 3))
        bones = Rotation.from_euler("x", angles[:, None], degrees=True).apply(np.diff(shape[joints], axis=0))
        bones[:, 0] += curl * (-0.05 * shape[joints[0], 0] - bones[:, 0])
        fan = Rotation.from_euler("z", (1 - curl) * place * spread + random.normal(0, 3), degrees=True)
        shape[joints[1:]] = shape[joints[0]] + np.cumsum(fan.apply(bones), axis=0) * random.normal(1, 0.04)
        shape[joints] += random.normal(0, 0.12, 3)
    shares = random.dirichlet([0.3 + 1.0 * (1 - closed), 0.3, 0.3 + closed])
    shape[thumb] = np.tensordot(shares, [hands.OPEN[thumb], hands.PINCH[thumb], hands.FIST[thumb]], 1)
    shape[thumb] = Rotation.from_rotvec(random.normal(0, 0.1, 3)).apply(shape[thumb])
    return shape * (random.normal(1, 0.04), 1, 1) * random.normal(1, 0.05)


def draw_example(teacher: HandTeacher, random: np.random.Generator) -> Example:
    """A hand tilted by up to 60 degrees, labelled in two crops, the second in another light."""
    shape, right = random_shape(random), bool(random.integers(2))
    tilt, way = 60 * random.random() ** 0.65, random.uniform(0, 6.283)
    rest = (random.uniform(*limits) for limits in ((-30, 30), (-8, 8), (5, 10), (48, 68)))
    pose = Pose(tilt * np.cos(way), tilt * np.sin(way), *rest)
    frame, points = hands.render(pose, shape, right=right), hands.landmarks(pose, shape, right=right)
    labels = []
    for tinted in (False, True):
        x, y, side, angle = around_hand(points)
        x, y = x + side * random.normal(0, 0.015), y + side * random.normal(0, 0.015)
        region = Region(x, y, side * random.normal(0.98, 0.04), angle + random.normal(0, 0.04))
        if tinted:
            frame = cv2.transform(frame, np.diag(random.uniform(0.6, 1.1) * random.normal(1, 0.06, 3)))
        if label := teacher.label(frame, region):
            labels.append(label)
            points = label.points
    return shape, right, pose, labels


def table(examples: list[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each label: its points (n, 2, 21, 3), the truth (n, 3), and the hand's shape (n, 21, 3)."""
    rows = []
    for shape, right, pose, labels in examples:
        for label in (label for label in labels if (label.rightness > 0) == right):
            seen = upright(label, right, hands.LENS)
            distance = pose.z * load_hand().length / np.linalg.norm(shape[MIDDLE_KNUCKLE])
            tilts = np.degrees(np.arcsin((seen.axes @ pose.rotation[:, 2])[:2]))
            rows.append((seen.points, [*tilts, 100 * np.log(distance / seen.distance)], shape))
    points, truth, shapes = (np.array(column, np.float32) for column in zip(*rows, strict=True))
    return points, truth, shapes


def vary(
    points: np.ndarray, truth: np.ndarray, shapes: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Labels as a real hand might get them, so that nothing is learned from this renderer's habits alone."""
    points, count, hand = points.copy(), len(points), load_hand()

    def normal(mean: float, deviation: float, *size: int) -> np.ndarray:
        return random.normal(mean, deviation, (count, *size))

    # The teacher leans a rendered hand forward and flattens its tilt. It may do less of both to a real one.
    palm, sines = points[:, :, hand.palm], np.sin(np.radians(truth[:, None, :2]))
    seen = (np.linalg.pinv(palm[..., :2]) @ palm[..., 2:])[..., 0]
    true = np.clip(-sines / np.sqrt(np.maximum(1 - (sines**2).sum(axis=2, keepdims=True), 0.2)), -1, 1)
    slope = random.random((count, 1, 1)) * ((true - seen) / 2 - (0.05, 0.15))
    slope += normal(0, 1, 2, 2) * [[0.1], [0.25]]
    points[..., 2] += (points[..., :2] * slope[:, :, None]).sum(axis=3)
    points[..., 2] *= normal(1, 0.15, 2, 1)
    # Real fingers differ in length, and in how far they slant as they bend.
    length, slant = normal(0.96, 0.06, 1, 1, 1), normal(0, 0.25, 1, 1)
    for root, *joints in hand.spec["fingers"].values():
        base = points[:, :, [root]]
        points[:, :, joints] = base + (points[:, :, joints] - base) * length * normal(1, 0.04, 1, 1, 1)
        points[:, :, joints, 0] -= shapes[:, None, joints, 2] * (slant + normal(0, 0.1, 1, 1))
        points[:, :, [root, *joints]] += normal(0, 0.5 if root == 1 else 0.15, 1, 1, 3)
    points[..., 0] *= normal(1, 0.03, 1, 1)
    return (points + normal(0, 1, 2, 21, 3) * [[[0.1]], [[0.25]]]).reshape(count, -1).astype(np.float32)


def train(inputs: np.ndarray, truth: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """One network, by AdamW on the absolute error, and on a Laplace likelihood for its own likely error."""
    sizes = (inputs.shape[1], *WIDTHS, 6)
    shapes = [shape for pair in pairwise(sizes) for shape in (pair, (1, pair[1]))]
    layers = [(random.normal(0, 0.1, shape) * (shape[0] > 1)).astype(np.float32) for shape in shapes]
    means, squares = [0 * layer for layer in layers], [0 * layer for layer in layers]
    for step in range(STEPS):
        batch = random.integers(len(inputs), size=BATCH)
        outputs = activations(layers, inputs[batch])
        error, likely = outputs[-1][:, :3] - truth[batch] / UNIT, np.exp(outputs[-1][:, 3:])
        back = np.hstack([np.sign(error), 0.3 * (1 - np.abs(error) / likely)]) / BATCH
        gradients: list[np.ndarray] = []
        for output, weights in zip(outputs[-2::-1], layers[-2::-2], strict=True):
            gradients[:0] = output.T @ back, back.sum(axis=0)
            back = back @ weights.T * (output > 0)
        for layer, mean, square, gradient in zip(layers, means, squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= 4e-3 * (1 - step / STEPS) * (mean / (np.sqrt(square) + 1e-6) + 0.1 * layer)
    return layers


def fit(examples: list[Example], random: np.random.Generator) -> list[np.ndarray]:
    """The networks, stacked. Their inputs are half whitened, which is then folded into the first layer."""
    points, truth, shapes = table(examples)
    inputs = np.vstack([vary(points, truth, shapes, random) for _ in range(COPIES)])
    mean, (variances, axes) = inputs.mean(axis=0), np.linalg.eigh(np.cov(inputs.T))
    whiten = (axes / (variances + 0.003) ** 0.37).astype(np.float32)
    inputs, truth = (inputs - mean) @ whiten, np.tile(truth, (COPIES, 1))
    networks = [train(inputs, truth, random) for _ in range(NETWORKS)]
    layers = [np.array(each) for each in zip(*networks, strict=True)]
    layers[0] = whiten @ layers[0]
    layers[1] -= mean[None] @ layers[0]
    return layers


def main() -> None:
    kept = Path(sys.argv[1]) if sys.argv[1:] else None
    if kept and kept.exists():
        examples = pickle.loads(kept.read_bytes())
    else:
        teacher, random = HandTeacher(), np.random.default_rng(7)
        examples = [draw_example(teacher, random) for _ in range(HANDS)]
        if kept:
            kept.write_bytes(pickle.dumps(examples))
    layers = fit([each for index, each in enumerate(examples) if index % 10], np.random.default_rng(0))
    stored = []
    for layer in layers:
        step = float(np.abs(layer).max()) / 2000
        stored.append(
            {"shape": layer.shape, "step": step, "values": np.rint(layer / step).astype(int).ravel().tolist()}
        )
    (ROOT / "models/hand/tilt.json").write_text(json.dumps(stored, separators=(",", ":")) + "\n")

    points, truth, _ = table(examples[::10])
    means, deviations = predict(layers, points.reshape(len(points), -1))
    within = np.hypot(*truth[:, :2].T) < 45
    errors, deviations = np.abs(means - truth)[within, :2], deviations[within, :2]
    print(f"On held-out hands, tilted up to 45 degrees, the median error is {np.median(errors):.1f}.")
    for most in (4, 5, 5.5, 6, 7):
        given = errors[deviations < most]
        share, right = given.size / errors.size, np.mean(given < 10)
        print(f"Deviation under {most}: {share:.0%} of the angles, of which {right:.1%} are within 10.")


if __name__ == "__main__":
    main()
