"""Holds a tiling key to `ASCENDC_TPL_SEL`: Huawei's build makes a kernel only for what that lists."""

import re
from collections.abc import Mapping, Sequence

from npuscope.frontends.cpp.outline import Outline
from npuscope.support.translation import tr

_NUMBER = re.compile(r"(\d+)[uUlL]*")


def check_selection(outline: Outline, arguments: Mapping[str, int]) -> None:
    """`arguments` are what the tiling gave for each name. A value that is no plain number matches any."""
    unit = outline.unit
    selections = [each for mark in outline.marks("selections") for each in mark if each]
    if not arguments or not selections:
        return
    for selection in selections:
        fields = (
            [unit.text(each.start, each.stop) for each in unit.split(field.start + 1, field.stop - 1)]
            for field in unit.split(selection.start + 1, selection.stop - 1)
            if field
        )
        if all(_lists(field[1:], arguments[field[0]]) for field in fields if field and field[0] in arguments):
            return
    raise unit.error(
        tr(
            "The tiling picks {arguments}, which ASCENDC_TPL_SEL does not list, so a real build has no "
            "such kernel.",
            arguments=", ".join(f"{name}={value}" for name, value in arguments.items()),
        ),
        selections[0].start,
    )


def _lists(words: Sequence[str], value: int) -> bool:
    """`words` are a list, or a count of ranges and their ends, which a list may follow."""
    found = [_NUMBER.fullmatch({"true": "1", "false": "0"}.get(word, word)) for word in words[1:]]
    numbers = [int(each[1]) for each in found if each]
    if not numbers or len(numbers) < len(found):
        return True
    if words[0] not in ("ASCENDC_TPL_UI_RANGE", "ASCENDC_TPL_UI_MIX"):
        return value in numbers
    ends, singles = numbers[1 : 2 * numbers[0] + 1], numbers[2 * numbers[0] + 1 :]
    return value in singles or any(
        low <= value <= high for low, high in zip(ends[::2], ends[1::2], strict=False)
    )
