"""Every call of `asc`, as a line of Python beside the same line of Ascend C.

Both see float32 tensors `a`, `b`, `d` and `t` of 256 elements, whose views `ah`, `ai`, `au`, `dh` and so on
are float16, int32 and uint32, `as_`, `bs` and `ds` int16, and `db` and `tb` bytes. `x` is in GM.
"""

# ruff: noqa: E501


def camel(name):
    special = {"bitwise_not": "Not", "bitwise_and": "And", "bitwise_or": "Or", "bitwise_xor": "Xor"}
    return special.get(name) or name.title().replace("_", "")


def forms(names, python, cpp, strides):
    """The count form, the mask form, the bitwise form, and the form that uses the mask register."""
    kind, numbers = ("Unary", "1, 1, 8, 9") if strides == 4 else ("Binary", "1, 1, 1, 8, 9, 8")
    for name in names.split():
        call, Call, params = (
            f"asc.{name}({python}",
            f"{camel(name)}({cpp}",
            f"asc.{kind}RepeatParams({numbers})",
        )
        yield f"{call}, 128)", f"{Call}, 128)"
        yield f"{call}, 40, 2, {params})", f"{Call}, 40, 2, {{{numbers}}})"
        yield f"{call}, [0x5A5A, 0], 2, {params})", f"{Call}, BITS, 2, {{{numbers}}})"
        if python.startswith("d, a") and name not in ("axpy", "mul_add_dst"):
            yield (
                f"asc.set_vector_mask(9, asc.float32); {call}, 0, 2, {params}, False)",
                f"SetVectorMask<float>(9); {camel(name)}<float, false>({cpp}, MASK_PLACEHOLDER, 2, {{{numbers}}})",
            )


def same(names, arguments, python="asc.", cpp=""):
    return [(f"{python}{name}({arguments})", f"{cpp}{camel(name)}({arguments})") for name in names.split()]


def functions(names, *operand_lists):
    for name in names.split():
        for operands in operand_lists:
            yield f"asc.adv.{name}({operands}, 100, tb)", f"{camel(name)}({operands}, tb, 100)"
        yield f"asc.adv.{name}({operands})", f"{camel(name)}({operands})"


def noted(python, cpp):
    """A scalar result, which is kept in `d`."""
    return f"di.set_value(0, {python})", f"di.SetValue(0, {cpp})"


