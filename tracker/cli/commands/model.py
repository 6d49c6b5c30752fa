"""`protopose model`: the two papers' models, for any class of object."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

import typer

from tracker.errors import ProtoposeError
from tracker.run.file_kinds import FLOW, LANDMARKS, OBJECT_MODEL, PICTURE, PLOT, REPORT
from tracker.run.files import Wanted, claim_outputs
from tracker.support.first_run import announcing_compilation

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model from `protopose model build`.")]
_VIEW_SIDE = 400  # pixels, of a view that has no model's canvas to go on


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        help="Model any object from drawings, photographs or landmarks.",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    for command in (build, match, modes, view, reproduce):
        group.command()(command)
    app.add_typer(group, name="model")


def build(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="SVG drawings, or images each beside its .pts or .csv.")],
    out: Annotated[Path, typer.Option(help="The model file to write (.npz).")],
    part: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=POINTS", help="A component, such as eyes/left=14-21,30. Repeat it for each."
        ),
    ] = None,
    components: Annotated[bool, typer.Option(help="Take the drawings' groups as components.")] = True,
    blur: Annotated[
        float | None, typer.Option(help="In pixels of each level. [default: 1.5 for drawings, else 0]")
    ] = None,
) -> None:
    """Build a model from prototypes. A labels.csv in the folder teaches it to read parameters."""
    from tracker.objects.model import ObjectModel

    _claim(context, [(out, OBJECT_MODEL)])
    parts: dict[str, list[int]] = {}
    for text in part or ():
        name, _, points = text.partition("=")
        parts.setdefault(name.strip(), []).extend(_point_numbers(points, f"--part {text}"))
    model = ObjectModel.from_folder(folder, parts or (None if components else {}), blur)
    model.save(out)
    typer.echo(
        f"{out}: {len(model.shapes)} {'drawings' if model.drawn else 'images'} of {len(model.page)} points, "
        f"{len(set(model.owners) - {''})} components, {len(model.flows)} shape modes, "
        f"{len(model.label_names)} labels."
    )


def match(
    context: typer.Context,
    model_file: ModelFile,
    image: Annotated[Path, typer.Argument(help="A picture or an SVG drawing.")],
    out: Annotated[Path | None, typer.Option(help="Write the landmarks (.pts or .csv).")] = None,
    start: Annotated[
        Path | None, typer.Option(help="Rough landmarks. Without them the image is searched.")
    ] = None,
    render: Annotated[Path | None, typer.Option(help="Write the model image (.png or .jpg).")] = None,
    flow: Annotated[
        Path | None, typer.Option(help="Write where each pixel of the base image lies (.npy).")
    ] = None,
    method: Annotated[
        str, typer.Option(help="lm (Levenberg-Marquardt) or sgd (stochastic gradient).")
    ] = "lm",
    levels: Annotated[int, typer.Option(help="The pyramid's depth, from 1 to 4.")] = 4,
    force: Annotated[
        bool, typer.Option("--force", help="Give the result even if it is unlike the image.")
    ] = False,
) -> None:
    """Match a model to an image, and print the score, weights and labels as JSON."""
    import numpy as np

    from tracker.objects import matching
    from tracker.objects.examples import read_image
    from tracker.objects.model import ObjectModel
    from tracker.objects.pictures import write_picture
    from tracker.objects.tables import read_landmarks, write_landmarks
    from tracker.support.archive import replacing

    _claim(context, [(out, LANDMARKS), (render, PICTURE), (flow, FLOW)], model_file, image, start)
    model = ObjectModel.load(model_file)
    fit = matching.match(
        model, read_image(image), read_landmarks(start) if start else None, method=method, levels=levels
    )
    if not (fit.found or force):
        raise ProtoposeError(
            f"The model's object was not found in {image}: the best match scores {fit.score:.2f}. "
            f"Give {'a closer' if start else 'a'} --start, or --force to take that match."
        )
    if out:
        write_landmarks(out, fit.points)
    if render:
        write_picture(render, fit.render())
    if flow:
        with replacing(flow) as file:
            np.save(file, fit.correspondence.astype(np.float32))
    report = {
        "found": fit.found,
        "score": round(fit.score, 3),
        "labels": dict(zip(fit.labels, _rounded(fit.labels.values()), strict=True)),
        "affine": _rounded(fit.affine.ravel(), 5),
        "shape": dict(zip(model.flows, _rounded(fit.weights), strict=True)),
        "texture": _rounded(fit.texture_weights),
    }
    _print_json(report)


def modes(
    context: typer.Context,
    model_file: ModelFile,
    out: Annotated[
        Path | None, typer.Option(help="Draw them, from -2 to 2 standard deviations (.png or .jpg).")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=30, help="How many of each kind to draw.")] = 4,
) -> None:
    """List a model's shape modes with their shares of its variance, and draw the largest."""
    from tracker.objects.model import ObjectModel
    from tracker.objects.pictures import modes_sheet, write_picture

    _claim(context, [(out, PICTURE)], model_file)
    model = ObjectModel.load(model_file)
    if out:
        write_picture(out, modes_sheet(model, count))
    variances = {name: float((flow**2).sum()) for name, flow in model.learned_flows.items()}
    width = max(map(len, variances), default=0)
    for name, variance in variances.items():
        typer.echo(f"{variance / sum(variances.values()):6.1%}  {name:<{width}}  {model.describe(name)}")


