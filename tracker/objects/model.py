"""A model of one class of object, as linear combinations of its prototypes (Jones and Poggio, 3.1 and 4)."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from tracker.errors import ProtoposeError
from tracker.ispm.fsm import LinearModel, aligned, gpa, on_a_line, radius
from tracker.objects.appearance import Appearance, learn_appearance
from tracker.objects.canvas import Mesh, Placement, cut_out, framed
from tracker.objects.examples import (
    MAX_PROTOTYPES,
    Parts,
    Prototype,
    check_area,
    files_of,
    read_drawings,
    read_photographs,
)
from tracker.objects.flows import checked_parts, is_affine, learn_flows, owners_of
from tracker.objects.labels import LabelMap
from tracker.support.archive import read_archive, write_archive

_KIND, _VERSION = "object model", 1
_DRAWING_BLUR = 1.5
_MOST_BLUR = 8.0
_TEXTURE_MODES = 60
_TEXTURE_EXAMPLES = 200


@dataclass(frozen=True, eq=False)
class ObjectModel:
    """A model of m prototypes of n points. The fields are stored; all else is learned on first use."""

    canvases: np.ndarray  # (m, height, width) uint8: the prototypes, at one size and in one place
    shapes: np.ndarray  # (m, n, 2): their points on the canvas; NaN where a drawing lacks a part
    owners: np.ndarray  # (n,): the name of each point's part, or ""
    page: np.ndarray  # (n, 2): the mean shape, from the middle of its image and over that image's diagonal
    label_names: np.ndarray  # (L,)
    label_values: np.ndarray  # (m, L); NaN for a prototype without labels
    drawn: bool  # line drawings are matched by squared differences, and photographs by local contrast
    blur: float

    @classmethod
    def from_folder(
        cls, folder: Path | str, parts: Parts | None = None, blur: float | None = None
    ) -> "ObjectModel":
        """From SVG drawings, or else from images beside their landmarks, with `labels.csv` if there is one.

        `parts` gives each component's points. For drawings it defaults to their groups, and {} means none.
        """
        folder = Path(folder)
        if files_of(folder, (".svg",)) and not files_of(folder, (".pts",)):
            drawings, groups = read_drawings(folder)
            return cls.build(drawings, groups if parts is None else parts, blur, drawn=True)
        return cls.build(read_photographs(folder), parts, blur)

    @classmethod
    def build(
        cls,
        prototypes: Iterable[Prototype],
        parts: Parts | None = None,
        blur: float | None = None,
        *,
        drawn: bool = False,
    ) -> "ObjectModel":
        """Photographs are aligned to each other first. Drawings are taken as they lie on their pages."""
        blur = _DRAWING_BLUR * drawn if blur is None else blur
        if not 0 <= blur <= _MOST_BLUR:
            raise ProtoposeError(f"The blur must be from 0 to {_MOST_BLUR:g} pixels, not {blur:g}.")
        kept: list[Prototype] = []
        pages = []
        for prototype in prototypes:
            points = _checked_points(prototype, kept, drawn)
            size = np.array(prototype.image.shape[1::-1])
            pages.append((points - (size - 1) / 2) / np.hypot(*size))
            kept.append(_shrunk(prototype, points))
        whole = [index for index, page in enumerate(pages) if np.isfinite(page).all()]
        if len(kept) < 2 or not whole:
            raise ProtoposeError(
                f"Too few prototypes: a model needs 2, one of them whole, and there is {len(kept)}."
            )
        page = np.mean([pages[index] for index in whole], axis=0)
        if not drawn:
            page = gpa(np.array(pages), pages[0] if radius(page) < 0.5 * radius(pages[0]) else page)[1]
        base, canvas_size = framed(page)
        shapes = Placement.between(page, base)(np.array(pages)) if drawn else aligned(np.array(pages), base)
        canvases = []
        for prototype, shape in zip(kept, shapes, strict=True):
            known = np.isfinite(shape[:, 0])
            canvases.append(
                cut_out(
                    prototype.image, Placement.between(shape[known], prototype.points[known]), canvas_size
                )
            )
        names = list(dict.fromkeys(name for prototype in kept for name in prototype.labels))
        values = np.array([[prototype.labels.get(name, np.nan) for name in names] for prototype in kept])
        if names and np.isfinite(values[whole]).all(axis=1).sum() < 2:
            raise ProtoposeError("Too few labels: at least 2 whole prototypes need every one of them.")
        owners = owners_of(checked_parts(parts or {}, len(base)), len(base))
        return cls(
            np.array(canvases), shapes, owners, page, np.array(names, dtype=str), values, drawn, float(blur)
        )

    def save(self, path: Path | str) -> None:
        write_archive(
            Path(path), _KIND, _VERSION, {f.name: np.asarray(getattr(self, f.name)) for f in fields(self)}
        )

    @classmethod
    def load(cls, path: Path | str) -> "ObjectModel":
        arrays = read_archive(Path(path), _KIND, _VERSION)
        try:
            model = cls(**arrays | {"drawn": bool(arrays["drawn"]), "blur": float(arrays["blur"])})  # type: ignore[arg-type]
            sound = model._is_sound()
        except (KeyError, TypeError, ValueError, IndexError):
            sound = False
        if not sound:
            raise ProtoposeError(f"{path} is damaged: its arrays do not make an object model.")
        return model

    def _is_sound(self) -> bool:
        count, points = len(self.canvases), len(self.owners)
        return bool(
            (self.canvases.dtype, self.canvases.ndim, self.owners.dtype.kind) == (np.uint8, 3, "U")
            and (self.shapes.shape, self.page.shape) == ((count, points, 2), (points, 2))
            and self.label_values.shape == (count, len(self.label_names))
            and 0 <= self.blur <= _MOST_BLUR
            and self.whole.any()
            and not on_a_line(self.page)
            and np.nanmax(np.abs(self.shapes)) < 4 * max(self.canvases.shape[1:])
        )

    @cached_property
    def whole(self) -> np.ndarray:
        """(m,): which prototypes have every part."""
        return np.isfinite(self.shapes).all(axis=(1, 2))

    @property
    def canvas_size(self) -> tuple[int, int]:
        return self.canvases.shape[2], self.canvases.shape[1]

    @cached_property
    def mesh(self) -> Mesh:
        """Over the base shape, which is the prototypes' mean."""
        return Mesh(self.shapes[self.whole].mean(axis=0))

    @cached_property
    def flows(self) -> dict[str, np.ndarray]:
        """The shape modes (n, 2) by name, each of one standard deviation."""
        parts = {name: np.flatnonzero(self.owners == name).tolist() for name in set(self.owners) - {""}}
        return learn_flows(self.shapes, self.mesh.base, parts)

    @property
    def learned_flows(self) -> dict[str, np.ndarray]:
        """The modes that come from the prototypes, largest first: all but the components' affine maps."""
        learned = [(name, flow) for name, flow in self.flows.items() if not is_affine(name)]
        return dict(sorted(learned, key=lambda item: -np.linalg.norm(item[1])))

    def describe(self, mode: str) -> str:
        """In words, the parts that a mode moves most, and what one standard deviation does to the labels."""
        flow, base = self.flows[mode], self.mesh.base
        energies = {str(name): np.sum(flow[self.owners == name] ** 2) for name in np.unique(self.owners)}
        moved = [name for name, energy in energies.items() if name and energy > 0.4 * max(energies.values())]
        across, down = np.sum(flow**2, axis=0)
        way = "sideways" if across > 3 * down else "up and down" if down > 3 * across else "both ways"
        words = f"moves {' and '.join(name.rpartition('/')[2] for name in moved) or 'points'} {way}"
        less, more = self.labels(base - flow), self.labels(base + flow)
        changes = {name: (more[name] - less[name]) / 2 for name in more}
        # Labels have units of their own, so each counts by its spread among the prototypes.
        spreads = dict(zip(more, np.nanstd(self.label_values, axis=0) + 1e-12, strict=True)) if more else {}
        named = [
            f"{name} {change:+.2g}" for name, change in changes.items() if abs(change) > 0.5 * spreads[name]
        ]
        return f"{words}: {', '.join(named)}" if named else words

    @cached_property
    def flow_array(self) -> np.ndarray:
        return np.array(list(self.flows.values())).reshape(-1, *self.page.shape)

    @cached_property
    def textures(self) -> LinearModel:
        """Of the prototypes' grey levels with their shapes taken out. Its mean is the base image."""
        pairs = zip(*self._texture_examples, strict=True)
        unbent = np.array(
            [self.mesh.unbend(canvas, self.mesh.bent(shape)) for canvas, shape in pairs], dtype=float
        )
        return LinearModel.fit(np.where(self.mesh.mask, unbent, unbent.mean(axis=0)), 0.99, _TEXTURE_MODES)

    @cached_property
    def appearance(self) -> Appearance:
        canvases, shapes = self._texture_examples
        return learn_appearance(
            self.mesh, self.flow_array, canvases, shapes, self.owners, self.blur, self.drawn
        )

    @property
    def _texture_examples(self) -> tuple[np.ndarray, np.ndarray]:
        """Canvases and shapes of the whole prototypes, or of an even spread of them if they are many."""
        whole = np.flatnonzero(self.whole)
        chosen = whole[np.linspace(0, len(whole) - 1, min(len(whole), _TEXTURE_EXAMPLES)).round().astype(int)]
        return self.canvases[chosen], self.shapes[chosen]

    @cached_property
    def _label_map(self) -> LabelMap:
        labelled = self.whole & np.isfinite(self.label_values).all(axis=1)
        return LabelMap.fit(
            aligned(self.shapes[labelled], self.mesh.base).reshape(labelled.sum(), -1),
            self.label_values[labelled],
        )

    def shape(self, weights: np.ndarray) -> np.ndarray:
        """Points (n, 2) on the canvas, for weights (K,) in standard deviations."""
        return self.mesh.base + np.tensordot(weights, self.flow_array, 1)

    def labels(self, shape: np.ndarray) -> dict[str, float]:
        """The labelled parameters of points (n, 2) in any place; empty if the prototypes had none."""
        values = (
            self._label_map(aligned(shape, self.mesh.base).ravel()).tolist() if len(self.label_names) else []
        )
        return dict(zip(self.label_names.tolist(), values, strict=True))

    def render(self, shape: np.ndarray, texture: np.ndarray | None = None) -> np.ndarray:
        """The canvas with points (n, 2) and a texture, by default the base image."""
        paper = np.full(self.canvases.shape[1:], 255, np.uint8)
        return self.mesh.render(
            self.textures.mean if texture is None else texture, self.mesh.bent(shape), paper
        )


