"""Structs of scalars, such as a tiling, that the host fills and passes to a kernel."""

from __future__ import annotations

from typing import Any, ClassVar

from npuscope.language.datatypes import DataType
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.translation import tr


class Field:
    """A scalar member of a Struct. `name` and `enum` say how pyasc spells it in C++."""

    def __init__(
        self, dtype: DataType, default: float | None = None, name: str | None = None, enum: str | None = None
    ) -> None:
        self.dtype = dtype
        self.default: Any = default

    def __get__(self, instance: object, owner: type) -> Any:
        return self


class StructField(Field):
    """A member that is itself a Struct."""

    def __init__(
        self, struct_cls: type[Struct], default: Struct | None = None, name: str | None = None
    ) -> None:
        self.struct_cls = struct_cls
        self.default = struct_cls() if default is None else default


class Struct:
    """Subclass it with `Field` members. A kernel gets its own copy, and reads the members at run time."""

    struct_fields: ClassVar[dict[str, Field]] = {}

    def __init_subclass__(cls, pack: int = 8) -> None:
        own = {name: field for name, field in vars(cls).items() if isinstance(field, Field)}
        cls.struct_fields = cls.struct_fields | own

    def __init__(self, **values: Any) -> None:
        title = type(self).__name__
        for name in values.keys() - self.struct_fields.keys():
            raise InputError(
                tr(
                    "{owner} has no field {name}.{hint}",
                    owner=title,
                    name=name,
                    hint=did_you_mean(name, self.struct_fields),
                )
            )
        for name, field in self.struct_fields.items():
            if values.get(name, field.default) is None:
                raise InputError(
                    tr("Give {title} a value for {name}, which has no default.", title=title, name=name)
                )
            setattr(self, name, values.get(name, field.default))

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.struct_fields)
        return f"{type(self).__name__}({values})"
