"""The avatar's table of the user's settings."""

from dataclasses import dataclass

from tracker.avatar.sensitivity import LIMITS, Sensitivity
from tracker.settings import Section, setting

BACKGROUND = "#cfe0ea"
VMC_SHAPES = ("vrm0", "vrm1", "arkit", "arkit-lower")


@dataclass(frozen=True, kw_only=True)
class SensitivitySettings(Section):
    """The four gains, which each table of an avatar has for itself."""

    mouth: float = setting(1.0, "Mouth", limits=LIMITS)
    eyes: float = setting(1.0, "Eyes", limits=LIMITS)
    brows: float = setting(1.0, "Brows", limits=LIMITS)
    head: float = setting(1.0, "Head", limits=LIMITS)

    @property
    def sensitivity(self) -> Sensitivity:
        return Sensitivity(self.mouth, self.eyes, self.brows, self.head)


@dataclass(frozen=True)
class AvatarSettings(SensitivitySettings):
    """The `[avatar]` table of the settings."""

    table = "avatar"
    file: str = setting("", "Avatar", hint="Empty for Juniper.")
    background: str = setting(BACKGROUND, "Background", hint="#rrggbb, green or transparent.")
    mirror: bool = setting(True, "Move as in a mirror")
