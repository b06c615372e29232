"""A `main` may launch many times. One launch is the run, and the findings of the others are added to it."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from npuscope.machine.driver import Execution
from npuscope.machine.trace import Trace


class Launch(NamedTuple):
    number: int
    kernel: str
    execution: Execution


@dataclass(frozen=True)
class MainExecution(Execution):
    others: tuple[Launch, ...] = ()


def signature(trace: Trace) -> bytes:
    """Equal for launches that issue the same instructions on the same memory."""
    digest = hashlib.sha256(repr((trace.sites, trace.findings, [x.junk for x in trace.tensors])).encode())
    for array in (trace.first_row, trace.form, trace.address, trace.value, trace.forms, *trace.bodies):
        digest.update(np.ascontiguousarray(array).view(np.uint8).data)
    return digest.digest()
