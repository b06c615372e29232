"""A task's tensors as a profiler writes them, and the bytes that it must move."""

import math
import re
from typing import NamedTuple

from npuscope.dtypes import DType
from npuscope.support.errors import InputError
from npuscope.support.translation import marked

_NAMES = {"float": "float32", "bf16": "bfloat16", "double": "float64"}
_BITS = {"bool": 8, "uint1": 1}
_WIDTH = re.compile(r"[a-z]+(\d{1,3})(_\w+)?")
_SHAPE = re.compile(r"((0|[1-9]\d{0,17})(,(0|[1-9]\d{0,17})){0,31})?", re.ASCII)
_ABSENT = ("", "undefined", "null")

_FILLS = re.compile(r"(zeros|ones)(like)?|fill(d|v2|v2d)?|range|linspace|eye|.*random(uniform|normal).*")
_PICKS = re.compile(r"(strided)?slice(d|v\d)?|gather(?!.*grad).*|index(select)?|embedding|asstrided|nllloss")
_UPDATES = re.compile(
    r"scatter(?!nd$).*|.*indexput.*|inplace(indexadd|update).*|viewcopy|stridedsliceassign.*|reshapeandcache.*"
)
FILL = marked("reads none of its inputs")
PICK = marked("reads only part of its input: counted as much as it writes")
UPDATE = marked("writes only part of its output: counted as much as it reads")
_DYNAMIC = marked("a shape is dynamic")
_MANGLED = marked("a shape was changed by a spreadsheet")


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    bytes: int

    def __str__(self) -> str:
        return f"{self.dtype}[{'×'.join(map(str, self.shape))}]"

    @property
    def known_dtype(self) -> DType | None:
        try:
            return DType.parse(self.dtype)
        except InputError:
            return None


def read_tensors(shapes: str, dtypes: str) -> list[Tensor]:
    """Optional tensors that were not given are left out. An InputError has the row's `note`, in English."""
    names = [name.strip().removeprefix("dt_") for name in dtypes.lower().split(";")]
    lengths = shapes.replace(" ", "").split(";")
    if len(lengths) != len(names) and (shapes or len(names) > 1):
        raise InputError(marked("its shapes and dtypes differ in number"))
    tensors = []
    for text, name in zip(lengths, names, strict=True):
        if name in _ABSENT and not text:
            continue
        if not _SHAPE.fullmatch(text):
            raise InputError(_DYNAMIC if text.startswith("-") or ",-" in text else _MANGLED)
        name, shape = _NAMES.get(name, name), tuple(map(int, text.split(","))) if text else ()
        if name not in _ABSENT:
            tensors.append(Tensor(shape, name, min(-(-math.prod(shape) * _bits(name) // 8), 1 << 62)))
    return tensors


def _bits(dtype: str) -> int:
    if dtype in _BITS:
        return _BITS[dtype]
    if found := _WIDTH.fullmatch(dtype):
        return int(found[1])
    raise InputError(marked("a dtype has no known size"))


def traffic(kind: str, inputs: list[Tensor], outputs: list[Tensor]) -> tuple[int, str]:
    """The least bytes that an operator of that type moves, and why that is not all of its tensors."""
    kind = kind.lower()
    read, written = (sum(tensor.bytes for tensor in tensors) for tensors in (inputs, outputs))
    if _FILLS.fullmatch(kind):
        return written, FILL
    if inputs and _PICKS.fullmatch(kind) and written < inputs[0].bytes:
        return read - inputs[0].bytes + 2 * written, PICK
    if _UPDATES.fullmatch(kind):
        targets = {tensor.shape for tensor in outputs}
        updates = sum(tensor.bytes for tensor in inputs if tensor.shape not in targets)
        if updates < written and sum(tensor.shape in targets for tensor in inputs) == len(outputs):
            return 2 * updates, UPDATE
    return read + written, ""


def described(tensors: list[Tensor], most: int = 3) -> str:
    more = [f"{len(tensors) - most} more"] if len(tensors) > most else []
    return ", ".join([*map(str, tensors[:most]), *more])
