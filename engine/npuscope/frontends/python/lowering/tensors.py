"""Pointers and tensors. Each has a byte `address` and a `dtype`; a tensor also has a `size` in bytes."""

import ast
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python import flow
from npuscope.frontends.python.arithmetic import binary, compare, convert, from_bits, offset, to_bits
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.lowering.calls import UNTRACKED, hand_over, issue
from npuscope.frontends.python.lowering.dispatch import lowers
from npuscope.frontends.python.lowering.instructions import dtype_of, members_of
from npuscope.frontends.python.values import Number, Object, Refusal, Scalar, Unset, is_a
from npuscope.machine.architecture import MEMORY_AT, Memory, Pipe
from npuscope.machine.call import Option
from npuscope.machine.homes import at_home
from npuscope.machine.isa import Op, Position
from npuscope.machine.spaces import MEMORY_SHIFT, address_in
from npuscope.support.translation import tr


def position_of(b: Builder, pos: asc.TPosition) -> Position:
    """For a new buffer or tensor."""
    if pos.name not in Position.__members__:
        names = ", ".join(name for name in asc.TPosition.__members__ if name in Position.__members__)
        raise Refusal(
            tr("A buffer's position is one of {names}, not {position}.", names=names, position=pos.name)
        )
    b.memories.add(memory := memory_at(pos))
    if memory is not Memory.UB:
        b.ask_for_cube()
    return Position[pos.name]


def memory_at(pos: Any) -> Memory:
    """NONE for a position that depends on the path taken."""
    if not isinstance(pos, asc.TPosition):
        return Memory.NONE
    return MEMORY_AT[Position[pos.name]] if pos.name in Position.__members__ else Memory.GM


def local_tensor(
    dtype: asc.DataType, address: Number, size: Number, position: Any, tracker: int = UNTRACKED
) -> Object:
    members = {"dtype": dtype, "address": address, "size": size, "position": position}
    return Object(asc.LocalTensor, members | {"shape": Unset.PENDING, "tracker": tracker})


def bytes_of(b: Builder, elements: Number, dtype: DType) -> Number:
    if dtype is DType.INT4:
        return binary(b, ast.RShift, convert(b, elements, DType.INT64), 1)
    return binary(b, ast.Mult, convert(b, elements, DType.INT64), dtype.size)


def address_of(b: Builder, tensor: Object, index: Number) -> Number:
    dtype = dtype_of(b, tensor)
    steps = bytes_of(b, index, dtype) if dtype is DType.INT4 else index
    return offset(b, b.read(tensor, "address"), steps, dtype.size)


def advance(b: Builder, tensor: Object, index: Number) -> Object:
    """The tensor or pointer that starts `index` elements further on."""
    members = members_of(b, tensor) | {"address": address_of(b, tensor, index)}
    # A view of GM keeps the length of the whole.
    if is_a(tensor, asc.LocalTensor):
        members["size"] = binary(b, ast.Sub, members["size"], bytes_of(b, index, dtype_of(b, tensor)))
    return Object(tensor.kind, members)


@lowers(
    asc.BaseTensor.reinterpret_cast, asc.GlobalAddress.reinterpret_cast, asc.reg.RegTensor.reinterpret_cast
)
def _reinterpret(b: Builder, self: Object, dtype: asc.DataType) -> Object:
    return Object(self.kind, members_of(b, self) | {"dtype": dtype})


@lowers(asc.GlobalTensor)
def _global_tensor(b: Builder) -> Object:
    return Object(
        asc.GlobalTensor,
        {"dtype": Unset.PENDING, "address": 0, "size": 0, "uncached": 0, "shape": Unset.PENDING},
    )


@lowers(asc.GlobalTensor.set_global_buffer)
def _set_global_buffer(b: Builder, self: Object, buffer: Object | None, buffer_size: Number) -> None:
    if buffer is not None:
        b.write(self, **members_of(b, buffer), size=bytes_of(b, buffer_size, dtype_of(b, buffer)))


@lowers(asc.GlobalTensor.set_l2_cache_hint)
def _set_hint(b: Builder, self: Object, mode: asc.CacheMode, rw_mode: asc.CacheRwMode) -> None:
    b.write(self, uncached=int(rw_mode) if mode is asc.CacheMode.CACHE_MODE_DISABLE else 0)


@lowers(asc.GlobalTensor.get_phy_addr, asc.LocalTensor.get_phy_addr)
def _get_phy_addr(b: Builder, self: Object, offset: Number) -> Any:
    address = address_of(b, self, offset)
    if is_a(self, asc.LocalTensor):
        in_ub = memory_at(b.read(self, "position")) is Memory.UB
        return binary(b, ast.BitAnd, address, (1 << (32 if in_ub else MEMORY_SHIFT)) - 1)
    return Object(asc.GlobalAddress, {"dtype": b.read(self, "dtype"), "address": address})


@lowers(asc.GlobalTensor.get_value, asc.LocalTensor.get_value)
def get_value(b: Builder, self: Object, index: Number = 0, offset: Number | None = None) -> Scalar:
    op = Op.GET_VALUE if is_a(self, asc.LocalTensor) else Op.GET_GM_VALUE
    return from_bits(b, _access(b, op, self, index if offset is None else offset), dtype_of(b, self))


@lowers(asc.GlobalTensor.set_value, asc.LocalTensor.set_value)
def set_value(
    b: Builder, self: Object, value: Number, index: Number = 0, offset: Number | None = None
) -> None:
    op = Op.SET_VALUE if is_a(self, asc.LocalTensor) else Op.SET_GM_VALUE
    _access(b, op, self, index if offset is None else offset, value=to_bits(b, value, dtype_of(b, self)))