BASIC = [
    *forms("abs exp ln sqrt rsqrt reciprocal relu", "d, a", "d, a", 4),
    *forms("bitwise_not", "ds, as_", "ds, as_", 4),
    *forms("add sub mul div max min fused_mul_add mul_add_dst", "d, a, b", "d, a, b", 6),
    *forms("bitwise_and bitwise_or", "ds, as_, bs", "ds, as_, bs", 6),
    *forms("adds muls maxs mins leaky_relu axpy", "d, a, 0.5", "d, a, 0.5f", 4),
    *forms("shift_left shift_right", "di, ai, 3", "di, ai, 3", 4),
    *forms("cast", "di, a, asc.RoundMode.CAST_CEIL", "di, a, RoundMode::CAST_CEIL", 4),
    *forms("compare", "db, a, b, asc.CMPMODE.LT", "db, a, b, CMPMODE::LT", 6),
    *forms("compare_scalar", "db, a, 0.5, asc.CMPMODE.GE", "db, a, 0.5f, CMPMODE::GE", 4),
    *forms("select", "d, tb, a, b, asc.SelMode.VSEL_TENSOR_TENSOR_MODE", "d, tb, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE", 6),
    *forms("select", "d, tb, a, 2.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE", "d, tb, a, 2.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE", 6),
    ("asc.select(d, tb, a, b, asc.SelMode.VSEL_CMPMASK_SPR, 9, 1, asc.BinaryRepeatParams(), False)", "Select<float, uint8_t, false>(d, tb, a, b, SELMODE::VSEL_CMPMASK_SPR, 9, 1, {})"),
    ("asc.compare(db, a, b, asc.CMPMODE.GT, 9, 1, asc.BinaryRepeatParams(), False)", "Compare<float, uint8_t, false>(db, a, b, CMPMODE::GT, 9, 1, {})"),
    ("asc.shift_right(di, ai, 3, 64, 1, asc.UnaryRepeatParams(), round_en=True)", "ShiftRight(di, ai, 3, 64, 1, {}, true)"),
    ("asc.copy(d, a, 40, 2, asc.CopyRepeatParams(1, 2, 8, 9))", "Copy(d, a, 40, 2, {1, 2, 8, 9})"),
    *same("duplicate create_vec_index", "d, 3, 70"),
    *same("duplicate create_vec_index", "d, 3, 40, 2, 1, 9"),
    *same("reduce_sum reduce_max reduce_min", "d, a, t, 200"),
    *same("reduce_sum reduce_max reduce_min", "d, a, t, 40, 3, 8"),
    ("asc.reduce_max(d, a, t, 200, True)", "ReduceMax(d, a, t, 200, true)"),
    *same("whole_reduce_sum whole_reduce_max whole_reduce_min", "d, a, 40, 3, 2, 1, 8"),
    ("asc.whole_reduce_min(d, a, 40, 3, 1, 1, 8, asc.ReduceOrder.ORDER_ONLY_INDEX)", "WholeReduceMin(d, a, 40, 3, 1, 1, 8, ReduceOrder::ORDER_ONLY_INDEX)"),
    *same("block_reduce_sum block_reduce_max block_reduce_min pair_reduce_sum", "d, a, 3, 40, 1, 1, 8"),
    ("asc.duplicate(tu, 8, 64); asc.gather(d, a, tu, 32, 50)", "Duplicate(tu, 8, 64); Gather(d, a, tu, 32, 50)"),
    ("asc.duplicate(tu, 8, 128); asc.gather(d, a, tu, 32, 50, 2, 9)", "Duplicate(tu, 8, 128); Gather(d, a, tu, 32, 50, 2, 9)"),
    ("ti.set_value(0, asc.gather_mask(d, a, 2, False, 0, asc.GatherMaskParams(1, 3, 8, 0)))", "uint64_t n; GatherMask(d, a, 2, false, 0, {1, 3, 8, 0}, n); ti.SetValue(0, n)"),
    ("asc.gather_mask(d, a, bu, True, 100, asc.GatherMaskParams(1, 1, 8, 0)); ti.set_value(0, asc.get_gather_mask_remain_count())", "uint64_t n; GatherMask(d, a, bu, true, 100, {1, 1, 8, 0}, n); ti.SetValue(0, AscendCUtils::GetRsvdCnt())"),
    ("asc.brcb(d, a, 2, asc.BrcbRepeatParams(1, 9))", "Brcb(d, a, 2, {1, 9})"),
    *same("transpose", "ds, as_"),
    ("asc.trans_data_to_5hd([ds[16 * i :] for i in range(16)], [as_[32 * i :] for i in range(16)], asc.TransDataTo5HDParams())", "LocalTensor<int16_t> to[16], from[16]; for (int i = 0; i < 16; ++i) to[i] = ds[16 * i], from[i] = as_[32 * i]; TransDataTo5HD(to, from, {false, false, 1, 0, 0})"),
]  # fmt: skip

NUMBERED = (
    "asc.create_vec_index(ti, 0, 128); asc.pipe_barrier(asc.PipeID.PIPE_V); ",
    "CreateVecIndex(ti, 0, 128); PipeBarrier<PIPE_V>(); ",
)
TURN = ("meeting.set_value(0, 0); ti.set_value(8, 1); ", "meeting.SetValue(0, 0); ti.SetValue(8, 1); ")


def after(start, *rows):
    return [(start[0] + python, start[1] + cpp) for python, cpp in rows]


