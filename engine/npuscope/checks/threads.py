"""What can be said of SIMT threads from the rows that sum them up."""

from collections.abc import Iterator

import numpy as np

from npuscope.analysis.work import rows_of
from npuscope.checks.subject import Paired, Subject
from npuscope.machine.isa import Op
from npuscope.machine.trace import split_gm
from npuscope.support.translation import tr


def unfilled_reads(subject: Subject) -> Iterator[Paired]:
    """Junk is not followed into threads. But a tensor that nothing ever fills holds nothing else."""
    trace, forms = subject.trace, subject.trace.forms
    reads = np.isin(forms["op"], (Op.SIMT_LOAD, Op.SIMT_UPDATE))
    if not reads.any():
        return
    rows, stores = rows_of(trace, reads), rows_of(trace, (forms["writes_gm"] > 0) & ~reads)
    filled = set(np.unique(split_gm(trace.address[stores])[0]))
    numbers, firsts, counts = np.unique(split_gm(trace.address[rows])[0], True, return_counts=True)
    for number, row, count in zip(numbers, rows[firsts], counts, strict=True):
        if trace.tensors[number].junk and number not in filled:
            message = tr(
                "Threads read {tensor}, which starts with whatever the device's memory held. Clear it in the "
                "kernel first, or have the host fill it.",
                tensor=trace.tensors[number].name,
            )
            yield subject.finding("uninitialised", "warning", int(row), message, int(count))
