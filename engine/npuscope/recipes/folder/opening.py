"""Opens an operator folder, of either kind."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from os import PathLike, fspath
from os.path import isdir
from typing import Any

from npuscope.frontends.cpp.cann.checkouts import find_cann
from npuscope.frontends.cpp.preprocessing import checked_folders, checked_macros
from npuscope.launch.references import Expectation, GivenReference
from npuscope.operators.description import DEFAULT_CHIPS
from npuscope.recipes.folder import given
from npuscope.recipes.folder.files import Files
from npuscope.recipes.folder.pytorch.recipe import TorchFolder
from npuscope.recipes.folder.recipe import OperatorFolder, with_data
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip
from npuscope.timing.timeline import check_l2, check_startup


def open_folder(
    path: str | PathLike[str],
    data: Any = None,
    *,
    shape: Any = None,
    dtype: Any = None,
    attrs: Mapping[str, Any] | None = None,
    seed: int = 0,
    chip: Chip | str | PathLike[str] | None = None,
    l2: str = "cold",
    startup: str = "model",
    include: Iterable[str | PathLike[str]] = (),
    define: Mapping[str, Any] | None = None,
    cann: Any = None,
    reference: GivenReference | None = None,
    tolerance: Mapping[str, Any] | None = None,
) -> OperatorFolder:
    """Compile the host code of a folder with `op_host/` and `op_kernel/`. `run()` tiles and launches.

    `data` holds arrays for some inputs, by name or in order; the others are seeded. `shape` and `dtype`
    are one for all inputs, or dicts by tensor. A folder of several operators is named as `FOLDER:Operator`.
    What is not given comes from the folder's own tests or examples. `cann` is as in `load`.
    `reference` is a NumPy function or its file, and `tolerance` says how near to it the outputs must be.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(tr("open_folder takes the path of a folder, not {kind}.", kind=type(path).__name__))
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(tr("The seed must be a whole number from 0 up, not {seed!r}.", seed=seed))
    check_l2(l2)
    check_startup(startup)
    path, operator = _split_operator(fspath(path))
    files = Files.at(path, checked_folders(include), find_cann(cann))
    folder = (TorchFolder if files.is_for_pytorch() else OperatorFolder)(
        files=files,
        operator=operator,
        define=checked_macros(define),
        seed=int(seed),
        expectation=Expectation.of(reference, tolerance),
        chip=find_chip(DEFAULT_CHIPS[files.default_arch()] if chip is None else chip),
        l2=l2,
        startup=startup,
    )
    settings = {
        **given.tensor_settings(folder.definition, "shape", shape),
        **given.tensor_settings(folder.definition, "dtype", dtype),
        **given.attribute_settings(folder.definition, attrs),
    }
    return with_data(folder, data).changed(settings)


def _split_operator(text: str) -> tuple[str, str | None]:
    named = None if isdir(text) else re.fullmatch(r"(.+):(\w+)", text)
    return (named[1], named[2]) if named else (text, None)
