"""The shape, dtype and contents of one tensor."""

import math
from collections.abc import Callable, Collection
from html import escape
from typing import Any

import streamlit as st

from npuscope.analysis.wording import format_bytes
from npuscope.formats.distributions import DISTRIBUTIONS
from npuscope.formats.shapes import parse_shape, shape_text
from npuscope.recipes.launchfile import arguments, tensors
from npuscope.recipes.launchfile.draft import Changes
from npuscope.recipes.launchfile.fitting import Fit, find
from npuscope.recipes.launchfile.schema import CONTENTS, Key
from npuscope.recipes.launchfile.scope import DTYPES, Scope
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr, trp
from pages.sidebar.bench.controls import as_text, attempt, control, from_text, parameter_key
from pages.views.workbench import files
from pages.widgets.text import plain

_KINDS = {
    "normal": marked("Normal"),
    "uniform": marked("Uniform"),
    "relu": marked("ReLU"),
    "heavy_tailed": marked("Heavy tail"),
    "runs": marked("Equal runs"),
    "fill": marked("One value"),
    "file": marked("File"),
    "null": marked("Null"),
    "unwritten": marked("Unwritten"),
    "values": marked("Listed"),
    "same_as": marked("Same as"),
    "constant": marked("Constant"),
}
_ONLY_IN_TEXT = ("values", "same_as", "constant")
_LABELS = {
    "Shape": marked("Shape of {tensor}"),
    "Dtype": marked("Dtype of {tensor}"),
    "Contents": marked("Contents of {tensor}"),
    "Value": marked("Value of {tensor}"),
    "Output": marked("Output"),
}


class TensorControls:
    """The controls of one tensor. `elsewhere` is the keys of the launch file that have their own."""

    def __init__(self, fit: Fit, scope: Scope, name: str, elsewhere: Collection[Key]) -> None:
        self.elsewhere = elsewhere
        self.fit, self.scope, self.name, self.written = fit, scope, name, scope.tensor(name)
        self.is_output = name in arguments.output_names(scope)
        self.shape, self.dtype = attempt(lambda: scope.shape(name)), attempt(lambda: scope.dtype(name))

    def show(self) -> None:
        kind = self._kind()
        boxes = st.columns([10, 9.5, 9.5, 11.5, 7.5], gap="xxsmall", vertical_alignment="center")
        name_box, shape_box, dtype_box, kind_box, output_box = boxes
        name_box.html(f"<div class=tensor-name><b>{escape(self.name)}</b><span>{self._facts()}</span></div>")
        with output_box:
            options = {"label_visibility": "visible"}
            self._draw(st.checkbox, "Output", self.is_output, lambda x: self._own(output=x), **options)
        with shape_box:
            self._shape()
        with dtype_box:
            self._dtype()
        with kind_box:
            hidden = (*_ONLY_IN_TEXT, *(() if self.is_output else ("unwritten",)))
            offered = [each for each in _KINDS if each == kind or each not in hidden]
            titles = {each: tr(_KINDS[each]) for each in offered}
            self._draw(
                st.selectbox, "Contents", kind, self._contents, options=offered, format_func=titles.get
            )
        if kind == "fill":
            shown, icon = as_text(self.written["fill"]), ":material/format_color_fill:"
            self._draw(st.text_input, "Value", shown, lambda x: self._own(fill=from_text(x) or 0), icon=icon)
        elif kind == "file":
            files.tensor_uploader(self.fit, self.name, tensors.path_of(self.written["file"]))

    def _draw(
        self, widget: Any, part: str, shown: Any, changes: Callable[[Any], Changes], **options: Any
    ) -> None:
        label = tr(_LABELS[part], tensor=plain(self.name))
        options = {"label_visibility": "collapsed"} | options
        control(widget, f"{part}-{self.name}", label, shown, changes, self.fit, **options)

    def _own(self, **values: Any) -> Changes:
        return {("tensors", self.name, key): value for key, value in values.items()}

    def _facts(self) -> str:
        if self.shape is None or self.dtype is None:
            return "?"
        lengths = " × ".join(f"{length:,}" for length in self.shape) or trp("shape", "scalar")
        return f"{lengths} · {format_bytes(math.prod(self.shape) * self.dtype.size)}"

    def _shape(self) -> None:
        def changes(text: str) -> Changes:
            try:
                return self._own(shape=list(parse_shape(text)) if text.strip() else None)
            except InputError:
                return self._own(shape=text.strip())

        written = self.written.get("shape")
        shown = ", ".join(map(as_text, written)) or "()" if isinstance(written, list) else as_text(written)
        hint = tr("Shape") if self.shape is None else shape_text(self.shape)
        self._draw(st.text_input, "Shape", shown, changes, placeholder=hint)

    def _dtype(self) -> None:
        data, written = self.scope.document.data, self.written.get("dtype", "")
        shown = None if self.dtype is None else str(self.dtype)
        key: Key = ("tensors", self.name, "dtype")
        choices = DTYPES
        if written in self.scope.parameters:
            # Changing the parameter keeps the tensors that share it alike.
            key = parameter_key(data, written)
            if key in self.elsewhere:
                about = tr("It follows {parameter} in the sidebar.", parameter=written)
                st.html(f'<div class=tensor-dtype title="{escape(about)}">{shown or "?"}</div>')
                return
            choices = find(data, ("parameters", written, "choices")) or DTYPES
        offered = [each for each in reversed(DTYPES) if each in choices or each == shown]
        self._draw(st.selectbox, "Dtype", shown, lambda x: {key: x}, options=offered)

    def _kind(self) -> str:
        given = next((key for key in CONTENTS if key in self.written), None)
        if given not in (None, "random", "null") or self.written.get("null"):
            return str(given)
        if not self.is_output and self.name not in self.scope.present_tensors:
            return "null"
        if given != "random" and (self.is_output or arguments.starts_as_junk(self.scope, self.name)):
            return "unwritten"
        operator = self.scope.operator
        random = self.written.get("random", operator.distribution if operator else "normal")
        distribution = (random if isinstance(random, str) else random.get("distribution", "normal")).lower()
        return distribution if distribution in DISTRIBUTIONS.keys() & _KINDS else "normal"

    def _contents(self, kind: str) -> Changes:
        values: dict[str, Any] = dict.fromkeys(CONTENTS)
        if (
            self.written.keys() & {"file", "values", "same_as"}
            and self.shape is not None
            and self.dtype is not None
        ):
            # They may have come from the contents that are being replaced.
            values["shape"] = self.written.get("shape", list(self.shape))
            values["dtype"] = self.written.get("dtype", str(self.dtype))
        if kind in DISTRIBUTIONS:
            return self._own(**values | {"random": kind})
        first = {"fill": 0, "file": f"{self.name}.npy", "null": True}
        return self._own(**values | ({kind: first[kind]} if kind in first else {}))
