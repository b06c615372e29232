"""What the HANS encoder and decoder share: the inputs that they take, their knobs and their tiling."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.hans import stream
from npuscope.hans.codec import BINS, HEADER_BYTES, TILE, core_spans, histogram, top_bytes
from npuscope.operators.description import CORES, Job, Kinds, Plan
from npuscope.operators.hans_input import HansOperator
from npuscope.operators.hans_pdf.tiling import hans_tiling
from npuscope.recipe import Knob
from npuscope.support.translation import marked

_INSTRUCTIONS_PER_TILE = 100
_INSTRUCTIONS_PER_CORE = 700

PDF: Kinds = {"pdf": ((BINS,), DType.INT32)}


class HansCodec(HansOperator):
    knobs = (
        CORES,
        Knob(
            "fixed_size",
            marked("Size of fixed"),
            "float",
            1.3,
            marked(
                "Bytes set aside for each value's top byte. What does not fit spills; at 1.3 nothing does."
            ),
            low=0.05,
            high=1.5,
            step=0.01,
            is_tunable=False,
        ),
        Knob(
            "reshuff",
            marked("Pack the payloads"),
            "bool",
            False,
            marked("Whether the cores' payloads end up back to back. The host then sizes fixed itself."),
            is_tunable=False,
        ),
    )

    def coding(self, job: Job, outputs: Kinds) -> Plan:
        tiling = hans_tiling(job.size, _cores(job), room(job), _var_bytes(job), statistic=False)
        tiling["reshuff"] = job.knobs["reshuff"]
        scalars = {
            "core_blocks": tiling["processLoopPerCore"],
            "last_blocks": tiling["processLoopLastCore"],
            "slot_bytes": tiling["fixedLengthPerCore"],
            "last_slot_bytes": tiling["fixedLengthLastCore"],
            "reshuff": tiling["reshuff"],
        }
        return Plan(tiling["processCoreDim"], tiling, outputs, scalars)

    def estimate_instructions(self, job: Job, plan: Plan, sample: NDArray[Any]) -> int:
        return job.size // TILE * _INSTRUCTIONS_PER_TILE + plan.blocks * _INSTRUCTIONS_PER_CORE


def room(job: Job) -> int:
    """The length of `fixed`."""
    if job.knobs["reshuff"]:
        return stream.host_bound(job.size, _cores(job))
    return max(HEADER_BYTES, int(stream.fixed_bytes(job.size, job.knobs["fixed_size"])))


def stream_kinds(job: Job) -> Kinds:
    lengths = {"mantissa": job.size * (job.dtype.size - 1), "fixed": room(job), "var": _var_bytes(job)}
    return {name: ((length,), DType.UINT8) for name, length in lengths.items()}


def own_pdf(inputs: Arrays) -> NDArray[np.int32]:
    return histogram(top_bytes(inputs["x"])).astype(np.int32)


def encoded(job: Job, x: NDArray[Any], pdf: NDArray[Any]) -> Arrays:
    return stream.encode(x, pdf, _cores(job), room(job), job.knobs["reshuff"])._asdict()


def _var_bytes(job: Job) -> int:
    return stream.var_bytes(job.size, _cores(job), room(job))


def _cores(job: Job) -> int:
    return len(core_spans(job.size, min(job.cores, stream.MOST_CORES)))
