"""What can be set on an operator folder: the platform, each tensor and each attribute."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from npuscope.formats.shapes import shape_text
from npuscope.operators.description import cores_on, reported_ub_bytes, translated
from npuscope.operators.inputs import read_shape
from npuscope.recipe import Knob
from npuscope.recipes.folder import blocked
from npuscope.recipes.folder.definition import FORMATS, Attribute, Definition, Port
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr, trn
from npuscope.timing.chip import Chip

DEFAULT_SHAPE = (1024, 1024)
MAX_RANK = 25
MAX_LIST = 256
NO_CASE = "none"

_GENERAL = ("cores", "ub_budget", "shape", "size", "dtype", "auto_sync", "format", "case")
_SCALARS = {
    "int": Knob("", "", "int", 0, "", low=-(1 << 63), high=(1 << 63) - 1),
    "float": Knob("", "", "float", 0, ""),
    "bool": Knob("", "", "bool", False, ""),
}
"""By an attribute's kind: a nameless knob that reads one value."""
_WANTED = {
    "int": marked("a whole number"),
    "string": marked("text"),
    "int[]": marked("a list of whole numbers, such as 1,2"),
    "float[]": marked("a list of numbers, such as 1,2"),
    "bool[]": marked("a list of truth values, such as true,false"),
    "int[][]": marked("lists of whole numbers, such as [[1,2],[3,4]]"),
}
"""By the kind of an attribute that is typed."""


@dataclass(frozen=True)
class TypedKnob(Knob):
    """A knob that people type and `read` converts. Its default is text, or None."""

    read: Callable[[Any], Any] = str
    wanted: str = ""

    def parse(self, value: Any) -> Any:
        if value is None or (self.default is None and isinstance(value, str) and not value.strip()):
            return None if self.default is None else self.read(self.default)
        try:
            return self.read(value)
        except InputError as error:
            if not self.wanted:
                raise InputError(tr("{name}: {error}", name=self.name, error=error)) from None
        except (TypeError, ValueError, RecursionError):
            pass
        raise InputError(
            tr(
                "{name} must be {expected}, not {value}.",
                name=self.name,
                expected=self.expected,
                value=f"{value!r:.60}",
            )
        )

    @property
    def expected(self) -> str:
        return self.wanted or tr("a shape, such as 64x1024")


def attribute_knob_name(name: str) -> str:
    return f"attr.{name}" if name in _GENERAL else name


def general_knobs(definition: Definition, chip: Chip, auto_sync: bool) -> list[Knob]:
    lead, about = definition.lead, tr("Bytes of UB that the host tiling is told of.")
    budget, dtypes = reported_ub_bytes(chip), tuple(map(str, lead.choices))
    return [
        translated(cores_on(chip)),
        Knob("ub_budget", tr("UB budget"), "int", budget, about, low=1024, high=chip.ub_bytes, step=1024),
        Knob(
            "auto_sync",
            tr("Auto-sync"),
            "bool",
            auto_sync,
            tr("Whether the compiler adds flags and barriers."),
        ),
        TypedKnob(
            "shape", tr("Shape"), "axes", None, tr("Of each input that has none of its own."), read=_shape
        ),
        Knob(
            "format",
            tr("Format"),
            "choice",
            None,
            tr("What the host is told of the axes."),
            choices=tuple(FORMATS),
        ),
        Knob("size", tr("Size"), "int", None, tr("Elements of those inputs, as one axis."), low=0, step=1),
        Knob(
            "dtype",
            tr("Dtype"),
            "dtype",
            None,
            tr("Of {lead}. The others go with it.", lead=lead.name),
            choices=dtypes,
        ),
        TypedKnob(
            "case",
            tr("Case"),
            "axes",
            None,
            tr("The test or example, as FILE:LINE, that gives the rest; or none. Blank picks one."),
            read=str.strip,
            wanted=tr("a place such as tests/st/cases.csv:3, or none"),
        ),
    ]


