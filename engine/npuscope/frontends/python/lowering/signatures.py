"""Binds a call's arguments against the typed signatures in `asc`, and says what is wrong if none fits."""

import inspect
import typing
from collections.abc import Sequence
from enum import Enum
from functools import cache
from types import NoneType, SimpleNamespace, UnionType
from typing import Any

from npuscope import language as asc
from npuscope.frontends.python.values import Object, Refusal, describe, is_a, is_integer, is_number
from npuscope.support.errors import did_you_mean
from npuscope.support.translation import marked, tr

_Form = tuple[inspect.Signature, dict[str, Any]]
_WORDS: dict[Any, str] = {
    int: marked("an integer"),
    float: marked("a number"),
    bool: marked("True or False"),
    asc.BaseTensor: marked("a LocalTensor or a GlobalTensor"),
}
_REMEDIES = (
    (asc.GlobalAddress, asc.BaseTensor, marked("Point an asc.GlobalTensor at it, with set_global_buffer.")),
    (asc.GlobalTensor, asc.LocalTensor, marked("Only UB will do here: move the data with asc.data_copy.")),
    (asc.BaseTensor, float, marked("t[i] is the view that starts at i; t.get_value(i) is the element.")),
    (asc.TQueBind, asc.TBuf, marked("A queue takes the number of its buffers, then the bytes of each.")),
)
"""What is given, what is needed, and how to get from one to the other."""


@cache
def forms_of(declaration: Any) -> list[_Form]:
    """The signature and type hints of each overload of a function, a Protocol's call or a constructor."""
    is_class = isinstance(declaration, type)
    named: Any = declaration
    if is_class:
        # A Protocol's overloads have no implementation to look them up by, only its name.
        named = SimpleNamespace(__module__=named.__module__, __qualname__=f"{named.__qualname__}.__call__")
        declaration = vars(declaration).get("__call__") or declaration.__init__
    forms = []
    for function in typing.get_overloads(named) or [declaration]:
        parameters = list(inspect.signature(function).parameters.values())
        without_self = parameters[1:] if is_class else parameters
        forms.append((inspect.Signature(without_self), typing.get_type_hints(function)))
    return forms


def bind(title: str, declaration: Any, arguments: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
    forms, mismatches = forms_of(declaration), []
    for signature, hints in forms:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError:
            continue
        wrong = [name for name, value in bound.arguments.items() if not _fits(value, hints.get(name, Any))]
        if not wrong:
            bound.apply_defaults()
            return {name: _whole(value, hints.get(name)) for name, value in bound.arguments.items()}
        mismatches.append((len(wrong), wrong[0], hints[wrong[0]], bound.arguments[wrong[0]]))
    if mismatches:
        raise Refusal(_mismatch(title, *min(mismatches, key=lambda each: each[0])[1:]))
    names = [name for signature, _ in forms for name in signature.parameters]
    for name in keywords:
        if name not in names:
            raise Refusal(
                tr(
                    "{title} has no parameter {name}.{hint}",
                    title=title,
                    name=name,
                    hint=did_you_mean(name, names),
                )
            )
    spellings = tr(" or ").join(_spelling(signature) for signature, _ in forms)
    raise Refusal(tr("{title} takes {spellings}.", title=title, spellings=spellings))


def checked_field(kind: type, name: str, value: Any) -> Any:
    hint = forms_of(kind)[0][1][name]
    if not _fits(value, hint):
        raise Refusal(_mismatch(kind.__name__, name, hint, value))
    return _whole(value, hint)


def _options(hint: Any) -> tuple[Any, ...]:
    return typing.get_args(hint) if typing.get_origin(hint) in (UnionType, typing.Union) else (hint,)


def _fits(value: Any, hint: Any) -> bool:
    return any(_is(value, option) for option in _options(hint))


def _is(value: Any, hint: Any) -> bool:
    if hint is Any:
        return True
    if hint in (int, bool):
        return is_integer(value) or (isinstance(value, float) and value.is_integer())
    if hint is float:
        return is_number(value)
    if typing.get_origin(hint) is Sequence:
        return isinstance(value, tuple) and all(_fits(item, typing.get_args(hint)[0]) for item in value)
    if hint is asc.ShapeInfo:
        return isinstance(value, Object) and getattr(value.kind, "name", "") == hint.__name__
    return is_a(value, hint) or isinstance(value, hint)


def _whole(value: Any, hint: Any) -> Any:
    """`n / 2` is a float even when it is whole; pyasc takes it as a count."""
    if isinstance(value, tuple):
        items = [typing.get_args(each)[0] for each in _options(hint) if typing.get_origin(each) is Sequence]
        return tuple(_whole(each, items[0]) for each in value) if items else value
    is_count = isinstance(value, float) and not {float, Any, None} & set(_options(hint))
    return int(value) if is_count else value


def _mismatch(title: str, name: str, hint: Any, value: Any) -> str:
    expected = tr(" or ").join(map(_words, _options(hint)))
    message = tr(
        "In {title}, {name} must be {expected}, not {value}.",
        title=title,
        name=name,
        expected=expected,
        value=describe(value),
    )
    for given, needed, remedy in _REMEDIES:
        if is_a(value, given) and isinstance(hint, type) and issubclass(hint, needed):
            return tr("{message} {remedy}", message=message, remedy=tr(remedy))
    return message


def _words(hint: Any) -> str:
    if typing.get_origin(hint) is Sequence:
        return tr("a list")
    if isinstance(hint, type) and issubclass(hint, Enum):
        return tr("a constant {kind} (such as {example})", kind=hint.__name__, example=next(iter(hint)).name)
    if hint is NoneType:
        return "None"
    return tr(_WORDS[hint]) if hint in _WORDS else tr("a {kind}", kind=hint.__name__)


def _spelling(signature: inspect.Signature) -> str:
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    return f"({', '.join(x.name if x.default is x.empty else f'[{x.name}]' for x in parameters)})"
