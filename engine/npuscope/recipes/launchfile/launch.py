"""A launch file as a recipe: opening it, and running it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any, Self

from npuscope.formats.shapes import Arrays
from npuscope.launch.kernel import Kernel, run_kernel
from npuscope.launch.references import Expectation
from npuscope.operators import find_operator
from npuscope.operators.description import Kinds
from npuscope.operators.inputs import check_kind
from npuscope.recipe import Knob, Launching, Recipe
from npuscope.recipes.launchfile import arguments, criteria, reference, schema, sources, usage
from npuscope.recipes.launchfile.access import Access, read_text
from npuscope.recipes.launchfile.schema import Document
from npuscope.recipes.launchfile.scope import Scope
from npuscope.run import Run
from npuscope.support.caches import cached_property
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import builtin_chips
from npuscope.timing.profile_file import chip as find_chip
from npuscope.timing.timeline import check_l2, check_startup


def open_launch(path: str | PathLike[str]) -> LaunchFile:
    """Read a launch file of your own. Like a script, it may run code: its reference, and Ascend C."""
    if not isinstance(path, str | PathLike):
        raise InputError(
            tr("open_launch takes the path of a launch file, not {kind}.", kind=type(path).__name__)
        )
    file = Path(expanduser(path))
    if sources.is_kernel(file.name):
        raise InputError(
            tr(
                '{path} is a kernel. Write a launch file for it, with source = "{file}".',
                path=path,
                file=file.name,
            )
        )
    return parse_launch(read_text(file, schema.CHARACTERS), str(path), Access(file.absolute().parent))


def parse_launch(text: str, file: str = "launch.toml", access: Access | None = None) -> LaunchFile:
    """A launch file from its text. It reaches only what `access` allows: by default, nothing."""
    document, access = schema.read_document(text, file), access or Access()
    l2, startup = (
        read_state(document, "l2", "cold", check_l2),
        read_state(document, "startup", "model", check_startup),
    )
    return LaunchFile(
        document=document, access=access, chip=read_chip(document, access), l2=l2, startup=startup
    )


def read_state(document: Document, key: str, default: str, check: Callable[[str], None]) -> str:
    state: str = document.data.get(key, default).strip().lower()
    try:
        check(state)
    except InputError as problem:
        raise document.error((key,), str(problem)) from None
    return state


def read_chip(document: Document, access: Access) -> Chip:
    with document.at("operator"):
        operator = document.data.get("operator")
        name = document.data.get("chip", find_operator(operator).default_chip if operator else "910b1")
    with document.at("chip"):
        if name.lower().endswith(".toml"):
            return find_chip(access.path(name))
        if access.folder is None and name.lower() not in builtin_chips():
            raise InputError(
                tr(
                    "There is no chip {name}. Use one of {names}.",
                    name=name,
                    names=", ".join(builtin_chips()),
                )
            )
        return find_chip(name)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LaunchFile(Recipe[Run]):
    """Its parameters are its knobs. The files that it names are read each time that it runs."""

    document: Document
    access: Access
    given: Arrays = field(default_factory=dict)
    """In place of the contents that the file gives these tensors."""

    def __repr__(self) -> str:
        return f"<LaunchFile {self.document.file} on {self.chip.name}>"

    @property
    def name(self) -> str:
        return self.document.file

    def scope(self) -> Scope:
        return Scope(self.document, self.access, self.chip, self.settings)

    def kernel(self) -> Kernel:
        return sources.load_kernel(self.scope())

    def knobs(self) -> tuple[Knob, ...]:
        knobs = replace(self, settings={}).scope().knobs()
        return tuple(x for x in knobs if x.name in self.document.table("parameters") or not self.runs_main)

    @cached_property
    def runs_main(self) -> bool:
        """Whether the source's own `main` makes the launch, since the file gives no argument."""
        data = self.document.data
        if any(map(data.get, ("tensors", "scalars", "operator"))):
            return False
        return sources.is_cpp(data.get("source", "")) and getattr(self.kernel().source, "has_main", False)

    def size_knobs(self) -> tuple[str, ...]:
        scope, followed = self.scope(), set[schema.Key]()
        outputs = arguments.output_names(scope)
        inputs = [name for name in scope.present_tensors if name not in outputs]
        for name in inputs or scope.present_tensors:
            # Working a shape out records what it rests on.
            scope.shape(name)
            followed |= scope.uses["tensors", name, "shape"]
        free = [knob.name for knob in self.knobs() if knob.kind == "int" and knob.default is not None]
        return tuple(name for name in free if ("parameters", name) in followed and name != "cores")

    def value_of(self, knob: Knob, given: Any) -> Any:
        """A parameter may be given as arithmetic."""
        is_parameter = knob.name in self.document.table("parameters")
        return self.scope().parameter(knob.name) if is_parameter else knob.parse(given)

    def unused_knobs(self) -> tuple[str, ...]:
        return usage.unused_parameters(self.scope())

    def input_names(self) -> tuple[str, ...]:
        scope = self.scope()
        own = [name for name in scope.present_tensors if "same_as" not in scope.tensor(name)]
        filled = [name for name in own if not arguments.starts_as_junk(scope, name)]
        return tuple(sorted(filled, key=arguments.output_names(scope).__contains__))

    def planned_outputs(self, given: Arrays, limits: Limits) -> Kinds | None:
        scope = self.scope()
        check_requirements(scope)
        for name, array in given.items():
            check_kind(self.name, name, scope.kind(name), array)
        return {name: scope.kind(name) for name in arguments.output_names(scope)} or None

    def fed(self, given: Arrays, limits: Limits) -> Self:
        return replace(self, given={**self.given, **given})

    def _run(self, how: Launching) -> Run:
        scope, limits = self.scope(), how["limits"]
        check_requirements(scope)
        parameters = {name: scope.parameter(name) for name in scope.parameters}
        source = sources.load_kernel(scope).source
        arguments.check_names(scope, source.parameters)
        if self.runs_main and "cores" in self.document.data:
            reason = tr(
                "The source's main says how many blocks to launch. Leave out cores, or give the tensors."
            )
            raise self.document.error(("cores",), reason)
        scalars, cores = {} if self.runs_main else arguments.scalars(scope, source.parameters), scope.cores()
        taken = {each.name for each in source.parameters}
        arrays = {
            name: array
            for name, array in arguments.arrays(scope, limits, self.given).items()
            if name in taken
        }
        outputs = [name for name in arguments.output_names(scope) if name in taken]
        # The reference is given the inputs when it is called. Those that are null pointers stay None.
        offered = parameters | scalars | {name: None for name in arrays if name not in outputs}
        derived = {name: value for name, value in parameters.items() if scope.is_derived(name)}
        free = {name: value for name, value in parameters.items() if name not in derived}
        job, plan = scope.host() if scope.operator else (None, None)
        tolerance, held_to = criteria.read(scope, outputs, arrays)
        judged_by: dict[str, Any] = {"tolerance": tolerance}
        if self.runs_main:
            given = Expectation(
                reference.script_of(scope), tolerance, held_to.tolerances, chooses_tolerance=False
            )
            judged_by |= {"expectation": given, "offered": parameters}
        else:
            judged_by["reference"] = reference.reference_of(scope, outputs, offered, limits)
        return run_kernel(
            source,
            scalars | arrays,
            cores,
            **how,
            outputs=outputs or None,
            **judged_by,
            criteria=held_to,
            junk=[name for name in scope.present_tensors if arguments.starts_as_junk(scope, name)],
            origin=self,
            tiling=(plan.tiling if plan else {}) | derived,
            knobs=free if self.runs_main else {"cores": cores, **(job.knobs if job else {}), **free},
        )


def check_requirements(scope: Scope) -> None:
    for condition in scope.document.data.get("require", []):
        with scope.document.at("require"):
            if not scope.value(condition):
                raise InputError(tr("These settings do not meet {condition}.", condition=condition))
