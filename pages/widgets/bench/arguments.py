"""A control for each parameter of the kernel's signature."""

import contextlib
import math
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from npuscope.charts.theme import format_bytes
from npuscope.compiler import Parameter
from npuscope.dtypes import DType
from npuscope.errors import Error, InputError
from npuscope.formats.distributions import DISTRIBUTIONS
from npuscope.formats.shapes import parse_shape
from npuscope.launchfile import arguments, tensors
from npuscope.launchfile.draft import Changes
from npuscope.launchfile.fitting import Fit, find, leaves
from npuscope.launchfile.schema import CONTENTS, Key
from npuscope.launchfile.scope import DTYPES, Scope
from npuscope.operators.description import shape_text
from pages.widgets.bench import files
from pages.widgets.bench.controls import as_text, control, from_text, parameter_key
from pages.widgets.text import plain

_KINDS = {name: kind.title.split(" (")[0] for name, kind in DISTRIBUTIONS.items() if name != "constant"} | {
    "fill": "One value",
    "file": "File",
    "unwritten": "Unwritten",
    "null": "Null pointer",
    "values": "Listed",
    "same_as": "Another tensor",
}
_OUTPUT_HELP = "Show and check this tensor after the run. With none ticked, all that the kernel writes."
_BLOCKS_HELP = "How many blocks to launch: a number, or arithmetic on the parameters."


def show(fit: Fit) -> None:
    scope = fit.launch.scope()
    if len(fit.entries) > 1:
        entry = scope.document.data["entry"]
        shown = next(name for name in fit.entries if entry in (name, name.rpartition(".")[2]))
        control(st.selectbox, "entry", "Kernel", shown, lambda x: {("entry",): x}, options=fit.entries)
    for name in scope.tensor_names:
        with st.container(key=f"argument-{scope.tensor_names.index(name)}", gap="xxsmall"):
            _tensor(fit, scope, name)
    scalars = [each for each in leaves(fit.signature) if each[0][0] not in scope.tensor_names]
    values = _attempt(lambda: arguments.scalars(scope, fit.signature))
    boxes = (box for _ in range(len(scalars) + 1) for box in st.columns(2, gap="xsmall"))
    with next(boxes):
        _scalar(fit, "Blocks", ("cores",), _attempt(scope.cores), _BLOCKS_HELP)
    for path, parameter in scalars:
        with next(boxes):
            key = _scalar_key(scope, path)
            _scalar(fit, plain(".".join(path)), key, find(values, path), None, parameter)


def _attempt(work: Callable[[], Any]) -> Any:
    """A control stays, to be corrected, when its value cannot be worked out."""
    with contextlib.suppress(Error):
        return work()
    return None


def _scalar_key(scope: Scope, path: Key) -> Key:
    """A scalar that a parameter gives is changed there, so that what else follows from it changes too."""
    if path[-1] in scope.parameters and find(scope.document.data, ("scalars", *path)) is None:
        return parameter_key(scope.document.data, path[-1])
    return ("scalars", *path)


def _scalar(
    fit: Fit, label: str, key: Key, value: Any, help: str | None, parameter: Parameter | None = None
) -> None:
    written = find(fit.launch.document.data, key)
    value = parameter.default if value is None and parameter and written is None else value
    result = f"{value:,}" if type(value) is int else as_text(value)
    if isinstance(written, str) and result:
        label += f" :gray[= {plain(result)}]"

    def changes(text: str) -> Changes:
        typed = from_text(text)
        return {} if typed is None and key[0] == "parameters" else {key: typed}

    options = {"placeholder": result, "help": help, "disabled": isinstance(written, Mapping)}
    control(st.text_input, f"scalar-{label.split(' ')[0]}", label, as_text(written), changes, fit, **options)


