"""An operator folder as a recipe: its definition gives the knobs, and its tiling gives the launch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from os import PathLike, fspath
from os.path import isdir
from typing import Any, Self

from npuscope.criteria import Criteria
from npuscope.frontends.cpp.preprocessing import checked_folders, checked_macros
from npuscope.launch.kernel import run_kernel
from npuscope.launch.references import Expectation, GivenReference
from npuscope.operators.description import DEFAULT_CHIPS
from npuscope.recipe import Knob, Launching, Recipe
from npuscope.recipes.folder import given, knobs
from npuscope.recipes.folder.build import host_program
from npuscope.recipes.folder.definition import Definition, read_definition
from npuscope.recipes.folder.files import Files
from npuscope.recipes.folder.host import Host
from npuscope.recipes.folder.kernel import FolderKernel, shape_report
from npuscope.recipes.folder.notices import notices
from npuscope.recipes.folder.operands import Data, Operands
from npuscope.run import Run
from npuscope.support.caches import cached_property
from npuscope.support.errors import InputError, KernelFault
from npuscope.support.limits import Limits
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip
from npuscope.timing.timeline import check_l2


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
    include: Iterable[str | PathLike[str]] = (),
    define: Mapping[str, Any] | None = None,
    reference: GivenReference | None = None,
    tolerance: Mapping[str, Any] | None = None,
) -> OperatorFolder:
    """Compile the host code of a folder with `op_host/` and `op_kernel/`. `run()` tiles and launches.

    `data` holds arrays for some inputs, by name or in order; the others are seeded. `shape` and `dtype`
    are one for all inputs, or dicts by tensor. A folder of several operators is named as `FOLDER:Operator`.
    `reference` is a NumPy function or its file, and `tolerance` says how near to it the outputs must be.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(tr("open_folder takes the path of a folder, not {kind}.", kind=type(path).__name__))
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(tr("The seed must be a whole number from 0 up, not {seed!r}.", seed=seed))
    check_l2(l2)
    path, operator = _split_operator(fspath(path))
    files = Files.at(path, checked_folders(include))
    folder = OperatorFolder(
        files=files,
        operator=operator,
        define=checked_macros(define),
        seed=int(seed),
        expectation=Expectation.of(reference, tolerance),
        chip=find_chip(DEFAULT_CHIPS[files.default_arch()] if chip is None else chip),
        l2=l2,
    )
    settings = {
        **given.tensor_settings(folder.definition, "shape", shape),
        **given.tensor_settings(folder.definition, "dtype", dtype),
        **given.attribute_settings(folder.definition, attrs),
    }
    return with_data(folder, data).changed(settings)


def with_data(folder: OperatorFolder, data: Any) -> OperatorFolder:
    arrays, settings = given.read_data(folder.definition, data)
    return replace(folder, data={**folder.data, **arrays}, settings={**folder.settings, **settings})


