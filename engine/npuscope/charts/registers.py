"""Registers and masks of a 950 vector function, lane by lane. The x axis is the register's 256 bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.charts import theme
from npuscope.charts.vector import ACTIVE
from npuscope.dtypes import DType
from npuscope.machine.isa import REPEAT
from npuscope.support.translation import tr, trp
from npuscope.values.registers import Operand, Step

MOST_STEPS = 32

_LANES_IN_DETAIL = 16
_LEFT = 176
_OFF = theme.fade(theme.MUTED, 0.13)
_MASK_COLOURS = [(0, _OFF), (1, theme.fade(theme.ACCENT, 0.85))]
_VALUE_COLOURS = [(0, _OFF), (0.01, theme.fade(ACTIVE, 0.22)), (1, theme.fade(ACTIVE, 0.85))]
_CURSOR = {"color": theme.CATEGORIES[2], "width": 2}


def detail_bytes(step: Step, byte: int) -> tuple[int, int]:
    """The stretch of the registers, around `byte`, whose values fit side by side."""
    sizes = [operand.values.itemsize for operand in step.operands if not operand.is_mask]
    length = _LANES_IN_DETAIL * min([4, *sizes])
    return byte // length * length, byte // length * length + length


def pass_overview(steps: Sequence[Step], current: int, byte: int = 0) -> go.Figure:
    """A row for what each step of a pass wrote. Steps after `current` are dimmed, and `byte` is framed."""
    first = min(max(current - MOST_STEPS // 2, 0), max(len(steps) - MOST_STEPS, 0))
    shown = range(first, min(first + MOST_STEPS, len(steps)))
    labels = [_step_label(steps[index], index, index == current) for index in shown]
    figure = _figure(shown, labels, 19, (0, REPEAT), 32)
    for index in shown:
        if outcome := steps[index].outcome:
            figure.add_trace(_row(outcome, index).update(opacity=1 if index <= current else 0.4, meta=index))
    low, high = detail_bytes(steps[current], byte)
    return figure.add_shape(type="rect", x0=low, x1=high, y0=current - 0.5, y1=current + 0.5, line=_CURSOR)


def step_detail(step: Step, byte: int = 0) -> go.Figure:
    """The values that one step read and wrote, in the lanes around `byte`."""
    low, high = detail_bytes(step, byte)
    roles = {
        "source": trp("operand", "Source"),
        "mask": trp("operand", "Mask"),
        "result": trp("operand", "Result"),
    }
    labels = [f"{roles[each.role]} <b>{each.name}</b> · {_kind(each)}" for each in step.operands]
    figure = _figure(range(len(labels)), labels, 30, (low, high), (high - low) // 8, least_rows=4)
    for index, operand in enumerate(step.operands):
        size = operand.values.itemsize
        lanes = slice(low // size, high // size)
        if len(values := operand.values[lanes]):
            texts = [_short(value) for value in values.tolist()]
            row = _row(operand, index, lanes)
            figure.add_trace(row.update(xgap=2, ygap=4, opacity=0.62))
            figure.add_scatter(
                x=(np.arange(len(values)) + lanes.start + 0.5) * size,
                y=np.full(len(values), index),
                text=texts,
                mode="text",
                textfont={"size": 11},
                hoverinfo="skip",
            )
    return figure


def _figure(
    rows: range, labels: list[str], pixels: int, span: tuple[int, int], tick: int, least_rows: int = 1
) -> go.Figure:
    count = max(len(rows), least_rows)
    return theme.figure(
        46 + pixels * count,
        showlegend=False,
        margin={"l": _LEFT, "r": 14, "t": 4, "b": 42},
        xaxis=theme.bare_axis(
            tr("Byte of the register"), automargin=False, range=span, dtick=tick, ticks="outside", ticklen=3
        ),
        yaxis=theme.bare_axis(
            automargin=False,
            tickvals=[*rows],
            ticktext=labels,
            ticklabelstandoff=6,
            range=(rows.start + count - 0.45, rows.start - 0.55),
        ),
    )


def _row(operand: Operand, y: int, lanes: slice = slice(0, None)) -> go.Heatmap:
    size = operand.values.itemsize
    numbers = np.arange(len(operand.values))[lanes]
    values, active = operand.values[lanes].tolist(), operand.active[lanes]
    if operand.is_mask:
        hovers = [
            tr("bit {bit}: {value:d}", bit=bit, value=value)
            for bit, value in zip(numbers, values, strict=True)
        ]
    else:
        style = ".8g" if isinstance(values[0], float) else "d"
        working, masked = tr("lane {lane}: {value}"), tr("lane {lane}: {value} (masked off)")
        hovers = [
            (working if on else masked).format(lane=lane, value=format(value, style))
            for lane, value, on in zip(numbers, values, active, strict=True)
        ]
    return go.Heatmap(
        x=np.append(numbers, numbers[-1] + 1) * size,
        y=(y - 0.5, y + 0.5),
        z=_shades(operand)[None, lanes],
        zmin=0,
        zmax=1,
        colorscale=_MASK_COLOURS if operand.is_mask else _VALUE_COLOURS,
        showscale=False,
        xgap=int(size > 1),
        ygap=3,
        text=[hovers],
        hovertemplate=f"<b>{operand.name}</b> %{{text}}<extra></extra>",
    )


def _shades(operand: Operand) -> NDArray[np.float32]:
    """Zero where masked off. Other lanes are shaded by rank, so that no outlier hides the rest."""
    if operand.is_mask:
        return operand.values.astype(np.float32)
    with np.errstate(invalid="ignore"):
        values = operand.values.astype(np.float64)
    levels, rank = np.unique(values, return_inverse=True)
    shade = rank / (len(levels) - 1) if len(levels) > 1 else values != 0
    return ((0.02 + 0.98 * shade) * operand.active).astype(np.float32)


def _step_label(step: Step, index: int, current: bool) -> str:
    outcome = step.outcome
    target = "" if outcome is None else f" → {outcome.name if outcome.role == 'result' else 'UB'}"
    label = f"{theme.escape(step.label.partition('<')[0])}{target}"
    number = f"<span style='color:{theme.MUTED}'>{index + 1:2d}</span>"
    return f"<b>{label}</b>  {number}" if current else f"{label}  {number}"


def _kind(operand: Operand) -> str:
    return tr("bits") if operand.is_mask else str(DType.parse(operand.values.dtype))


def _short(value: Any) -> str:
    """A value in few enough characters for one cell. The hover has all of it."""
    if isinstance(value, float):
        return "NaN" if value != value else f"{value:.3g}".replace("-", "−")
    return (
        f"{value:d}" if abs(value) < 10**7 else f"{value:.2e}".replace("e+0", "e").replace("e+", "e")
    ).replace("-", "−")
