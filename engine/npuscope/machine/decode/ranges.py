"""Arguments that fit their type, but lie outside the range that Huawei's reference gives them."""

from npuscope.dtypes import DType
from npuscope.machine.call import Span
from npuscope.machine.decode.draft import Draft
from npuscope.machine.isa import Arch, Op
from npuscope.support.translation import tr

_MAX_COPY_STRIDE = 4095
_EVEN_BITS = 0x5555555555555555


def check_ranges(draft: Draft) -> None:
    """After decoding."""
    op, form, on_a2 = draft.op, draft.form, draft.target.arch is Arch.A2
    if not form.repeats or form.span == Span.PREDICATE:
        return
    if op is Op.BRCB and on_a2 and not form.dst_block:
        draft.remark("misuse", "error", "dst_block", tr("Brcb does not take a dstBlkStride of 0."))
    elif op is Op.COPY and on_a2 and max(form.dst_repeat, form.src0_repeat) > _MAX_COPY_STRIDE:
        if (form.bursts or form.repeats) > 1:
            message = tr(
                "Copy takes a dstRepeatSize and a srcRepeatSize of at most {max_copy_stride}.",
                max_copy_stride=_MAX_COPY_STRIDE,
            )
            draft.remark("misuse", "error", "repeat size", message)
    elif op is Op.CAST and DType.INT4 in (form.read_as, form.write_as):
        splits_pair = any((word ^ word >> 1) & _EVEN_BITS for word in (form.mask_low, form.mask_high))
        if splits_pair or form.last_lanes % 2:
            message = tr("Cast takes int4 in whole bytes. Give it an even count, or a mask of whole pairs.")
            draft.remark("misuse", "error", "pairs", message)