RARER = [
    *forms("add_relu sub_relu fused_mul_add_relu", "d, a, b", "d, a, b", 6),
    *same("add_relu_cast sub_relu_cast", "dh, a, b, 100"),
    *same("mul_cast", "db, ah, bh, 100"),
    ("asc.set_deq_scale(0.001); asc.add_deq_relu(dh, ai, bi, 64); asc.cast_deq(th, ai, 64)", "SetDeqScale(half(0.001)); AddDeqRelu(dh, ai, bi, 64); CastDeq(th, ai, 64)"),
    ("asc.set_deq_scale(0.01, 7, False); asc.cast_deq(db, as_, 100, 2, asc.UnaryRepeatParams(), True, False, False)", "SetDeqScale(0.01f, 7, false); CastDeq<uint8_t, int16_t, true, false, false>(db, as_, 100, 2, {})"),
    ("asc.set_deq_scale(t.reinterpret_cast(asc.uint64), asc.VdeqInfo([i / 512 for i in range(16)], [-i for i in range(16)], [False] * 16)); asc.cast_deq(db, as_, 128)", "VdeqInfo info; for (int i = 0; i < 16; ++i) info.vdeqScale[i] = i / 512.0f, info.vdeqOffset[i] = -i; SetDeqScale(t.ReinterpretCast<uint64_t>(), info); CastDeq(db, as_, 128)"),
    ("asc.duplicate(tu, 64, 16); asc.gatherb(d, a, tu, 2, asc.GatherRepeatParams(1, 9))", "Duplicate(tu, 64, 16); Gatherb(d, a, tu, 2, {1, 9})"),
    ("v = a[0:]; v.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, [2, 72]))); di.set_value(0, v.get_shape_info().shape(1))", "auto v = a; uint32_t axes[] = {2, 72}; v.SetShapeInfo(ShapeInfo(2, axes)); di.SetValue(0, v.GetShapeInfo().shape[1])"),
    noted("asc.ceildiv(ai.get_value(0), 7) + asc.get_shape_size(asc.ShapeInfo(asc.array(asc.int32, [3, 5])))", "(ai.GetValue(0) + 6) / 7 + 15"),
    ("asc.static_assert(a.dtype.sizeof() == 4)", "static_assert(sizeof(float) == 4)"),
    *((f"wide, tight = [asc.SliceInfo(8, 63, 8, 1, 64), asc.SliceInfo(0, 2, 1, 1, 3)], [asc.SliceInfo(0, 31, 0, 1, 32), asc.SliceInfo(0, 1, 0, 1, 2)]; asc.data_copy({ends}, 2)", f"SliceInfo wide[] = {{{{8, 63, 8, 1, 64}}, {{0, 2, 1, 1, 3}}}}, tight[] = {{{{0, 31, 0, 1, 32}}, {{0, 1, 0, 1, 2}}}}; DataCopy({ends}, 2)") for ends in ("d, x, tight, wide", "y, a, wide, tight")),
    *same("repeat_reduce_sum", "d, a, 3, 40, 0, 1, 2, 8"),
    ("asc.compare(a, b, asc.CMPMODE.LT, 64, asc.BinaryRepeatParams()); asc.get_cmp_mask(t); asc.select(d, a, b, 2, asc.BinaryRepeatParams(), asc.SelMode.VSEL_CMPMASK_SPR)", "Compare(a, b, CMPMODE::LT, 64, {}); GetCmpMask(t); Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 2, {})"),
    ("asc.set_cmp_mask(b); asc.select(d, tb, a, 2, asc.BinaryRepeatParams())", "SetCmpMask(b); Select(d, tb, a, 2, {})"),
    *after(
        NUMBERED,
        ("asc.sort32(d, a, tu, 4); asc.mrg_sort(b, asc.MrgSortSrcList(asc.float32, d, d[64:], d[128:]), asc.MrgSort4Info([32, 20, 32, 0], False, 7))", "Sort32(d, a, tu, 4); uint16_t n[] = {32, 20, 32, 0}; MrgSort(b, {d, d[64], d[128], d}, MrgSort4Info(n, false, 7, 1))"),
        ("asc.sort32(d, a, tu, 4); asc.mrg_sort(b, asc.MrgSortSrcList(asc.float32, d, d[64:]), [32, 32], [0] * 4, 3, 2)", "Sort32(d, a, tu, 4); uint16_t n[] = {32, 32, 0, 0}; uint32_t taken[4]; MrgSort(b, {d, d[64], d, d}, n, taken, 3, 2)"),
        ("joined = t[0:]; asc.adv.concat(joined, a, b, 2); asc.sort(d, joined, tu, b, 2, True); asc.adv.extract(a, tu, d, 2)", "LocalTensor<float> joined; Concat(joined, a, b, 2); Sort<float, true>(d, joined, tu, b, 2); Extract(a, tu, d, 2)"),
    ),
    *(noted(f"asc.scalar_get_{name}_value(au.get_value(0), {bit})", f"ScalarGet{Name}Value<{bit}>(au.GetValue(0))") for name, Name in (("count_of", "CountOf"), ("sff", "SFF")) for bit in (0, 1)),
    *(noted(f"asc.{name}({python})", f"{camel(name)}({cpp})") for name in ("scalar_count_leading_zero", "count_bits_cnt_same_as_sign_bit") for python, cpp in (("0", "0"), ("-ai.get_value(0)", "-ai.GetValue(0)"), ("ai.get_value(0)", "ai.GetValue(0)"))),
    noted("asc.scalar_get_sff_value(0, 1) + asc.get_icache_preload_status()", "ScalarGetSFFValue<1>(0) + GetICachePreloadStatus()"),
    ("asc.set_store_atomic_config(asc.AtomicDtype.ATOMIC_S32, asc.AtomicOp.ATOMIC_SUM); di.set_value(0, asc.get_store_atomic_config()[0])", "SetStoreAtomicConfig<AtomicDtype::ATOMIC_S32, AtomicOp::ATOMIC_SUM>(); uint16_t type, op; GetStoreAtomicConfig(type, op); di.SetValue(0, type)"),
    ("asc.data_sync_barrier(asc.MemDsbT.ALL); asc.icache_preload(2); asc.data_cache_preload(x, 0); asc.metrics_prof_start(); asc.metrics_prof_stop(); asc.init_soc_state()", "DataSyncBarrier<MemDsbT::ALL>(); ICachePreLoad(2); DataCachePreload(x.ReinterpretCast<uint64_t>(), 0); MetricsProfStart(); MetricsProfStop(); InitSocState()"),
    ("asc.cross_core_set_flag(3, 0, asc.PipeID.PIPE_MTE3); asc.cross_core_wait_flag(3, 0, asc.PipeID.PIPE_S)", "CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag(3)"),
    *after(
        TURN,
        ("asc.ib_set(meeting, ti, 0, 0); asc.ib_wait(meeting, ti, 0, 0)", "IBSet(meeting, ti, 0, 0); IBWait(meeting, ti, 0, 0)"),
        ("asc.wait_pre_block(meeting, ti); asc.notify_next_block(meeting, ti)", "WaitPreBlock(meeting, ti); NotifyNextBlock(meeting, ti)"),
    ),
    (
        "pool, inner, twin, first, second = asc.TBufPool(), asc.TBufPool(), asc.TBufPool(), asc.TQue(), asc.TBuf(); pipe.init_buf_pool(pool, 1024); pool.init_buf_pool(inner, 500); pool.init_buf_pool(twin, 256, inner); "
        "inner.init_buffer(first, 2, 200); r = first.alloc_tensor(asc.float32); asc.abs(r, a, 8); first.free_tensor(r); inner.reset(); twin.init_buffer(second, 64); asc.abs(d, second.get(asc.float32), 8)",
        "TQue<TPosition::VECIN, 1> first; TBuf<> second; pipe.InitBufPool(pool, 1024); pool.InitBufPool(inner, 500); pool.InitBufPool(twin, 256, inner); "
        "inner.InitBuffer(first, 2, 200); auto r = first.AllocTensor<float>(); Abs(r, a, 8); first.FreeTensor(r); inner.Reset(); twin.InitBuffer(second, 64); Abs(d, second.Get<float>(), 8)",
    ),
]  # fmt: skip

