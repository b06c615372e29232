"""Element types as C++ and Huawei's graph engine name them."""

from npuscope.dtypes import DType

# The C++ type, and the name and number in the graph engine's `DataType`.
_TYPES = {
    DType.FLOAT32: ("float", "DT_FLOAT", 0),
    DType.FLOAT16: ("half", "DT_FLOAT16", 1),
    DType.INT8: ("int8_t", "DT_INT8", 2),
    DType.INT32: ("int32_t", "DT_INT32", 3),
    DType.UINT8: ("uint8_t", "DT_UINT8", 4),
    DType.INT16: ("int16_t", "DT_INT16", 6),
    DType.UINT16: ("uint16_t", "DT_UINT16", 7),
    DType.UINT32: ("uint32_t", "DT_UINT32", 8),
    DType.INT64: ("int64_t", "DT_INT64", 9),
    DType.UINT64: ("uint64_t", "DT_UINT64", 10),
    DType.FLOAT64: ("double", "DT_DOUBLE", 11),
    DType.BOOL: ("bool", "DT_BOOL", 12),
    DType.BFLOAT16: ("bfloat16_t", "DT_BF16", 27),
    DType.INT4: ("int4b_t", "DT_INT4", 29),
    DType.HIFLOAT8: ("hifloat8_t", "DT_HIFLOAT8", 34),
    DType.FLOAT8_E5M2: ("fp8_e5m2_t", "DT_FLOAT8_E5M2", 35),
    DType.FLOAT8_E4M3FN: ("fp8_e4m3fn_t", "DT_FLOAT8_E4M3FN", 36),
    DType.FLOAT8_E8M0FNU: ("fp8_e8m0_t", "DT_FLOAT8_E8M0", 37),
    DType.FLOAT4_E2M1: ("fp4x2_e2m1_t", "DT_FLOAT4_E2M1", 40),
    DType.FLOAT4_E1M2: ("fp4x2_e1m2_t", "DT_FLOAT4_E1M2", 41),
}

GRAPH_NUMBERS = {name: number for _, name, number in _TYPES.values()}
BY_GRAPH_NUMBER = {number: dtype for dtype, (_, _, number) in _TYPES.items() if dtype < DType.HIFLOAT8}
"""Without the floats that no array has."""
BY_CPP_NAME = {name: dtype for dtype, (name, _, _) in _TYPES.items() if not dtype.is_small_float} | {
    "int": DType.INT32,
    "unsigned": DType.UINT32,
    "unsigned int": DType.UINT32,
    "long": DType.INT64,
    "size_t": DType.UINT64,
}


def cpp_name(dtype: DType) -> str:
    return _TYPES[dtype][0]


def dtype_macros(name: str, dtype: DType) -> dict[str, str]:
    """What Huawei's build defines for an operator's input or output."""
    name = name.upper()
    return {
        f"DTYPE_{name}": cpp_name(dtype),
        f"ORIG_DTYPE_{name}": _TYPES[dtype][1],
        f"FORMAT_{name}": "FORMAT_ND",
    }
