"""Text files as spreadsheets save them: in UTF-8, in UTF-16, or in GBK on a Chinese edition of Windows."""

import io
import math
from collections.abc import Callable
from typing import IO, TextIO

from charset_normalizer import from_bytes

NOT_TEXT = "is not text in UTF-8 or GBK. Save it as CSV UTF-8."
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
"""In order of preference: much UTF-8 is valid GBK too."""


def open_text(open_bytes: Callable[[], IO[bytes]]) -> TextIO:
    """Reading raises UnicodeError for other bytes. A file may be too large to hold, so one line decides."""
    with open_bytes() as stream:
        telling = next((line for line in stream if not line.isascii()), b"").removesuffix(b"\n")
    matches = from_bytes(telling, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")
    return io.TextIOWrapper(open_bytes(), encoding.replace("utf_8", "utf_8_sig"))
