"""The one click that mends a refused knob, found by asking the operator what it takes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from npuscope.recipe import Knob
from npuscope.support.errors import InputError
from pages.widgets.problems import Refusal

Check = Callable[[Mapping[str, Any]], object]
"""Raises an InputError for values of the knobs that are refused."""


def check_knobs(knobs: Iterable[Knob], values: Mapping[str, Any], check: Check) -> None:
    """Call `check`, and where one knob alone is to blame, offer its nearest value that works."""
    try:
        check(values)
    except InputError as error:
        for knob in knobs:
            if (offer := _offer(knob, values, check)) is not None:
                raise Refusal(str(error), *offer) from None
        raise


def _offer(knob: Knob, values: Mapping[str, Any], check: Check) -> tuple[str, dict[str, Any]] | None:
    def works(value: Any) -> bool:
        try:
            check({**values, knob.name: value})
        except InputError:
            return False
        return True

    refused, nearest = values[knob.name], knob.default
    if refused == nearest or not works(nearest):
        return None
    if knob.kind == "int" and isinstance(refused, int) and nearest is not None:
        while abs(refused - nearest) > 1:
            middle = (refused + nearest) // 2
            refused, nearest = (refused, middle) if works(middle) else (middle, nearest)
    if nearest == knob.default:
        return f"Reset {knob.name}", {knob.name: None}
    return f"Set {knob.name} to {nearest:,}", {knob.name: nearest}
