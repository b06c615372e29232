"""The controls for an operator's input: a seeded distribution, or stored tensors."""

import math
from dataclasses import replace
from functools import partial

import streamlit as st

from npuscope.analysis.wording import format_bytes, sentences
from npuscope.dtypes import DType
from npuscope.formats.distributions import DISTRIBUTIONS, Distribution
from npuscope.formats.shapes import Shape, shape_text
from npuscope.formats.tensors import StoredTensor
from npuscope.operators import Operator, llm
from npuscope.operators.inputs import read_shape
from npuscope.service.inputs import Seeded, Stored
from npuscope.service.refusals import Refusal
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr, trp
from pages.sidebar import sources
from pages.state import settings

OPERATOR_SETTINGS = ("shape", "dtype", "prefix", "convert")
"""What goes back to its default when the operator changes."""

_PARAMETERS = tuple({f"data.{each.name}" for kind in DISTRIBUTIONS.values() for each in kind.parameters})
_DRAWN = "drawn inputs"
_PHASE = "phase"
_SHAPE_HELP = marked("Lengths of the axes, such as 4096x4096. A scalar is ().")


def controls(operator: Operator) -> Seeded | Stored:
    """Draw the controls. Raises a Refusal for an input that the operator does not take."""
    st.session_state[_DRAWN] = operator.name, (inputs := _controls(operator))
    return inputs


def carried_to(other: Operator) -> dict[str, object] | None:
    """The settings that run `other` on the sidebar's first input, or on as much of it as `other` takes.

    None if the sidebar's controls do not describe that input, or `other` cannot take it.
    """
    name, inputs = st.session_state.get(_DRAWN, (None, None))
    if name != st.session_state["setting-op"] or inputs.dtype not in other.dtypes:
        return None
    is_taken = not other.shape_problem(inputs.shape)
    usable = other.usable_prefix(math.prod(inputs.shape))
    if not (is_taken or usable):
        return None
    if isinstance(inputs, Seeded):
        shape = shape_text(inputs.shape) if is_taken else usable
        kept = {"data": inputs.distribution, "shape": shape, "dtype": inputs.dtype}
    else:
        first = inputs.tensors[0]
        convert = None if inputs.dtype is first.dtype else inputs.dtype
        kept = {"tensor": first.name, "prefix": inputs.prefix if is_taken else usable, "convert": convert}
    return {"op": other.name, **kept}


def _controls(operator: Operator) -> Seeded | Stored:
    if not operator.reads_data:
        return _seeded(operator, operator.distribution)
    titles = {name: tr(kind.title) for name, kind in DISTRIBUTIONS.items()} | sources.titles()
    resets = [*_PARAMETERS, "tensor", "prefix", "convert"]
    source = settings.choice("data", tr("Data"), titles, operator.distribution, resets=resets)
    if source not in DISTRIBUTIONS:
        stored = sources.controls(source)
        return _stored(operator, stored) if stored else _seeded(operator, operator.distribution)
    kind_box, parameter_box = st.container(), st.container()
    with parameter_box, st.expander(tr("Distribution"), key="distribution"):
        dtype = settings.read_choice("dtype", operator.dtypes, operator.default_dtype)
        parameters, seed = _parameters(DISTRIBUTIONS[source], dtype)
    with kind_box:
        return replace(_seeded(operator, source), seed=seed, parameters=parameters)


def _seeded(operator: Operator, distribution: str) -> Seeded:
    def parse(text: str) -> Shape:
        return read_shape(operator.named_shape(text))

    phase_box = st.container() if operator.named_shapes else None
    left, right = st.columns(2, gap="xsmall")
    with left:
        default = shape_text(operator.default_shape)
        text = settings.text("shape", tr("Shape"), default, check=parse, help=tr(_SHAPE_HELP))
    with right:
        dtype = settings.choice("dtype", tr("Dtype"), operator.dtypes, operator.default_dtype)
    shape = parse(text)
    if phase_box:
        with phase_box:
            _phase(operator, shape)
    if problem := operator.shape_problem(shape):
        nearest = shape_text(operator.nearest_shape(shape))
        reason = sentences(problem, tr("The nearest shape that works is {nearest}.", nearest=nearest))
        raise Refusal(reason, tr("Use {nearest}", nearest=nearest), {"shape": nearest})
    return Seeded(operator, shape, dtype, distribution)


