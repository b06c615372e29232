"""The user's C++ compiler."""

import hashlib
import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from npuscope.frontends.cpp.cache import entry
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr

_COMPILE_SECONDS = 300
_INSTALL = marked(
    "Ascend C kernels need a C++17 compiler: install one (`apt install g++`, `dnf install gcc-c++` "
    "or `conda install cxx-compiler`), or name yours in the variable CXX."
)


def compiler() -> tuple[str, ...]:
    """The command in `CXX`, or else the system's."""
    if chosen := shlex.split(os.environ.get("CXX", "")):
        if not shutil.which(chosen[0]):
            raise InputError(
                tr(
                    "CXX names {command}, which was not found. {install}",
                    command=chosen[0],
                    install=tr(_INSTALL),
                )
            )
        return tuple(chosen)
    for name in ("c++", "g++", "clang++"):
        if shutil.which(name):
            return (name,)
    raise InputError(tr("No C++ compiler was found. {install}", install=tr(_INSTALL)))


@cache
def _version(command: tuple[str, ...]) -> str:
    try:
        asked = subprocess.run([*command, "--version"], capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise InputError(
            tr(
                "Cannot run {command}: {reason}. {install}",
                command=command[0],
                reason=error.strerror,
                install=tr(_INSTALL),
            )
        ) from None
    if asked.returncode or not asked.stdout:
        raise InputError(
            tr(
                "{command} is not a working compiler. {install}",
                command=shlex.join(command),
                install=tr(_INSTALL),
            )
        )
    return asked.stdout


def is_clang() -> bool:
    return "clang" in _version(compiler())


def run_compiler(
    arguments: Sequence[str | Path], text: str = "", folder: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Run in `folder`, with `text` as the file `-`. Bytes that are not UTF-8 pass through unchanged."""
    _version(compiler())
    command = [*compiler(), "-std=c++17", "-w", *map(str, arguments)]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=folder,
        env=os.environ | {"LC_ALL": "C"},
        encoding="utf-8",
        errors="surrogateescape",
        process_group=0,
    ) as process:
        try:
            output, errors = process.communicate(text, _COMPILE_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(
                tr(
                    "The C++ compiler was still running after {seconds} s.",
                    seconds=_COMPILE_SECONDS,
                )
            ) from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def cached(key: str, suffix: str, make: Callable[[Path], None]) -> Path:
    """The file or folder that `make` writes for this key and compiler."""
    identity = f"{compiler()} {_version(compiler())} {key}".encode(errors="surrogateescape")
    return entry(f"{hashlib.sha256(identity).hexdigest()[:32]}{suffix}", make)
