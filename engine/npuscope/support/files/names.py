"""Names of files and tensors, as text for tables, pages and saved runs."""

import re


def legible(name: str) -> str:
    """Bytes that are not UTF-8, as in a folder unzipped from Windows, are spelled like `\\xcb`."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def natural_key(name: str) -> str:
    """Sorts layer 2 before layer 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
