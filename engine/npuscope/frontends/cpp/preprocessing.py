"""Checks what a caller gives the preprocessor: `include` and `define`."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

from npuscope.frontends.cpp.templates import spelled
from npuscope.support.errors import InputError

_MACRO_NAME = re.compile(r"[^\W\d]\w*(\([\w, .]*\))?")


def checked_folders(include: Any) -> tuple[Path, ...]:
    if include is None:
        return ()
    listed = list(include) if isinstance(include, Iterable) and not isinstance(include, str) else [include]
    if not all(isinstance(each, str | PathLike) for each in listed):
        raise InputError("include must be a list of folders.")
    folders = tuple(Path(expanduser(each)).absolute() for each in listed)
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"include names {folder}, which is not a folder.")
    return folders


def checked_macros(define: Any) -> dict[str, str]:
    if not isinstance(define, Mapping | None):
        raise InputError("define must be a dict from the names of macros to their values.")
    macros = {}
    for name, value in (define or {}).items():
        text = macros[name] = spelled(f"The macro {name}", value)
        if not (isinstance(name, str) and _MACRO_NAME.fullmatch(name) and text.isprintable()):
            raise InputError(
                f"{name!r} = {value!r} is not a macro: it needs a C++ name, and one line of text."
            )
    return macros
