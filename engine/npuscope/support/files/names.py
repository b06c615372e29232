"""File names as text for tables, pages and saved runs."""


def legible(name: str) -> str:
    """Bytes that are not UTF-8, as in a folder unzipped from Windows, are spelled like `\\xcb`."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
