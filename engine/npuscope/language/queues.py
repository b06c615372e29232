"""The pipe object, and the queues and buffers that it carves out of a core's memories."""

# Where the constructor refuses Python, the methods need no body.
# mypy: disable-error-code="empty-body"

from typing import Any, overload

from npuscope.language.datatypes import DataType
from npuscope.language.enums import HardEvent, TPosition
from npuscope.language.intrinsic import kernel_only
from npuscope.language.tensors import LocalTensor


class TQueBind:
    """A queue of buffers between two pipes. From VECIN to VECOUT, it hands loads straight to stores."""

    def __init__(
        self,
        src: TPosition = TPosition.VECIN,
        dst: TPosition = TPosition.VECIN,
        depth: int = 1,
        mask: int = 0,
    ) -> None:
        kernel_only()

    @overload
    def alloc_tensor(self, dtype: DataType) -> LocalTensor: ...
    @overload
    def alloc_tensor(self, tensor: LocalTensor) -> None: ...
    def alloc_tensor(self, *arguments: Any, **keywords: Any) -> LocalTensor | None:
        """Take a free buffer, as a new tensor or into `tensor`. The producer waits for its last user."""

    def enque(
        self,
        tensor: LocalTensor,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
    ) -> None:
        """Signal that the producer has filled `tensor`. The positions override the queue's event."""

    @overload
    def deque(
        self, dtype: DataType, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> LocalTensor: ...
    @overload
    def deque(self, tensor: LocalTensor) -> None: ...
    def deque(self, *arguments: Any, **keywords: Any) -> LocalTensor | None:
        """Take the oldest enqueued buffer as a new tensor, or `tensor` itself. The consumer waits for it."""

    def free_tensor(self, tensor: LocalTensor) -> None:
        """Signal that the consumer has finished with `tensor`."""

    def free_all_event(self) -> None:
        """Wait for the buffers that were freed, and give their event ids back."""

    def get_tensor_count_in_que(self) -> int: ...

    def has_tensor_in_que(self) -> bool: ...

    def vacant_in_que(self) -> bool:
        """Whether fewer tensors are enqueued than the queue's depth."""

    def has_idle_buffer(self) -> bool: ...


class TQue(TQueBind):
    """VECIN orders loads before vector work, and VECOUT vector work before stores.

    A1, B1 and C1 order loads from GM before `load_data`; A2, B2 and C2 that before `mmad`; and CO1 `mmad`
    before `fixpipe`.

    `depth` is how many tensors may be enqueued at once. Double buffering is `num=2` in `init_buffer`.
    """

    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 1) -> None:
        kernel_only()


class TBuf:
    """A piece of memory with no synchronisation."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        kernel_only()

    def get(self, dtype: DataType, len: int | None = None) -> LocalTensor:
        """A view of the whole buffer, or of its first `len` elements."""

    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        """The same as `get`."""

    def free_tensor(self, tensor: LocalTensor) -> None:
        """Does nothing."""

    def get_with_offset(self, size: int, buf_offset: int, dtype: DataType) -> LocalTensor:
        """A view of `size` elements, `buf_offset` bytes in."""


class TBufPool:
    """A stretch of memory that hands out buffers, and after `reset` hands them out again."""

    def __init__(self, pos: TPosition | None = TPosition.VECCALC, buf_id_size: int = 4) -> None:
        kernel_only()

    @overload
    def init_buffer(self, que: TQueBind, num: int, len: int) -> None: ...
    @overload
    def init_buffer(self, buf: TBuf, num: int) -> None: ...
    def init_buffer(self, *arguments: Any, **keywords: Any) -> None:
        """As `TPipe.init_buffer`."""

    def init_buf_pool(self, buf_pool: "TBufPool", len: int, share_buf: "TBufPool | None" = None) -> None:
        """Give a pool `len` bytes of this one, or the memory of `share_buf`."""

    def reset(self) -> None:
        """Wait for the pool's buffers, and forget them."""


class TPipe:
    """Hands out each memory, from address 0 up in call order, and event ids."""

    def __init__(self) -> None:
        kernel_only()

    @overload
    def init_buffer(self, que: TQueBind, num: int, len: int) -> None: ...
    @overload
    def init_buffer(self, buf: TBuf, len: int) -> None: ...
    @overload
    def init_buffer(self, buf: TBuf, *, num: int) -> None: ...
    def init_buffer(self, *arguments: Any, **keywords: Any) -> None:
        """Give a queue `num` buffers of `len` bytes, or a TBuf its bytes. Sizes round up to 32."""

    def init_buf_pool(self, buf_pool: TBufPool, len: int, share_buf: TBufPool | None = None) -> None:
        """Give a pool `len` bytes, or the memory of `share_buf`."""

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> int:
        """The lowest free id, not reserved: safe for a set that its wait follows at once."""

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> int:
        """Reserve the lowest free id until `release_event_id`."""

    def release_event_id(self, id: int, event: HardEvent = HardEvent.V_S) -> None: ...

    def reset(self) -> None:
        """Forget all buffers and event ids, and reset the mask and the atomic mode."""

    def destroy(self) -> None:
        """Wait for freed buffers, then drain every pipe."""

    def init(self) -> None:
        """Start afresh after `destroy`."""


def get_tpipe_ptr() -> TPipe:
    """The kernel's pipe object."""
    kernel_only()
