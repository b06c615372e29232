"""Why a name of pyasc's is refused, and what comes nearest."""

import re
from collections.abc import Sequence

from npuscope.support.errors import did_you_mean
from npuscope.support.translation import marked, tr

CUBE = marked("{name} belongs to the Cube unit, and npuscope models vector kernels only.")

_REASONS = {
    "matmul|mmad|fixpipe|load_?data|cube|nd2nz|nz2nd|aipp|hf32|co12|mm_layout": marked(
        "{name} belongs to the Cube unit, and npuscope models vector kernels only. The nearest vector "
        "calls are asc.mul_add_dst and asc.reduce_sum."
    ),
    "^print|^dump_|^metrics_prof": marked(
        "{name} is a debugging call that is not modelled. Keep the value with set_value."
    ),
    "^(add|sub|fused_mul_add)_(deq_)?relu|^mul_cast$|^cast_deq$": marked(
        "{name} is a fused instruction that is not modelled. Write its steps with asc.add, asc.relu "
        "and asc.cast."
    ),
    "^cross_core_|^ib_|^notify_next|^wait_pre": marked(
        "{name} is not modelled. Cores can meet at asc.sync_all."
    ),
    "sort|^proposal_": marked(
        "{name} belongs to the sorting unit, which is not modelled. asc.reduce_max finds the largest."
    ),
    "_cmp_mask$": marked(
        "{name} uses the compare register, which is not modelled. Give asc.compare a dst for asc.select."
    ),
    "^(scatter|gatherb|gatherrepeatparams)$": marked(
        "{name} is not modelled. The nearest call is asc.gather."
    ),
    "pool|stack_buffer": marked(
        "{name} is not modelled. Take the memory with asc.TBuf or asc.LocalTensorAuto."
    ),
    "tensordesc": marked("{name} is not supported. Pass each tensor as an asc.GlobalAddress."),
    "workspace": marked("{name} is not supported. Pass a workspace as an asc.GlobalAddress."),
    "^tquesync$": marked("{name} is not in pyasc. Its calls are asc.set_flag and asc.wait_flag."),
    "system_cycle|program_counter": marked(
        "{name} is not modelled: times are worked out after the kernel has run."
    ),
    "^repeat_reduce_sum$": marked("{name} is not modelled. asc.whole_reduce_sum gives the same sums."),
    "hccl": marked("{name} belongs to communication between chips, and npuscope models one chip."),
    "preload|^init_soc_state$": marked("{name} changes no result, and is not modelled. Leave it out."),
    "^scalar_(get|count)_|^count_bits": marked(
        "{name} is not modelled. Count the bits in a loop, with shifts."
    ),
    "store_atomic_config": marked(
        "{name} is for scalar atomics, which are not modelled. Copies take asc.set_atomic_add."
    ),
    "^(sub|div)s$": marked(
        "{name} is not an instruction. Use asc.adds with the negative, or asc.muls with the reciprocal."
    ),
    "^inline$": marked("{name} inserts C++, which a Python kernel cannot run. Write the calls in Python."),
}


def why_not(module: str, name: str, supported: Sequence[str]) -> str:
    for pattern, reason in _REASONS.items():
        if re.search(pattern, name.lower()):
            return tr(reason, name=f"{module}.{name}")
    respelt = [each for each in supported if _letters(each) == _letters(name)]
    hint = tr(" Did you mean {nearest}?", nearest=respelt[0]) if respelt else did_you_mean(name, supported)
    return tr("{module}.{name} is not supported.{hint}", module=module, name=name, hint=hint)


def _letters(name: str) -> str:
    """The same for `DataCopy` and `data_copy`, or for `Tanh` and `adv.tanh`."""
    return name.rpartition(".")[2].replace("_", "").lower()
