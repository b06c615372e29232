"""Input that cannot be used yet, and the one click that mends it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from npuscope.recipe import Knob
from npuscope.support.errors import Error, InputError
from npuscope.support.translation import tr

Check = Callable[[Mapping[str, Any]], object]
"""Raises an InputError for values of the knobs that are refused."""


class Refusal(InputError):
    """Input that cannot be used, with the settings or the action, labelled `offer`, that would mend it."""

    def __init__(self, reason: str, offer: str, changes: Mapping[str, object] | Callable[[], None]) -> None:
        super().__init__(reason)
        self.offer = offer
        self.changes = changes


class Prompt(Error):
    """Nothing is wrong, but the user has yet to give something."""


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
        return tr("Reset {knob}", knob=knob.name), {knob.name: None}
    return tr("Set {knob} to {nearest:,}", knob=knob.name, nearest=nearest), {knob.name: nearest}
