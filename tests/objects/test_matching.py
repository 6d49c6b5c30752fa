import cv2
import numpy as np
import pytest
from rigs import write_image

from tracker.errors import ProtoposeError
from tracker.objects.drawings import parse_drawing
from tracker.objects.examples import Prototype, read_image
from tracker.objects.matching import match, usual_start
from tracker.objects.model import ObjectModel
from tracker.papers.cartoon_face import cartoon_svg
from tracker.papers.cartoons import cartoon_model
from tracker.support.archive import write_archive

TEXT = cartoon_svg({"smile": 0.7, "eye_spacing": -0.6, "jaw_width": 0.5})
NOVEL = parse_drawing(TEXT.encode())


@pytest.fixture(scope="module")
def model():
    return cartoon_model()


def error(fit, truth):
    return np.linalg.norm(fit.points - truth, axis=1).mean()


def test_a_match_gives_consistent_weights_correspondence_and_image(model):
    fit = match(model, NOVEL.image)
    assert fit.found
    assert error(fit, NOVEL.points) < 0.3
    mapped = model.shape(fit.weights) @ fit.affine[:, :2].T + fit.affine[:, 2]
    assert mapped == pytest.approx(fit.points, abs=0.05)
    columns, rows = np.round(model.mesh.base - model.mesh.corner).astype(int).T
    assert np.linalg.norm(fit.correspondence[rows, columns] - NOVEL.points, axis=1).mean() < 0.7
    assert np.corrcoef(fit.render().ravel(), NOVEL.image.ravel())[0, 1] > 0.93
    assert fit.labels["smile"] == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize("scale", [0.6, 1, 7])
def test_the_object_is_found_anywhere_at_any_size(model, scale):
    scene = np.pad(NOVEL.image, ((20, 90), (200, 10)), constant_values=255)
    scene = cv2.resize(scene, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    truth = (NOVEL.points + np.array([200.5, 20.5])) * scale - 0.5
    assert error(match(model, cv2.cvtColor(scene, cv2.COLOR_GRAY2BGR)), truth) < 0.5 * max(scale, 1)


def test_a_start_carries_any_rotation(model):
    turned = parse_drawing(cartoon_svg({"smile": -0.8}, "rotate(170)").encode())
    start = 191 - usual_start(model, turned.image)
    assert error(match(model, turned.image, start), turned.points) < 0.4


@pytest.mark.parametrize("width", [1, 4])
def test_another_pen_on_other_paper(model, width):
    image = parse_drawing(TEXT.replace('width="2"', f'width="{width}"').encode()).image
    noise = np.random.default_rng(0).normal(0, 4, image.shape)
    fit = match(model, (40 + 0.65 * image + noise).astype(np.uint8))
    assert fit.found
    assert error(fit, NOVEL.points) < 1


def test_other_pictures_are_not_found(model):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), dtype=np.uint8)
    circle = cv2.circle(np.full((192, 192), 255, np.uint8), (96, 96), 60, 0, 2)
    for image in (noise, circle, 0 * noise, noise[:1, :1], noise[:2], np.tile(noise[:3], 100)):
        assert not match(model, image).found
    assert not match(model, NOVEL.image, NOVEL.points + 5000).found


def test_a_transparent_background_reads_as_paper(tmp_path):
    write_image(tmp_path / "ink.png", np.dstack([0 * NOVEL.image] * 3 + [255 - NOVEL.image]))
    np.testing.assert_array_equal(read_image(tmp_path / "ink.png"), NOVEL.image)


def test_a_stored_model_matches_alike(model, tmp_path):
    model.save(tmp_path / "model.npz")
    again = ObjectModel.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(match(again, NOVEL.image).points, match(model, NOVEL.image).points)
    with np.load(tmp_path / "model.npz", allow_pickle=False) as file:
        arrays = {name: file[name] for name in file if name not in ("protopose", "version")}
    first_format = "canvases shapes owners page label_names label_values drawn blur"
    assert set(arrays) == set(first_format.split())
    for name, array in arrays.items():
        write_archive(tmp_path / "bad.npz", "object model", 1, arrays | {name: np.resize(array, 3)})
        with pytest.raises(ProtoposeError, match="damaged"):
            ObjectModel.load(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": NOVEL.image / 255}, "grey or BGR image of uint8"),
        ({"start": NOVEL.points[:5]}, "start has 5 points, but the model has 91"),
        ({"start": NOVEL.points * (1, 0)}, "start is degenerate"),
        ({"start": NOVEL.points / 192}, "Give it in pixels"),
        ({"method": "newton"}, "lm or sgd"),
        ({"levels": 9}, "1 to 4 levels"),
    ],
)
def test_wrong_arguments_are_named(model, arguments, message):
    with pytest.raises(ProtoposeError, match=message):
        match(model, **{"image": NOVEL.image} | arguments)


@pytest.mark.parametrize(
    ("points", "parts", "message"),
    [
        (NOVEL.points[1:], {}, "'second' has 90 points, but 'first' has 91"),
        (NOVEL.points * (1, 0), {}, "'second' is degenerate"),
        (NOVEL.points * np.nan, {}, "not a finite number"),
        (NOVEL.points + 900, {}, "outside its image"),
        (np.vstack([NOVEL.points[1:], [900, 9]]), {}, "point 91 far outside"),
        (NOVEL.points / 192, {}, "not as fractions"),
        (NOVEL.points, {"nose": [91]}, "has point 92"),
        (NOVEL.points, {"nose": [1, 2], "mouth": [2]}, "Point 3 is in both"),
    ],
)
def test_unfit_prototypes_are_named(points, parts, message):
    with pytest.raises(ProtoposeError, match=message):
        ObjectModel.build(
            [Prototype("first", NOVEL.image, NOVEL.points), Prototype("second", NOVEL.image, points)], parts
        )


def star(random):
    """A plain, filled object of ten corners, on a noisy ground."""
    reach = np.tile([random.uniform(55, 70), random.uniform(28, 40)], 5) + random.normal(0, 2, 10)
    corners = reach * np.exp(1j * (np.arange(10) * np.pi / 5 + random.normal(0, 0.05))) + (100 + 100j)
    points = np.column_stack([corners.real, corners.imag]) + random.normal(0, 6, 2)
    image = cv2.fillPoly(np.full((200, 200), 60, np.uint8), [np.int32(points * 16)], 190, cv2.LINE_AA, 4)
    return Prototype("star", (image + random.normal(0, 3, image.shape)).astype(np.uint8), points)


def test_an_object_with_no_texture_is_matched_by_its_outline():
    random = np.random.default_rng(0)
    stars = ObjectModel.build(star(random) for _ in range(16))
    for novel in (star(random) for _ in range(6)):
        fit = match(stars, novel.image)
        assert fit.found
        assert error(fit, novel.points) < 1
    assert not match(stars, NOVEL.image).found
