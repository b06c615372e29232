"""Uploads, kept on disk for their session alone, within a bound on their bytes."""

import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from weakref import WeakSet

from npuscope.analysis.wording import format_bytes
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_SHARE_OF_A_SESSION = 4
_NAME_CHARACTERS = 60


class Upload:
    """Files by the names that they came with, in a folder that is deleted along with this object."""

    def __init__(self, given: Sequence[Any]) -> None:
        self._folder = TemporaryDirectory(prefix="npuscope-")
        self.identity = self._folder.name
        """A cache key that no other session can make."""
        self.nbytes = sum(file.size for file in given)
        self.files: dict[str, Path] = {}
        for number, file in enumerate(given):
            safe = re.sub(r"^\.*$|[/\\:\0]", "_", file.name[-_NAME_CHARACTERS:])
            if Path(self.identity, safe).exists():
                safe = f"{number}-{safe}"
            self.files[file.name] = Path(self.identity, safe)
            with self.files[file.name].open("wb") as stream:
                shutil.copyfileobj(file, stream)


_ALL: WeakSet[Upload] = WeakSet()


def spooled(files: Sequence[Any], own: WeakSet[Upload], room: int) -> Upload:
    """`own` holds the session's uploads, and `room` is for those of all sessions."""
    nbytes = sum(file.size for file in files)
    if nbytes + sum(each.nbytes for each in own) > (share := room // _SHARE_OF_A_SESSION):
        raise InputError(
            tr(
                "One visitor's uploads may take {share}. Reload the page to drop yours.",
                share=format_bytes(share),
            )
        )
    if nbytes + sum(each.nbytes for each in list(_ALL)) > room:
        raise InputError(tr("This site has no room for another upload just now. Try again in a few minutes."))
    for name, count in Counter(file.name for file in files).items():
        if count > 1:
            raise InputError(tr("Two files are named {name}. Rename one of them.", name=name))
    try:
        upload = Upload(files)
    except OSError as error:
        raise InputError(tr("The upload cannot be stored: {strerror}.", strerror=error.strerror)) from None
    own.add(upload)
    _ALL.add(upload)
    return upload
