"""A saved run as a request. The file is opened by the run's job, so no session holds the run."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from npuscope.explain.what_if import on_chip
from npuscope.output.saved.files import Heading, opened_file
from npuscope.recipe import Launching, Recipe
from npuscope.recipes.saved import read_run
from npuscope.run import Run
from npuscope.search.axes import CHIP
from npuscope.service.request import Request
from npuscope.service.uploads import Upload
from npuscope.support.limits import Limits
from npuscope.timing.chip import Chip

_WORKING_ROOM = 2
"""Memory for each unpacked byte: the arrays, and the first tables made of them."""


@dataclass(frozen=True)
class SavedFile:
    """`identity` stands for its bytes. An upload's is known to its session alone."""

    identity: Hashable
    name: str
    path: Path
    upload: Upload | None = None
    """Held so that the file stays on disk."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _Unread(Recipe[Run]):
    file: SavedFile
    as_saved: bool

    @property
    def name(self) -> str:
        return self.file.name

    def _run(self, how: Launching) -> Run:
        with opened_file(self.file.path) as stream:
            run = read_run(stream, self.name, how["limits"])
        l2 = run.l2 if run.l2 == self.l2 else self.l2  # Only the run knows what was carried over.
        if self.settings and run.recipe:
            own = {name: value for name, value in self.settings.items() if name != CHIP}
            again = run.recipe.changed(own, chip=self.chip, l2=l2, startup=self.startup)
            return again.run(limits=how["limits"], progress=how["progress"])
        if self.as_saved:
            return run
        return on_chip(replace(run, l2=l2, startup=self.startup), self.chip, how["limits"])


def saved_request(
    file: SavedFile,
    heading: Heading,
    knobs: Mapping[str, Any],
    chip: Chip,
    l2: str,
    startup: str,
    limits: Limits,
) -> Request:
    """With any `knobs`, among which the chip counts, a built-in operator runs again."""
    # The run as it was saved has its own times and advice, so it is never made by retiming another.
    as_saved = (chip, l2, startup) == (heading.chip, heading.l2, heading.startup)
    recipe = _Unread(file=file, as_saved=as_saved, chip=chip, l2=l2, startup=startup, settings=knobs)
    key = "saved", file.identity, as_saved, repr(knobs)
    return Request(recipe, limits, key, _WORKING_ROOM * heading.unpacked_bytes)
