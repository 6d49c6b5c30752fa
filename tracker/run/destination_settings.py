"""The saved settings of each destination. Their names are those of its sender's arguments."""

from dataclasses import dataclass

from tracker.avatar.settings import VMC_SHAPES, SensitivitySettings
from tracker.settings import Section, setting

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class OpentrackSettings(Section):
    """The `[opentrack]` table of the settings."""

    table = "opentrack"
    host: str = setting(LOOPBACK, "Address", hint=f"{LOOPBACK} is this computer.")
    port: int = setting(4242, "Port", limits=(1, 65535))
    hold: float = setting(
        1.0, "Hold the view for", limits=(0, 60), unit="s", hint="When your face is hidden or out of view."
    )
    ease: float = setting(1.0, "Then centre it over", limits=(0, 10), unit="s")
    follow_posture: bool = setting(
        True, "Follow my posture", hint="The centre creeps after you as you settle into your chair."
    )


@dataclass(frozen=True)
class VmcSettings(SensitivitySettings):
    """The `[vmc]` table of the settings."""

    table = "vmc"
    host: str = setting(LOOPBACK, "Address", hint=f"{LOOPBACK} is this computer.")
    port: int = setting(39539, "Port", limits=(1, 65535))
    shapes: str = setting(
        VMC_SHAPES[0],
        "Expressions",
        choices=VMC_SHAPES,
        hint="vrm0 suits most models; arkit is “perfect sync”.",
    )
    mirror: bool = setting(False, "Move as in a mirror")
    move: bool = setting(True, "Move the body too")
    arms: bool = setting(True, "Lower the arms")
    vrm: str = setting("", "Model file", hint="Your .vrm, if the head sits wrongly on the neck.")


@dataclass(frozen=True)
class VtsSettings(SensitivitySettings):
    """The `[vts]` table of the settings."""

    table = "vts"
    host: str = setting(LOOPBACK, "Address", hint=f"{LOOPBACK} is this computer.")
    port: int = setting(8001, "Port", limits=(1, 65535))
    mirror: bool = setting(True, "Move as in a mirror")
    arkit: bool = setting(False, "Add ARKit's parameters", hint="For a model that is rigged to use them.")