COPIES_AND_MODES = [
    *same("data_copy", "d, x, 64"),
    *same("data_copy", "d, a, 64"),
    ("asc.data_copy(d, x[8:], asc.DataCopyParams(2, 3, 1, 2))", "DataCopy(d, x[8], {2, 3, 1, 2})"),
    ("asc.data_copy_pad(d, x, asc.DataCopyExtParams(2, 20, 4, 1), asc.DataCopyPadExtParams(asc.float32, True, 1, 2, 7.0))", "DataCopyPad(d, x, DataCopyExtParams{2, 20, 4, 1, 0}, DataCopyPadExtParams<float>{true, 1, 2, 7.0f})"),
    ("asc.set_pad_value(2.5); asc.data_copy_pad(d, x, asc.DataCopyParams(1, 20), asc.DataCopyPadParams(False, 0, 3))", "SetPadValue(2.5f); DataCopyPad(d, x, DataCopyParams{1, 20, 0, 0}, DataCopyPadParams{false, 0, 3, 0})"),
    ("asc.data_copy_pad(spare, a, asc.DataCopyExtParams(2, 20, 1, 4))", "DataCopyPad(spare, a, DataCopyExtParams{2, 20, 1, 4, 0})"),
    *((f"asc.set_atomic_{how}(asc.float32); asc.data_copy(spare, b, 64); asc.set_atomic_none()", f"SetAtomic{how.title()}<float>(); DataCopy(spare, b, 64); SetAtomicNone()") for how in ("add", "max", "min")),
    ("asc.set_atomic_add(asc.float32); asc.set_atomic_type(asc.int32); asc.data_copy(spare, b, 8); asc.set_atomic_none()", "SetAtomicAdd<float>(); SetAtomicType<int32_t>(); DataCopy(spare, b, 8); SetAtomicNone()"),
    *((f"spare.set_value(70, x.get_value(3)); asc.data_cache_clean_and_invalid(asc.CacheLine.{lines}, spare[64:])", f"spare.SetValue(70, x.GetValue(3)); DataCacheCleanAndInvalid<float, CacheLine::{lines}>(spare[64])") for lines in ("SINGLE_CACHE_LINE", "ENTIRE_DATA_CACHE")),
    ("g = asc.GlobalTensor(); g.set_global_buffer(x.get_phy_addr(8), 64); g.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE); asc.data_copy(d, g, g.get_size())", "GlobalTensor<float> g; g.SetGlobalBuffer(x.GetPhyAddr(8), 64); g.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE); DataCopy(d, g, g.GetSize())"),
    ("asc.set_vector_mask(70, asc.float32, asc.MaskMode.COUNTER); asc.set_mask_count(); asc.abs(d, a, 0, 1, asc.UnaryRepeatParams(), False); asc.set_mask_norm()", "SetVectorMask<float, MaskMode::COUNTER>(70); SetMaskCount(); Abs<float, false>(d, a, MASK_PLACEHOLDER, 1, {}); SetMaskNorm()"),
    ("asc.set_vector_mask(0, 0xF0, asc.float32); asc.adds(d, a, 1.0, 100, False)", "SetVectorMask<float>(0, 0xF0); Adds<float, false>(d, a, 1.0f, 100)"),
    ("asc.set_vector_mask(3, asc.float32); asc.reset_mask(); asc.abs(d, a, 0, 1, asc.UnaryRepeatParams(), False)", "SetVectorMask<float>(3); ResetMask(); Abs<float, false>(d, a, MASK_PLACEHOLDER, 1, {})"),
    ("asc.set_deq_scale(0.25); asc.duplicate(ti, 9, 64); asc.cast(dh, ti, asc.RoundMode.CAST_NONE, 64)", "SetDeqScale(half(0.25f)); Duplicate(ti, 9, 64); Cast(dh, ti, RoundMode::CAST_NONE, 64)"),
    ("asc.set_flag(asc.HardEvent.V_S, 2); asc.wait_flag(asc.HardEvent.V_S, 2); asc.pipe_barrier(asc.PipeID.PIPE_MTE2)", "SetFlag<HardEvent::V_S>(2); WaitFlag<HardEvent::V_S>(2); PipeBarrier<PIPE_MTE2>()"),
    *same("sync_all", ""),
    ("asc.sync_all(meeting, ti)", "SyncAll(meeting, ti)"),
    ("asc.sync_all(meeting, ti, 1)", "SyncAll(meeting, ti, 1)"),
    *(noted(f"asc.{name}()", f"{camel(name)}()") for name in ("get_block_idx", "get_block_num", "get_sub_block_idx", "get_sub_block_num", "get_task_ratio", "get_data_block_size_in_bytes")),
    *((f"if asc.ascend_is_{kind}(): di.set_value(0, 1)", f"if ASCEND_IS_{kind.upper()} {{ di.SetValue(0, 1); }}") for kind in ("aiv", "aic")),
    noted("asc.scalar_cast(9 * a.get_value(1), asc.int32, asc.RoundMode.CAST_FLOOR)", "ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(9 * a.GetValue(1))"),
    noted("asc.number(asc.bit_cast(a.get_value(1), asc.int32), asc.int8)", "int8_t(__builtin_bit_cast(int32_t, a.GetValue(1)))"),
    ("for i in asc.static_range(2): di.set_value(i, asc.array(asc.int32, [4, 5])[i])", "int numbers[] = {4, 5}; for (int i = 0; i < 2; ++i) di.SetValue(i, numbers[i])"),
    ("for i in asc.range(2):\n    if ai.get_value(i) == 0: asc.trap()", "for (int i = 0; i < 2; ++i) if (ai.GetValue(i) == 0) Trap()"),
    ("ub.set_user_tag(5); di.set_value(0, ub.get_user_tag())", "ub.SetUserTag(5); di.SetValue(0, ub.GetUserTag())"),
    ("queue.free_all_event()", "queue.FreeAllEvent()"),
    noted("a.get_size() + a.get_length() + a.get_position()", "a.GetSize() + a.GetLength() + a.GetPosition()"),
    ("v = a[0:]; v.set_addr_with_offset(b, 8); v.set_size(16); asc.abs(d, v, v.get_size()); v.set_buffer_len(32); asc.abs(t, v, v.get_size())", "auto v = a; v.SetAddrWithOffset(b, 8); v.SetSize(16); Abs(d, v, v.GetSize()); v.SetBufferLen(32); Abs(t, v, v.GetSize())"),
    ("asc.abs(d, whole.get_with_offset(64, 256, asc.float32), 64); v = whole.alloc_tensor(asc.float32); whole.free_tensor(v)", "Abs(d, whole.GetWithOffset<float>(64, 256), 64); whole.FreeTensor(whole.AllocTensor<float>())"),
    ("v = queue.alloc_tensor(asc.float32); asc.data_copy(v, x, 64); queue.enque(v); ti.set_value(0, queue.get_tensor_count_in_que() + 2 * int(queue.has_tensor_in_que()) + 4 * int(queue.vacant_in_que()) + 8 * int(queue.has_idle_buffer())); v = queue.deque(asc.float32); asc.abs(d, v, 64); queue.free_tensor(v)", "auto v = queue.AllocTensor<float>(); DataCopy(v, x, 64); queue.EnQue(v); ti.SetValue(0, queue.GetTensorCountInQue() + 2 * queue.HasTensorInQue() + 4 * queue.VacantInQue() + 8 * queue.HasIdleBuffer()); v = queue.DeQue<float>(); Abs(d, v, 64); queue.FreeTensor(v)"),
    ("e = pipe.alloc_event_id(asc.HardEvent.V_S); di.set_value(0, asc.get_tpipe_ptr().fetch_event_id(asc.HardEvent.V_S)); pipe.release_event_id(e, asc.HardEvent.V_S)", "auto e = pipe.AllocEventID<HardEvent::V_S>(); di.SetValue(0, GetTPipePtr()->FetchEventID(HardEvent::V_S)); pipe.ReleaseEventID<HardEvent::V_S>(e)"),
]  # fmt: skip

