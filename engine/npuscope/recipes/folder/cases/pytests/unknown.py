"""What stands for everything that is not followed: other packages, and the results of failed statements."""

from typing import Any, NoReturn


class NotKnown(Exception):
    """Something was asked that only the real thing could answer."""


class Unknown:
    """Its attributes and results are unknown too. As a decorator or in a `with`, it changes nothing."""

    def __init__(self, **known: Any) -> None:
        vars(self).update(known)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return UNKNOWN

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        for each in (*arguments, *named.values()):
            if hasattr(type(each), "lend"):
                each.lend()
        is_decorating = len(arguments) == 1 and not named and callable(arguments[0])
        return arguments[0] if is_decorating else UNKNOWN

    def __getitem__(self, index: Any) -> "Unknown":
        return UNKNOWN

    # In annotations.
    __or__ = __ror__ = __getitem__

    def __enter__(self) -> "Unknown":
        return UNKNOWN

    def __exit__(self, *error: Any) -> None:
        pass

    def __mro_entries__(self, bases: Any) -> tuple[()]:
        return ()

    def __bool__(self) -> NoReturn:
        raise NotKnown

    __iter__ = __len__ = __bool__


UNKNOWN: Any = Unknown()
