"""Checks what a caller gives the preprocessor: `include` and `define`."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

from npuscope.frontends.cpp.templates import spelled
from npuscope.frontends.words import tr_later
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_MACRO_NAME = re.compile(r"[^\W\d]\w*(\([\w, .]*\))?")


def checked_folders(include: Any) -> tuple[Path, ...]:
    if include is None:
        return ()
    listed = list(include) if isinstance(include, Iterable) and not isinstance(include, str) else [include]
    if not all(isinstance(each, str | PathLike) for each in listed):
        raise InputError(tr("include must be a list of folders."))
    folders = tuple(Path(expanduser(each)).absolute() for each in listed)
    for folder in folders:
        if not folder.is_dir():
            raise InputError(tr("include names {folder}, which is not a folder.", folder=folder))
    return folders


def checked_macros(define: Any) -> dict[str, str]:
    if not isinstance(define, Mapping | None):
        raise InputError(tr("define must be a dict from the names of macros to their values."))
    macros = {}
    for name, value in (define or {}).items():
        text = macros[name] = spelled(tr_later("The macro {name}", name=name), value)
        if not (isinstance(name, str) and _MACRO_NAME.fullmatch(name) and text.isprintable()):
            raise InputError(
                tr(
                    "{name!r} = {value!r} is not a macro: it needs a C++ name, and one line of text.",
                    name=name,
                    value=value,
                )
            )
    return macros