def view(
    context: typer.Context,
    source: Annotated[
        Path,
        typer.Argument(
            help="A model, or a folder of drawings or landmark files, of one object from several sides."
        ),
    ],
    out: Annotated[
        Path, typer.Option(help="The new view, as landmarks (.pts or .csv) or a picture (.png or .jpg).")
    ],
    yaw: Annotated[float, typer.Option(help="Degrees from the prototypes' mean view.")] = 0,
    pitch: Annotated[float, typer.Option(help="Degrees; up is positive.")] = 0,
    roll: Annotated[float, typer.Option(help="Degrees; clockwise is positive.")] = 0,
    like: Annotated[
        Path | None, typer.Option(help="Landmarks whose shape to take. Their pose is printed.")
    ] = None,
    weight: Annotated[
        list[float] | None,
        typer.Option(help="A shape weight, in standard deviations. Repeat it for each mode."),
    ] = None,
    anchors: Annotated[
        str | None,
        typer.Option(metavar="POINTS", help="Points that hardly move, such as 1-4,28. [default: all]"),
    ] = None,
) -> None:
    """Learn an ISPM from the prototypes' landmarks, and synthesise any shape in any view."""
    from tracker.ispm.fsm import radius
    from tracker.objects.examples import LANDMARK_SUFFIXES, files_of, read_views
    from tracker.objects.model import ObjectModel
    from tracker.objects.pictures import dotted, write_picture
    from tracker.objects.tables import read_landmarks, write_landmarks
    from tracker.objects.viewing import FlatViewer, Viewer

    either = PICTURE._replace(suffixes=LANDMARKS.suffixes + PICTURE.suffixes)
    _claim(context, [(out, LANDMARKS if LANDMARKS.allows_name(out) else either)], source, like)
    if like and weight:
        raise ProtoposeError("Give the shape with --like or with --weight, not both.")
    model = None if source.is_dir() else ObjectModel.load(source)
    if model is None and files_of(source, (".svg",)) and not files_of(source, LANDMARK_SUFFIXES):
        model = ObjectModel.from_folder(source)
    views = model.shapes[model.whole] if model else read_views(source)
    steady = None if anchors is None else _point_numbers(anchors, "--anchors")
    try:
        viewer: Viewer | FlatViewer = Viewer.train(views, steady)
    except ProtoposeError:
        # A photographed object has depth even if its pictures do not show it, but a drawing need not.
        if not (model and model.drawn) or steady:
            raise
        viewer = FlatViewer.train(views)
        typer.echo("The drawings show no depth, so they are turned as a flat card.", err=True)
    report: dict[str, object] = {}
    if like:
        angles, weights = viewer.analyse(read_landmarks(like))
        report, weight = (
            dict(zip(("yaw", "pitch", "roll"), _rounded(angles, 2), strict=True)),
            weights.tolist(),
        )
    points, mean = viewer.synthesise((yaw, pitch, roll), weight or ()), viewer.synthesise((0, 0, 0))
    if model:
        points = points * radius(model.mesh.base) / radius(mean) + model.mesh.base.mean(axis=0)
    else:
        points = points * _VIEW_SIDE / 6 + _VIEW_SIDE / 2
    if LANDMARKS.allows_name(out):
        write_landmarks(out, points)
    else:
        write_picture(out, model.render(points) if model else dotted(points, _VIEW_SIDE))
    _print_json(report | {"modes": viewer.mode_count, "weights": _rounded(weight or ())})


def reproduce(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="Where to write the figures and results.md.")],
    photographs: Annotated[
        Path | None, typer.Option(help="The IMM Face Database, as images beside their .pts.")
    ] = None,
    trials: Annotated[int, typer.Option(min=8, max=5000, help="Novel cartoons in each test.")] = 200,
) -> None:
    """Run the experiments of both papers, and write their figures and a table of results."""
    from tracker.papers.report import FIGURES, RESULTS, write_report

    if folder.is_dir():
        _claim(context, [(folder / RESULTS, REPORT), *((folder / name, PLOT) for name in FIGURES.values())])
    typer.echo(write_report(folder, photographs, trials))


def _claim(context: typer.Context, outputs: Iterable[Wanted], *inputs: Path | None) -> None:
    """Hold the outputs until the command ends, and meanwhile explain any wait for the compiler."""
    from tracker.cli.terminal import console, tell

    context.with_resource(claim_outputs(outputs, inputs))
    if console.is_terminal:
        context.with_resource(announcing_compilation(tell))


def _point_numbers(text: str, option: str) -> list[int]:
    """Indices from 0, of a list such as "1-4,28" that counts from 1."""
    indices: list[int] = []
    for item in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,4})\s*(?:-\s*(\d{1,4})\s*)?", item)
        if not found or not 0 < int(found[1]) <= int(found[2] or found[1]):
            raise ProtoposeError(f"{option}: give points by their numbers from 1, such as 14-21,30.")
        indices += range(int(found[1]) - 1, int(found[2] or found[1]))
    return indices


def _print_json(report: Mapping[str, object]) -> None:
    """A line to each name. A list of numbers stays on one."""
    text = json.dumps(report, indent=2)
    typer.echo(re.sub(r"\[\n[^]]*\]", lambda numbers: json.dumps(json.loads(numbers[0])), text))


def _rounded(values: Iterable[float], digits: int = 3) -> list[float]:
    return [round(float(value), digits) + 0.0 for value in values]
