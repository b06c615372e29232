"""Source lines in words. Where a kernel has several files, each line comes with its file's name."""

from collections.abc import Collection, Sequence
from pathlib import PurePath

from npuscope.analysis.wording import listed, numbered
from npuscope.support.translation import tr


def place(files: Collection[str], file: str, line: int) -> str:
    """For a table's column: such as `12`, or `tail.h:12`."""
    return str(line) if _is_alone(files, file) else f"{_short_name(files, file)}:{line}"


def line_words(files: Collection[str], file: str, line: int) -> str:
    """For a sentence: such as `line 12`, or `tail.h:12`."""
    return tr("line {line}", line=line) if _is_alone(files, file) else place(files, file, line)


def line_title(files: Collection[str], file: str, line: int) -> str:
    """For a label: such as `Line 12`, or `tail.h:12`."""
    return tr("Line {line}", line=line) if _is_alone(files, file) else place(files, file, line)


def lines_words(files: Collection[str], lines: Sequence[tuple[str, int]]) -> str:
    """Such as `lines 3 and 12`, or `main.cpp:3 and tail.h:12`."""
    if all(_is_alone(files, file) for file, _ in lines):
        return numbered("line", [line for _, line in lines])
    return listed(place(files, *each) for each in lines)


def _is_alone(files: Collection[str], file: str) -> bool:
    return all(other == file for other in files)


def _short_name(files: Collection[str], file: str) -> str:
    """With as many of its folders as tell it from the other files."""
    parts = PurePath(file).parts
    others = [PurePath(other).parts for other in files if other != file]
    enough = (n for n in range(1, len(parts)) if all(other[-n:] != parts[-n:] for other in others))
    return "/".join(parts[-next(enough, len(parts)) :])
