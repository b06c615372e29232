"""A run's outputs: their values, their download, and how they differ from what was expected."""

import io
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from npuscope.charts.outputs import envelope
from npuscope.dtypes import DType
from npuscope.formats.shapes import shape_text
from npuscope.judging.outputs import tolerance_of, wrong_elements
from npuscope.recipes.launchfile import Access, schema, tensors
from npuscope.recipes.launchfile.fitting import Fit, find
from npuscope.run import Run
from npuscope.service.uploads import Upload
from npuscope.support.errors import Error, InputError
from npuscope.support.translation import tr
from pages.sidebar.bench.controls import as_text, control, from_text
from pages.state import audience, settings
from pages.widgets import tables
from pages.widgets.buttons import download_button
from pages.widgets.chart import Click, chart
from pages.widgets.current import recall
from pages.widgets.text import plain, section
from pages.widgets.uploads import uploader

_ROWS = 200


def show(run: Run, fit: Fit) -> None:
    section(tr("Outputs"), tr("What the kernel left in global memory."))
    if not run.outputs:
        st.caption(tr("This kernel writes no tensor."))
        return
    values_box, side = st.columns([2, 1], gap="small")
    with side:
        name = _choose(run)
        actual = run.outputs[name]
        upload = _expected_file(name)
        for box, key in zip(st.columns(2, gap="xsmall"), ("rtol", "atol"), strict=True):
            with box:
                _tolerance(
                    fit, key, name if len(run.outputs) > 1 or name in run.criteria.tolerances else None
                )
    expected: NDArray[Any] | None
    with values_box:
        try:
            if upload:
                expected, source = _uploaded(upload, name, actual), next(iter(upload.files))
            else:
                expected, source = run.expected.get(name), tr("the reference")
        except Error as problem:
            st.error(plain(problem), icon=":material/error:")
            expected, source = None, ""
        wrong = None if expected is None else wrong_elements(run, name, expected).reshape(-1)
        _verdict(name, actual, expected, wrong, source, tolerance_of(run, name, actual) is None)
        if actual.size > 1:
            chart(
                envelope(actual, wrong),
                "output",
                on_click=_look_at,
                alt=tr("The values of {name} along the tensor", name=name),
            )
        if actual.size:
            with side:
                picked = _pick(actual.size, wrong)
            _table(actual, expected, picked)


def _choose(run: Run) -> str:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        name = settings.choice(
            "output", tr("Output"), list(run.outputs), next(iter(run.outputs)), resets=["element"]
        )
        again = recall(run)
        download_button(".npy", lambda: _npy(again().outputs[name]), f"{name}.npy")
        download_button(
            ".bin", lambda: again().outputs[name].tobytes(), f"{name}.bin", help=tr("Bare bytes.")
        )
    return name


def _npy(array: NDArray[Any]) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def _tolerance(fit: Fit, key: str, output: str | None) -> None:
    """Among several outputs, an edit gives the one shown a tolerance of its own."""
    table = fit.launch.document.table("tolerance")
    shared = {name: each for name, each in table.items() if not isinstance(each, Mapping)}
    given = table.get(output, shared) if output else shared

    def changes(text: str) -> dict[Any, Any]:
        value = from_text(text)
        if output:
            own = {name: each for name, each in {**given, key: value}.items() if each is not None}
            return {("version",): schema.VERSION, ("tolerance", output): own}
        return {("tolerance",) if value is None and table.keys() <= {key} else ("tolerance", key): value}

    hint = "0" if given else tr("bit for bit")
    about = tr("An element matches within atol + rtol × |expected|. With neither, every bit must match.")
    control(st.text_input, key, key, as_text(find(given, (key,))), changes, placeholder=hint, help=about)