def _phase(operator: Operator, shape: Shape) -> None:
    """It is no setting of its own: it writes the shape, and shows which of its shapes that is."""
    shapes, titles = operator.named_shapes, {llm.PREFILL: tr("Prefill"), llm.DECODE: trp("a token", "Decode")}

    def pick() -> None:
        if (picked := shapes.get(st.session_state[_PHASE])) is not None:
            settings.reset(settings.family("zoom"))
            settings.update(shape=None if picked == operator.default_shape else shape_text(picked))

    st.session_state[_PHASE] = next((name for name, each in shapes.items() if each == shape), None)
    help = tr(
        "The shape in {model}: for a prompt of {tokens} tokens, or one new token of {sequences} sequences.",
        model=llm.MODEL,
        tokens=llm.PROMPT_TOKENS,
        sequences=llm.SEQUENCES,
    )
    st.segmented_control(
        tr("Phase"),
        list(shapes),
        format_func=titles.__getitem__,
        key=_PHASE,
        on_change=pick,
        help=help,
        width="stretch",
    )


def _parameters(distribution: Distribution, dtype: DType) -> tuple[tuple[tuple[str, float], ...], int]:
    changed = []
    for column, each in zip(st.columns(len(distribution.parameters)), distribution.parameters, strict=True):
        with column:
            default = each.default(dtype)
            value = settings.number(
                f"data.{each.name}", tr(each.label), default, each.low, each.high, format="%g"
            )
        if value != default:
            changed.append((each.name, value))
    return tuple(changed), settings.number("seed", tr("Seed"), 0, 0, 2**31 - 1)


def _stored(operator: Operator, source: sources.Source) -> Stored:
    tensors = _tensors(operator, source.tensors)
    first = tensors[0]
    own = first.dtype
    st.caption(f"{shape_text(first.shape)} {first.stored_as}, {format_bytes(first.size * own.size)}")
    left, right = st.columns(2, gap="xsmall")
    with left:
        help = tr("Use only this many leading elements, as one axis.")
        parse = partial(_prefix, size=first.size)
        prefix = settings.optional_count(
            "prefix", tr("Elements"), first.size, parse, placeholder=tr("all"), help=help
        )
    with right:
        dtypes = [own, *operator.dtypes]
        dtype = settings.choice(
            "convert", tr("Dtype"), dtypes, own, help=tr("Another dtype converts the values.")
        )
    if first.untyped and settings.read("v2", str, "") != "bfloat16":
        reason = tr(
            "{first} holds bare two-byte records (V2), which is how NumPy saves bfloat16.", first=first.name
        )
        raise Refusal(reason, tr("Read it as bfloat16"), {"v2": "bfloat16"})
    if dtype not in operator.dtypes:
        nearest = operator.nearest_dtype(dtype)
        reason = tr(
            "{operator} does not take {dtype}. The nearest dtype that works is {nearest}.",
            operator=operator.name,
            dtype=dtype,
            nearest=nearest,
        )
        raise Refusal(reason, tr("Convert it to {nearest}", nearest=nearest), {"convert": nearest})
    _check_length(operator, first.shape if prefix is None else (prefix,), first.size)
    identity = (source.identity, *(tensor.name for tensor in tensors))
    return Stored(identity, tensors, dtype, prefix, source.left_out)


def _tensors(operator: Operator, stored: dict[str, StoredTensor]) -> tuple[StoredTensor, ...]:
    """A tensor for each input, all of one shape and dtype. The default is one that the operator takes."""
    first_input, *other_inputs = operator.inputs
    readable = [name for name, tensor in stored.items() if tensor.known_dtype is not None]
    fitting = (name for name in readable if not operator.shape_problem(stored[name].shape))
    label = tr("Tensor {name}", name=first_input) if other_inputs else tr("Tensor")
    default = next(fitting, next(iter(readable or stored)))
    first = stored[settings.choice("tensor", label, list(stored), default, resets=["prefix", "convert"])]
    kind = first.shape, first.stored_as
    alike = [name for name, each in stored.items() if (each.shape, each.stored_as) == kind]
    others = [
        settings.choice(f"tensor.{name}", tr("Tensor {name}", name=name), alike, first.name)
        for name in other_inputs
    ]
    return first, *(stored[name] for name in others)


def _prefix(text: str, size: int) -> int:
    if not 0 <= int(text) <= size:
        raise InputError(tr("the tensor has {size:,} elements", size=size))
    return int(text)


def _check_length(operator: Operator, shape: Shape, size: int) -> None:
    problem = operator.shape_problem(shape)
    if problem is None:
        return
    usable = operator.usable_prefix(math.prod(shape)) or operator.usable_prefix(size)
    if not usable:
        raise InputError(sentences(problem, tr("No part of this tensor will do, so choose another.")))
    raise Refusal(
        problem,
        tr("Use the first {usable:,} of its {size:,} elements", usable=usable, size=size),
        {"prefix": usable},
    )
