"""The HANS decoder, on the stream that the host makes of x. It must give x back, bit for bit."""

from npuscope.formats.shapes import Arrays
from npuscope.operators.description import Job, Kinds, Plan
from npuscope.operators.hans_codec import PDF, HansCodec, encoded, own_pdf, stream_kinds
from npuscope.support.translation import marked


class HansDecode(HansCodec):
    name = "hans_decode"
    title = marked("HANS decode")
    summary = marked("Restores a tensor from its HANS stream, bit for bit, from the last tile to the first.")
    prepares = ("pdf", "mantissa", "fixed", "var")
    outputs = ("y",)

    def plan(self, job: Job) -> Plan:
        return self.coding(job, {"y": (job.shape, job.dtype)})

    def prepared_kinds(self, job: Job) -> Kinds:
        return {**PDF, **stream_kinds(job)}

    def prepare(self, job: Job, inputs: Arrays) -> Arrays:
        pdf = own_pdf(inputs)
        return {"pdf": pdf, **encoded(job, inputs["x"], pdf)}

    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        return {"y": inputs["x"]}
