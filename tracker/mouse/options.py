"""Settings as they are typed on the command line."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from tracker.errors import ProtoposeError
from tracker.mouse.settings import GESTURES, MouseSettings
from tracker.settings import objection

_FIELDS = {item.name: item for item in fields(MouseSettings)}
_TRUTHS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
_GESTURE_SPELLINGS = {
    "wink": ("left_wink", "right_wink"),
    "wink_left": ("left_wink",),
    "wink_right": ("right_wink",),
}
_ACTION_SPELLINGS = {"none": "nothing", "click": "left click", "center": "centre"}
_ACTION_SPELLINGS |= {name: f"{name} click" for name in ("left", "right", "middle", "double")}


def with_options(
    settings: MouseSettings, named: Mapping[str, Any], bindings: Iterable[str], changes: Iterable[str]
) -> MouseSettings:
    """`named` are the options that have a flag of their own, None where not given."""
    values = {name: str(value) for name, value in named.items() if value is not None}
    if "dwell" in values:
        values |= {"dwell": "true", "dwell_time": values["dwell"]} if named["dwell"] else {"dwell": "false"}
    if "mode" in values and values.get("target", settings.target).lower() == "hand":
        values["hand_mode"] = values.pop("mode")
    values |= dict(_split(text, "--set", "NAME=VALUE") for text in changes)
    settings = _changed(settings, values)
    for text in bindings:
        gesture, action = _split(text, "--bind", "GESTURE=ACTION")
        action, _, key = action.partition(":")
        for name in _GESTURE_SPELLINGS.get(gesture, (gesture,)):
            if name not in (known := GESTURES[settings.target]):
                raise ProtoposeError(
                    f"A {settings.target} has no gesture {gesture!r}. It has {', '.join(known)}."
                )
            settings = _changed(settings, {f"{name}_action": action} | ({f"{name}_key": key} if key else {}))
    settings.check_keys()
    return settings


def _split(text: str, option: str, form: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ProtoposeError(f"{option} takes {form}, not {text!r}.")
    return name.strip().lower().replace("-", "_").replace(" ", "_"), value.strip()


def _changed(settings: MouseSettings, texts: Mapping[str, str]) -> MouseSettings:
    values = {}
    for name, text in texts.items():
        if (item := _FIELDS.get(name)) is None:
            raise ProtoposeError(f"The mouse has no setting {name!r}. They are listed in docs/mouse.md.")
        value: Any = text.lower()
        if item.metadata["choices"]:
            value = value.replace("-", " ").replace("_", " ").strip()
            value = _ACTION_SPELLINGS.get(value, value) if name.endswith("_action") else value
        elif isinstance(item.default, bool):
            value = _TRUTHS.get(value, value)
        elif isinstance(item.default, int | float):
            with suppress(ValueError):
                value = type(item.default)(value)
        if (wanted := objection(item, value)) is not None:
            raise ProtoposeError(f"The mouse's {name} must be {wanted}, not {text!r}.")
        values[name] = value
    return replace(settings, **values)
