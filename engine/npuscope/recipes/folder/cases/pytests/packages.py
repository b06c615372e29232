"""Stand-ins for the packages `torch` and `pytest`."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .arrays import DTYPES, FUNCTIONS, MANY, blank, cast, is_float, lengths
from .tensor import Tensor, on_tensors
from .unknown import UNKNOWN, Unknown


class Ended(BaseException):
    """The test has nothing more to show."""


class Module:
    def __call__(self, *given: Any, **named: Any) -> Any:
        return vars(type(self))["forward"](self, *given, **named)

    def to(self, *given: Any, **named: Any) -> "Module":
        return self

    npu = eval = to


class _Everywhere(Unknown):
    """`torch.ops`: each of its namespaces has the operator."""

    def __getattr__(self, name: str) -> Any:
        return self.namespace


def _filled(make: Callable[[Any], Any], is_random: bool = False) -> Callable[..., Any]:
    def filled(*shape: Any, size: Any = None, dtype: Any = None) -> Any:
        shape, dtype = lengths(shape or (size,)), dtype or np.float32
        is_spared = is_random and is_float(dtype) and np.prod(shape) > MANY
        return blank(shape, dtype) if is_spared else np.asarray(make(shape)).astype(dtype)

    return filled


def _tensor(data: Any, dtype: Any = None) -> Any:
    array = np.asarray(data)
    is_pythons = array.dtype == np.float64 and not isinstance(data, np.ndarray)
    return cast(array, dtype or (np.float32 if is_pythons else array.dtype))


def _randint(*given: Any, dtype: Any = None, **named: Any) -> Any:
    """`low` may be left out, though it comes first."""
    *low, high, size = *given, *(named[key] for key in ("low", "high", "size") if key in named)
    dtype = np.dtype(dtype or np.int64)
    drawn = np.random.randint(
        low[0] if low else 0, high, lengths((size,)), "i8" if is_float(dtype) else dtype
    )
    return drawn.astype(dtype, copy=False)


def _like(make: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, *given, dtype=None, **named: make(x.shape, *given, dtype=dtype or x.dtype, **named)


def torch(operator: str, record: Callable[..., Any]) -> Unknown:
    makers: dict[str, Callable[..., Any]] = {
        "zeros": _filled(lambda shape: np.zeros(shape, "u1")),
        "ones": _filled(lambda shape: np.ones(shape, "u1")),
        "rand": _filled(np.random.random_sample, is_random=True),
        "randn": _filled(np.random.standard_normal, is_random=True),
        "full": lambda size, fill_value, dtype=None: np.full(lengths((size,)), _tensor(fill_value, dtype)),
        "tensor": _tensor,
        "as_tensor": _tensor,
        "from_numpy": np.asarray,
        "randint": _randint,
        "randperm": lambda count, dtype=None: _tensor(np.random.permutation(int(count)), dtype),
        "arange": lambda *ends, dtype=None: _tensor(np.arange(*(np.asarray(x).item() for x in ends)), dtype),
        "linspace": lambda start, end, steps, dtype=None: np.linspace(
            start, end, steps, dtype=dtype or np.float32
        ),
        "eye": lambda *shape, dtype=None: np.eye(*shape, dtype=dtype or np.float32),
    }
    functions = {name: on_tensors(each) for name, each in (FUNCTIONS | makers).items()}
    unset = on_tensors(_filled(lambda shape: np.zeros(shape, "u1"), is_random=True))
    functions["empty"] = lambda *shape, **named: Tensor(unset(*shape, **named).numpy(), is_unset=True)
    functions |= {
        f"{x}_like": _like(functions[x]) for x in ("zeros", "ones", "rand", "randn", "full", "empty")
    }
    return Unknown(
        **(functions | DTYPES),
        Tensor=Tensor,
        Size=tuple,
        nn=Unknown(Module=Module, functional=Unknown(**functions)),
        npu=Unknown(is_available=lambda: True, device_count=lambda: 1),
        cuda=Unknown(is_available=lambda: False),
        ops=_Everywhere(namespace=Unknown(**{operator: _Operator(record)})),
    )


class _Operator(Unknown):
    def __init__(self, record: Callable[..., Any]) -> None:
        self.record, self.default = record, self

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        self.record(arguments, named)
        return UNKNOWN


def _parametrize(names: Any, values: Any, *others: Any, **named: Any) -> Callable[..., Any]:
    keys = names.replace(",", " ").split() if isinstance(names, str) else names
    rows = [row if len(keys) > 1 or isinstance(row, _Row) else [row] for row in values]

    def mark(test: Any) -> Any:
        test.choices = [*getattr(test, "choices", ()), [dict(zip(keys, row, strict=True)) for row in rows]]
        return test

    return mark


class _Row(list[Any]):
    """From `pytest.param`."""


def _skip(*reason: Any, **named: Any) -> NoReturn:
    raise Ended


def _skipped(*given: Any, **named: Any) -> Any:
    return None if given and callable(given[0]) else lambda test: None


PYTEST = Unknown(
    mark=Unknown(parametrize=_parametrize, skip=_skipped, xfail=_skipped),
    param=lambda *values, **named: _Row(values),
    skip=_skip,
)