def port_knobs(port: Port) -> list[Knob]:
    name = port.name
    about = (
        tr("Shape inference decides, unless this is set.")
        if port.is_output
        else tr("Blank for the common shape.")
    )
    if port.is_optional and not port.is_output:
        about = tr("This optional input is left out until it has a shape, a dtype or values.")
    if port.is_list:
        about += tr(" A list: put / between its tensors' shapes.")
    dtypes = tuple(map(str, port.choices))
    knobs = [
        TypedKnob(
            f"{name}.shape",
            tr("Shape of {name}", name=name),
            "axes",
            None,
            about,
            read=partial(_shapes, port),
        ),
        Knob(f"{name}.dtype", tr("Dtype of {name}", name=name), "dtype", None, "", choices=dtypes),
    ]
    if blocked.NUMBER in port.formats and not port.is_output:
        about = tr("With FRACTAL_NZ, the matrix is cut into fractals before the launch.")
        title = tr("Format of {name}", name=name)
        knobs.append(Knob(f"{name}.format", title, "choice", None, about, choices=("ND", blocked.NAME)))
    if port.is_list:
        knobs.append(
            Knob(
                f"{name}.count",
                tr("Tensors in {name}", name=name),
                "int",
                None,
                "",
                low=1,
                high=MAX_LIST,
                step=1,
            )
        )
    elif not port.is_output:
        about = tr("Numbers in place of random ones. One number fills the tensor.")
        wanted = tr("numbers, such as 1,2")
        knobs.append(
            TypedKnob(
                f"{name}.values",
                tr("Values of {name}", name=name),
                "axes",
                None,
                about,
                read=_values,
                wanted=wanted,
            )
        )
    return knobs


def attribute_knob(attribute: Attribute) -> Knob:
    name, kind, default = attribute_knob_name(attribute.name), attribute.kind, attribute.default
    about = tr("The attribute {attribute} ({kind}).", attribute=attribute.name, kind=kind)
    if kind in _SCALARS and not (kind == "int" and default is None):
        knob = replace(_SCALARS[kind], low=None, high=None, step=0.1 if kind == "float" else None)
        return replace(knob, name=name, title=attribute.name, default=default, help=about)
    wanted = tr(_WANTED[kind])
    text = default if default is None or kind == "string" else json.dumps(default).replace(" ", "")
    return TypedKnob(name, attribute.name, "axes", text, about, read=partial(typed, kind), wanted=wanted)


def typed(kind: str, value: Any) -> Any:
    """An attribute's value, from Python's or from text."""
    if kind == "string":
        if not isinstance(value, str):
            raise TypeError(value)
        return value[1:-1] if re.fullmatch(r"""(["']).*\1""", value) else value
    if kind in _SCALARS:
        if value is None:
            raise TypeError(value)
        return _SCALARS[kind].parse(value)
    if isinstance(value, str) and kind.endswith("[][]"):
        value = re.findall(r"[\[({]([^\[\](){}]*\d[^\[\](){}]*)[\])}]", value) or _items(value, ";/")
    elif isinstance(value, str):
        value = _items(value)
    return [typed(kind.removesuffix("[]"), each) for each in (value if np.iterable(value) else [value])]


def _items(text: str, between: str = r"\s,;，") -> list[str]:
    return re.findall(rf"[^{between}]+", text.strip().strip("()[]{}"))


def _values(value: Any) -> list[int | float]:
    def number(text: str) -> int | float:
        text = {"true": "1", "false": "0"}.get(text.lower(), text.replace("−", "-"))
        return int(text) if re.fullmatch(r"[-+]?\d+", text) else float(text)

    items = _items(value, r"\s,;，\[\]()") if isinstance(value, str) else np.ravel(value).tolist()
    return [number(str(each)) for each in items]


def _shape(value: Any) -> tuple[int, ...]:
    shape = read_shape(value)
    if len(shape) > MAX_RANK:
        raise InputError(
            tr(
                "Host code takes up to {max_rank} axes, and {shape} has {count}.",
                max_rank=MAX_RANK,
                shape=shape_text(shape),
                count=len(shape),
            )
        )
    return shape


def _shapes(port: Port, value: Any) -> list[tuple[int, ...]]:
    is_nested = isinstance(value, list | tuple) and any(np.iterable(each) for each in value)
    shapes = value.split("/") if isinstance(value, str) else value if is_nested else [value]
    if len(shapes) > (most := MAX_LIST if port.is_list else 1):
        raise InputError(
            trn(
                "{name} takes {count} shape, not {given}.",
                "{name} takes {count} shapes, not {given}.",
                most,
                name=port.name,
                given=len(shapes),
            )
        )
    return [_shape(each) for each in shapes]
