"""A launch file's description, which is translated only if npuscope wrote it."""

import tomllib
from functools import cache

from npuscope.support.resources import app_root
from npuscope.support.translation import tr

_LAUNCH_FILES = ("examples/*/*.toml", "pages/views/learn/kernels/*.toml")


def as_shown(description: str) -> str:
    return tr(description) if description in _ours() else description


@cache
def _ours() -> frozenset[str]:
    files = (file for pattern in _LAUNCH_FILES for file in app_root().glob(pattern))
    return frozenset(tomllib.loads(file.read_text("utf-8")).get("description", "") for file in files)
