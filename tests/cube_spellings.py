"""The calls of the Cube core and of mixed blocks, each in Python and in Ascend C."""

# ruff: noqa: E501
# fmt: off
import textwrap

ROW = 8192
"""float32 elements of GM for each row of a table. The last 1,024 take a product of what it left in L0A and L0B."""

_PYTHON = """
import asc
from asc.runtime import config
P, Q = asc.TPosition, asc.QuantModes

def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)

@asc.jit(kernel_type=config.KernelType.MIX_AIC_1_2)
def k(source: asc.GlobalAddress, factors: asc.GlobalAddress, results: asc.GlobalAddress):
    x, scales, out = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x.set_global_buffer(source); scales.set_global_buffer(factors); out.set_global_buffer(results)
    pipe, whole = asc.TPipe(), asc.TBuf(P.A1)
    pipe.init_buffer(whole, 65536)
    l1, wide = whole.get(asc.float16), asc.LocalTensor(asc.uint64, P.C1, 262144, 512)
    a, b = asc.LocalTensor(asc.float16, P.A2, 32768, 8192), asc.LocalTensor(asc.float16, P.B2, 32768, 16384)
    c, table = asc.LocalTensor(asc.float32, P.CO1, 65536, 8192), asc.LocalTensor(asc.float32, P.C2, 0, 64)
    l8, a8, b8, ci = l1.reinterpret_cast(asc.int8), a.reinterpret_cast(asc.int8), b.reinterpret_cast(asc.int8), c.reinterpret_cast(asc.int32)
    lf, af, bf = l1.reinterpret_cast(asc.float32), a.reinterpret_cast(asc.float32), b.reinterpret_cast(asc.float32)
    asc.data_copy(wide, scales, 512); asc.set_load_data_repeat(asc.LoadDataRepeatParam())
{rows}
"""
_PYTHON_ROW = """y = out[{at}:]; yh, y8 = y.reinterpret_cast(asc.float16), y.reinterpret_cast(asc.int8)
asc.data_copy(l1, x, 32768); drain()
asc.load_data(a, l1, asc.LoadData2DParams(0, 32, 1)); asc.load_data(b, l1, asc.LoadData2DParams(40, 64, 1)); drain()
asc.mmad(c, a, b, asc.MmadParams(32, 64, 32)); drain()
{call}
drain(); asc.mmad(c, a, b, asc.MmadParams(32, 32, 64, cmatrix_init_val=False)); drain()
asc.fixpipe(y[7168:], c, asc.FixpipeParamsV220(32, 32, 32, 32)); drain()
asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, out)
"""
_CPP = """
using P = TPosition; using Q = QuantMode_t;
const uint8_t PADS[4] = {{1, 0, 2, 1}};
__aicore__ inline void drain() {{ PipeBarrier<PIPE_ALL>(); }}
__aicore__ inline FixpipeParamsV220 fix(int n, int m, int src, int dst, Q quant = Q::NoQuant, int64_t scale = 0) {{
    return FixpipeParamsV220(n, m, src, dst, false, quant, scale, 1, 0, 0, 0);
}}
__global__ __aicore__ void k(half* source, uint64_t* factors, float* results) {{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    GlobalTensor<half> x; GlobalTensor<uint64_t> scales; GlobalTensor<float> out;
    x.SetGlobalBuffer(source), scales.SetGlobalBuffer(factors), out.SetGlobalBuffer(results);
    TPipe pipe; TBuf<P::A1> whole;
    pipe.InitBuffer(whole, 65536);
    auto l1 = whole.Get<half>(); LocalTensor<uint64_t> wide(P::C1, 262144, 512);
    LocalTensor<half> a(P::A2, 32768, 8192), b(P::B2, 32768, 16384);
    LocalTensor<float> c(P::CO1, 65536, 8192), table(P::C2, 0, 64);
    auto l8 = l1.ReinterpretCast<int8_t>(), a8 = a.ReinterpretCast<int8_t>(), b8 = b.ReinterpretCast<int8_t>(); auto ci = c.ReinterpretCast<int32_t>();
    auto lf = l1.ReinterpretCast<float>(), af = a.ReinterpretCast<float>(), bf = b.ReinterpretCast<float>();
    DataCopy(wide, scales, 512), SetLoadDataRepeat(LoadDataRepeatParam(0, 1, 0));
{rows}
}}
"""
_CPP_ROW = """{{ auto y = out[{at}]; GlobalTensor<half> yh; GlobalTensor<int8_t> y8;
yh.SetGlobalBuffer((half*)(results + {at})), y8.SetGlobalBuffer((int8_t*)(results + {at}));
DataCopy(l1, x, 32768), drain();
LoadData(a, l1, LoadData2DParams(0, 32, 1, 0, 0, false, 0)), LoadData(b, l1, LoadData2DParams(40, 64, 1, 0, 0, false, 0)), drain();
Mmad(c, a, b, MmadParams(32, 64, 32, 0, false, true)), drain();
{call};
drain(), Mmad(c, a, b, MmadParams(32, 32, 64, 0, false, false)), drain();
Fixpipe(y[7168], c, fix(32, 32, 32, 32)), drain();
DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(out); }}
"""