def _tensor(fit: Fit, scope: Scope, name: str) -> None:
    tensor, is_output = scope.tensor(name), name in arguments.output_names(scope)
    shape, dtype = _attempt(lambda: scope.shape(name)), _attempt(lambda: scope.dtype(name))
    kind = _kind(scope, name, is_output)

    def draw(
        widget: Any, part: str, shown: Any, changes: Callable[[Any], Mapping[str, Any]], **options: Any
    ) -> None:
        def keyed(value: Any) -> Changes:
            return {("tensors", name, key): each for key, each in changes(value).items()}

        label = part if widget is st.checkbox else f"{part} of {plain(name)}"
        visibility = "visible" if widget is st.checkbox else "collapsed"
        control(widget, f"{part}-{name}", label, shown, keyed, fit, label_visibility=visibility, **options)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(name)}** &nbsp;:gray[{_facts(shape, dtype)}]", width="stretch")
        draw(st.checkbox, "Output", is_output, lambda ticked: {"output": ticked}, help=_OUTPUT_HELP)
    shape_box, dtype_box, kind_box = st.columns([4, 3, 4], gap="xsmall")
    with shape_box:
        shown = (
            as_text(tensor.get("shape")).strip("[]")
            if isinstance(tensor.get("shape"), list)
            else as_text(tensor.get("shape"))
        )
        hint = "Shape" if shape is None else shape_text(shape)
        draw(st.text_input, "Shape", shown, lambda text: {"shape": _shape(text)}, placeholder=hint)
    with dtype_box:
        _dtype(fit, scope, name, dtype, draw)
    with kind_box:
        offered = [each for each in _KINDS if each == kind or each not in ("values", "same_as", "unwritten")]
        offered += ["unwritten"] if is_output and kind != "unwritten" else []
        own = {
            key: value
            for key, value in (("shape", shape and list(shape)), ("dtype", dtype and str(dtype)))
            if key not in tensor and kind in ("file", "values", "same_as")
        }
        draw(
            st.selectbox,
            "Contents",
            kind,
            lambda x: own | _contents(x, name),
            options=offered,
            format_func=_KINDS.get,
        )
    if kind == "fill":
        draw(
            st.text_input,
            "Value",
            as_text(tensor["fill"]),
            lambda text: {"fill": from_text(text) or 0},
            icon=":material/format_color_fill:",
        )
    elif kind == "file":
        files.tensor_uploader(fit, name, tensors.path_of(tensor["file"]))


def _dtype(fit: Fit, scope: Scope, name: str, dtype: DType | None, draw: Callable[..., None]) -> None:
    shown, written = None if dtype is None else str(dtype), scope.tensor(name).get("dtype")
    if written in scope.parameters:
        # Changing the parameter keeps the tensors that share it alike.
        key = parameter_key(scope.document.data, written)
        choices = find(scope.document.data, ("parameters", written, "choices")) or DTYPES
        options = [each for each in DTYPES if each in choices or each == shown]
        label = f"Dtype of {plain(name)}"
        control(
            st.selectbox,
            f"Dtype-{name}",
            label,
            shown,
            lambda x: {key: x},
            fit,
            options=options,
            label_visibility="collapsed",
        )
    else:
        draw(st.selectbox, "Dtype", shown, lambda x: {"dtype": x}, options=DTYPES)


def _facts(shape: tuple[int, ...] | None, dtype: DType | None) -> str:
    if shape is None or dtype is None:
        return " "
    return f"{' × '.join(f'{length:,}' for length in shape) or 'one value'} · {format_bytes(math.prod(shape) * dtype.size)}"


def _shape(text: str) -> Any:
    try:
        return list(parse_shape(text)) if text.strip() else None
    except InputError:
        return text.strip()


def _kind(scope: Scope, name: str, is_output: bool) -> str:
    tensor = scope.tensor(name)
    given = next(
        (key for key in CONTENTS if tensor.get(key, False) is not False or (key == "fill" and key in tensor)),
        None,
    )
    if given not in (None, "random"):
        return str(given)
    if given is None and is_output:
        return "unwritten"
    random = tensor.get("random", scope.operator.distribution if scope.operator else "normal")
    distribution = (random if isinstance(random, str) else random.get("distribution", "normal")).lower()
    return distribution if distribution in DISTRIBUTIONS and distribution in _KINDS else "normal"


def _contents(kind: str, name: str) -> dict[str, Any]:
    chosen = {"fill": 0, "file": f"{name}.npy", "null": True}
    cleared: dict[str, Any] = dict.fromkeys(CONTENTS)
    if kind in chosen:
        return cleared | {kind: chosen[kind]}
    return cleared | ({"random": kind} if kind in DISTRIBUTIONS else {})
