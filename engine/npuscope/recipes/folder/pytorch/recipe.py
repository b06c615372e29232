"""A PyTorch operator as a recipe: its function's parameters are knobs, and its first launch is the run."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from npuscope.criteria import Criteria
from npuscope.frontends.cpp.launches import Launch
from npuscope.frontends.parameters import JUNK_BYTE
from npuscope.launch.kernel import run_kernel
from npuscope.launch.other_launches import with_other_launches
from npuscope.machine.driver import Execution
from npuscope.recipe import Launching
from npuscope.recipes.folder.build import host_program
from npuscope.recipes.folder.cases.case import Case
from npuscope.recipes.folder.definition import Definition, chosen_operator
from npuscope.recipes.folder.functions import Function
from npuscope.recipes.folder.host import Host
from npuscope.recipes.folder.operands import Operands
from npuscope.recipes.folder.pytorch.adapter import adapter_source
from npuscope.recipes.folder.pytorch.functions import definition_of, entry_points
from npuscope.recipes.folder.pytorch.launching import check_accepted, launches
from npuscope.recipes.folder.recipe import OperatorFolder
from npuscope.recipes.folder.settling import Settled, Settling, attribute_values
from npuscope.run import Run
from npuscope.support.caches import cached_property
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

_INCLUDE = Path(__file__).with_name("include")
_HOLDS_INDICES = re.compile(
    r"ind(ex|ices)|idx|_?lens?$|lengths|_loc$|offsets?$|positions|_ids?$", re.IGNORECASE
)


class _TorchSettling(Settling):
    def launch(self, case: Case | None) -> Settled:
        """A parameter has no dtype, so the default is float16, or int64 by its name."""
        values, limits = self._values_with(case), self.host.limits
        for port in self.definition.inputs:
            key = f"{port.name}.dtype"
            is_open = port.name not in self.data and values[key] is None
            is_there = not port.is_optional or any(values[f"{port.name}.{x}"] for x in ("shape", "values"))
            if is_open and is_there and _HOLDS_INDICES.search(port.name):
                values[key] = "int64"
            elif is_open and is_there:
                values[key] = values["dtype"] or "float16"
        operands = Operands(self.definition, values | {"dtype": None}, self.data, self.seed)
        node = operands.inputs(attribute_values(self.definition, values), limits)
        arrays = operands.arrays(node, limits)
        filled = {
            name: [replace(x, values=arrays[name][0]) for x in own] for name, own in node.operands.items()
        }
        node = replace(node, operands=filled)
        check_accepted(self.host, node)
        return Settled(operands, node, {}, case)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TorchFolder(OperatorFolder):
    _settling: ClassVar = _TorchSettling

    @cached_property
    def definition(self) -> Definition:
        return definition_of(self._function())

    def _run(self, how: Launching) -> Run:
        settled, values = self.settled(how["limits"]), self._values(self.definition)
        node = settled.node
        host = replace(self._host(how["limits"]), cores=values["cores"], ub_bytes=values["ub_budget"])
        knobs: dict[str, Any] = {"cores": host.cores, "ub_budget": host.ub_bytes, **node.attributes}
        knobs |= {"case": settled.source} if settled.case else {}
        runs: list[Run] = []
        for launch in launches(host, node, self.define, values["auto_sync"]):
            # The run keeps its inputs, and the function's memory is about to change.
            copies = {id(x): x.copy() for x in launch.arguments.values() if isinstance(x, np.ndarray)}
            run = run_kernel(
                launch.kernel,
                {name: copies.get(id(x), x) for name, x in launch.arguments.items()},
                launch.blocks,
                **how,
                origin=self,
                junk=launch.junk,
                expectation=None if runs else self.expectation,
                offered=node.attributes,
                criteria=Criteria(operands={name: str(value) for name, value in node.attributes.items()}),
                knobs=knobs,
            )
            for name, array in run.outputs.items():
                launch.arguments[name][...] = array
            runs.append(replace(run, tiling={**run.tiling, "block_dim": launch.blocks}))
        if not runs:
            raise InputError(tr("{operator} launches no kernel for {node}.", operator=self.name, node=node))
        others = [
            Launch(number, x.name, Execution(x.trace, {}, None)) for number, x in enumerate(runs[1:], 2)
        ]
        return replace(runs[0], trace=with_other_launches(runs[0].trace, others, how["chip"], how["l2"]))

    def _read_definition(self, host: Host) -> Definition:
        return definition_of(self._function())

    def _function(self) -> Function:
        if not (functions := entry_points(self.files)):
            raise InputError(
                tr(
                    "{folder} has no function that takes only tensors, numbers and lists of integers.",
                    folder=self.files.shown,
                )
            )
        return chosen_operator(functions, self.files.shown, self.operator)

    def _host(self, limits: Limits) -> Host:
        files = replace(self.files, include=(*self.files.include, _INCLUDE))
        function = self._function()
        define = {"NPUSCOPE_JUNK_BYTE": str(JUNK_BYTE), **self.define}
        program = host_program(files, self.chip.arch, define, [adapter_source(files, function)])
        return Host(self.files, program, self.chip, self.chip.cores, self.chip.ub_bytes, limits)
