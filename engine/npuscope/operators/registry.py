"""The operators by name."""

from collections.abc import Mapping

from npuscope.operators.add import Add
from npuscope.operators.add_rms_norm import AddRmsNorm
from npuscope.operators.adjacent_difference import AdjacentDifference
from npuscope.operators.description import Operator
from npuscope.operators.dynamic_quant import DynamicQuant
from npuscope.operators.flash_attention import FlashAttention
from npuscope.operators.hans_decode import HansDecode
from npuscope.operators.hans_encode import HansEncode
from npuscope.operators.hans_pdf import HansPdf
from npuscope.operators.matmul import Matmul
from npuscope.operators.ones_like import OnesLike
from npuscope.operators.reduce_var_empty import ReduceVarEmpty
from npuscope.operators.rms_norm import RmsNorm
from npuscope.operators.rotary_embedding import RotaryEmbedding
from npuscope.operators.scatter_add import ScatterAdd
from npuscope.operators.softmax import Softmax
from npuscope.operators.swiglu import SwiGlu
from npuscope.operators.top_k_gating import TopKGating
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.translation import tr

OPERATORS: Mapping[str, Operator] = {
    operator.name: operator
    for operator in (
        HansPdf(),
        HansEncode(),
        HansDecode(),
        Add(),
        OnesLike(),
        ReduceVarEmpty(),
        AdjacentDifference(),
        ScatterAdd(),
        AddRmsNorm(),
        RmsNorm(),
        SwiGlu(),
        RotaryEmbedding(),
        Softmax(),
        DynamicQuant(),
        TopKGating(),
        Matmul(),
        FlashAttention(),
    )
}


def find_operator(name: str) -> Operator:
    name = name if isinstance(name, str) else shown(name)
    key = name.strip().lower().replace("-", "_")
    if key not in OPERATORS:
        raise InputError(
            tr(
                "There is no operator {name}. Use one of {operators}.{hint}",
                name=name,
                operators=", ".join(OPERATORS),
                hint=did_you_mean(key, OPERATORS),
            )
        )
    return OPERATORS[key]
