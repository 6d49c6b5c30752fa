"""The avatar's table of the user's settings."""

from dataclasses import dataclass

from tracker.settings import Section, setting

BACKGROUND = "#cfe0ea"


@dataclass(frozen=True)
class AvatarSettings(Section):
    """The `[avatar]` table of the settings."""

    table = "avatar"
    file: str = setting("", "Avatar", hint="A cartoon (.svg), a photograph or a profile. Empty for Juniper.")
    background: str = setting(BACKGROUND, "Background", hint="#rrggbb, or green, blue or magenta to key out.")
    mirror: bool = setting(True, "Move as in a mirror")
