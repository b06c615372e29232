"""A control for each parameter of the kernel's signature."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from npuscope.frontends.parameters import Parameter
from npuscope.recipes.launchfile import arguments
from npuscope.recipes.launchfile.draft import Changes
from npuscope.recipes.launchfile.fitting import Fit, find, leaves
from npuscope.recipes.launchfile.schema import Key
from npuscope.recipes.launchfile.scope import Scope
from pages.sidebar.bench.controls import as_text, attempt, control, from_text, parameter_key
from pages.views.workbench.tensors import TensorControls
from pages.widgets.text import plain

_BLOCKS_HELP = "How many blocks to launch: a number, or arithmetic on the parameters."


def show(fit: Fit) -> None:
    scope = fit.launch.scope()
    if len(fit.entries) > 1:
        entry = scope.document.data["entry"]
        shown = next(name for name in fit.entries if entry in (name, name.rpartition(".")[2]))
        control(st.selectbox, "entry", "Kernel", shown, lambda x: {("entry",): x}, options=fit.entries)
    for number, name in enumerate(scope.tensor_names):
        with st.container(key=f"argument-{number}", gap="xxsmall"):
            TensorControls(fit, scope, name).show()
    signature = [_with_fields(each, scope.document.table("scalars").get(each.name)) for each in fit.signature]
    scalars = [each for each in leaves(signature) if each[0][0] not in scope.tensor_names]
    values = attempt(lambda: arguments.scalars(scope, fit.signature))
    boxes = (box for _ in range(len(scalars) + 1) for box in st.columns(2, gap="xsmall"))
    with next(boxes):
        _scalar(fit, "Blocks to launch", ("cores",), attempt(scope.cores), _BLOCKS_HELP)
    for path, parameter in scalars:
        with next(boxes):
            key = _scalar_key(scope, path)
            _scalar(fit, ".".join(path), key, find(values, path), None, parameter)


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


def _scalar(
    fit: Fit, name: str, key: Key, value: Any, help: str | None, parameter: Parameter | None = None
) -> None:
    written = find(fit.launch.document.data, key)
    value = parameter.default if value is None and parameter and written is None else value
    result = f"{value:,}" if type(value) is int else as_text(value)
    label = plain(name) + (f" :gray[= {plain(result)}]" if isinstance(written, str) and result else "")

    def changes(text: str) -> Changes:
        typed = from_text(text)
        return {} if typed is None and key[0] == "parameters" else {key: typed}

    options = {"placeholder": result, "help": help}
    control(st.text_input, f"scalar-{name}", label, as_text(written), changes, fit, **options)
