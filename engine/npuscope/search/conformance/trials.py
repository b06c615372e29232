"""One thing to run on one architecture, and what became of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from npuscope.frontends.cpp.cann.checkouts import Cann
from npuscope.machine.isa import Arch
from npuscope.run import Run
from npuscope.support.limits import Limits
from npuscope.timing.chip import Chip

Status = Literal["runs", "errors", "fails"]
"""`errors` reached its end, with findings of that severity."""
Check = Literal["agrees", "differs", "unchecked"]

_PLACE = re.compile(r"^\S+?:\d+: (In launch \d+, of \w+: )?")
_GENERALISED = (
    (r"^(The (?:tiling|shape inference|dtype inference|definition)) of \S+", r"\1"),
    (r" (It was given|The compiler says|Give|Did you mean|If it is an Ascend C).*", ""),
    (r"^\w+ (needs a value for its attribute|does not take|takes) .*", r"The operator \1 ..."),
    (r"(reads the values of) .*", r"\1 an input"),
    (r"^\S+ (registers no tiling) .*", r"The folder \1"),
    (r"(?<![\w.])\d[\d,]*(\.\d+)?", "N"),
)
"""What makes two messages of one cause differ."""
_CAUSE_LETTERS = 110


@dataclass(frozen=True)
class Settings:
    """What all trials share."""

    chips: Mapping[Arch, Chip]
    limits: Limits
    cann: Cann
    knobs: Mapping[str, Mapping[str, Any]]
    """For operators that have no case of their own, by the end of their title."""


@dataclass(frozen=True)
class Script:
    """How an example's README builds and runs it, from its folder `build`."""

    options: tuple[str, ...]
    """What it tells CMake."""
    commands: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Trial:
    folder: Path
    name: str
    arch: Arch
    variant: str = ""
    """The operator, in a folder of several; or an example's scenario."""
    script: Script | None = None
    """None for an operator."""

    @property
    def title(self) -> str:
        return f"{self.name}:{self.variant}" if self.variant else self.name


@dataclass(frozen=True)
class Outcome:
    status: Status
    check: Check = "unchecked"
    message: str = ""
    """The first reason why it fails, differs or is unchecked."""
    kind: str = ""
    """Of the finding that `message` is."""
    elements: int = 0
    """Of its largest tensor."""
    time_us: float | None = None
    case: str = ""
    """Where its shapes came from."""
    reference: str = ""

    @property
    def passed(self) -> bool:
        return self.status == "runs" and self.check != "differs"

    @property
    def cause(self) -> str:
        """The message without what is particular to this operator, so that causes can be counted."""
        if self.passed:
            return ""
        if self.status == "runs":
            return "An output differs from the reference"
        if self.status == "errors":
            return f"An error finding: {self.kind}"
        text = _PLACE.sub("", self.message.split("\n")[0])
        for pattern, plain in _GENERALISED:
            text = re.sub(pattern, plain, text)
        return text.rstrip(".")[:_CAUSE_LETTERS]


def judged(run: Run) -> Outcome:
    """A run that reached its end, before any reference is asked."""
    elements = max((array.size for array in (*run.inputs.values(), *run.outputs.values())), default=0)
    errors = run.findings[run.findings["severity"] == "error"].to_dict("records")
    if not errors:
        return Outcome("runs", elements=elements, time_us=run.time_us)
    message = "{file}:{line}: {message}".format_map({str(key): each for key, each in errors[0].items()})
    return Outcome("errors", "unchecked", message, errors[0]["kind"], elements, run.time_us)
