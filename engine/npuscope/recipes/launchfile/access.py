"""Which files a launch file may read, and which code it may run."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from npuscope.support.errors import InputError
from npuscope.support.files.text import unreadable_explained
from npuscope.support.translation import tr


@dataclass(frozen=True)
class Access:
    """The default reaches nothing, as suits text from an editor, a link or a stranger."""

    folder: Path | None = None
    """Where paths start. A launch file that has one is its user's own: it may read and run anything."""
    attached: Mapping[str, Path] = field(default_factory=dict)
    """Without a folder, the only files to be had: by their path as written, or else by their name."""
    trusted: frozenset[str] = frozenset()
    """Without a folder, the texts of the only references that may run."""
    compiles: bool = False
    """Without a folder, whether Ascend C may be compiled and run."""

    def find(self, written: str) -> Path | None:
        """Where a path of the launch file leads, if it may be read. Either slash separates folders."""
        portable = written.replace("\\", "/")
        if self.folder is not None:
            return self.folder / os.path.expanduser(portable)
        return self.attached.get(written) or self.attached.get(PurePosixPath(portable).name)

    def path(self, written: str) -> Path:
        if (found := self.find(written)) is None:
            raise InputError(tr("{written} is not among the files given. Upload it too.", written=written))
        return found


def read_text(path: Path, most: int) -> str:
    """Up to one character more than `most`, so that its reader can refuse it."""
    try:
        with unreadable_explained(path), path.open(encoding="utf-8-sig") as stream:
            return stream.read(most + 1)
    except ValueError:
        raise InputError(tr("{path} is not UTF-8 text. Save it as UTF-8.", path=path.name)) from None
