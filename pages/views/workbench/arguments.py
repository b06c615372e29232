"""A control for each parameter of the kernel's signature that has none in the sidebar."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from npuscope.analysis.wording import listed
from npuscope.frontends.parameters import Parameter
from npuscope.recipes.launchfile import arguments
from npuscope.recipes.launchfile.draft import Changes
from npuscope.recipes.launchfile.fitting import Fit, find, leaves
from npuscope.recipes.launchfile.schema import Key
from npuscope.recipes.launchfile.scope import Scope
from npuscope.support.translation import tr
from pages.sidebar.bench.controls import as_text, attempt, control, from_text, parameter_key
from pages.sidebar.bench.knobs import in_sidebar
from pages.views.workbench.tensors import TensorControls
from pages.widgets.text import plain


def show(fit: Fit) -> None:
    scope, knobs = fit.launch.scope(), in_sidebar(fit.launch)
    if len(fit.entries) > 1:
        entry = scope.document.data["entry"]
        shown = next(name for name in fit.entries if entry in (name, name.rpartition(".")[2]))
        control(st.selectbox, "entry", tr("Kernel"), shown, lambda x: {("entry",): x}, options=fit.entries)
    for number, name in enumerate(scope.tensor_names):
        with st.container(key=f"argument-{number}", gap="xxsmall"):
            TensorControls(fit, scope, name, knobs.keys()).show()
    if not scope.operator:
        _scalars(fit, scope, knobs.keys())
        return
    # The host works these out from the sidebar's knobs, so they are overrides, and no second control.
    is_overridden = bool(scope.document.data.keys() & {"scalars", "cores"})
    with st.expander(tr("Override the host's tiling"), expanded=is_overridden):
        _scalars(fit, scope, knobs.keys())


def _scalars(fit: Fit, scope: Scope, knobs: Collection[Key]) -> None:
    signature = [_with_fields(each, scope.document.table("scalars").get(each.name)) for each in fit.signature]
    scalars = [each for each in leaves(signature) if each[0][0] not in scope.tensor_names]
    values = attempt(lambda: arguments.scalars(scope, fit.signature))
    boxes = (box for _ in range(len(scalars) + 1) for box in st.columns(2, gap="xsmall"))
    if ("cores",) not in knobs:
        with next(boxes):
            _scalar(fit, None, ("cores",), attempt(scope.cores))
    left_out = []
    for path, parameter in scalars:
        if (key := _scalar_key(scope, path)) in knobs:
            left_out.append(".".join(path))
            continue
        with next(boxes):
            _scalar(fit, ".".join(path), key, find(values, path), parameter)
    if left_out:
        st.caption(plain(tr("The sidebar has {names}.", names=listed(left_out))))


def _with_fields(parameter: Parameter, written: Any) -> Parameter:
    """An Ascend C struct does not say its fields before it is compiled, so they are the launch file's."""
    if parameter.fields or not isinstance(written, Mapping):
        return parameter
    fields = (_with_fields(Parameter(name, "scalar"), value) for name, value in written.items())
    return replace(parameter, fields=tuple(fields))


def _scalar_key(scope: Scope, path: Key) -> Key:
    """A scalar that a parameter gives is changed there, so that what else follows from it changes too."""
    if path[-1] in scope.parameters and find(scope.document.data, ("scalars", *path)) is None:
        return parameter_key(scope.document.data, path[-1])
    return ("scalars", *path)


def _scalar(fit: Fit, name: str | None, key: Key, value: Any, parameter: Parameter | None = None) -> None:
    """Without a name, it is the number of blocks."""
    help = None if name else tr("How many blocks to launch: a number, or arithmetic on the parameters.")
    written = find(fit.launch.document.data, key)
    value = parameter.default if value is None and parameter and written is None else value
    result = f"{value:,}" if type(value) is int else as_text(value)
    label = plain(name or tr("Blocks to launch")) + (
        f" :gray[= {plain(result)}]" if isinstance(written, str) and result else ""
    )

    def changes(text: str) -> Changes:
        typed = from_text(text)
        return {} if typed is None and key[0] == "parameters" else {key: typed}

    options = {"placeholder": result, "help": help}
    control(
        st.text_input,
        f"scalar-{name}" if name else "blocks",
        label,
        as_text(written),
        changes,
        fit,
        **options,
    )
