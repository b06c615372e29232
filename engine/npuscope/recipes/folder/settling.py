"""Fills in what the user has not given, from the first of the operator's cases that its host code takes."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.formats.shapes import Shape
from npuscope.launch.references import Script
from npuscope.operators.inputs import read_shape
from npuscope.recipes.folder import combinations, skipping
from npuscope.recipes.folder.cases import resizing
from npuscope.recipes.folder.cases.case import Case, Origin
from npuscope.recipes.folder.cases.collecting import cases_of
from npuscope.recipes.folder.cases.values import with_valid_values
from npuscope.recipes.folder.definition import Definition, Port
from npuscope.recipes.folder.files import rank_of
from npuscope.recipes.folder.golden import INPUT, Asset
from npuscope.recipes.folder.host import Host, HostBroke, Node
from npuscope.recipes.folder.knobs import NO_CASE, attribute_knob_name
from npuscope.recipes.folder.operands import Data, Operands
from npuscope.support.errors import InputError
from npuscope.support.files.python import read_python
from npuscope.support.translation import tr

_TRIES = 10
"""Of each origin's cases as they are, and as many resized."""
_RESIZED = " (resized)"
_PER_TENSOR = ("shape", "values", "count")


@dataclass(frozen=True)
class Settled:
    operands: Operands
    node: Node
    tiling: Mapping[str, Any]
    case: Case | None

    @property
    def source(self) -> str | None:
        """As the knob `case` takes it."""
        return self.case.place + (_RESIZED if self.case.is_resized else "") if self.case else None


