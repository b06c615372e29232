"""Where a verb writes. It replaces its own earlier output, and any other file only with --force."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from npuscope.frontends import cpp
from npuscope.operators import OPERATORS
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import as_path, check_writable, refusals_explained

IsOwn = Callable[[Path], bool]

_SOURCE_ENDINGS = (".py", ".toml", ".h", ".npy", ".safetensors", *cpp.SUFFIXES)
HEAD_BYTES = 4096


def is_same_file(path: str, other: str) -> bool:
    try:
        return os.path.samefile(os.path.expanduser(path), os.path.expanduser(other))
    except OSError:
        return False


def refuse_to_overwrite(arguments: argparse.Namespace, output: str, what: str, is_own: IsOwn) -> None:
    """One slip of the shell's completion must not cost the kernel or its data, even with --force."""
    sources = {arguments.operator, *arguments.input} - OPERATORS.keys()
    # A launch file names further files, which are known here only by their endings.
    if os.path.isfile(os.path.expanduser(output)) and (
        output.lower().endswith(_SOURCE_ENDINGS) or any(is_same_file(source, output) for source in sources)
    ):
        raise InputError(f"Writing {output} would destroy what a run is made from. Name another file.")
    spare_others(output, arguments.force, what, is_own)


def spare_measurements(output: str | Path, measurements: str | Path) -> None:
    """Before the rows run, which may take minutes."""
    check_writable(output)
    if is_same_file(str(output), str(measurements)):
        raise InputError(f"--output would overwrite the measurements in {measurements}. Name another file.")


def spare_others(output: str | Path, force: bool, what: str, is_own: IsOwn) -> None:
    """`what` is the kind of file that `is_own` recognises, such as `a report`."""
    path = as_path(output)
    with refusals_explained(path):
        if not force and path.is_file() and path.stat().st_size and not is_own(path):
            raise InputError(
                f"{output} exists, and is not {what} from npuscope. Name another file, or add --force to "
                "replace it."
            )


def starts_with_text(mark: bytes) -> IsOwn:
    """Recognises a file that has `mark` near its start."""
    return lambda path: mark in head_of(path)


def is_saved_run(path: Path) -> bool:
    head = head_of(path)
    return head.startswith(b"PK") and b"run.json" in head[:64]


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)
