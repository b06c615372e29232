"""Finds the operators and the self-checking examples of a checkout, and draws from them."""

import os
import random
import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

from npuscope.frontends import cpp
from npuscope.machine.isa import Arch
from npuscope.recipes.folder.files import SOCS, Files, code_of
from npuscope.recipes.folder.pytorch.functions import entry_points
from npuscope.search.conformance import readme
from npuscope.search.conformance.building import program_of
from npuscope.search.conformance.trials import Trial
from npuscope.support.errors import Error, InputError
from npuscope.support.files.text import read_text

_PASSED_OVER = ("experimental", "tests", "test", "third_party", "build", "scripts", "cmake", "tools", "docs")
_CUBE = re.compile(
    r"\b(?:Matmul(?:Impl|Type)?\s*<|REGIST_MATMUL_OBJ|\w*Mmad\w*\s*[<(]|(?:asc_)?m?mad\s*\(|Fixpipe\s*[<(]"
    r"|LoadData\w*\s*[<(]|Conv[23][dD]\w*\s*<|__cube__|__c(?:buf|a|b|c)__|TPosition::(?:[AB][12]|CO1)\b"
    r"|TMATMUL)"
)
_COMMUNICATION = re.compile(r"\b(?:Hccl\s*<|GetHcclContext|HcclOpResParam|\w*shmem_\w+\s*\()")
_NOT_A_KERNEL_LAUNCH = re.compile(r"\b__aicpu__\b|\bRunGraph\s*\(")
"""An example that runs code on the AI CPU, or has the graph engine launch its kernel."""


def draw(
    checkouts: Sequence[str],
    archs: Collection[Arch],
    only: str | None,
    count: int | None,
    seed: int,
    kind: str | None = None,
) -> list[Trial]:
    """All trials whose titles match `only`, or a random `count` of them. `kind` is `vector` or `cube`."""
    try:
        wanted = re.compile(only or "")
    except re.error as error:
        raise InputError(f"--only takes a regular expression, and {only!r} is none: {error}.") from None
    every = [
        trial
        for checkout in checkouts
        for trial in _candidates(checkout, is_alone=len(checkouts) == 1)
        if trial.arch in archs and wanted.search(trial.title)
    ]
    # The closer look is slow, so only those drawn get it.
    order = random.Random(seed).sample(range(len(every)), len(every))
    drawn = islice((index for index in order if _counts(every[index], kind)), count)
    return [every[index] for index in sorted(drawn)]


def _candidates(checkout: str, is_alone: bool) -> Iterator[Trial]:
    root = Path(checkout).expanduser().resolve()
    if not root.is_dir():
        raise InputError(
            f"{checkout} is not a folder. Name a checkout of operators, or one operator's folder."
        )
    for top, inner, files in os.walk(root):
        folder = Path(top)
        name = str(folder.relative_to(root if is_alone and folder != root else root.parent))
        inner[:] = sorted(each for each in inner if each not in _PASSED_OVER and not each.startswith("."))
        if {"op_host", "op_kernel"} <= set(inner) or (
            folder.name == "kernels" and any(each.endswith(".cpp") for each in files)
        ):
            yield from _operators(folder, name)
        elif {"README.md", "CMakeLists.txt"} <= set(files):
            yield from _examples(folder, name)


def _operators(folder: Path, name: str) -> Iterator[Trial]:
    try:
        files = Files.at(folder)
        code = files.defining_code()
        functions = list(entry_points(files)) if not code and files.is_for_pytorch() else []
    except Error:
        # Its run says what is wrong.
        yield Trial(folder, name, Arch.A2)
        return
    operators = functions or list(dict.fromkeys(re.findall(r"^\s*OP_ADD\s*\(\s*(\w+)", code, re.MULTILINE)))
    for arch, socs in SOCS.items():
        if any(f'"{soc}"' in code for soc in socs) or (not code and arch is Arch.A2):
            for operator in operators if len(operators) > 1 else [""]:
                yield Trial(folder, name, arch, operator)


def _examples(folder: Path, name: str) -> Iterator[Trial]:
    text = read_text(folder / "README.md")
    if "cmake" in text:
        for arch in readme.archs_named(text, read_text(folder / "CMakeLists.txt")):
            for variant, script in readme.scripts(text, arch).items():
                yield Trial(folder, name, arch, variant, script)


def _counts(trial: Trial, kind: str | None) -> bool:
    """Whether it is a kernel of this kind, and for an example one that its build file offers on this chip."""
    try:
        own = _kind_of(trial.folder, trial.script is not None, trial.variant)
        if own is None or kind not in (None, own):
            return False
        return trial.script is None or program_of(trial.folder, trial.script.options) is not None
    except Error:
        return True


@lru_cache(maxsize=4096)
def _kind_of(folder: Path, is_example: bool, variant: str) -> str | None:
    """None if it is no kernel for one chip.

    Where a folder has a kernel file for each of its operators, that file decides.
    """
    if is_example:
        texts = [code_of(path) for path in folder.rglob("*") if path.suffix in cpp.SUFFIXES]
        if any(map(_NOT_A_KERNEL_LAUNCH.search, texts)):
            return None
    else:
        texts = Files.at(folder).kernel_code(variant)
    has_kernel = any(("<<<" if is_example else "__global__") in text for text in texts)
    if not has_kernel or any(map(_COMMUNICATION.search, texts)):
        return None
    return "cube" if any(map(_CUBE.search, texts)) else "vector"
