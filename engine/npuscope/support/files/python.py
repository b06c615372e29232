"""Reading a user's Python file."""

import tokenize
from pathlib import Path

from npuscope.support.errors import InputError
from npuscope.support.files.text import unreadable_explained
from npuscope.support.translation import tr


def read_python(path: Path, most: int | None = None) -> str:
    """Decoded as Python would. With `most`, up to one character more, so that its reader can refuse it."""
    try:
        with unreadable_explained(path), tokenize.open(path) as stream:
            return stream.read(-1 if most is None else most + 1)
    except (SyntaxError, ValueError, LookupError):
        raise InputError(
            tr(
                "{path} is not UTF-8 text, or not in the encoding that it names. Save it as UTF-8, or "
                "start it with a line such as # coding: gbk.",
                path=path.name,
            )
        ) from None
