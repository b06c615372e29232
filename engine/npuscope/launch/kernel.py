"""Loading a kernel, and launching it on NumPy arrays."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from npuscope.criteria import Criteria, Tolerance
from npuscope.dtypes import DType
from npuscope.frontends import cpp
from npuscope.frontends import python as compiler
from npuscope.frontends.cpp.launches import MainExecution
from npuscope.frontends.parameters import names_workspace
from npuscope.launch.aliasing import check_writable, merge_equal_views
from npuscope.launch.other_launches import with_other_launches
from npuscope.launch.references import Expectation, Function, GivenReference
from npuscope.launch.tensor_roles import changed_in_place, roles, with_junk
from npuscope.machine.driver import execute
from npuscope.machine.memories import Allocate
from npuscope.recipe import Recipe
from npuscope.record import Reference
from npuscope.run import Run
from npuscope.support.errors import InputError, KernelFault, did_you_mean, shown
from npuscope.support.files.names import legible
from npuscope.support.files.python import read_python
from npuscope.support.limits import Limits, Progress, check_progress, read_limits
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip
from npuscope.timing.timeline import check_l2, check_startup

if TYPE_CHECKING:
    from npuscope.frontends.cpp.source import CppSource


def load(
    path: str | PathLike[str],
    entry: str | None = None,
    include: Iterable[str | PathLike[str]] = (),
    define: Mapping[str, Any] | None = None,
    *,
    auto_sync: bool | None = None,
    cann: Iterable[str | PathLike[str]] | str | PathLike[str] | None = None,
    reference: GivenReference | None = None,
    tolerance: Mapping[str, Any] | None = None,
) -> Kernel:
    """Read a kernel from a Python file, which is parsed and never executed, or from an Ascend C file.

    `entry` names the function to launch, where the file has several. The rest is for Ascend C: folders of
    headers, macros, and whether the device's compiler would add flags and barriers (by default it does).
    `cann` names checkouts of Huawei's asc-devkit and opbase, whose library then takes the place of ours.
    Every launch is compared with `reference`, a NumPy function or its file, within `tolerance`.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(tr("load takes the path of a kernel file, not {kind}.", kind=type(path).__name__))
    if entry is not None and not isinstance(entry, str):
        raise InputError(tr("entry is the name of a function, as a string, not {entry}.", entry=shown(entry)))
    expectation = Expectation.of(reference, tolerance)
    if Path(path).suffix.lower() in cpp.SUFFIXES:
        from npuscope.frontends.cpp.source import CppSource  # It loads the whole C++ front end.

        source = CppSource(path, entry, include, define, auto_sync=auto_sync is None or auto_sync, cann=cann)
        return Kernel(source, expectation)
    if include or define or cann or auto_sync is not None:
        raise InputError(
            tr(
                "include, define, cann and auto_sync are for Ascend C files, and {path} is not one.",
                path=path,
            )
        )
    return Kernel(compiler.parse(read_python(Path(expanduser(path))), legible(str(path)), entry), expectation)