def _expected_file(name: str) -> Upload | None:
    kept: dict[str, Upload] = st.session_state.setdefault("expected", {})
    keep = partial(kept.__setitem__, name)

    def forget() -> None:
        kept.pop(name, None)

    about = tr("A .npy or .safetensors file, or a .bin of bare bytes. It takes the place of the reference.")
    uploader(tr("Compare {name} with a file", name=plain(name)), f"expected-{name}", keep, help=about)
    for file in kept[name].files if name in kept else ():
        st.button(plain(file), key="chip-expected", icon=":material/close:", on_click=forget)
    return kept.get(name)


def _uploaded(upload: Upload, name: str, actual: NDArray[Any]) -> NDArray[Any]:
    access, (file_name,) = Access(attached=upload.files), upload.files
    file: Any = file_name
    if not tensors.is_raw(file) and name in tensors.listing(file, access):
        file = {"path": file, "tensor": name}
    dtype = DType.parse(actual.dtype)
    expected = tensors.read(file, access, actual.shape, dtype, audience.limits())
    if not dtype.is_float and not np.array_equal(expected, expected.astype(actual.dtype)):
        raise InputError(
            tr(
                "{file} holds values that {name}, which is {dtype}, cannot.",
                file=file_name,
                name=name,
                dtype=dtype,
            )
        )
    with np.errstate(all="ignore"):
        return expected.astype(actual.dtype)


def _verdict(
    name: str,
    actual: NDArray[Any],
    expected: NDArray[Any] | None,
    wrong: NDArray[np.bool_] | None,
    source: str,
    is_exact: bool,
) -> None:
    what = f"{name} ({shape_text(actual.shape)} {DType.parse(actual.dtype)})"
    if expected is None or wrong is None:
        icon, sentence = (
            ":gray[:material/help:]",
            tr("{output} has nothing to be compared with.", output=what),
        )
    elif count := int(wrong.sum()):
        first = list(map(int, np.unravel_index(wrong.argmax(), actual.shape)))
        icon = ":red[:material/error:]"
        sentence = tr(
            "{output} differs from {source} in {count:,} of {size:,} elements, first at {index}.",
            output=what,
            source=source,
            count=count,
            size=actual.size,
            index=first,
        )
    else:
        icon = ":green[:material/check_circle:]"
        sentence = (
            tr("{output} matches {source} bit for bit.", output=what, source=source)
            if is_exact
            else tr("{output} matches {source} within the tolerance.", output=what, source=source)
        )
    st.markdown(f"{icon} {plain(sentence)}")


def _look_at(click: Click) -> None:
    settings.update(element=int(click.x))


def _pick(size: int, wrong: NDArray[np.bool_] | None) -> NDArray[np.int64]:
    """The elements to list."""
    help = tr("Counted through the flattened tensor. A click on the chart sets it.")
    start = settings.number("element", tr("List from element"), 0, 0, size - 1, step=_ROWS, help=help)
    if wrong is not None and wrong.any() and settings.toggle("wrong", tr("Only those that differ"), True):
        return start + np.flatnonzero(wrong[start:])[:_ROWS]
    return np.arange(start, min(start + _ROWS, size))


def _table(actual: NDArray[Any], expected: NDArray[Any] | None, picked: NDArray[np.int64]) -> None:
    places = zip(*np.unravel_index(picked, actual.shape or (1,)), strict=True)
    table = {tr("Index"): [str(list(map(int, place))) for place in places]}
    columns = (tr("Value"), tr("Value bits"), actual), (tr("Expected"), tr("Expected bits"), expected)
    for title, bits_title, array in columns:
        if array is not None:
            values = array.flat[picked]
            bits = values.view(f"u{values.itemsize}")
            table[title] = [str(value) for value in values]
            table[bits_title] = [f"0x{int(each):0{2 * values.itemsize}X}" for each in bits]
    if expected is not None:
        with np.errstate(all="ignore"):
            gaps = actual.flat[picked].astype(np.float64) - expected.flat[picked].astype(np.float64)
        table[tr("Difference")] = ["" if gap == 0 or math.isnan(gap) else f"{gap:+.3g}" for gap in gaps]
    tables.table(pd.DataFrame(table), most_rows=10)
