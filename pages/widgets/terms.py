"""A one-line tooltip for each term that the pages use."""

from npuscope.support.translation import marked, tr

TERMS = {
    "time": marked(
        "The task's duration, launch included, as the timing model predicts it. No chip was measured."
    ),
    "estimated share": marked(
        "How much of the critical path rests on chip figures that nobody has measured."
    ),
    "core": marked("A core of the chip, running its part of one block of the launch."),
    "Cube core": marked("The core that multiplies matrices. The chip has one for every two vector cores."),
    "vector core": marked("A core that computes on its UB. Vector 3.1 is the second of those in block 3."),
    "block": marked("One instance of the kernel. It runs on a vector core, a Cube core, or both kinds."),
    "Scalar": marked("The pipe that runs the kernel's control flow and issues instructions to the others."),
    "Vector": marked("The pipe that computes on UB, 256 bytes a repeat."),
    "MTE2": marked("The pipe that copies from global memory into UB, or on a Cube core into L1."),
    "MTE3": marked("The pipe that copies from UB out to global memory."),
    "MTE1": marked("The pipe that copies from L1 into L0A, L0B and the bias table."),
    "Cube": marked("The pipe that multiplies L0A by L0B into L0C, in fractals of 16 × 16."),
    "Fixpipe": marked("The pipe that copies results out of L0C, and may convert or scale them on the way."),
    "Cube memories": marked(
        "L1 stages tiles from global memory. L0A and L0B hold the two factors, and L0C their sums."
    ),
    "Cube utilisation": marked("Multiply-adds done, over what all the chip's Cubes could do in that time."),
    "fractal": marked("The Cube works on whole fractals of 16 rows, so a ragged tile pays for its padding."),
    "multiply-add": marked("An Mmad of m × k by k × n does m · k · n of them."),
    "instruction": marked("A copy, a vector call, a GetValue or SetValue, a flag or a barrier."),
    "tile": marked("One round of a core's load, compute and store, inferred from the trace."),
    "busy": marked("Time that a pipe spends at work."),
    "waiting": marked("Time that a pipe is held by a flag, a barrier, a full queue, SyncAll or an atomic."),
    "GM": marked("Global memory: the HBM that all cores share, behind the L2 cache."),
    "UB": marked("The Unified Buffer: a core's own memory, and all that its Vector pipe can reach."),
    "bytes in": marked("Bytes that DMA copies from global memory into a core."),
    "bytes out": marked("Bytes that DMA copies from a core to global memory."),
    "bandwidth": marked("Bytes in and out, over the predicted time."),
    "repeat": marked("One pass of the Vector pipe over 256 bytes."),
    "mask utilisation": marked("Lanes that do work, over the lanes of all repeats."),
    "atomic wait": marked("Time that atomic copies wait while another core holds their addresses."),
    "verified": marked(
        "Whether the outputs match the reference. Partly checked: the reference leaves some out."
    ),
    "L2": marked(
        "Cold: inputs come from HBM. Warm: as after the same launch. Dirty: full of others' output."
    ),
    "Startup": marked(
        "In a model, other kernels ran just before, so instruction caches and TLBs are cold. In a loop, as "
        "in a microbenchmark, they are warm."
    ),
    "PDF": marked("How many values have each top byte: the sign and the upper exponent bits."),
    "symbol": marked("A top byte that occurs in the tensor."),
    "entropy": marked("The fewest bits a top byte that any coder of single top bytes could average."),
    "pass": marked("One compare and gather to count one symbol. Upstream tries each from 0 to the largest."),
    "distinct": marked("Different top bytes in a tile: the passes that find something."),
    "compressed": marked(
        "The exact bytes that the HANS codec uses, with nothing spilled and the PDF not counted."
    ),
    "block width": marked(
        "Each 64 values are coded with as many bits as the rank of their rarest top byte needs."
    ),
    "ulp": marked("The gap between the two neighbouring numbers of the target dtype."),
    "cast mode": marked("How a value that the target dtype cannot hold is rounded."),
    "reserved": marked("Memory that the core's buffers and queues have set aside, at its most."),
    "live": marked("Bytes are live from the write that fills them to the last read of what was written."),
    "never used": marked("Reserved bytes in buffers that no instruction of the core reads or writes."),
    "idle lane": marked(
        "A lane of a repeat that the mask or the count leaves out. It costs time all the same."
    ),
    "repeats each": marked(
        "Mean repeats of a vector instruction. More of them spread its fixed cost thinner."
    ),
    "vector share": marked("The Vector pipe's mean busy time, over the predicted time."),
    "critical path": marked(
        "The chain of work in which each part held up the next. It adds up to the run's time."
    ),
    "roofline": marked(
        "Huawei's chart of work against traffic. Above 80 % of its roof, a run has little to gain."
    ),
    "ideal copy time": marked("Bytes in and out, over the rated bandwidth of the memory that they share."),
    "reread": marked("Cube cores read a tile many times, so against HBM each byte counts once."),
    "advice": marked("Each fix is simulated alone, by a new schedule or a new run, so gains do not add."),
    "DMA": marked("Bytes copied between global memory and the cores, both ways."),
    "summed": marked("Summed over all cores."),
    "mean": marked("The mean per core."),
    "worst core": marked("On the core that waits longest."),
    "loop pass": marked(
        "One round of a vector function's loop. The first includes what comes before the loop."
    ),
}


def term(*names: str) -> str:
    """The tooltip of a term, or of several in a row, in the reader's language."""
    return " ".join(tr(TERMS[name]) for name in names).replace("。 ", "。")
