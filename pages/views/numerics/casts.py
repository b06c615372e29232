"""What the cast modes make of one number, or of many."""

import math
from typing import Any

import ml_dtypes
import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray
from streamlit.delta_generator import DeltaGenerator

from npuscope import tileop
from npuscope.analysis.wording import counted, format_percent, listed
from npuscope.charts import numerics as charts
from npuscope.dtypes import DType
from npuscope.machine.casts import cast_modes
from npuscope.machine.isa import Arch
from npuscope.support.translation import marked, tr, trn, trp
from npuscope.tileop import CastMode
from npuscope.tileop.rounding import Rounded, as_doubles, bits_of, helper_departures, round_every_way
from pages.widgets import tables
from pages.widgets.chart import chart
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, plain, section

_MOST_LISTED = 100
_STAYS = marked("{value} stays {result} in {dtype}; {remark}")
_BECOMES = marked("{value} becomes {result} in {dtype}; {remark}")
_ROUNDS = {
    CastMode.CAST_NONE: marked("as RINT"),
    CastMode.CAST_RINT: marked("ties to even"),
    CastMode.CAST_ROUND: marked("ties away from 0"),
    CastMode.CAST_FLOOR: marked("down"),
    CastMode.CAST_CEIL: marked("up"),
    CastMode.CAST_TRUNC: marked("towards zero"),
    CastMode.CAST_ODD: marked("to odd"),
    None: marked("upstream's helper"),
}


def show_casts(values: NDArray[Any], target: DType, answer: DeltaGenerator) -> None:
    """The headline and the figures go into `answer`, which stands above the controls."""
    rounded = round_every_way(values, target)
    departures = helper_departures(rounded)
    single = values.size == 1
    with answer:
        (_number_answer if single else _tensor_answer)(values, rounded)
    left, right = st.columns(2, gap="medium")
    with left:
        if single:
            section(tr("Bits"), tr("Bits that differ from those of CAST_RINT are outlined."))
            chart(charts.bits_chart(values, rounded), "numerics-bits")
        else:
            section(tr("Rounding errors"), term("ulp"))
            chart(charts.errors_chart(rounded), "numerics-errors")
    with right:
        section(tr("Cast modes"), term("cast mode"))
        source = DType.parse(values.dtype)
        outcome = _number_outcome if single else _tensor_outcome
        rows = [_mode_columns(way, source, target, outcome(way)) for way in rounded]
        modes = pd.DataFrame(rows)
        tables.table(modes, {name: column for name, column in _columns().items() if name in modes})
    if len(departures):
        _departures(values, rounded, departures)


def _columns() -> dict[str, Any]:
    return {
        "Mode": tables.text(tr("Mode")),
        "Rounds": tables.text(trp("rounding", "Rounds")),
        "Result": tables.text(tr("Result")),
        "Error (ulp)": tables.text(tr("Error (ulp)"), term("ulp")),
        "Bias (ulp)": tables.text(tr("Bias (ulp)"), tr("The mean of result minus value.")),
        "Worst (ulp)": tables.text(tr("Worst (ulp)"), term("ulp")),
        "Chips": tables.text(tr("Chips"), tr("The chips whose Cast has this mode for these two dtypes.")),
        "Numbers": tables.text(
            trp("of modes", "Numbers"),
            tr("The mode's number as a CastMode of tileop_common.h, and as a RoundMode of Ascend C."),
        ),
    }


def _number_answer(value: NDArray[Any], rounded: list[Rounded]) -> None:
    nearest, last = rounded[CastMode.CAST_RINT], rounded[-1]
    outcomes = len({_hex(way.results) for way in rounded[: len(CastMode)]})
    if len(helper_departures(rounded)):
        remark = tr(
            "upstream's {helper} gives {result} instead", helper=last.name, result=_text(last.results)
        )
    elif outcomes > 1:
        others = [way for way in rounded[: len(CastMode)] if _hex(way.results) != _hex(nearest.results)]
        remark = trn(
            "{modes} gives {result}",
            "{modes} give {result}",
            len(others),
            modes=listed(way.name.removeprefix("CAST_") for way in others),
            result=_text(others[0].results),
        )
    else:
        remark = tr("every mode agrees")
    change = _STAYS if nearest.errors[0] == 0 else _BECOMES
    dtype = nearest.results.dtype.name
    headline(tr(change, value=_text(value), result=_text(nearest.results), dtype=dtype, remark=remark))
    exact = float(as_doubles(value)[0])
    figure_row(
        Figure(
            tr("As {dtype}", dtype=value.dtype.name),
            _signed(repr(exact)),
            tr("The nearest number that the source dtype holds."),
        ),
        Figure(tr("Bits"), _hex(value), tr("In hexadecimal.")),
        Figure(tr("Class"), _class(value), tr("A subnormal has exponent bits 0, and less precision.")),
        Figure(tr("Nearest"), _hex(nearest.results), tr("The bits that CAST_RINT gives.")),
        Figure(
            trp("of a number", "Error"),
            _signed(f"{nearest.errors[0]:.3g}"),
            tr("The result of CAST_RINT minus the value."),
        ),
        Figure(
            "IsInteger",
            "true" if tileop.is_integer(exact) else "false",
            tr("Upstream's test for a finite, whole float32."),
        ),
    )


