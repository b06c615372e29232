"""Users' text files: in UTF-8, in UTF-16, or in GBK as a Chinese edition of Windows saves them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
"""In order of preference: much UTF-8 is valid GBK too."""


def encoding_of(content: bytes) -> str:
    """The first that fits, or else the last. A byte-order mark is not text."""
    from charset_normalizer import from_bytes  # Slow to import, and most runs read no such file.

    matches = from_bytes(
        content,
        steps=1,
        chunk_size=64,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default=_ENCODINGS[-1])
    return encoding.replace("utf_8", "utf_8_sig")


def read_text(path: Path) -> str:
    """Source code, where a stray byte in a comment does no harm."""
    content = path.read_bytes()
    return content.decode(encoding_of(content), "replace").replace("\r\n", "\n")


@contextmanager
def unreadable_explained(path: object) -> Iterator[None]:
    """Turn the system's refusal to read `path` into an InputError."""
    try:
        yield
    except OSError as error:
        raise InputError(tr("Cannot read {path}: {reason}.", path=path, reason=error.strerror)) from None
