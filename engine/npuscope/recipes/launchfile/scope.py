"""What the names of a launch file stand for. Each is worked out on first use, so order does not matter."""

import contextlib
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from npuscope.dtypes import TENSOR_DTYPES, DType
from npuscope.formats.shapes import Shape, parse_shape, refuse_ambiguous
from npuscope.operators import Operator, find_operator
from npuscope.operators.description import VARIANT, Job, Plan
from npuscope.operators.inputs import read_shape
from npuscope.recipe import Kind, Knob
from npuscope.recipes.launchfile import expressions, tensors
from npuscope.recipes.launchfile.access import Access
from npuscope.recipes.launchfile.schema import Document, Key
from npuscope.support.caches import cached_property
from npuscope.support.errors import Error, InputError, did_you_mean
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip

WORK = 1_000_000
"""Characters of arithmetic, and items of lists, that one launch may work through."""

_KINDS: dict[type, Kind] = {bool: "bool", int: "int", float: "float", str: "dtype", tuple: "axes"}
_TENSOR_FACTS = ("shape", "size", "dtype")
_SPELLED_SHAPE = re.compile(r"\s*\d+(\s*[x×X]\s*\d+)+\s*")
DTYPES = tuple(map(str, TENSOR_DTYPES))


class Scope:
    """A launch file's values on one chip, with some knobs changed."""

    def __init__(self, document: Document, access: Access, chip: Chip, settings: Mapping[str, Any]) -> None:
        self.document, self.access, self.chip, self.settings = document, access, chip, settings
        self.parameters = document.table("parameters")
        self.uses: dict[Key, set[Key]] = {}
        """What each value that was worked out rests on, however indirectly."""
        self._known: dict[Key, Any] = {}
        self._open: list[Key] = []
        self._work = 0

    def value(self, written: Any) -> Any:
        """What a number, an expression, or a list or table of them comes to."""
        if isinstance(written, dict):
            return {name: self.value(each) for name, each in written.items()}
        if isinstance(written, list):
            return tuple(map(self.value, written))
        if isinstance(written, str):
            self._spend(len(written))
            return expressions.evaluate(written, self._lookup)
        return written

    def parameter(self, name: str) -> Any:
        return self._once(("parameters", name), lambda: self._setting(self._knob(name)))

    def knobs(self) -> tuple[Knob, ...]:
        """The parameters, then the operator's knobs or `cores`. One that follows others has no default."""
        knobs = {}
        for name in self.parameters:
            with self.document.at("parameters", name):
                knob = self._knob(name)
            # The examples' help is in the catalogue.
            knobs[name] = replace(
                knob, default=None if self.is_derived(name) else knob.default, help=tr(knob.help)
            )
        for knob in self.operator.knobs_on(self.chip) if self.operator else [self._cores_knob()]:
            # A variant picks a built-in kernel, so it means nothing beside a source of one's own.
            if knob.name != VARIANT.name or not {"source", "code"} & self.document.data.keys():
                knobs.setdefault(knob.name, knob)
        return tuple(knobs.values())

    def is_derived(self, name: str) -> bool:
        """Whether a parameter's default rests on another parameter or on a tensor."""
        self._default(name)
        return bool(self.uses["parameters", name, "default"])

    @cached_property
    def operator(self) -> Operator | None:
        """The built-in operator whose host tiling gives what the file leaves out."""
        with self.document.at("operator"):
            return find_operator(self.document.data["operator"]) if "operator" in self.document.data else None

    def host(self) -> tuple[Job, Plan]:
        """What the built-in operator makes of the file's tensors and knobs."""
        return self._once(("operator",), self._host)

    def cores(self) -> int:
        return self._once(("cores",), self._cores)

    def tensor(self, name: str) -> Mapping[str, Any]:
        return self.document.table("tensors").get(name, {})

    @cached_property
    def tensor_names(self) -> list[str]:
        operator = self.operator
        implied = (*operator.inputs, *operator.prepares, *operator.outputs) if operator else ()
        workspaces = operator.workspaces if operator else ()
        return list(dict.fromkeys([*implied, *self.document.table("tensors"), *workspaces]))

    @cached_property
    def present_tensors(self) -> list[str]:
        """Those that are not null pointers."""
        left_out = set[str]()
        # A host that refuses the file says so wherever a shape is asked for.
        with contextlib.suppress(Error):
            if operator := self.operator:
                job, plan = self.host()
                left_out = {*operator.outputs} - plan.outputs.keys()
                left_out |= {*operator.prepares} - operator.prepared_kinds(job).keys()
        return [name for name in self.tensor_names if not (self.tensor(name).get("null") or name in left_out)]

    def shape(self, name: str) -> Shape:
        return self._once(("tensors", name, "shape"), lambda: self._shape(name))

    def dtype(self, name: str) -> DType:
        return self._once(("tensors", name, "dtype"), lambda: self._dtype(name))

    def kind(self, name: str) -> tuple[Shape, DType]:
        return self.shape(name), self.dtype(name)

    def _once(self, key: Key, work_out: Callable[[], Any]) -> Any:
        """Work a value out on first use, refuse circles, and note who uses it."""
        if key in self._open:
            names = dict.fromkeys(_spoken(each) for each in self._open[self._open.index(key) :])
            circle = " → ".join([*names, _spoken(key)])
            raise self.document.error(
                key, tr("{name} depends on itself: {circle}.", name=_spoken(key), circle=circle)
            )
        if key not in self._known:
            self._open.append(key)
            self.uses[key] = set()
            # A default need not be written under that key.
            blamed = key[:2] if key[0] == "parameters" else key
            try:
                with self.document.at(*blamed):
                    self._known[key] = work_out()
            finally:
                self._open.pop()
        if self._open:
            self.uses[self._open[-1]] |= {key} | self.uses[key]
        return self._known[key]

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > WORK:
            raise InputError(tr("The launch file has too much arithmetic. Put long lists in a tensor file."))

    def _lookup(self, name: str) -> Any:
        found = self._meaning(name)
        self._spend(len(found) if isinstance(found, tuple) else 0)
        return found

    def _meaning(self, name: str) -> Any:
        owner, _, fact = name.partition(".")
        chip = {"chip.cores": self.chip.cores, "chip.ub_bytes": self.chip.target.ub_usable_bytes}
        if name in self.parameters:
            return self.parameter(name)
        if name == "cores":
            return self.cores()
        if name in chip:
            return chip[name]
        if owner in self.tensor_names and fact in _TENSOR_FACTS:
            if fact == "dtype":
                return str(self.dtype(owner))
            return self.shape(owner) if fact == "shape" else math.prod(self.shape(owner))
        if (constant := expressions.constant(name)) is not None:
            return constant
        facts = [f"{tensor}.{fact}" for tensor in self.tensor_names for fact in _TENSOR_FACTS]
        hint = did_you_mean(name, [*self.parameters, "cores", *chip, *facts, *DTYPES])
        raise InputError(
            tr("Nothing is named {name}.{hint}", name=name, hint=hint or tr(" Add it to [parameters]."))
        )

    def _spec(self, name: str) -> Mapping[str, Any]:
        written = self.parameters[name]
        return written if isinstance(written, dict) else {"default": written}

    def _default(self, name: str) -> Any:
        return self._once(("parameters", name, "default"), lambda: self.value(self._spec(name)["default"]))

    def _knob(self, name: str) -> Knob:
        spec, default = self._spec(name), self._default(name)
        bounds = {key: self.value(spec[key]) for key in ("low", "high", "step") if key in spec}
        kind, choices = _KINDS[type(default)], self.value(spec.get("choices", []))
        if kind == "axes":
            expressions.flat(default)
        if bounds and not all(type(each) in (int, float) for each in (default, *bounds.values())):
            raise InputError(tr("low, high and step are numbers, and go with a default that is a number."))
        if choices and kind != "dtype":
            kind = "choice"
        choices = choices or (DTYPES if kind == "dtype" else ())
        return Knob(name, name, kind, default, spec.get("help", ""), choices=choices, **bounds)

    def _cores_knob(self) -> Knob:
        written = self.document.data.get("cores", 1)
        default = written if isinstance(written, int) else None
        return Knob("cores", "cores", "int", default, tr("How many blocks to launch."), low=1, step=1)

    def _setting(self, knob: Knob) -> Any:
        """A knob's checked value. What was typed may itself be arithmetic, or a shape such as 64x128."""
        given = self.settings.get(knob.name, knob.default)
        if isinstance(given, str) and knob.name in self.settings:
            if knob.kind == "axes" and self._is_shape(knob.name):
                if not given.strip():
                    raise InputError(tr("{knob} is blank. Give a shape, as in 64x128.", knob=knob.name))
                refuse_ambiguous(given)
            with contextlib.suppress(InputError):
                return knob.parse(given)
            with contextlib.suppress(InputError):
                given = parse_shape(given) if knob.kind == "axes" else self.value(given)
        return knob.parse(given)

    def _is_shape(self, parameter: str) -> bool:
        shapes = (str(each.get("shape", "")) for each in self.document.table("tensors").values())
        return parameter == "shape" or any(parameter in re.findall(r"\w+", each) for each in shapes)

    def _cores(self) -> int:
        if "cores" in self.settings and "cores" not in self.parameters and not self.operator:
            return self._setting(self._cores_knob())
        if "cores" in self.document.data:
            return _whole(self.value(self.document.data["cores"]))
        if self.operator:
            return self.host()[1].blocks
        return _whole(self.parameter("cores")) if "cores" in self.parameters else 1

    def _host(self) -> tuple[Job, Plan]:
        assert self.operator is not None
        first, *others = self.operator.inputs
        kind = self.kind(first)
        if any(self.kind(name) != kind for name in others):
            raise InputError(
                tr("The inputs of {operator} must have one shape and dtype.", operator=self.operator.name)
            )
        names = [knob.name for knob in self.operator.knobs]
        knobs = {x: self.parameter(x) if x in self.parameters else self.settings.get(x) for x in names}
        job = self.operator.job(*kind, self.chip, knobs)
        return job, self.operator.plan(job)

    def _shape(self, name: str) -> Shape:
        written = self.tensor(name).get("shape")
        if written is None and "values" in self.tensor(name):
            values = self.value(self.tensor(name)["values"])
            return (len(values) if isinstance(values, tuple) else 1,)
        if written is None:
            return self._implied(name, "shape")[0]
        return self.lengths(written)

    def lengths(self, written: Any) -> Shape:
        """The shape that a list of lengths, arithmetic or text such as 64x128 comes to."""
        if isinstance(written, str) and _SPELLED_SHAPE.fullmatch(written):
            return read_shape(parse_shape(written))
        lengths = self.value(written)
        return read_shape(tuple(map(_whole, lengths if isinstance(lengths, tuple) else [lengths])))

    def _dtype(self, name: str) -> DType:
        written = self.tensor(name).get("dtype")
        if written is None:
            return self._implied(name, "dtype")[1]
        named = written not in self.parameters and expressions.constant(written)
        found = named if isinstance(named, str) else self.value(written)
        if not isinstance(found, str):
            raise InputError(tr("{written} is not a dtype, such as float16.", written=written))
        return DType.parse(found)

    def _implied(self, name: str, missing: str) -> tuple[Shape, DType]:
        """The shape and dtype of a tensor's file, of its twin, or as the operator has them."""
        tensor, operator = self.tensor(name), self.operator
        if "file" in tensor and not tensors.is_raw(tensor["file"]):
            stored = tensors.stored(tensor["file"], self.access)
            return stored.shape, stored.dtype
        if operator and name in operator.outputs:
            if name not in (planned := self.host()[1].outputs):
                raise InputError(
                    tr(
                        "With these knobs, {operator} has no output {name}.",
                        operator=operator.name,
                        name=name,
                    )
                )
            return planned[name]
        if operator and name in operator.prepares and name in operator.prepared_kinds(self.host()[0]):
            return operator.prepared_kinds(self.host()[0])[name]
        if operator and name in operator.workspaces:
            return self.host()[1].workspaces[name]
        if operator and name == operator.inputs[0]:
            return operator.default_shape, operator.default_dtype
        twin = tensor.get("same_as") or (operator.inputs[0] if operator and name in operator.inputs else None)
        if twin is None:
            example = "[1024]" if missing == "shape" else '"float32"'
            raise InputError(
                tr("It is missing. Add one, as in {missing} = {example}.", missing=missing, example=example)
            )
        if twin not in self.tensor_names:
            raise InputError(
                tr("There is no tensor {twin}.{hint}", twin=twin, hint=did_you_mean(twin, self.tensor_names))
            )
        return self.kind(twin)


def _spoken(key: Key) -> str:
    return key[1] if key[0] == "parameters" else ".".join(key[1:] or key)


def _whole(value: Any) -> int:
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return int(value)
    hint = tr(" Divide with // or ceil_div.") if isinstance(value, float) else ""
    raise InputError(
        tr("It must be a whole number, and comes to {value}.{hint}", value=str(value)[:60], hint=hint)
    )
