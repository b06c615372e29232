"""Why a name of pyasc's is refused, and what comes nearest."""

import re
from collections.abc import Sequence

from npuscope.support.errors import did_you_mean
from npuscope.support.translation import marked, tr

_REASONS = {
    "matmul|^get_.*_config$|^tcubetiling$|^cubeformat$": marked(
        "{name} belongs to pyasc's Matmul object, which runs only from Ascend C here. In Python, use "
        "asc.load_data, asc.mmad and asc.fixpipe, as the built-in operator matmul does."
    ),
    "aipp|load_?image": marked("{name} belongs to image preprocessing (AIPP), which is not modelled."),
    "^loaddata3dparamsv1$": marked("{name} is for other chips. These take asc.LoadData3DParamsV2."),
    "^nz2ndparams": marked("{name} is not supported. Copy each column of fractals with asc.DataCopyParams."),
    "^print|^dump_|^metrics_prof": marked(
        "{name} is a debugging call that is not modelled. Keep the value with set_value."
    ),
    "^proposal_|^rp_sort|^mrg_sort4$": marked(
        "{name} is for other chips. These sort with asc.sort32 and asc.mrg_sort."
    ),
    "^get_mrg_sort_result$|stack_buffer": marked("{name} works only in a kernel in Ascend C."),
    "^get_sort_(len|offset)$": marked("{name} is not supported. A score and its index take 8 bytes."),
    "tensordesc": marked("{name} is not supported. Pass each tensor as an asc.GlobalAddress."),
    "workspace": marked("{name} is not supported. Pass a workspace as an asc.GlobalAddress."),
    "^tquesync$": marked("{name} is not in pyasc. Its calls are asc.set_flag and asc.wait_flag."),
    "system_cycle|program_counter": marked(
        "{name} is not modelled: times are worked out after the kernel has run."
    ),
    "hccl": marked("{name} belongs to communication between chips, and npuscope models one chip."),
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