def sources(rows):
    python, cpp = ("".join(frame.format(call=row[side], at=ROW * i) for i, row in enumerate(rows)) for side, frame in enumerate((_PYTHON_ROW, _CPP_ROW)))
    return _PYTHON.format(rows=textwrap.indent(python, "    ")), _CPP.format(rows=cpp)


def then_to_l0a(python, cpp):
    return f"{python}; drain(); asc.load_data(a, l1, asc.LoadData2DParams(0, 8, 1))", f"{cpp}; drain(); LoadData(a, l1, LoadData2DParams(0, 8, 1, 0, 0, false, 0))"


def of_bytes(python, cpp):
    return f"asc.mmad(ci, a8, b8, asc.MmadParams(16, 288, 32)); drain(); {python}", f"Mmad(ci, a8, b8, MmadParams(16, 288, 32, 0, false, true)); drain(); {cpp}"


def in_a_queue(python, cpp):
    return (
        f"q = {python}; pipe.init_buffer(q, 1, 512); t = q.alloc_tensor(asc.float16); q.enque(t); t = q.deque(asc.float16); q.free_tensor(t); q.free_all_event()",
        f"{cpp} q; pipe.InitBuffer(q, 1, 512); auto t = q.AllocTensor<half>(); q.EnQue(t); t = q.DeQue<half>(); q.FreeTensor(t); q.FreeAllEvent()",
    )


