"""Where the files that ship beside the library are."""

from pathlib import Path


def app_root() -> Path:
    """The folder with `app.py`, `pages/`, `.streamlit/` and `profiles/`: the wheel's, or the checkout."""
    package = Path(__file__).resolve().parent
    bundled = package / "_app"
    return bundled if bundled.is_dir() else package.parents[1]