LIBRARY = [
    *functions("acos acosh asin asinh atan atanh ceil cos cosh erf erfc floor frac gelu lgamma", "dh, ah", "d, a"),
    *functions("log log2 log10 round sigmoid sign silu sin sinh tan tanh trunc", "dh, ah", "d, a"),
    *functions("power fmod hypot", "dh, ah, bh", "d, a, b"),
    *functions("xor", "ds, as_, bs"),
    ("asc.adv.sin(d, a, 100, tb, True)", "Sin<float, true>(d, a, tb, 100)"),
    ("asc.adv.swish(d, a, 100, 1.5)", "Swish(d, a, 100, 1.5f)"),
    *((f"asc.adv.swiglu({x}, 1.5, 100, tb)", f"SwiGLU({x}, 1.5f, tb, 100)") for x in ("d, a, b", "dh, ah, bh")),
    *((f"asc.adv.geglu({x}, 100, tb)", f"GeGLU({x}, tb, 100)") for x in ("d, a, b", "dh, ah, bh")),
    ("asc.adv.geglu(dh, ah, bh)", "GeGLU(dh, ah, bh)"),
    *((f"asc.adv.quant(d.reinterpret_cast(asc.int8), {x}, 9.0, 0.5, 200, tb[768:])", f"AscendQuant(d.ReinterpretCast<int8_t>(), {x}, tb[768], 9.0f, 0.5f, 200)") for x in ("a", "ah")),
    ("v = a[0:]; v.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, [2, 72]), asc.array(asc.int32, [2, 70]))); asc.adv.softmax(d, b, b[64:], v, asc.adv.SoftmaxTiling(), tb)", "SoftMax(d, b, b[64], a, tb, {}, {2, 72, 2, 70})"),
]  # fmt: skip