class Kernel:
    """A kernel that is ready to launch. `load` makes one."""

    def __init__(
        self, source: compiler.KernelSource | CppSource, expectation: Expectation | None = None
    ) -> None:
        self.source, self.expectation = source, expectation

    @property
    def name(self) -> str:
        return self.source.name

    def __repr__(self) -> str:
        return f"<Kernel {self._signature}>"

    def launch(
        self,
        /,
        *arguments: Any,
        cores: int = 1,
        chip: Chip | str | PathLike[str] = "910b1",
        l2: str = "cold",
        startup: str = "model",
        strict: bool = False,
        limits: Limits | None = None,
        progress: Progress | None = None,
        **named: Any,
    ) -> Run:
        """Run the kernel on `cores` blocks. Arrays are GM tensors, written in place; numbers are scalars.

        `l2` is "warm" as after a launch on the same tensors, and `startup` "loop" as after a launch of
        the same kernel. `strict` makes errors of what real kernels get away with.
        `progress` is called with the fraction done. If this raises, no array has changed.
        """
        bound = self.by_name(arguments, named)
        arrays = merge_equal_views(_tensors_of(bound))
        bound = {name: arrays.get(name, value) for name, value in bound.items()}
        try:
            run = run_kernel(
                self.source,
                bound,
                cores,
                chip,
                l2=l2,
                startup=startup,
                strict=strict,
                limits=limits,
                progress=progress,
                expectation=self.expectation,
                offered={name: x for name, x in bound.items() if not _tensors_of({name: x})},
            )
        except KernelFault as fault:
            print(fault.run.printed, end="")
            raise
        print(run.printed, end="")
        written = [name for name in run.outputs if name in arrays]
        check_writable(arrays, written)
        for name in written:
            np.copyto(arrays[name], run.outputs[name], casting="equiv")
        return run

    @property
    def _signature(self) -> str:
        return f"{self.name}({', '.join(parameter.name for parameter in self.source.parameters)})"

    def by_name(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments in parameter order. Binding them names what is missing, and fills in defaults."""
        names = [parameter.name for parameter in self.source.parameters]
        if len(arguments) > len(names):
            raise InputError(
                tr(
                    "{signature} takes {count} arguments, not {given}.",
                    signature=self._signature,
                    count=len(names),
                    given=len(arguments),
                )
            )
        given = dict(zip(names, arguments, strict=False))
        for name in named:
            if name in given:
                raise InputError(
                    tr(
                        "{signature} was given {name} twice: by position and by name.",
                        signature=self._signature,
                        name=name,
                    )
                )
            if name not in names:
                hint = did_you_mean(
                    name, [*names, "cores", "chip", "l2", "startup", "strict", "limits", "progress"]
                )
                raise InputError(
                    tr(
                        "{signature} has no parameter {name}.{hint}",
                        signature=self._signature,
                        name=name,
                        hint=hint,
                    )
                )
        given |= named
        return {name: given[name] for name in names if name in given}


def run_kernel(
    source: compiler.KernelSource | CppSource,
    arguments: Mapping[str, Any],
    blocks: int,
    chip: Chip | str | PathLike[str],
    *,
    l2: str = "cold",
    startup: str = "model",
    strict: bool = False,
    limits: Limits | None = None,
    threads: int | None = None,
    allocate: Allocate | None = None,
    progress: Progress | None = None,
    outputs: Sequence[str] | None = None,
    reference: Reference | None = None,
    tolerance: Tolerance | None = None,
    expectation: Expectation | None = None,
    offered: Mapping[str, Any] | None = None,
    criteria: Criteria | None = None,
    junk: Collection[str] = (),
    private: Collection[str] = (),
    tiling: Mapping[str, Any] | None = None,
    knobs: Mapping[str, Any] | None = None,
    origin: Recipe[Run] | None = None,
) -> Run:
    """Execute and schedule a kernel, leaving the arrays among `arguments` as they are.

    `outputs` names parameters, by default those that the kernel writes. `reference` is called on first use
    of `Run.verified`, with `Run.inputs`. An `expectation` takes its place and that of `tolerance`, and its
    function may also ask for what is `offered`. `junk` names the arrays that nobody has filled, and
    `private` the workspaces that are neither input nor output.
    `allocate` gives the memory for a Python kernel's copies of its tensors.
    """
    chip = find_chip(chip)
    limits = read_limits(limits)
    _check_settings(blocks, l2, startup, strict, limits, progress)
    tensors = _tensors_of({each.name: arguments.get(each.name) for each in source.parameters})
    options: dict[str, Any] = {"strict": strict, "threads": threads, "progress": progress}
    bound = None
    if isinstance(source, compiler.KernelSource):
        execution = execute(
            bound := source.bind(arguments, limits),
            tensors,
            int(blocks),
            chip.target,
            limits,
            allocate=allocate,
            mix=bound.mix,
            **options,
        )
    else:
        execution = source.execute(arguments, int(blocks), chip.target, limits, **options)
        # Without arguments, the file's own `main` has made the tensors.
        tensors = tensors if arguments else execution.arrays
    trace = with_junk(execution.trace, tensors, junk)
    if isinstance(execution, MainExecution):
        trace = with_other_launches(trace, execution.others, chip, l2)
    criteria = criteria or Criteria()
    workspaces = {name for name in tensors if names_workspace(name)} - set(outputs or ())
    settings = {**arguments, **(knobs or {})}
    fractions = {name: str(x) for name, x in settings.items() if isinstance(x, float | np.floating)}
    criteria = replace(
        criteria, scratch=criteria.scratch | workspaces, operands={**fractions, **criteria.operands}
    )
    public = {name: array for name, array in tensors.items() if name not in private}
    sorted_out = roles(trace, public, execution.arrays, outputs, criteria.scratch)
    if expectation is not None and execution.fault is None:
        own = expectation.tolerances_for(sorted_out.outputs)
        tolerance = expectation.tolerance
        criteria = replace(criteria, tolerances=own, chooses_tolerance=expectation.chooses_tolerance)
        if (function := expectation.source()) is not None:
            kinds = {name: (x.shape, DType.parse(x.dtype)) for name, x in sorted_out.outputs.items()}
            if outputs is None:
                sorted_out.overwritten.update(changed_in_place(trace, sorted_out, criteria.scratch))
            reference = Function(function, offered or {}, kinds, criteria.scratch, sorted_out.overwritten)
    run = Run(
        name=source.name,
        chip=chip,
        trace=trace,
        l2=l2,
        startup=startup,
        inputs=sorted_out.inputs,
        outputs=sorted_out.outputs,
        overwritten=sorted_out.overwritten,
        criteria=criteria,
        tiling=tiling or execution.tiling or {},
        knobs=knobs or {},
        reference=reference,
        tolerance=tolerance,
        fault=execution.fault,
        beyond_pyasc=bound.beyond_pyasc if bound else (),
        origin=origin and origin.as_origin(sorted_out.inputs),
    )
    return finished_or_raise(run)


def finished_or_raise(run: Run) -> Run:
    """The run, or a KernelFault that holds it if it stopped early."""
    if fault := run.stopped_by:
        error = KernelFault(fault.message, fault.file, fault.line)
        error.run = run
        raise error
    return run


def _check_settings(blocks: Any, l2: Any, startup: Any, strict: Any, limits: Limits, progress: Any) -> None:
    if not isinstance(blocks, Integral) or isinstance(blocks, bool) or not 1 <= int(blocks) <= limits.blocks:
        raise InputError(
            tr(
                "cores must be a whole number from 1 to {most:,}, not {given}.",
                most=limits.blocks,
                given=shown(blocks),
            )
        )
    check_l2(l2)
    check_startup(startup)
    if not isinstance(strict, int | np.bool_):
        raise InputError(tr("strict must be True or False, not {strict}.", strict=shown(strict)))
    check_progress(progress)


def _tensors_of(arguments: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """The arrays of a tensor list are named `x[0]`, `x[1]` and so on."""
    tensors: dict[str, NDArray[Any]] = {}
    for name, value in arguments.items():
        listed = enumerate(value) if isinstance(value, list | tuple) else ()
        named = {name: value} | {f"{name}[{index}]": each for index, each in listed}
        tensors |= {key: each for key, each in named.items() if isinstance(each, np.ndarray)}
    return tensors
