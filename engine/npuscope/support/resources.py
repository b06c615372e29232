"""Where the files that ship beside the library are, and where compiled code is kept."""

import atexit
import logging
import shutil
import tempfile
from functools import cache
from pathlib import Path

import platformdirs


def app_root() -> Path:
    """The folder with `app.py`, `pages/`, `.streamlit/` and `profiles/`: the wheel's, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    bundled = package / "_app"
    return bundled if bundled.is_dir() else package.parents[1]


@cache
def cache_root(chosen: str = "") -> Path:
    """`chosen`, or the user's cache folder. Where that is read-only, a temporary one."""
    root = Path(chosen or platformdirs.user_cache_dir("npuscope"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        logging.getLogger("npuscope").warning(
            "Cannot write to %s, so each start compiles again. Set %s to a writable folder.",
            root,
            "NUMBA_CACHE_DIR" if chosen else "XDG_CACHE_HOME",
        )
        root = Path(tempfile.mkdtemp(prefix="npuscope-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root