ON_THE_950 = [
    *forms("neg", "d, a", "d, a", 4),
    *same("bitwise_xor", "di, ai, bi, 100"),
    ("asc.set_saturation_flag(True); asc.muls(dh, ah, 60000.0, 64); asc.set_saturation_flag(False)", "SetSaturationFlag<SaturationMode::FLOAT>(true); Muls(dh, ah, half(60000), 64); SetSaturationFlag<SaturationMode::FLOAT>(false)"),
]  # fmt: skip


def on_registers(python, cpp):
    """`r`, `s` and `u` hold `a`, `b` and `t`, and `m` has 40 lanes. `u`, and then the mask `k`, go to `d`."""
    lines = [
        "r, s, u = [asc.reg.RegTensor(asc.float32) for _ in range(3)]",
        "c, k, every = asc.reg.UnalignReg(), asc.reg.MaskReg(), asc.reg.create_mask(asc.float32)",
        "m, _ = asc.reg.update_mask(asc.float32, 40)",
        "ri, ui = r.reinterpret_cast(asc.int32), u.reinterpret_cast(asc.int32)",
        "rh, uh = r.reinterpret_cast(asc.float16), u.reinterpret_cast(asc.float16)",
        "asc.reg.load_aligned(r, a); asc.reg.load_aligned(s, b); asc.reg.load_aligned(u, t)",
        "asc.reg.compare(k, r, s, asc.CMPMODE.LT, every)",
        python,
        "asc.reg.store_aligned(d, u, every); asc.reg.store_aligned(d[64:], r, k)",
    ]
    return (
        "with asc.reg.vector_function():" + "".join(f"\n    {line}" for line in lines),
        "using namespace Reg; __VEC_SCOPE__ { RegTensor<float> r, s, u; UnalignReg c; uint32_t left = 40; "
        "MaskReg k, every = CreateMask<float>(), m = UpdateMask<float>(left); "
        "auto &ri = (RegTensor<int>&)r, &ui = (RegTensor<int>&)u; auto &rh = (RegTensor<half>&)r, &uh = (RegTensor<half>&)u; "
        "LoadAlign(r, at(a)); LoadAlign(s, at(b)); LoadAlign(u, at(t)); Compare<float, CMPMODE::LT>(k, r, s, every); "
        f"{cpp}; StoreAlign(at(d), u, every); StoreAlign(at(d[64]), r, k); }}",
    )