def _tensor_answer(values: NDArray[Any], rounded: list[Rounded]) -> None:
    nearest, last, departures = rounded[CastMode.CAST_RINT], rounded[-1], len(helper_departures(rounded))
    changed = np.count_nonzero(nearest.errors)
    source, target = values.dtype.name, nearest.results.dtype.name
    helper, remark = last.name, ""
    if last.mode is None:
        remark = (
            tr("; upstream's {helper} differs on {departures:,}", helper=helper, departures=departures)
            if departures
            else tr("; upstream's {helper} agrees", helper=helper)
        )
    headline(
        tr(
            "Rounding to the nearest {target} changes {share} of these {size:,} {source} values{remark}",
            target=target,
            share=format_percent(changed / values.size),
            size=values.size,
            source=source,
            remark=remark,
        )
    )
    exact, found = as_doubles(values), as_doubles(nearest.results)
    inside = ~np.isnan(nearest.ulps)
    figure_row(
        Figure(tr("Changed"), f"{changed:,}", tr("Values that CAST_RINT does not keep exactly.")),
        Figure(
            tr("Largest error"),
            f"{np.abs(nearest.errors[inside]).max(initial=0):.3g}",
            tr("Of CAST_RINT, within range."),
        ),
        Figure(
            tr("Lost to zero"),
            f"{np.count_nonzero((found == 0) & (np.abs(exact) > 0)):,}",
            tr("Too small for the target."),
        ),
        Figure(
            tr("Out of range"),
            f"{np.count_nonzero(~inside & np.isfinite(exact)):,}",
            tr("Too large for the target."),
        ),
        Figure(tr("NaN or infinite"), f"{np.count_nonzero(~np.isfinite(exact)):,}", tr("Before the cast.")),
    )


def _mode_columns(way: Rounded, source: DType, target: DType, outcome: dict[str, str]) -> dict[str, str]:
    numbers, chips = "", ""
    if way.mode is not None:
        mode = tileop.round_mode(way.mode)
        having = [
            name
            for arch, name in [(Arch.A2, "910B"), (Arch.A5, "950")]
            if mode in cast_modes(arch, source, target)
        ]
        numbers, chips = f"{way.mode:d} / {mode:d}", ", ".join(having) or trp("chips", "none")
    return {"Mode": way.name, "Rounds": tr(_ROUNDS[way.mode]), **outcome, "Chips": chips, "Numbers": numbers}


def _number_outcome(way: Rounded) -> dict[str, str]:
    if way.errors[0] == 0:
        error = "0"
    elif math.isnan(way.errors[0]):
        error = tr("NaN lost")
    else:
        error = tr("out of range") if math.isnan(way.ulps[0]) else _signed(f"{way.ulps[0]:+.3g}")
    return {"Result": _text(way.results), "Error (ulp)": error}


def _tensor_outcome(way: Rounded) -> dict[str, str]:
    ulps = way.ulps[~np.isnan(way.ulps)]
    bias = ulps.sum() / max(len(ulps), 1)
    return {"Bias (ulp)": _signed(f"{bias:+.3f}"), "Worst (ulp)": f"{np.abs(ulps).max(initial=0):.3f}"}


def _departures(values: NDArray[Any], rounded: list[Rounded], where: NDArray[np.int64]) -> None:
    helper = rounded[-1].name
    nans = int(np.isnan(as_doubles(values[where])).sum())
    causes = [tr("flushes {subnormals} to zero", subnormals=counted(len(where) - nans, "subnormal"))] * (
        len(where) > nans
    )
    causes += [
        tr(
            "turns {nans} into infinity, as the payload is in the low 16 bits alone",
            nans=counted(nans, "NaN"),
        )
    ] * (nans > 0)
    st.warning(
        plain(
            tr(
                "Unlike IEEE 754 and the vector unit's Cast, {helper} {causes}.",
                helper=helper,
                causes=listed(causes),
            )
        ),
        icon=":material/difference:",
    )
    if values.size > 1:
        columns = {
            "Value": values,
            **{way.name: way.results for way in (rounded[CastMode.CAST_RINT], rounded[-1])},
        }
        rows = [
            {"Element": at}
            | {name: f"{_text(each[at:])} ({_hex(each[at:])})" for name, each in columns.items()}
            for at in where[:_MOST_LISTED]
        ]
        tables.table(pd.DataFrame(rows).rename(columns={"Element": tr("Element"), "Value": tr("Value")}))


def _text(values: NDArray[Any]) -> str:
    """The first of `values`, with enough digits to tell float32 numbers apart."""
    return _signed(f"{as_doubles(values[:1])[0]:.{9 if DType.parse(values.dtype).is_float else 20}g}")


def _signed(number: str) -> str:
    return number.replace("-", "−").replace("inf", "∞").replace("nan", "NaN")


def _hex(values: NDArray[Any]) -> str:
    return f"0x{int(bits_of(values)[0]):0{2 * values.itemsize}X}"


def _class(value: NDArray[Any]) -> str:
    size = abs(as_doubles(value)[0])
    if not size or not math.isfinite(size):
        return trp("float", "zero") if not size else "NaN" if math.isnan(size) else trp("float", "infinite")
    is_normal = size >= float(ml_dtypes.finfo(value.dtype).smallest_normal)
    return trp("float", "normal") if is_normal else trp("float", "subnormal")
