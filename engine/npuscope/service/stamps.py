"""What tells a cache that files on disk have changed since it read them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from npuscope.frontends import cpp
from npuscope.launch.references import Script
from npuscope.recipes.folder import OperatorFolder
from npuscope.support.files.stamps import Stamp, stamp
from npuscope.support.files.text import read_text

Stamps = frozenset[Stamp]

_NAMED = re.compile(r"""#\s*include\s*<([^>\n]+)>|(?<=["'])([^"'\n]{1,255})(?=["'])""")
"""What an #include or a string may name."""
_NAME_OTHERS = (*cpp.SUFFIXES, ".hh", ".hxx", ".inc", ".inl", ".ipp", ".tcc", ".def", ".index.json")


def of_files(paths: Iterable[Path]) -> Stamps:
    """A folder stands for the files directly in it, and an index or a header also for those that it names."""
    files = [file for path in paths for file in (path.glob("*") if os.path.isdir(path) else [path])]
    return _with_named(files, ())


def of_code(code: str, folders: Sequence[Path]) -> Stamps:
    """The files that code may read from these folders: its headers, and any that it names in a string."""
    return _with_named(_named(code, folders), folders)


def of_folder(folder: OperatorFolder) -> Stamps:
    """All that a run of an operator folder reads, its reference's files included."""
    files = frozenset(map(stamp, folder.files.read_by_a_run()))
    if not isinstance(script := folder.expectation.source(), Script):
        return files
    return files | {stamp(script.file)} | of_code(script.code, [Path.cwd(), Path(script.file).parent])


def _named(text: str, folders: Sequence[Path]) -> Iterator[Path]:
    for name in {header or string for header, string in _NAMED.findall(text)}:
        yield from filter(os.path.isfile, (folder / name for folder in folders))


def _with_named(files: Iterable[Path], folders: Sequence[Path]) -> Stamps:
    found, waiting = set[Path](), list(files)
    while waiting:
        if (file := Path(os.path.normpath(waiting.pop()))) in found:
            continue
        found.add(file)
        if file.name.lower().endswith(_NAME_OTHERS) and os.path.isfile(file) and os.access(file, os.R_OK):
            waiting += _named(read_text(file), (file.parent, *folders))
    return frozenset(map(stamp, found))