REGISTERS = [on_registers(*pair) for pair in [
    *same("abs exp ln sqrt relu neg copy reduce_sum reduce_max reduce_min", "u, r, m", "asc.reg."),
    *same("copy", "u, r", "asc.reg."),
    *same("bitwise_not", "ui, ri, m", "asc.reg."),
    *same("add sub mul div max min mul_add_dst select", "u, r, s, m", "asc.reg."),
    ("asc.reg.fused_mul_add(u, r, s, m)", "MulDstAdd(u, r, s, m)"),
    *((f"asc.reg.{name}(u, r, s, m, merge=True)", f"{camel(name)}<float, MaskMergeMode::MERGING>(u, r, s, m)") for name in ("add", "max", "min")),
    *same("bitwise_and bitwise_or bitwise_xor", "ui, ri, ui, m", "asc.reg."),
    *same("adds muls maxs mins leaky_relu axpy", "u, r, 0.5, m", "asc.reg."),
    *((f"asc.reg.{name}(ui, ri, 3, m)", f"{camel(name)}s(ui, ri, 3, m)") for name in ("shift_left", "shift_right")),
    *same("duplicate arange", "u, 3", "asc.reg."),
    ("asc.reg.duplicate(u, 3, m, merge=True)", "Duplicate<float, MaskMergeMode::MERGING>(u, 3, m)"),
    *same("mask_and mask_or mask_xor", "k, k, m, every", "asc.reg."),
    *same("mask_not", "k, k, m", "asc.reg."),
    ("asc.reg.mask_pack(k, m, asc.reg.HighLowPart.HIGHEST)", "MaskPack<HighLowPart::HIGHEST>(k, m)"),
    ("asc.reg.mask_unpack(k, m)", "MaskUnPack(k, m)"),
    ("asc.reg.abs(u, r, asc.reg.create_mask(asc.float32, asc.reg.MaskPattern.M3))", "Abs(u, r, CreateMask<float, MaskPattern::M3>())"),
    ("asc.reg.compare_scalar(k, r, 0.5, asc.CMPMODE.GE, m)", "Compares<float, CMPMODE::GE>(k, r, 0.5f, m)"),
    ("asc.reg.cast(uh, r, asc.RoundMode.CAST_ODD, m, asc.reg.RegLayout.ONE)", "static constexpr CastTrait how{RegLayout::ONE, SatMode::NO_SAT, MaskMergeMode::ZEROING, RoundMode::CAST_ODD}; Cast<half, float, how>(uh, r, m)"),
    ("asc.reg.cast(u, rh, asc.RoundMode.CAST_NONE, m, merge=True)", "static constexpr CastTrait how{RegLayout::ZERO, SatMode::UNKNOWN, MaskMergeMode::MERGING}; Cast<float, half, how>(u, rh, m)"),
    ("asc.reg.load_broadcast(u, a[3:])", "LoadAlign<float, LoadDist::DIST_BRC_B32>(u, at(a[3]))"),
    ("asc.reg.load_unpacked(uh, ah)", "LoadAlign<half, LoadDist::DIST_UNPACK_B16>(uh, at(ah))"),
    ("asc.reg.load_blocks(u, a, 2, m)", "LoadAlign<float, DataCopyMode::DATA_BLOCK_COPY>(u, at(a), 2, m)"),
    ("asc.reg.load_unaligned_pre(c, a[3:]); asc.reg.load_unaligned(u, c, a[3:])", "LoadUnAlignPre(c, at(a[3])); LoadUnAlign(u, c, at(a[3]))"),
    ("asc.reg.store_first(d[131:], r, m)", "StoreAlign<float, StoreDist::DIST_FIRST_ELEMENT_B32>(at(d[131]), r, m)"),
    ("asc.reg.store_packed(dh[256:], rh, m)", "StoreAlign<half, StoreDist::DIST_PACK_B32>(at(dh[256]), rh, m)"),
    ("asc.reg.store_blocks(d[128:], r, 2, m)", "StoreAlign<float, DataCopyMode::DATA_BLOCK_COPY>(at(d[128]), r, 2, m)"),
    ("asc.reg.store_unaligned(d[131:], r, c, 20); asc.reg.store_unaligned_post(d[151:], c)", "auto p = at(d[131]); StoreUnAlign(p, r, c, 20); StoreUnAlignPost(p, c, 0)"),
    *((f"asc.reg.local_mem_bar(asc.reg.MemType.VEC_{first}, asc.reg.MemType.VEC_{then})", f"LocalMemBar<MemType::VEC_{first}, MemType::VEC_{then}>()") for first, then in [("STORE", "LOAD"), ("LOAD", "STORE"), ("STORE", "STORE"), ("ALL", "ALL")]),
]]  # fmt: skip

ENDINGS = [
    ("pipe.reset(); pipe.init(); pipe.destroy()", "pipe.Reset(); pipe.Init(); pipe.Destroy()"),
    ("allocator = asc.LocalMemAllocator(); allocator.alloc(asc.TPosition.VECCALC, asc.float32, 1024); asc.duplicate(asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 1024), allocator.get_cur_addr(), 8)", "LocalMemAllocator<Hardware::UB> allocator; allocator.Alloc<TPosition::VECCALC, float>(1024); Duplicate(LocalTensor<float>(TPosition::VECCALC, 0, 1024), allocator.GetCurAddr(), 8)"),
]  # fmt: skip

ONLY_IN_PYTHON = {
    "scatter": "has tests of its own in each language",
    "bilinear_interpolation": "has tests of its own in each language",
}