def _split_operator(text: str) -> tuple[str, str | None]:
    named = None if isdir(text) else re.fullmatch(r"(.+):(\w+)", text)
    return (named[1], named[2]) if named else (text, None)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OperatorFolder(Recipe[Run]):
    """`open_folder` makes one. Every run reads the folder's files as they are then."""

    files: Files
    operator: str | None = None
    define: Mapping[str, str] = field(default_factory=dict)
    data: Data = field(default_factory=dict)
    seed: int = 0
    expectation: Expectation = field(default_factory=Expectation)

    def __repr__(self) -> str:
        return f"<OperatorFolder {self.files.shown} on {self.chip.name}>"

    @property
    def name(self) -> str:
        return self.definition.type

    @cached_property
    def definition(self) -> Definition:
        return self._read_definition(self._host(Limits()))

    def changed(self, knobs: Mapping[str, Any] | None = None, **others: Any) -> Self:
        """`size` and `shape` say the same thing, so the one that is set last holds."""
        if isinstance(knobs, Mapping) and knobs.get("shape") is not None:
            knobs = {"size": None, **knobs}
        return super().changed(knobs, **others)

    def knobs(self) -> tuple[Knob, ...]:
        return self._knobs(self.definition)

    def size_knobs(self) -> tuple[str, ...]:
        operands = Operands(self.definition, self._values(self.definition), self.data, self.seed)
        return ("size",) if any(map(operands.follows_shape, self.definition.inputs)) else ()

    def _run(self, how: Launching) -> Run:
        limits = how["limits"]
        host = self._host(limits)
        definition = self._read_definition(host)
        values = self._values(definition)
        attributes = _attributes(definition, values)
        told = {"cores": values["cores"], "ub_budget": values["ub_budget"]}
        attribute_knobs = {knobs.attribute_knob_name(name): value for name, value in attributes.items()}
        host = replace(host, cores=told["cores"], ub_bytes=told["ub_budget"])
        operands = Operands(definition, values, self.data, self.seed)
        node = operands.node(host, attributes)
        arrays = operands.arrays(node, limits)
        tiling = host.ask("tiling", node)
        if not 1 <= tiling["blocks"] <= limits.blocks:
            raise InputError(
                tr(
                    "The tiling of {operator} asks for {blocks:,} blocks, and a launch takes 1 to "
                    "{most:,}. It was given {node}.",
                    operator=definition.type,
                    blocks=tiling["blocks"],
                    most=limits.blocks,
                    node=node,
                )
            )
        kernel = FolderKernel(
            self.files, self.chip.arch, node, tiling["key"], self.define, values["auto_sync"]
        )
        try:
            run = run_kernel(
                kernel,
                kernel.arguments(arrays, tiling),
                tiling["blocks"],
                **how,
                origin=self,
                outputs=kernel.outputs(arrays),
                junk=kernel.junk(arrays),
                expectation=self.expectation,
                offered={port.name: None for port in definition.inputs if not port.is_list} | attributes,
                criteria=Criteria(
                    scratch=frozenset(shape_report(definition)),
                    operands={name: str(value) for name, value in attribute_knobs.items()},
                ),
                knobs=told | attribute_knobs,
            )
        except KernelFault as fault:
            fault.run = _as_defined(fault.run, definition, tiling)
            raise
        return _as_defined(run, definition, tiling)

    def _host(self, limits: Limits) -> Host:
        program = host_program(self.files, self.chip.arch, self.define)
        return Host(self.files, program, self.chip, self.chip.cores, self.chip.ub_bytes, limits)

    def _read_definition(self, host: Host) -> Definition:
        return read_definition(host.ask("definition"), self.chip.arch, self.files.shown, self.operator)

    def _knobs(self, definition: Definition) -> tuple[Knob, ...]:
        every = (
            *knobs.general_knobs(definition, self.chip, self.files.auto_sync(definition.type, self.chip)),
            *map(knobs.attribute_knob, definition.attributes),
            *(knob for port in definition.ports.values() for knob in knobs.port_knobs(port)),
        )
        return tuple(replace(knob, is_tunable=knob.name in ("cores", "ub_budget")) for knob in every)

    def _values(self, definition: Definition) -> dict[str, Any]:
        return {knob.name: knob.parse(self.settings.get(knob.name)) for knob in self._knobs(definition)}


def _attributes(definition: Definition, values: Mapping[str, Any]) -> dict[str, Any]:
    attributes = {}
    for attribute in definition.attributes:
        value = values[knobs.attribute_knob_name(attribute.name)]
        if value is None:
            raise InputError(
                tr(
                    "{operator} needs a value for its attribute {attribute} ({kind}).",
                    operator=definition.type,
                    attribute=attribute.name,
                    kind=attribute.kind,
                )
            )
        if attribute.kind == "int" and not -(1 << 63) <= value < 1 << 63:
            raise InputError(
                tr(
                    "{attribute} must fit in 64 bits, and {value!r:.40} does not.",
                    attribute=attribute.name,
                    value=value,
                )
            )
        attributes[attribute.name] = value
    return attributes


def _as_defined(run: Run, definition: Definition, tiling: Mapping[str, Any]) -> Run:
    """The tiling's struct is followed by what else it decided. A tensor changed in place has one name."""
    launch = {
        "tiling_key": tiling["key"],
        "block_dim": tiling["blocks"],
        "workspace_bytes": sum(tiling["workspaces"]),
    }
    aliases = {f"{port.name}_ref" for port in definition.outputs} - definition.ports.keys()
    return replace(
        run,
        trace=replace(run.trace, findings=(*run.trace.findings, *notices(run, definition, tiling))),
        tiling={**run.tiling, **{name: value for name, value in launch.items() if name not in run.tiling}},
        inputs={name: array for name, array in run.inputs.items() if name.split("[")[0] not in aliases},
    )
