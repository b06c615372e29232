"""An operator folder as a recipe: its definition gives the knobs, and its tiling gives the launch."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from npuscope.criteria import Criteria
from npuscope.formats.shapes import Arrays
from npuscope.launch.kernel import run_kernel
from npuscope.launch.references import Expectation, Script
from npuscope.operators.description import reported_ub_bytes
from npuscope.recipe import Knob, Launching, Recipe
from npuscope.recipes.folder import given, knobs
from npuscope.recipes.folder.build import host_program
from npuscope.recipes.folder.cases.collecting import has_cases
from npuscope.recipes.folder.definition import Definition, read_definition
from npuscope.recipes.folder.files import Files
from npuscope.recipes.folder.golden import Asset, is_golden
from npuscope.recipes.folder.host import Host, Node
from npuscope.recipes.folder.kernel import FolderKernel, shape_report
from npuscope.recipes.folder.notices import notices
from npuscope.recipes.folder.operands import Data, Operands
from npuscope.recipes.folder.options import auto_sync
from npuscope.recipes.folder.settling import Settled, Settling
from npuscope.run import Run
from npuscope.support.caches import cached_property
from npuscope.support.errors import KernelFault
from npuscope.support.limits import Limits


def with_data(folder: OperatorFolder, data: Any) -> OperatorFolder:
    arrays, settings = given.read_data(folder.definition, data)
    return replace(folder, data={**folder.data, **arrays}, settings={**folder.settings, **settings})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OperatorFolder(Recipe[Run]):
    """`open_folder` makes one. Every run reads the folder's files as they are then."""

    files: Files
    operator: str | None = None
    define: Mapping[str, str] = field(default_factory=dict)
    data: Data = field(default_factory=dict)
    seed: int = 0
    expectation: Expectation = field(default_factory=Expectation)
    _settling: ClassVar = Settling

    def __repr__(self) -> str:
        return f"<OperatorFolder {self.files.shown} on {self.chip.name}>"

    @property
    def name(self) -> str:
        return self.definition.type

    @cached_property
    def definition(self) -> Definition:
        return self._read_definition(self._host(Limits()))

    @property
    def has_cases(self) -> bool:
        return has_cases(self.files.root, self.definition)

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

    def input_names(self) -> tuple[str, ...]:
        return tuple(port.name for port in self.definition.inputs)

    def fed(self, given: Arrays, limits: Limits) -> Self:
        return replace(self, data=with_data(self, given).data)

    def settled(self, limits: Limits) -> Settled:
        """All that the host code decides. The case does not depend on what the platform is said to have."""
        host = self._host(limits)
        definition = self._read_definition(host)
        values = self._values(definition)
        told = replace(host, cores=values["cores"], ub_bytes=values["ub_budget"])
        usual = replace(host, ub_bytes=reported_ub_bytes(self.chip))
        given = frozenset(name for name in self.settings if values.get(name) is not None)
        settling = self._settling(told, definition, values, given, self.data, self.seed)
        if told == usual or not self.has_cases:
            return settling.settle()
        return settling.launch(replace(settling, host=usual).settle().case)

    def _run(self, how: Launching) -> Run:
        limits = how["limits"]
        settled = self.settled(limits)
        node, tiling, definition = settled.node, settled.tiling, settled.node.definition
        values, attributes = self._values(definition), dict(node.attributes)
        told = {"cores": values["cores"], "ub_budget": values["ub_budget"]}
        attribute_knobs = {knobs.attribute_knob_name(name): value for name, value in attributes.items()}
        arrays = settled.operands.stored(node, limits)
        kernel = FolderKernel(self.files, self.chip.arch, node, tiling, self.define, values["auto_sync"])
        try:
            run = run_kernel(
                kernel,
                kernel.arguments(arrays, tiling),
                tiling["blocks"],
                **how,
                origin=self,
                # Without a declared output, the operator works in place.
                outputs=kernel.outputs(arrays) or None,
                junk=kernel.junk(arrays),
                expectation=self._expectation(node),
                offered={port.name: None for port in definition.inputs if not port.is_list} | attributes,
                criteria=Criteria(
                    scratch=frozenset(shape_report(definition)),
                    operands={name: str(value) for name, value in attribute_knobs.items()},
                ),
                knobs=told | attribute_knobs | ({"case": settled.source} if settled.case else {}),
            )
        except KernelFault as fault:
            fault.run = _as_defined(fault.run, definition, tiling)
            raise
        return _as_defined(run, definition, tiling)

    def _expectation(self, node: Node) -> Expectation:
        script = self.expectation.source()
        if not isinstance(script, Script) or not is_golden(script):
            return self.expectation
        return replace(self.expectation, reference=Asset(script, node, self.chip.arch))

    def _host(self, limits: Limits) -> Host:
        program = host_program(self.files, self.chip.arch, self.define)
        return Host(self.files, program, self.chip, self.chip.cores, self.chip.ub_bytes, limits)

    def _read_definition(self, host: Host) -> Definition:
        return read_definition(host.ask("definition"), self.chip.arch, self.files.shown, self.operator)

    def _knobs(self, definition: Definition) -> tuple[Knob, ...]:
        every = (
            *knobs.general_knobs(definition, self.chip, auto_sync(self.files, definition.type, self.chip)),
            *map(knobs.attribute_knob, definition.attributes),
            *(knob for port in definition.ports.values() for knob in knobs.port_knobs(port)),
        )
        return tuple(replace(knob, is_tunable=knob.name in ("cores", "ub_budget")) for knob in every)

    def _values(self, definition: Definition) -> dict[str, Any]:
        return {knob.name: knob.parse(self.settings.get(knob.name)) for knob in self._knobs(definition)}


def _as_defined(run: Run, definition: Definition, tiling: Mapping[str, Any]) -> Run:
    """The tiling's struct is followed by what else it decided. A tensor changed in place has one name."""
    launch = {
        "tiling_key": tiling["key"],
        "block_dim": tiling["blocks"],
        "workspace_bytes": sum(tiling["workspaces"]),
    }
    launch |= {name: tiling[name] for name in ("local_memory_bytes", "schedule_mode") if tiling[name]}
    aliases = {f"{port.name}_ref" for port in definition.outputs} - definition.ports.keys()
    return replace(
        run,
        trace=replace(run.trace, findings=(*run.trace.findings, *notices(run, definition, tiling))),
        tiling={**run.tiling, **{name: value for name, value in launch.items() if name not in run.tiling}},
        inputs={name: array for name, array in run.inputs.items() if name.split("[")[0] not in aliases},
    )
