"""What the user has chosen in the window, and the RunOptions that follow from it. No Qt."""

from dataclasses import dataclass, field, replace
from typing import Any

from tracker.run.options import RunOptions
from tracker.settings import Settings
from tracker.sources.addresses import is_url
from tracker.sources.opening import is_camera
from tracker.ui.engine import Feed


@dataclass(frozen=True)
class Choices:
    """The window's source, with the options that stand in for saved settings.

    `given` came from the command line, and each holds until the user edits it. `edits` were made while this
    feed was playing: they hold for it even if it is a recording, which saved settings do not reach.
    """

    feed: Feed
    given: RunOptions
    edits: dict[str, Any] = field(default_factory=dict)

    @property
    def overrides(self) -> dict[str, Any]:
        """The values from the command line that forms show in place of the saved ones."""
        values = {name: getattr(self.given, name) for name in ("fov", "rotate", "smoothing")}
        return {name: value for name, value in values.items() if value is not None}

    def with_feed(self, feed: Feed) -> "Choices":
        return self if feed == self.feed else Choices(feed, self.given)

    def with_edits(self, **edits: Any) -> "Choices":
        given = replace(self.given, **dict.fromkeys(edits))  # type: ignore[arg-type]
        # On the user's camera the saved settings hold, and they already have the edits.
        return Choices(self.feed, given, {} if self.feed.kind == "camera" else self.edits | edits)

    def options(self, settings: Settings, target: str) -> RunOptions:
        source = self.feed.text if self.feed.kind == "other" else ""
        options = replace(self.given, **self.edits, source=source, target=target, realtime=True, wait=True)
        if target != "face":
            options = replace(options, profile="")
        return options if self.feed.kind == "demo" else options.with_saved(settings)

    def profile(self, settings: Settings) -> str:
        """The path that the Profile list shows, or empty for none."""
        options = self.options(settings, "face")
        if options.profile is not None:
            return options.profile
        return options.saved_tracking.profile if is_url(options.source) or is_camera(options.source) else ""
