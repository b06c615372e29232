"""The glossary's terms. A Chinese name also gives the English one where Huawei's documentation does."""

from typing import NamedTuple

from npuscope.support.translation import tr, trp


class Term(NamedTuple):
    name: str
    meaning: str


def terms() -> dict[str, Term]:
    return {
        "npu": Term(
            trp("glossary", "NPU"),
            tr("A processor built for the arithmetic of neural networks. Huawei's are called Ascend."),
        ),
        "operator": Term(
            trp("glossary", "Operator"),
            tr("One step of a model, such as Add: a kernel, and the host code that tiles it."),
        ),
        "kernel": Term(trp("glossary", "Kernel"), tr("The function that every core of a launch runs.")),
        "ascend_c": Term(
            trp("glossary", "Ascend C"),
            tr("Huawei's C++ language for kernels. pyasc is its Python spelling, which the lessons use."),
        ),
        "host": Term(
            trp("glossary", "Host"), tr("The ordinary CPU that works out the tiling and launches the kernel.")
        ),
        "launch": Term(
            trp("glossary", "Kernel launch"),
            tr("Handing a kernel to the cores. It takes time, however little the kernel does."),
        ),
        "core": Term(
            trp("glossary", "Vector core (AIV)"),
            tr(
                "One of the chip's many small processors, with its own UB and pipes. Matrix products run "
                "on Cube cores."
            ),
        ),
        "cube_core": Term(
            trp("glossary", "Cube core (AIC)"),
            tr("The processor that multiplies matrices. The chip has one for every two vector cores."),
        ),
        "mixed": Term(
            trp("glossary", "Mixed kernel"),
            tr("A kernel whose every block runs on a Cube core and on one or two vector cores at once."),
        ),
        "spmd": Term(
            trp("glossary", "SPMD"),
            tr("One program on many cores. Each asks for its block index, and takes that share of the data."),
        ),
        "pipe": Term(
            trp("glossary", "Pipe"),
            tr(
                "A unit of a core with its own queue of instructions. Pipes work side by side. TPipe, which "
                "hands out UB, is something else."
            ),
        ),
        "scalar": Term(
            trp("glossary", "Scalar"),
            tr(
                "The pipe that runs loops and address arithmetic, and issues instructions to the other pipes."
            ),
        ),
        "vector": Term(
            trp("glossary", "Vector"),
            tr("The pipe that computes on many values of UB at once, 256 bytes in each repeat."),
        ),
        "mte2": Term(
            trp("glossary", "MTE2"), tr("Memory Transfer Engine 2: the pipe that loads from GM into UB.")
        ),
        "mte3": Term(
            trp("glossary", "MTE3"), tr("Memory Transfer Engine 3: the pipe that stores from UB to GM.")
        ),
        "mte1": Term(
            trp("glossary", "MTE1"), tr("The pipe that copies from L1 into L0A, L0B and the bias table.")
        ),
        "cube": Term(
            trp("glossary", "Cube pipe (M)"),
            tr("The pipe that runs Mmad: it multiplies L0A by L0B, and adds the product to L0C."),
        ),
        "fixpipe": Term(
            trp("glossary", "Fixpipe"),
            tr("The pipe that copies results out of L0C, and may convert or scale them on the way."),
        ),
        "dma": Term(
            trp("glossary", "Copy (DMA)"),
            tr(
                "Moving bytes between GM and UB, with DataCopy or DataCopyPad, while the other pipes carry "
                "on."
            ),
        ),
        "gm": Term(
            trp("glossary", "Global memory (GM)"),
            tr("The large memory that all cores share, where input and output tensors lie."),
        ),
        "hbm": Term(trp("glossary", "HBM"), tr("High Bandwidth Memory: the memory chips behind GM.")),
        "l2": Term(
            trp("glossary", "L2 cache"),
            tr(
                "A cache between the cores and HBM. It serves data that was used lately, and takes stores "
                "first."
            ),
        ),
        "ub": Term(
            trp("glossary", "Unified Buffer (UB)"),
            tr("A core's own small memory, and all that Vector can reach. The kernel decides what is in it."),
        ),
        "l1": Term(
            trp("glossary", "L1 Buffer"),
            tr("A Cube core's largest memory, where tiles from GM wait for their turn."),
        ),
        "l0": Term(
            trp("glossary", "L0A, L0B and L0C"),
            tr("The Cube's own memories: for the left factor, for the right factor, and for their sums."),
        ),
        "fractal": Term(
            trp("glossary", "Fractal"),
            tr(
                "A square of 16 × 16 halves, in which the Cube's matrices are laid out. NZ, ZN and ZZ name "
                "the order of the fractals and the order within each. A ragged tile pays for whole ones."
            ),
        ),
        "tensor": Term(
            trp("glossary", "Tensor"),
            tr("An array of numbers. A GlobalTensor lies in GM, and a LocalTensor in UB."),
        ),
        "buffer": Term(trp("glossary", "Buffer"), tr("A piece of UB that InitBuffer sets aside.")),
        "queue": Term(
            trp("glossary", "Queue (TQue)"),
            tr("Hands buffers from one pipe to the next, and sets the flags between them for you."),
        ),
        "tile": Term(
            trp("glossary", "Tile"),
            tr("The piece of a tensor that a core loads, computes on and stores in one round."),
        ),
        "tiling": Term(
            trp("glossary", "Tiling"),
            tr("The plan that divides a tensor among cores, and each core's share into tiles."),
        ),
        "double_buffering": Term(
            trp("glossary", "Double buffering"),
            tr("Two buffers that take turns, so that copying one tile overlaps computing on another."),
        ),
        "tail": Term(
            trp("glossary", "Tail"), tr("The last, shorter tile, when a length does not divide evenly.")
        ),
        "block": Term(
            trp("glossary", "Block (DataBlock)"),
            tr("32 bytes: the unit in which UB is copied and computed on."),
        ),
        "alignment": Term(
            trp("glossary", "Alignment"),
            tr(
                "Starting and ending on the edge of a block. DataCopy needs it; DataCopyPad takes any length."
            ),
        ),
        "repeat": Term(
            trp("glossary", "Repeat"), tr("One pass of Vector over 8 blocks. An instruction may have many.")
        ),
        "lane": Term(
            trp("glossary", "Lane"),
            tr("One element's place in a repeat. There are 64 for float32, and 128 for float16."),
        ),
        "mask": Term(trp("glossary", "Mask"), tr("Says which lanes of a repeat take part.")),
        "stride": Term(
            trp("glossary", "Stride"),
            tr("The distance from one block, repeat or burst of a copy to the next."),
        ),
        "flag": Term(
            trp("glossary", "Flag"),
            tr(
                "A signal between two pipes: WaitFlag holds one until the other reaches the matching SetFlag."
            ),
        ),
        "cross_flag": Term(
            trp("glossary", "Cross-core flag"),
            tr("CrossCoreSetFlag and CrossCoreWaitFlag: how one core tells another that its data is ready."),
        ),
        "unit_flag": Term(
            trp("glossary", "unitFlag"),
            tr("Lets Mmad and Fixpipe hand L0C to each other piece by piece, so that the two overlap."),
        ),
        "barrier": Term(
            trp("glossary", "Barrier"),
            tr(
                "PipeBarrier finishes earlier instructions before later ones start, on one pipe or on all "
                "of a core's."
            ),
        ),
        "sync_all": Term(
            trp("glossary", "SyncAll"), tr("A meeting point for cores: none goes on until all have arrived.")
        ),
        "race": Term(
            trp("glossary", "Race"),
            tr("Two accesses to the same bytes, at least one a write, with nothing to fix their order."),
        ),
        "deadlock": Term(
            trp("glossary", "Deadlock"), tr("A wait for a signal that never comes, so that the kernel hangs.")
        ),
        "atomic": Term(
            trp("glossary", "Atomic add"),
            tr("A store that adds to what GM holds, in one step that no other core can come between."),
        ),
        "contention": Term(
            trp("glossary", "Contention"),
            tr("Cores waiting for each other, because their atomic adds go to the same addresses."),
        ),
        "latency": Term(
            trp("glossary", "Latency"),
            tr("The fixed time that a copy or an instruction takes, however little it does."),
        ),
        "bandwidth": Term(trp("glossary", "Bandwidth"), tr("Bytes moved in a second.")),
        "bound": Term(
            trp("glossary", "Bound"),
            tr("What limits a run. A Vector-bound kernel gets faster only if Vector has less to do."),
        ),
        "critical_path": Term(
            trp("glossary", "Critical path"),
            tr("The chain of work in which each part held up the next. It adds up to the run's time."),
        ),
        "checker": Term(
            trp("glossary", "Checker"),
            tr("The part of npuscope that finds races, overruns and reads of unwritten memory in a run."),
        ),
        "bfloat16": Term(
            trp("glossary", "bfloat16"),
            tr(
                "A number of 16 bits: a sign, 8 of exponent and 7 of mantissa. Most model weights are kept "
                "in it."
            ),
        ),
        "exponent": Term(
            trp("glossary", "Exponent"),
            tr("The bits of a floating-point number that give its order of magnitude."),
        ),
        "histogram": Term(
            trp("glossary", "Histogram (PDF)"),
            tr("How often each value occurs. HANS counts the top byte of every element."),
        ),
        "entropy": Term(
            trp("glossary", "Entropy"),
            tr(
                "The fewest bits that a code for single symbols can average. The more skewed the "
                "histogram, the lower it is."
            ),
        ),
        "hans": Term(
            trp("glossary", "HANS"),
            tr(
                "Huawei's lossless compressor for tensors. It gives short codes to common top bytes, and "
                "keeps the other bytes as they are."
            ),
        ),
    }
