"""Element types, as kernels name them."""

from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

from npuscope.dtypes import DType

if TYPE_CHECKING:
    _T = TypeVar("_T")
    ConstExpr: TypeAlias = Annotated[_T, "constant"]
else:

    class ConstExpr:
        """Marks a parameter whose value is fixed when the kernel is compiled: `tile: ConstExpr[int]`."""

        def __new__(cls, value: Any) -> Any:
            return value

        def __class_getitem__(cls, item: Any) -> Any:
            return Annotated[item, "constant"]


class DataType:
    """The type of a tensor's elements or of a scalar. It is always known at compile time."""

    def __init__(self, name: Any) -> None:
        self.element = DType.INT4 if name == "int4" else DType.parse(name)
        self.name = str(self.element)
        self.bitwidth = self.element.bits

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DataType) and self.element is other.element

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    def sizeof(self) -> int:
        """Bytes of one element."""
        return self.element.size

    def is_float(self) -> bool:
        return self.element.is_float

    def is_int(self) -> bool:
        return not self.element.is_float

    def is_signed(self) -> bool:
        """Whether this is a signed integer type."""
        return self.is_int() and self.element.is_signed

    def is_unsigned(self) -> bool:
        return not self.element.is_signed


int1 = bit = DataType("bool")
int4 = DataType("int4")
int8 = bool_ = DataType("int8")
int16 = DataType("int16")
int32 = int_ = DataType("int32")
int64 = DataType("int64")
uint8 = DataType("uint8")
uint16 = DataType("uint16")
uint32 = DataType("uint32")
uint64 = DataType("uint64")
float16 = half = DataType("float16")
bfloat16 = DataType("bfloat16")
float32 = float_ = DataType("float32")
float64 = double = DataType("float64")