@dataclass(frozen=True)
class Settling:
    """`values` are all the parsed knobs, and `given` names those that the user has set."""

    host: Host
    definition: Definition
    values: Mapping[str, Any]
    given: frozenset[str]
    data: Data
    seed: int

    @cached_property
    def _read(self) -> Callable[[Origin], list[Case]]:
        return cache(lambda origin: cases_of(self.host.files.root, origin, self.definition))

    def settle(self) -> Settled:
        """The first refusal is the one reported, as that launch was the likeliest."""
        refusals = []
        for case in self._candidates():
            try:
                return self.launch(case)
            except InputError as error:
                origin = tr("The rest came from {place}.", place=case.place) if case else ""
                refusals.append(InputError(f"{error}\n{origin}") if case else error)
                if isinstance(error, HostBroke):
                    break
        raise refusals[0]

    def launch(self, case: Case | None) -> Settled:
        values = self._values_with(case)
        attributes = attribute_values(self.definition, values)
        operands = Operands(self.definition, values, self.data, self.seed)
        if case and (made := self._made_inputs(operands, attributes)):
            values |= {f"{name}.{what}": None for name in made for what in _PER_TENSOR}
            operands = Operands(self.definition, values, {**self.data, **made}, self.seed)
        node = operands.node(self.host, attributes)
        operands.check_size(node, self.host.limits)
        # A case that leaves its outputs blank has not asked for an empty launch.
        is_skipped = skipping.is_skipped(node) and not (
            case and skipping.has_elements(node, self.definition.inputs)
        )
        return Settled(operands, node, skipping.TILING if is_skipped else self.host.tile(node), case)

    def _values_with(self, case: Case | None) -> dict[str, Any]:
        if case is None:
            return dict(self.values)
        case = with_valid_values(case, partial(self._read, Origin.EXAMPLE), self.definition, self.seed)
        return {**self.values, **self._settings(case)}

    def _candidates(self) -> Iterator[Case | None]:
        """None stands for the plain defaults. Files are read only as far as needed."""
        wanted = self.values["case"]
        if wanted == NO_CASE:
            yield None
            return
        cases = cache(lambda origin: self._cases(origin, wanted))
        if wanted and not any(map(cases, Origin)):
            raise InputError(
                tr("{operator} has no case at {place}.", operator=self.definition.type, place=wanted)
            )
        if (anchor := self._anchor()) is None:
            yield from self._at_a_good_size(cases)
        else:
            if not wanted and self._needs_no_case(next(filter(None, map(cases, Origin)), [])):
                yield None
            for origin in Origin:
                yield from self._at_the_users_size(cases(origin), *anchor)
        yield next(filter(None, map(cases, Origin)))[0] if wanted else None

    def _cases(self, origin: Origin, wanted: str | None) -> list[Case]:
        """The best first: those that agree with what was given, and then those of a good size."""
        every = self._read(origin)
        place = (wanted or "").removesuffix(_RESIZED)
        named = (x for x in every if place in (x.place, x.place.rpartition(":")[0], ""))
        return sorted(named, key=lambda case: (self._unlikeness(case), resizing.misfit(case)))

    def _unlikeness(self, case: Case) -> tuple[int, bool, bool]:
        named = {attribute_knob_name(name): value for name, value in case.attributes.items()}
        differing = sum(name in self.given and self.values[name] != each for name, each in named.items())
        is_whole = len(self._dtypes(case)) == sum(x[0].dtype is not None for x in case.tensors.values())
        # A tiling's test for another chip may have shapes that only that chip's kernel takes.
        is_foreign = case.origin is Origin.TILING_TEST and rank_of(case.place, self.host.chip.arch) == 2
        return differing, not is_whole, is_foreign

    def _at_a_good_size(self, cases: Callable[[Origin], list[Case]]) -> Iterator[Case]:
        def rank(case: Case) -> tuple[int, bool, bool]:
            differing, _, is_foreign = self._unlikeness(case)
            return differing, is_foreign, resizing.has_many_rows(case)

        for origin in Origin:
            fitting = [case for case in cases(origin) if resizing.misfit(case) < 1]
            others = (case for case in cases(origin) if resizing.misfit(case) >= 1)
            rescaled = (each for case in others for each in resizing.rescaled(case, self.definition))
            resized = islice((each for each in rescaled if resizing.misfit(each) < 1), 2 * _TRIES)
            first = sorted(fitting, key=rank)[:_TRIES]
            yield from sorted([*first, *resized], key=rank)
        for origin in Origin:
            yield from [case for case in cases(origin) if case.size and resizing.misfit(case) >= 1][:_TRIES]

    def _at_the_users_size(self, cases: list[Case], name: str, shape: Shape) -> Iterator[Case]:
        having = [case for case in cases if name in case.tensors and case.size]
        for case in sorted(having, key=lambda case: len(case.tensors[name][0].shape) != len(shape))[:_TRIES]:
            yield resizing.following(case, self.definition, case.tensors[name][0].shape, shape)

    def _main_inputs(self) -> list[Port]:
        return [port for port in self.definition.inputs if not (port.is_small or port.is_optional)]

    def _own_shape(self, port: Port) -> Shape | None:
        shapes = [each.shape for each in self.data.get(port.name, ())] or self.values[f"{port.name}.shape"]
        return shapes[0] if shapes else None

    def _is_given(self, port: Port) -> bool:
        return port.name in self.data or any(
            f"{port.name}.{what}" in self.given for what in ("shape", "values")
        )

    def _anchor(self) -> tuple[str, Shape] | None:
        """The input whose shape the user has given, and which the others are to follow."""
        size = self.values["size"]
        common = self.values["shape"] if size is None else read_shape(size)
        for port in self._main_inputs():
            if (shape := common if (own := self._own_shape(port)) is None else own) is not None:
                return port.name, shape
        return None

    def _needs_no_case(self, cases: list[Case]) -> bool:
        """Whether the inputs that are left can all take the common shape, as in an elementwise operator."""
        left = [port for port in self._main_inputs() if not self._is_given(port)]
        names = [port.name for port in (*self._main_inputs()[:1], *left)]
        alike = [len({x.shape for name in names for x in case.tensors[name]}) <= 1 for case in cases]
        return 3 * sum(alike) >= len(alike)

    def _dtypes(self, case: Case) -> dict[str, DType]:
        """As many of the case's as the definition takes beside the user's: all, the inputs', or the first."""
        ports, lead = self.definition.ports, self.definition.lead.name
        stated = {name: self.values[f"{name}.dtype"] for name in ports}
        stated[lead] = stated[lead] or self.values["dtype"]
        stated |= {name: arrays[0].dtype for name, arrays in self.data.items()}
        users = {name: DType.parse(dtype) for name, dtype in stated.items() if dtype is not None}
        own = {name: x[0].dtype for name, x in case.tensors.items() if x[0].dtype is not None}
        present = [
            x
            for x in ports.values()
            if x.is_output or not x.is_optional or x.name in {**case.tensors, **users}
        ]
        inputs = {name: dtype for name, dtype in own.items() if not ports[name].is_output}
        for kept in (own, inputs, {name: dtype for name, dtype in own.items() if name == lead}):
            if combinations.plainest(self.definition, present, kept | users):
                return {name: dtype for name, dtype in kept.items() if users.get(name, dtype) == dtype}
        return {}

    def _settings(self, case: Case) -> dict[str, Any]:
        """The case as knobs, but for those that the user has set."""
        settings: dict[str, Any] = {
            attribute_knob_name(name): value for name, value in case.attributes.items()
        }
        settings |= {f"{name}.dtype": str(dtype) for name, dtype in self._dtypes(case).items()}
        for name, tensors in case.tensors.items():
            port, first, shapes = self.definition.ports[name], tensors[0], [each.shape for each in tensors]
            settings |= {f"{name}.format": first.format, f"{name}.bounds": first.bounds}
            if port.is_output:
                # Unit tests leave blank what the tiling does not look at.
                settings[f"{name}.usual"] = (
                    shapes if all(shapes) or case.origin is Origin.SYSTEM_TEST else None
                )
            elif not self._is_given(port):
                settings[f"{name}.shape"] = shapes[:1] if f"{name}.count" in self.given else shapes
                settings[f"{name}.values"] = None if port.is_list else first.values
            if port.is_list and (port.is_output or not self._is_given(port)):
                settings[f"{name}.count"] = len(shapes)
        return {name: value for name, value in settings.items() if name not in self.given}

    def _made_inputs(self, operands: Operands, attributes: Mapping[str, Any]) -> Data:
        """What the tests' own function makes of the seeded inputs, such as indices that are in order."""
        path = self.host.files.root / INPUT
        if not path.is_file():
            return {}
        ports = self.definition.inputs
        node = operands.inputs(attributes, self.host.limits)
        seeded = operands.arrays(node, self.host.limits)
        inputs = [seeded[x.name] if x.is_list else next(iter(seeded[x.name]), None) for x in ports]
        states = random.getstate(), np.random.get_state()
        random.seed(self.seed)
        np.random.seed(self.seed % (1 << 32))
        made = {}
        # It may need PyTorch, or another shape. The seeded inputs then serve.
        with suppress(Exception, SystemExit):
            results = Asset(Script(read_python(path), str(path)), node, self.host.chip.arch).call(
                "input", inputs
            )
            made = {
                port.name: [
                    np.ascontiguousarray(new, old.dtype).reshape(old.shape)
                    for old, new in zip(seeded[port.name], result if port.is_list else [result], strict=True)
                ]
                for port, result in zip(ports, results, strict=False)
                if seeded[port.name] and not self._is_given(port)
            }
        random.setstate(states[0])
        np.random.set_state(states[1])
        return made


def attribute_values(definition: Definition, values: Mapping[str, Any]) -> dict[str, Any]:
    attributes = {}
    for attribute in definition.attributes:
        value = values[attribute_knob_name(attribute.name)]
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