def checked_image(image: np.ndarray, name: str) -> np.ndarray:
    if not (
        isinstance(image, np.ndarray)
        and image.dtype == np.uint8
        and image.ndim >= 2
        and image.shape[2:] in ((), (3,))
        and image.size
    ):
        raise ProtoposeError(f"{name} must be a grey or BGR image of uint8.")
    check_area(name, image.shape[1], image.shape[0])
    return image


def _checked_points(prototype: Prototype, earlier: list[Prototype], drawn: bool) -> np.ndarray:
    name, points = f"The prototype '{prototype.name}'", np.array(prototype.points, dtype=float)
    height, width = checked_image(prototype.image, name).shape[:2]
    if len(earlier) == MAX_PROTOTYPES:
        raise ProtoposeError(f"A model may have at most {MAX_PROTOTYPES} prototypes.")
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 3:
        raise ProtoposeError(f"{name} needs at least 3 points of x and y, not an array of {points.shape}.")
    if earlier and len(points) != len(earlier[0].points):
        raise ProtoposeError(
            f"{name} has {len(points)} points, but '{earlier[0].name}' has {len(earlier[0].points)}."
        )
    known = points[np.isfinite(points).all(axis=1)]
    if len(known) < (2 if drawn else len(points)):
        raise ProtoposeError(f"{name} has a coordinate that is not a finite number.")
    if radius(known) < 1e-6 or (len(known) == len(points) and on_a_line(points)):
        raise ProtoposeError(f"{name} is degenerate: its points lie on one line.")
    if radius(known) < 2 and not drawn:
        raise ProtoposeError(
            f"{name} has all its points within a few pixels. Give them in pixels, not as fractions."
        )
    if np.mean(((known > -1) & (known < (width, height))).all(axis=1)) < 0.5:
        raise ProtoposeError(f"{name} has most of its points outside its image of {width} x {height} pixels.")
    for index in np.flatnonzero((np.abs(points / (width, height) - 0.5) > 1).any(axis=1)):
        raise ProtoposeError(f"{name} has point {index + 1} far outside its image.")
    return points


def _shrunk(prototype: Prototype, points: np.ndarray) -> Prototype:
    """The part of a prototype that its canvas will need, at no more than thrice the canvas's resolution."""
    known = points[np.isfinite(points[:, 0])]
    size = float(radius(known))
    step, reach = max(1, int(size / 66)), np.abs(known - known.mean(axis=0)).max() + 3 * size
    corner = np.maximum(known.mean(axis=0) - reach, 0).astype(int)
    extent = np.minimum(known.mean(axis=0) + reach, prototype.image.shape[1::-1]) - corner
    width, height = np.maximum(np.ceil(extent / step), 1).astype(int).tolist()
    placement = Placement(step, complex(*corner))
    image = cut_out(prototype.image, placement, (width, height))
    return Prototype(prototype.name, image, placement.inverse()(points), prototype.labels)
