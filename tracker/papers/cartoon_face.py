"""Cartoon faces as SVG, from nine parameters. The prototypes in `models/cartoon` are among them."""

import math
from collections.abc import Mapping

PAGE = 192  # pixels each way
# Each runs from -1 to 1.
PARAMETERS = (
    "smile",
    "mouth_open",
    "mouth_width",
    "eyes_open",
    "eye_spacing",
    "brow_raise",
    "brow_slant",
    "nose_length",
    "jaw_width",
)
PARTS = ("left_brow", "right_brow", "left_eye", "right_eye", "nose", "mouth")


def cartoon_svg(
    values: Mapping[str, float], transform: str = "", part_transforms: Mapping[str, str] | None = None
) -> str:
    """A face. SVG transforms act on the whole about the page's middle, and on each part about its own."""
    smile, gape, width, lids, spacing, lift, slant, nose, jaw = (values.get(name, 0.0) for name in PARAMETERS)
    middle = PAGE / 2

    def group(name: str, x: float, y: float, outline: str, *numbers: float) -> str:
        own = f"translate({x:.2f} {y:.2f}) {(part_transforms or {}).get(name, '')}".strip()
        path = outline.format(*(f"{number:.2f}" for number in numbers))
        return f'<g id="{name}"><path transform="{own}" d="{path}"/></g>'

    eyes, brows = [], []
    for name, side in (("left", -1), ("right", 1)):
        x, angle = side * (23 + 4 * spacing), -side * 0.35 * slant
        across, down = 12 * math.cos(angle), 12 * math.sin(angle)
        eyes.append(group(f"{name}_eye", x, -10, "M-11 0 Q0 -{0} 11 0 Q0 {0} -11 0", 11 + 5 * lids))
        brows.append(
            group(f"{name}_brow", x, -31 - 4 * lift, "M{} {} Q0 -6 {} {}", -across, -down, across, down)
        )
    lip, opening = 9 * smile, 10 + 6 * gape
    head = "M0 -66 C32 -66 54 -44 54 -6 C54 {1} {0} 68 0 68 C-{0} 68 -54 {1} -54 -6 C-54 -44 -32 -66 0 -66"
    mouth = "M-{0} {1} Q0 {2} {0} {1} Q0 {3} -{0} {1}"
    whole = f"translate({middle:g} {middle:g}) {transform}".strip()
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{PAGE}" height="{PAGE}">',
        f'<g transform="{whole}" fill="none" stroke="black"',
        '   stroke-width="2" stroke-linecap="round" stroke-linejoin="round">',
        group("head", 0, 0, head, 33 + 10 * jaw, 34 + 10 * jaw),
        '<g id="brows">',
        *brows,
        "</g>",
        '<g id="eyes">',
        *eyes,
        "</g>",
        group("nose", 0, 8, "M1 -10 L-7 {0} L5 {0}", 8 + 4 * nose),
        group("mouth", 0, 40, mouth, 20 + 5 * width, -0.55 * lip, lip - opening, lip + opening),
        "</g>",
        "</svg>",
    ]
    return "\n".join(lines) + "\n"