_SCALE = 0x3E000000 | 3 << 37 | 1 << 46
_WINDOW = "6, 9, 32, 64, 32, 16, 3, 1, 2, 3, 2, 2, 1"
BOTH = [
    then_to_l0a("asc.data_copy(l1, x[7:], asc.Nd2NzParams(2, 13, 21, 4000, 50, 16, 1, 1024))", "DataCopy(l1, x[7], Nd2NzParams(2, 13, 21, 4000, 50, 16, 1, 1024))"),
    then_to_l0a("asc.data_copy(l1, x, asc.DataCopyParams(3, 4, 5, 1))", "DataCopy(l1, x, DataCopyParams(3, 4, 5, 1))"),
    then_to_l0a("asc.init_const_value(l1, asc.InitConstValueParams(3, 5, 2, 1.5))", "InitConstValue(l1, InitConstValueParams<half>(3, 5, 2, 1.5))"),
    then_to_l0a("asc.load_data(l1, x, asc.LoadData2DParams(3, 2, 2, 0, 1))", "LoadData(l1, x, LoadData2DParams(3, 2, 2, 0, 1, false, 0))"),
    ("asc.load_data(a, l1, asc.LoadData2DParams(1, 3, 2, 0, 1, True))", "LoadData(a, l1, LoadData2DParams(1, 3, 2, 0, 1, true, 0))"),
    ("asc.load_data_with_transpose(b8, l8, asc.LoadData2dTransposeParams(1, 2, 3, 2, 0))", "LoadDataWithTranspose(b8, l8, LoadData2dTransposeParams(1, 2, 3, 2, 0))"),
    (f"asc.load_data(a, l1, asc.LoadData3DParamsV2((1, 0, 2, 1), {_WINDOW}, False, 2.0))", f"LoadData(a, l1, LoadData3DParamsV2<half>(PADS, {_WINDOW}, false, false, 2))"),
    (f"asc.load_data(b, l1, asc.LoadData3DParamsV2((1, 0, 2, 1), {_WINDOW}, True, -1.0))", f"LoadData(b, l1, LoadData3DParamsV2<half>(PADS, {_WINDOW}, true, false, -1))"),
    ("asc.set_fmatrix(7, 8, (1, 0, 2, 1), asc.FmatrixMode.FMATRIX_RIGHT); asc.set_load_data_padding_value(asc.number(3, asc.float16)); asc.load_data(a, l1, asc.LoadData3DParamsV2Pro(32, f_matrix_ctrl=True, ext_config=0x0002001000200030, filter_config=0x010102020101))",
     "SetFmatrix(7, 8, PADS, FmatrixMode::FMATRIX_RIGHT); SetLoadDataPaddingValue(half(3)); LoadData(a, l1, LoadData3DParamsV2Pro(32, false, false, false, false, true, 0x0002001000200030, 0x010102020101))"),
    ("asc.set_load_data_repeat(asc.LoadDataRepeatParam(2, 3, 1)); asc.load_data(a, l1, asc.LoadData3DParamsV2(l1_w=32, channel_size=128, k_extension=16, m_extension=32)); asc.set_load_data_repeat(asc.LoadDataRepeatParam())",
     "SetLoadDataRepeat(LoadDataRepeatParam(3, 2, 1)); const uint8_t none[4] = {}; LoadData(a, l1, LoadData3DParamsV2<half>(none, 1, 32, 128, 16, 32, 0, 0, 1, 1, 1, 1, 1, 1, false, false, 0)); SetLoadDataRepeat(LoadDataRepeatParam(0, 1, 0))"),
    ("asc.mmad(c, a, b, asc.MmadParams(20, 30, 40, True, 0, False, False, False))", "Mmad(c, a, b, MmadParams(20, 30, 40, true, 0, false, false, false))"),
    ("asc.data_copy(table, l1, asc.DataCopyParams(1, 2)); drain(); asc.mmad(c, a, b, table, asc.MmadParams(32, 32, 16, cmatrix_init_val=False))", "DataCopy(table, l1, DataCopyParams(1, 2, 0, 0)); drain(); Mmad(c, a, b, table, MmadParams(32, 32, 16, 0, false, false))"),
    ("asc.data_copy(table, lf, 32); drain(); asc.mmad(c, a, b, asc.MmadParams(32, 32, 16, cmatrix_source=True, cmatrix_init_val=False))", "DataCopy(table, lf, 32); drain(); Mmad(c, a, b, MmadParams(32, 32, 16, 0, true, false))"),
    ("asc.set_hf32_mode(True); asc.set_hf32_trans_mode(True); asc.set_mm_layout_transform(True); asc.mmad(c, af, bf, asc.MmadParams(32, 32, 8)); asc.set_hf32_mode(False)", "SetHF32Mode(true); SetHF32TransMode(true); SetMMLayoutTransform(true); Mmad(c, af, bf, MmadParams(32, 32, 8, 0, false, true)); SetHF32Mode(false)"),
    ("asc.mmad(c, a, b, asc.MmadParams(32, 32, 48, unit_flag=3)); asc.fixpipe(y, c, asc.FixpipeParamsV220(32, 32, 32, 32, unit_flag=3))", "Mmad(c, a, b, MmadParams(32, 32, 48, 3, false, true)); auto p = fix(32, 32, 32, 32); p.unitFlag = 3; Fixpipe(y, c, p)"),
    ("asc.fixpipe(yh, c, asc.FixpipeParamsV220(13, 30, 32, 20, Q.F322F16, 0, 2, 2, 900, True), asc.FixpipeConfig.cfg_row_major())", "Fixpipe(yh, c, FixpipeParamsV220(13, 30, 32, 20, true, Q::F322F16, 0, 2, 2, 900, 0))"),
    ("asc.fixpipe(y, c, asc.FixpipeParamsV220(24, 32, 32, 256, is_channel_split=True), asc.FixpipeConfig.cfg_nz())", "auto p = fix(24, 32, 32, 256); p.isChannelSplit = true; Fixpipe<float, float, CFG_NZ>(y, c, p)"),
    (f"asc.fixpipe(y8, c, asc.FixpipeParamsV220(64, 32, 32, 64, Q.QF322B8_PRE, {_SCALE}))", f"Fixpipe(y8, c, fix(64, 32, 32, 64, Q::QF322B8_PRE, {_SCALE}))"),
    then_to_l0a("asc.fixpipe(l1, c, asc.FixpipeParamsV220(32, 32, 32, 512, Q.F322F16))", "Fixpipe(l1, c, fix(32, 32, 32, 512, Q::F322F16))"),
    of_bytes("asc.fixpipe(yh, ci, wide, asc.FixpipeParamsV220(280, 16, 16, 288, Q.VDEQF16))", "Fixpipe(yh, ci, wide, fix(280, 16, 16, 288, Q::VDEQF16))"),
    of_bytes("asc.fixpipe(yh, ci, wide, asc.FixpipeParamsV220(288, 16, 16, 32, Q.VDEQF16), asc.FixpipeConfig(asc.CO2Layout.NZ))", "Fixpipe<half, int32_t, CFG_NZ>(yh, ci, wide, fix(288, 16, 16, 32, Q::VDEQF16))"),
    ("asc.data_copy(y, c, asc.DataCopyCO12DstParams(32, 32, 70, 32, relu_pre=1))", "DataCopy(y, c, DataCopyCO12DstParams(32, 32, 70, 32, Q::NoQuant, 1, false, false))"),
    (f"asc.set_fix_pipe_pre_quant_flag({_SCALE}); asc.set_fixpipe_nz2nd_flag(2, 2, 1000); asc.data_copy(y8, c, asc.DataCopyCO12DstParams(16, 32, 16, 32, Q.QF322B8_PRE, nz2nd_en=True))", f"SetFixpipePreQuantFlag({_SCALE}); SetFixpipeNz2ndFlag(2, 2, 1000); DataCopy(y8, c, DataCopyCO12DstParams(16, 32, 16, 32, Q::QF322B8_PRE, 0, false, true))"),
    of_bytes("held = asc.LocalTensor(asc.uint64, P.C2PIPE2GM, 256, 32); asc.data_copy(held, wide, 32); asc.set_fix_pipe_config(held); asc.data_copy(yh, ci, asc.DataCopyCO12DstParams(32, 16, 16, 16, Q.VDEQF16))", "LocalTensor<uint64_t> held(P::C2PIPE2GM, 256, 32); DataCopy(held, wide, 32); SetFixPipeConfig(held); DataCopy(yh, ci, DataCopyCO12DstParams(32, 16, 16, 16, Q::VDEQF16, 0, false, false))"),
    ("asc.set_atomic_add(asc.float32); y.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE); asc.fixpipe(y, c, asc.FixpipeParamsV220(16, 8, 32, 16)); asc.set_atomic_none()", "SetAtomicAdd<float>(); y.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE); Fixpipe(y, c, fix(16, 8, 32, 16)); SetAtomicNone()"),
    *(in_a_queue(f"asc.TQue(P.{at}, 1)", f"TQue<P::{at}, 1>") for at in ("B1", "A2", "CO1")),
    in_a_queue("asc.TQueBind(P.GM, P.B2, 1)", "TQueBind<P::GM, P::B2, 1>"),
    ("asc.set_flag(asc.HardEvent.FIX_MTE2, 3); asc.wait_flag(asc.HardEvent.FIX_MTE2, 3); asc.pipe_barrier(asc.PipeID.PIPE_M)", "SetFlag<HardEvent::FIX_MTE2>(3); WaitFlag<HardEvent::FIX_MTE2>(3); PipeBarrier<PIPE_M>()"),
    ("if asc.ascend_is_aic(): asc.cross_core_set_flag(5, 2, asc.PipeID.PIPE_FIX)\nelse: asc.cross_core_wait_flag(5, 2, asc.PipeID.PIPE_MTE2)", "if ASCEND_IS_AIC { CrossCoreSetFlag<2, PIPE_FIX>(5); } else CrossCoreWaitFlag<2, PIPE_MTE2>(5)"),
    ("asc.sync_all(is_aiv_only=False)", "SyncAll<false>()"),
    ("if asc.ascend_is_aiv(): asc.sync_all()", "if ASCEND_IS_AIV { SyncAll(); }"),
    ("y8.set_value(64 * (asc.get_block_idx() + asc.ascend_is_aiv()), 1 + asc.get_sub_block_idx() + 2 * asc.get_task_ratio() + 8 * asc.get_block_num() + l1[8:].get_phy_addr())", "y8.SetValue(64 * (GetBlockIdx() + (g_coreType == AIV)), 1 + GetSubBlockIdx() + 2 * GetTaskRation() + 8 * GetBlockNum() + 16)"),
]
ON_THE_910B = [
    ("asc.init_const_value(b, asc.InitConstValueParams(2, 1, 1, -2))", "InitConstValue(b, InitConstValueParams<half>(2, 1, 1, -2))"),
    ("asc.data_copy(yh, l1, 256)", "DataCopy(yh, l1, 256)"),
    ("asc.set_load_data_boundary(2048); asc.load_data(a, l1[768:], asc.LoadData3DParamsV2(l1_w=32, channel_size=16, k_extension=16, m_extension=32)); asc.init_soc_state()",
     "SetLoadDataBoundary(2048); const uint8_t none[4] = {}; LoadData(a, l1[768], LoadData3DParamsV2<half>(none, 1, 32, 16, 16, 32, 0, 0, 1, 1, 1, 1, 1, 1, false, false, 0)); InitSocState()"),
    ("asc.load_data_with_sparse(b8, l8, l1[4096:].reinterpret_cast(asc.uint8), asc.LoadData2DParams(0, 2)); drain(); asc.mmad_with_sparse(ci, a8, b8, asc.MmadParams(16, 32, 64))",
     "LoadDataWithSparse(b8, l8, l1[4096].ReinterpretCast<uint8_t>(), LoadData2DParams(0, 2, 0, 0, 0, false, 0)); drain(); MmadWithSparse(ci, a8, b8, MmadParams(16, 32, 64, 0, false, true))"),
]
ON_THE_950 = [
    ("asc.load_data(b, l1, asc.LoadData2DParamsV2(1, 2, 2, 3, 5, 3, True))", "LoadData(b, l1, LoadData2DParamsV2(1, 2, 2, 3, 5, 3, true, 0))"),
    ("asc.load_data_with_transpose(b8, l8, asc.LoadData2dTransposeParamsV2(1, 2, 4, 2, 0, 1))", "LoadDataWithTranspose(b8, l8, LoadData2dTransposeParamsV2(1, 2, 4, 2, 0, 1))"),
]
