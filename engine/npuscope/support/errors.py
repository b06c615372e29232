"""The errors that npuscope raises."""

import difflib
from collections.abc import Iterable
from typing import Any

from npuscope.support.translation import tr

_MOST_SHOWN = 80


class Error(Exception):
    """Base of every error that npuscope raises on purpose."""


class InputError(Error):
    """An argument, a shape or a file that cannot be used. The message says what to change."""


class _LocatedError(Error):
    def __init__(self, message: str, file: str, line: int) -> None:
        super().__init__(message, file, line)
        self.message = message
        self.file = file
        self.line = line

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class SourceError(_LocatedError):
    """Kernel source that cannot be compiled."""


class KernelFault(_LocatedError):
    """A kernel that cannot go on. `run` is the `Run` so far, with the finding."""

    run: Any


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with its leading space, that names the nearest choice; empty if none is near."""
    nearest = difflib.get_close_matches(word, list(choices), n=1, cutoff=0.5)
    return tr(" Did you mean {nearest}?", nearest=nearest[0]) if nearest else ""


def shown(value: object) -> str:
    """A caller's value as a message quotes it: its repr, cut short."""
    try:
        text = repr(value)
    except ValueError:  # Python writes out no integer of over 4,300 digits.
        return tr("a number of thousands of digits")
    return text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}…"
