"""A tensor's UB address also says which buffer the tensor came from: its home.

The low 32 bits are the byte, and the bits above are the home's first block and its end. So an offset that
leads into the next buffer still shows, though the bytes there are some buffer's own.
"""

from npuscope.machine.architecture import Memory
from npuscope.machine.isa import BLOCK
from npuscope.machine.spaces import MEMORY_SHIFT
from npuscope.support.jit import inlined

_BLOCKS = 1 << 15
_GM, _L1, _MEMORIES = int(Memory.GM), int(Memory.L1), len(Memory)


def at_home(address: int, nbytes: int) -> int:
    """The address of a new buffer. One that is empty, or lies past 1 MiB, is held to nothing."""
    first, end = address // BLOCK, -(-(address + nbytes) // BLOCK)
    return address + (first << 32) + (end << 48) if nbytes > 0 and 0 <= first < end < _BLOCKS else address


@inlined
def byte_of(address: int) -> int:
    return ((address + (1 << 31)) & 0xFFFFFFFF) - (1 << 31)


@inlined
def home_of(address: int) -> tuple[int, int]:
    """Its first byte and its end, which is not above zero if it has none."""
    blocks = (address - byte_of(address)) >> 32
    return (blocks & 0xFFFF) * BLOCK, (blocks >> 16) * BLOCK


@inlined
def strays(address: int) -> bool:
    first, end = home_of(address)
    return end > 0 and not first <= byte_of(address) < end


@inlined
def tag_of(address: int) -> int:
    """The bits of an address that name one of the Cube's memories, or GM. A home counts within its memory."""
    number = (byte_of(address) + (1 << (MEMORY_SHIFT - 1))) >> MEMORY_SHIFT
    return number << MEMORY_SHIFT if number == _GM or _L1 <= number < _MEMORIES else 0


def memory_of(address: int) -> Memory:
    return Memory(tag_of(address) >> MEMORY_SHIFT or Memory.UB)
