"""The option `cann`: where the user's checkouts of asc-devkit and opbase are."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from npuscope.support.errors import InputError
from npuscope.support.translation import tr

VARIABLE = "NPUSCOPE_CANN"
DEVKIT, OPBASE = "asc-devkit", "opbase"

_MARKS = {DEVKIT: "include/adv_api/kernel_api.h", OPBASE: "pkg_inc/op_common/atvoss"}
_OPBASE_HEADERS = ("pkg_inc/op_common", "include/op_common", "pkg_inc", "include")
_OPBASE_KERNEL_HEADERS = ("pkg_inc/op_common/atvoss", "include/op_common/op_kernel")


@dataclass(frozen=True)
class Cann:
    devkit: Path | None = None
    opbase: Path | None = None

    @property
    def include(self) -> tuple[Path, ...]:
        """A kernel includes opbase's headers itself. asc-devkit's come with kernel_operator.h."""
        return tuple(self.opbase / folder for folder in _OPBASE_HEADERS) if self.opbase else ()

    @property
    def library_folders(self) -> tuple[tuple[Path, str], ...]:
        """Each folder of those headers, and the name by which call stacks know it."""
        if not self.opbase:
            return ()
        return tuple((self.opbase / folder, f"{OPBASE}/{folder}") for folder in _OPBASE_KERNEL_HEADERS)

    @property
    def macros(self) -> dict[str, str]:
        """They leave our own version of each library out."""
        named = {"NPUSCOPE_DEVKIT": self.devkit, "NPUSCOPE_OPBASE": self.opbase}
        return {name: "1" for name, folder in named.items() if folder}


def find_cann(given: Any = None) -> Cann:
    """Each folder is a checkout, or holds some. With None, they are those of the environment's variable."""
    if isinstance(given, Cann):
        return given
    option = "cann"
    if given is None:
        option, given = VARIABLE, filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, str | PathLike) for each in listed):
        raise InputError(tr("cann must be a folder, or a list of folders."))
    found: dict[str, Path] = {}
    for each in listed:
        folder = Path(os.path.abspath(os.path.expanduser(each)))
        if not (checkouts := _checkouts_in(folder)):
            raise InputError(
                tr(
                    "{option} names {folder}, which is not a checkout of Huawei's asc-devkit or opbase, "
                    "and holds none.",
                    option=option,
                    folder=folder,
                )
            )
        found = checkouts | found
    return Cann(found.get(DEVKIT), found.get(OPBASE))


def _checkouts_in(folder: Path) -> dict[str, Path]:
    """A checkout is known by what it holds. Of several, the one with the usual name wins."""
    try:
        inside = sorted(folder.iterdir())
    except (OSError, ValueError):
        return {}
    return {
        name: found[0]
        for name, mark in _MARKS.items()
        if (found := [each for each in (folder, folder / name, *inside) if os.path.exists(each / mark)])
    }


def headers_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders.sort()
        yield from (Path(parent, file) for file in sorted(files) if file.endswith(".h"))


def version_of(texts: Iterable[bytes]) -> str:
    """What tells one state of a checkout from another, wherever it is kept."""
    return hashlib.sha256(b"".join(texts).replace(b"\r", b"")).hexdigest()[:8]