def _access(b: Builder, op: Op, tensor: Object, index: Number, **fields: Any) -> Scalar:
    if dtype_of(b, tensor) is DType.INT4:
        raise Refusal(tr("An int4 cannot be read or written alone. Reinterpret the tensor as int8."))
    if dtype_of(b, tensor).is_small_float:
        raise Refusal(tr("A float8 cannot be read or written alone. Reinterpret the tensor as uint8."))
    hand_over(b, Pipe.SCALAR, tensor)
    return issue(b, op, dtype=dtype_of(b, tensor), address=address_of(b, tensor, index), **fields)[0]


@lowers(asc.LocalTensor)
def _local_tensor(
    b: Builder, dtype: asc.DataType, pos: asc.TPosition, addr: Number, tile_size: Number
) -> Object:
    size, memory = bytes_of(b, tile_size, dtype.element), memory_at(pos)
    if size != 0 or memory not in (Memory.UB, Memory.GM):
        position = position_of(b, pos)
        if memory is not Memory.UB:
            if b.insert_sync:
                raise Refusal(
                    tr(
                        "insert_sync covers tensors in UB, and this one is at {position}. Use a queue or "
                        "set_flag for it, and leave insert_sync out.",
                        position=pos.name,
                    )
                )
            addr = binary(b, ast.Add, convert(b, addr, DType.INT64), address_in(memory))
    if size != 0:
        placed, _ = issue(b, Op.DECLARE_TENSOR, b.variable, dst=addr, length=size, mode=position)
        is_known = isinstance(addr, int) and isinstance(size, int)
        addr = address_in(memory, at_home(addr - address_in(memory), size)) if is_known else placed  # type: ignore[operator, arg-type]
    return local_tensor(dtype, addr, size, pos, b.array(1) if b.insert_sync else UNTRACKED)


@lowers(asc.LocalTensorAuto)
def _local_tensor_auto(b: Builder, dtype: asc.DataType, shape: Any) -> Object:
    """Takes its UB the first time that it is reached, and keeps it through later passes of a loop."""
    size: Number = 1
    for length in shape if isinstance(shape, tuple) else (shape,):
        size = binary(b, ast.Mult, size, convert(b, length, DType.INT64))
    size = bytes_of(b, size, dtype.element)
    # Two words: whether it has its place yet, and that address.
    slot = b.array(2)
    is_placed = b.unseen(Code.LOAD, 0, slot, 2)
    fresh, placed = flow.branch(b, compare(b, ast.Eq, is_placed, 0))
    flow.join(b, fresh)
    position = position_of(b, asc.TPosition.VECCALC)
    address, _ = issue(b, Op.DECLARE_TENSOR, b.variable, length=size, mode=position, options=Option.ALLOCATE)
    b.emit(Code.STORE, b.constant(1), 0, slot, 2)
    b.emit(Code.STORE, address.register, 1, slot, 2)
    flow.join(b, flow.leave(b) + placed)
    address = b.unseen(Code.LOAD, 1, slot, 2)
    return local_tensor(
        dtype, address, size, asc.TPosition.VECCALC, UNTRACKED if b.insert_sync is False else b.array(1)
    )


@lowers(asc.BaseTensor.get_size)
def _get_size(b: Builder, self: Object) -> Number:
    dtype, size = dtype_of(b, self), b.read(self, "size")
    count = binary(b, ast.Mult, size, 2) if dtype is DType.INT4 else binary(b, ast.FloorDiv, size, dtype.size)
    return _typed(b, count, DType.INT32 if is_a(self, asc.LocalTensor) else DType.UINT64)


def _typed(b: Builder, number: Number, dtype: DType) -> Number:
    """A length that is known at compile time stays a constant."""
    return convert(b, number, dtype) if isinstance(number, Scalar) else number


@lowers(asc.LocalTensor.set_addr_with_offset)
def _set_address(b: Builder, self: Object, src: Object, offset: Number) -> None:
    moved = {"address": address_of(b, src, offset), "dtype": b.read(self, "dtype")}
    b.write(self, **members_of(b, src) | moved)


@lowers(asc.LocalTensor.get_user_tag)
def _get_user_tag(b: Builder, self: Object) -> Number:
    return convert(b, issue(b, Op.GET_USER_TAG, dst=b.read(self, "address"))[0], DType.INT32)


@lowers(asc.LocalTensor.set_user_tag)
def _set_user_tag(b: Builder, self: Object, tag: Number) -> None:
    issue(b, Op.SET_USER_TAG, dst=b.read(self, "address"), value=convert(b, tag, DType.INT32))


@lowers(asc.BaseTensor.get_shape_info)
def _get_shape_info(b: Builder, self: Object) -> Any:
    if b.read(self, "shape") is Unset.PENDING:
        raise Refusal(tr("This tensor has no shape yet. Call set_shape_info on it first."))
    return b.read(self, "shape")


lowers(asc.BaseTensor.set_shape_info)(lambda b, self, shape_info: b.write(self, shape=shape_info))
lowers(asc.LocalTensor.get_length)(lambda b, self: _typed(b, b.read(self, "size"), DType.UINT32))
lowers(asc.LocalTensor.get_position)(lambda b, self: b.read(self, "position"))
lowers(asc.LocalTensor.set_buffer_len)(lambda b, self, data_len: b.write(self, size=data_len))
lowers(asc.LocalTensor.set_size)(
    lambda b, self, size: b.write(self, size=bytes_of(b, size, dtype_of(b, self)))
)
