"""Holds a tiling key to `ASCENDC_TPL_SEL`: Huawei's build makes a kernel only for what that lists."""

import re
from collections.abc import Mapping

from npuscope.frontends.cpp.outline import Outline
from npuscope.support.translation import tr

PRELUDE = """#undef ASCENDC_TPL_SEL
#define ASCENDC_TPL_SEL(...) __npuscope_selection__(__VA_ARGS__)
"""
_FIELD = re.compile(r"ASCENDC_TPL_(UINT|BOOL|DTYPE|DATATYPE|FORMAT)_SEL \( (\w+) , ([^()]*)\)")
_NUMBER = re.compile(r"(\d+)[uUlL]*")


def check_selection(outline: Outline, arguments: Mapping[str, int]) -> None:
    """`arguments` are what the tiling gave for each name. A value that is no plain number matches any."""
    unit = outline.unit
    if not arguments or "__npuscope_selection__" not in unit.tokens:
        return
    mark = unit.tokens.index("__npuscope_selection__")
    choices = unit.text(mark, unit.partner[mark + 1]).split("ASCENDC_TPL_ARGS_SEL")[1:]
    for choice in choices:
        fields = _FIELD.findall(choice)
        if all(_lists(kind, values, arguments[name]) for kind, name, values in fields if name in arguments):
            return
    if choices:
        given = ", ".join(f"{name}={value}" for name, value in arguments.items())
        raise unit.error(
            tr(
                "The tiling picks {arguments}, which ASCENDC_TPL_SEL does not list, so a real build has no "
                "such kernel.",
                arguments=given,
            ),
            mark,
        )


def _lists(kind: str, text: str, value: int) -> bool:
    words = [{"true": "1", "false": "0"}.get(word, word) for word in text.replace(",", " ").split()]
    style = words.pop(0) if kind == "UINT" and words else "ASCENDC_TPL_UI_LIST"
    found = [_NUMBER.fullmatch(word) for word in words]
    numbers = [int(each[1]) for each in found if each]
    if not numbers or len(numbers) < len(found):
        return True
    if style in ("ASCENDC_TPL_UI_LIST", "1"):
        return value in numbers
    ends, singles = numbers[1 : 2 * numbers[0] + 1], numbers[2 * numbers[0] + 1 :]
    return value in singles or any(
        low <= value <= high for low, high in zip(ends[::2], ends[1::2], strict=False)
    )
