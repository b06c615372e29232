"""The HANS encoder, given the PDF that `hans_pdf` counts. Its stream is that of Huawei's HansEncode."""

import numpy as np

from npuscope.criteria import Criteria, Waiver
from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.operators.description import Job, Kinds, Plan
from npuscope.operators.hans_codec import PDF, HansCodec, encoded, own_pdf, room, stream_kinds
from npuscope.support.translation import marked


class HansEncode(HansCodec):
    name = "hans_encode"
    title = marked("HANS encode")
    summary = marked(
        "Compresses a tensor without loss, by coding each top byte as its rank in the histogram."
    )
    prepares = ("pdf", "workspace")
    outputs = ("mantissa", "fixed", "var")
    accumulates = True
    criteria = Criteria(waivers=(Waiver("uninitialised", "var has room for the most that could spill."),))

    def plan(self, job: Job) -> Plan:
        return self.coding(job, stream_kinds(job))

    def prepared_kinds(self, job: Job) -> Kinds:
        return {**PDF, "workspace": ((_workspace_bytes(job),), DType.UINT8)}

    def prepare(self, job: Job, inputs: Arrays) -> Arrays:
        return {"pdf": own_pdf(inputs), "workspace": np.zeros(_workspace_bytes(job), np.uint8)}

    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        return encoded(job, inputs["x"], inputs["pdf"])


def _workspace_bytes(job: Job) -> int:
    """The payloads are built there if they are to be packed."""
    return room(job) if job.knobs["reshuff"] else 0
