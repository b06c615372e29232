"""The Numerics page."""

import math
from typing import Any

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from npuscope import tileop
from npuscope.charts import numerics as charts
from npuscope.dtypes import DType
from npuscope.formats.shapes import parse_lengths, parse_shape
from npuscope.operators.profiling import operator_of
from npuscope.support.errors import Error, InputError
from npuscope.support.translation import marked, tr, trp
from npuscope.tileop.typed import parse_numbers
from pages.state import settings
from pages.views.numerics.casts import show_casts
from pages.widgets.chart import chart
from pages.widgets.current import current_run
from pages.widgets.problems import show_problem
from pages.widgets.text import section

_FLOATS = (DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16)
_TARGETS = (DType.BFLOAT16, DType.FLOAT16, DType.FLOAT32, DType.INT32, DType.INT16, DType.INT8, DType.UINT8)
_MOST_VALUES = 1 << 18
_EXAMPLES = {
    marked("Tie"): ("1.00390625", DType.BFLOAT16),
    marked("Subnormal"): ("1e-39", DType.BFLOAT16),
    marked("Lost NaN"): ("0x7F800001", DType.BFLOAT16),
    marked("Overflow"): ("65520", DType.FLOAT16),
    marked("Saturation"): ("300.5", DType.INT8),
}
_TYPED, _TENSOR = marked("Typed"), marked("Sidebar's tensor")


def show() -> None:
    answer = st.container()
    try:
        values, target = _controls()
        show_casts(values, target, answer)
    except Error as problem:
        show_problem(problem)
    left, right = st.columns(2, gap="medium")
    with left:
        _mask()
    with right:
        try:
            _offset()
        except InputError as problem:
            show_problem(problem)


def _controls() -> tuple[NDArray[Any], DType]:
    row = st.container(horizontal=True, vertical_alignment="top")
    with row:
        given = settings.switch(
            "values",
            trp("to cast", "Values"),
            [_TYPED, _TENSOR],
            _TYPED,
            format_func=tr,
            label_visibility="visible",
        )
    if given != _TYPED:
        values = _sidebar_values()
        with row:
            return values, _target(DType.parse(values.dtype))
    with row:
        help = tr("One or several, such as 0.1, -1/3, 2^-130, nan, or bits as 0x7F800001.")
        text = settings.text("number", tr("Number"), "3.14159265", help=help, width=160)
        source = settings.choice("from", trp("dtype", "From"), _FLOATS, DType.FLOAT32, width=112)
        target = _target(source)
        st.pills(tr("Examples"), _EXAMPLES, format_func=tr, key="example", on_change=_try_example)
    return parse_numbers(text, source), target


def _target(source: DType) -> DType:
    targets = [dtype for dtype in _TARGETS if dtype is not source]
    return settings.choice("to", trp("dtype", "To"), targets, targets[0], width=112)


def _try_example() -> None:
    if name := st.session_state["example"]:
        number, target = _EXAMPLES[name]
        settings.update(number=number, to=target, **{"from": None})
    st.session_state["example"] = None


def _sidebar_values() -> NDArray[Any]:
    run = current_run()
    tensors = [tensor for tensor in run.inputs.values() if tensor.size]
    if not tensors or ((operator := operator_of(run)) and not operator.reads_data):
        raise InputError(
            tr("{run} reads no values here. Pick another operator or shape in the sidebar.", run=run.name)
        )
    values = tensors[0].flat[:_MOST_VALUES]
    if values.size < (total := tensors[0].size):
        st.caption(tr("The first {size:,} of the input's {total:,} values.", size=values.size, total=total))
    return values if DType.parse(values.dtype) in _FLOATS else values.astype(np.float32)


def _mask() -> None:
    section(
        tr("Mask for n lanes"), tr("SetContinuousMask(n) enables the first n lanes of every vector repeat.")
    )
    lanes = settings.number("lanes", tr("Lanes"), 100, 0, 2 * tileop.MASK_LEN, st.slider)
    chart(charts.mask_chart(lanes), "numerics-mask")
    high, low = tileop.continuous_mask(lanes)
    st.code(f"set_vector_mask(0x{high:016X}, 0x{low:016X})", language=None)
    if (enabled := high.bit_count() + low.bit_count()) != lanes:
        st.warning(
            tr(
                "Only {enabled} lanes are on. Upstream shifts a 64-bit 1 by 64, which C++ leaves "
                "undefined; this is what x86-64 gives. Use ResetMask for all 128.",
                enabled=enabled,
            ),
            icon=":material/difference:",
        )


def _offset() -> None:
    section(
        tr("Where an index lands"), tr("CalcLinearOffset gives an element's row-major offset, in 32 bits.")
    )
    left, right = st.columns(2)
    with left:
        shape_text = settings.text("axes", tr("Shape"), "4x6x40x100", help=tr("Two to five axes."))
    with right:
        index_text = settings.text(
            "index", tr("Index"), "2, 1, 30, 64", help=tr("One number for each axis, from 0.")
        )
    shape = parse_shape(shape_text)
    try:
        index = parse_lengths(index_text)
    except InputError:
        index = ()
    if not 2 <= len(shape) <= 5:
        raise InputError(
            tr("CalcLinearOffset takes two to five axes, and this shape has {count}.", count=len(shape))
        )
    if len(index) != len(shape) or any(at >= length for at, length in zip(index, shape, strict=True)):
        raise InputError(
            tr("The index needs {count} numbers from 0, each below the length of its axis.", count=len(shape))
        )
    chart(charts.offset_chart(shape, index), "numerics-offset")
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    terms = list(zip(index, strides, strict=True))
    exact, offset = sum(at * stride for at, stride in terms), tileop.calc_linear_offset(shape, index)
    st.code(
        f"{' + '.join(f'{at}×{stride}' for at, stride in terms)} = {exact:,}", language=None, wrap_lines=True
    )
    if offset != exact:
        st.warning(
            tr("Upstream's sum wraps at 2³², and lands on element {offset:,}.", offset=offset),
            icon=":material/difference:",
        )
