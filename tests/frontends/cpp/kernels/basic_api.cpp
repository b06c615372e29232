// Each `keep` stores one result to the next row of `out`. test_basic_api.py has NumPy's answer for each name.
#include "kernel_operator.h"
using namespace AscendC;

constexpr int N = 256, ROW = 1024;

struct Bench {
    TPipe pipe;
    GlobalTensor<float> x;
    GlobalTensor<uint8_t> out;
    LocalTensor<float> a, b, r;
    LocalTensor<half> ha, hb;
    LocalTensor<int16_t> shorts;
    LocalTensor<uint8_t> spare;
    int kept = 0;

    template <typename T>
    __aicore__ LocalTensor<T> take(int bytes) {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, bytes);
        return buffer.Get<T>();
    }
    __aicore__ Bench(GM_ADDR input, GM_ADDR output) {
        x.SetGlobalBuffer((__gm__ float*)input), out.SetGlobalBuffer(output);
        a = take<float>(ROW), b = take<float>(ROW), r = take<float>(ROW), spare = take<uint8_t>(4 * ROW);
        ha = take<half>(ROW), hb = take<half>(ROW), shorts = take<int16_t>(ROW);
        DataCopy(a, x, N), DataCopy(b, x[N], N), Duplicate(r, 0.0f, N), PipeBarrier<PIPE_ALL>();
        Cast(ha, a, RoundMode::CAST_NONE, N), Cast(hb, b, RoundMode::CAST_NONE, N);
        Cast(shorts, a, RoundMode::CAST_RINT, N), PipeBarrier<PIPE_ALL>();
    }
    template <typename T>
    __aicore__ LocalTensor<T> as() {
        return r.ReinterpretCast<T>();
    }
    __aicore__ void keep(const char* name) {
        printf("%s\n", name);
        PipeBarrier<PIPE_ALL>(), DataCopy(out[ROW * kept++], as<uint8_t>(), ROW);
        PipeBarrier<PIPE_ALL>(), Duplicate(r, 0.0f, N), PipeBarrier<PIPE_ALL>();
    }

    __aicore__ void compound() {
        void (*by_address)(const LocalTensor<float>&, const LocalTensor<float>&, const LocalTensor<float>&,
                           uint64_t, const uint8_t, const BinaryRepeatParams&) = SubRelu<float, true>;
        by_address(r, a, b, 64, 4, {}), keep("SubRelu");
        r = a * b, keep("operator");
        AddReluCast(as<half>(), a, b, N), keep("AddReluCast");
        MulCast(as<int8_t>(), ha, hb, 128, 2, {1, 1, 1, 4, 8, 8}), keep("MulCast");
        auto ints = spare.ReinterpretCast<int32_t>();
        Cast(ints, a, RoundMode::CAST_RINT, N), SetDeqScale(half(-0.25f));
        AddDeqRelu(as<half>(), ints, ints, N), keep("AddDeqRelu");
        SetDeqScale(3.0f, -7, true);
        CastDequant<int8_t, int16_t, false, true>(as<int8_t>(), shorts, N), keep("CastDequant");
        VdeqInfo info;
        for (int lane = 0; lane < 16; ++lane) info.vdeqScale[lane] = lane, info.vdeqOffset[lane] = 100;
        SetDeqScale(spare.ReinterpretCast<uint64_t>(), info);
        CastDequant<uint8_t, int16_t, true, false>(as<uint8_t>(), shorts, N), keep("CastDequant by table");
        SetSaturationFlag<SaturationMode::FLOAT>(true);
        Muls(as<half>(), ha, 4096, N), keep("saturated");
        SetSaturationFlag<SaturationMode::FLOAT>(false);
        NumericLimits<float>::Lowest(r, N), keep("Lowest");
    }

    __aicore__ void across_lanes() {
        auto offsets = spare.ReinterpretCast<uint32_t>();
        for (int block = 0; block < 32; ++block) offsets.SetValue(block, 32 * (31 - block));
        Gatherb(r, a, offsets, 4, {}), keep("Gatherb");
        BilinearInterpolation(as<half>(), ha, offsets[16], hb, 128, 2, false, 1, 128, 1, spare[ROW]),
            keep("Bilinear");
        uint64_t from[16], to[16];
        for (int row = 0; row < 16; ++row)
            from[row] = a[8 * row].GetPhyAddr(), to[row] = r[8 * row].GetPhyAddr();
        TransDataTo5HD<uint8_t>(to, from, {true, false, 1, 0, 0}), keep("TransDataTo5HD");
        Transpose(r, a, spare, {2, 4, 4, 8, TransposeType::TRANSPOSE_NCHW2NHWC}), keep("NCHW2NHWC");

        auto pairs = spare[ROW].ReinterpretCast<float>();
        CreateVecIndex(spare.ReinterpretCast<int32_t>(), 0, 96), Sort32(pairs, a, offsets, 3);
        uint16_t lengths[4] = {32, 32, 32, 0};
        uint32_t taken[4];
        MrgSort<float, true>(r, {pairs, pairs[64], pairs[128], pairs}, lengths, taken, 7, 1), keep("MrgSort");
        for (int list = 0; list < 4; ++list) r.SetValue(list, taken[list]);
        keep("taken");
        ReduceSum(pairs, a, pairs, 64), r.SetValue(0, GetAccVal<float>()), keep("GetAccVal");
    }

    __aicore__ void copies() {
        SliceInfo from[] = {{3, 31, 13, 1, 64}, {1, 5, 1, 1, 8}}, to[] = {{0, 15, 0, 1, 16}, {0, 2, 0, 1, 3}};
        DataCopy(r, x, to, from, 2), keep("slices");
        DataCopy(r, x, Nd2NzParams(1, 4, 28, 0, 32, 8, 2, 0)), keep("ND2NZ");
    }

    // Two pools take turns in one place, far more often than a core has buffers.
    __aicore__ void pools() {
        TBufPool<TPosition::VECCALC> first, second;
        pipe.InitBufPool(first, 2 * ROW), pipe.InitBufPool(second, 2 * ROW, first);
        for (int turn = 0; turn < 40; ++turn) {
            auto& pool = turn % 2 ? second : first;
            TQue<TPosition::VECIN, 1> queue;
            pool.InitBuffer(queue, 2, ROW);
            auto tile = queue.AllocTensor<float>();
            DataCopy(tile, x, N), queue.EnQue(tile), queue.DeQue();
            Max(r, r, tile, N), queue.FreeTensor(tile), pool.Reset();
        }
        keep("pools");
    }

#if __NPU_ARCH__ == 2201
    __aicore__ void own_calls() {
        auto at = [](auto tensor) {
            return (__ubuf__ typename decltype(tensor)::PrimType*)tensor.GetPhyAddr();
        };
        set_mask_count(), set_vector_mask(0, 100);
        vadd(at(r), at(a), at(b), 1, 1, 1, 1, 8, 8, 8), keep("vadd");
        vconv_f322s32f(at(as<int32_t>()), at(a), 4, 1, 1, 8, 8), keep("vconv");
        vcmpvs_gt(at(spare), at(a), 0, 1, 1, 1, 8, 8), set_cmpmask(at(spare));
        vsel(at(r), at(a), at(b), 1, 1, 1, 1, 8, 8, 8), keep("vsel");
        set_mask_count(), set_vector_mask(0, 10);
        vreducev2(at(r), at(a), nullptr, 1, 1, 2, 8, 0), keep("vreducev2");
        copy_gm_to_ubuf_align_b32(at(r), x.GetPhyAddr(1), 0, 1, 32, 0, 0, 0, 0), keep("copy_gm_to_ubuf");
        float largest;
        uint32_t bits, index;
        WholeReduceMax(spare.ReinterpretCast<float>(), a, 64, 4, 1, 1, 8),
            GetReduceMaxMinCount<float>(bits, index);
        GetReduceRepeatMaxMinSpr(largest), r.SetValue(0, largest), r.SetValue(1, index), keep("MaxMinCount");
    }
#else
    static constexpr NdDmaConfig NEAREST{true};
    static constexpr BinaryConfig LEFT{0};
    static constexpr DivConfig EXACT{DivAlgo::PRECISION_0ULP_FTZ_FALSE};

    __aicore__ void own_calls() {
        Subs(r, 1.0f, a, N), keep("scalar first");
        Divs<BinaryDefaultType, true, LEFT>(r, b[3], a, N), keep("scalar in a tensor");
        Duplicate(r, b[5], N), keep("Duplicate");
        Compares(spare, 0.0f, a, CMPMODE::LT, N);
        Select(r, spare, 7.0f, b, SELMODE::VSEL_TENSOR_SCALAR_MODE, N), keep("Select");
        Muls(r, a, 1e-40f, N), Div<float, EXACT>(r, r, a, N), keep("subnormals");
        MulsCast(as<half>(), a, 0.5f, N), keep("MulsCast");
        ExpSub(r, ha, ha, N), keep("ExpSub");
        ReduceRepeat<ReduceType::SUM>(as<int32_t>(), shorts, 128, 2, 1, 1, 8), keep("wide sums");
        SetCtrlSpr<53, 53>(1), Muls(as<int16_t>(), shorts, 4096, N), ResetCtrlSpr<53, 53>(),
            keep("saturated integers");

        DataCopy(r, x, NdDmaParams<float, 3>{{{32, 1, 128}, {1, 4, 80}, {4, 20, 3}}}),
            keep("NDDMA transposes");
        NdDmaParams<float, 2> padded{{{1, 64}, {1, 8}, {5, 3}, {2, 1}, {1, 2}}, 9.0f};
        DataCopy(r, x, padded), keep("NDDMA pads");
        DataCopy<float, 2, NEAREST>(r, x, padded), keep("NDDMA repeats edges");
        SetLoopModePara({3, 2, 64, 32, 1024, 96}, DataCopyMVType::OUT_TO_UB), DataCopy(r, x, 8);
        ResetLoopModePara(DataCopyMVType::OUT_TO_UB), keep("loops");

        auto counter = (__gm__ uint32_t*)out.GetPhyAddr(ROW * kept);
        WriteGmByPassDCache(counter, 5);
        r.SetValue(0, AtomicAdd(counter, 2)), r.SetValue(1, AtomicCas(counter, 6, 1));
        r.SetValue(2, AtomicCas(counter, 7, 20)), r.SetValue(3, AtomicMin(counter, 30)), keep("atomics");

        MutexID id = AllocMutexID();
        for (int turn = 0; turn < 2; ++turn) {
            Mutex::Lock<PIPE_MTE2>(id), DataCopy(a, x[turn * N], N), Mutex::Unlock<PIPE_MTE2>(id);
            Mutex::Lock<PIPE_V>(id), Add(r, r, a, N), Mutex::Unlock<PIPE_V>(id);
        }
        keep("Mutex");
        DataCopy(a, x, N), PipeBarrier<PIPE_ALL>();
        Interleave(r, r[128], a, b, 126), keep("Interleave");
        DeInterleave(r, r[128], a, b, 126), keep("DeInterleave");
        DeInterleave(as<half>(), as<half>()[128], ha, N), keep("DeInterleave of one");
        DataCopyPad(r, x, DataCopyExtParams{2, 20, 12, 0, 0}, {true, 0, 0, 9}), keep("isPad alone");
        auto words = spare.ReinterpretCast<uint32_t>(), halves = as<uint32_t>();
        CreateVecIndex(words.ReinterpretCast<int32_t>(), 0, 100), ShiftLeft(words, words, 3u, 100);
        Scatter(r, a, words, 4, 100), keep("Scatter");
        Duplicate(words[128], 0xF0000001u, 100), Mull(halves, halves[128], words, words[128], 100), keep("Mull");
        scatters(words), complex_numbers();
        Not(r, a, N), keep("Not of floats");
        Negate<float>().run(r, a), keep("intrinsics");
    }

    __aicore__ void scatters(LocalTensor<uint32_t> offsets) {
        CreateVecIndex(offsets.ReinterpretCast<int32_t>(), 0, N), ShiftLeft(offsets, offsets, 2u, N);
        Scatter(as<uint8_t>(), a.ReinterpretCast<uint8_t>(), offsets, 1, 200), keep("Scatter of bytes");
        Scatter(as<half>(), ha, offsets, 0, 100, 2, 1), keep("Scatter by lanes");
        SetMaskCount(), Scatter(r, a, offsets, 0, 70, 0, 16), SetMaskNorm(), keep("Scatter in counter mode");
        uint64_t bits[] = {0b101, 0};
        ShiftLeft(offsets, offsets, 1u, N);
        Scatter(as<int64_t>(), a.ReinterpretCast<int64_t>(), offsets, 8, bits, 2, 8), ResetMask(), keep("Scatter by bits");
    }

    __aicore__ void complex_numbers() {
        auto p = a.ReinterpretCast<complex64>(), q = b.ReinterpretCast<complex64>(), result = as<complex64>();
        Mul(result, p, q, 100), keep("complex Mul");
        result = p - q, keep("complex operator");
        Subs(result, complex64(1, 2), p, 100), keep("complex scalar first");
        Muls(result, p, q[3], 100), keep("complex scalar in a tensor");
        Abs(r, p, 100), keep("complex Abs");
        Cast(as<complex32>(), p, RoundMode::CAST_RINT, 100), keep("complex Cast");
    }

    // Nothing in this Cast depends on T, and its trait is the template's: g++ 12 crashes on that as it stands.
    template <typename T>
    struct Negate {
        static constexpr Reg::CastTrait DOWN = {Reg::RegLayout::UNKNOWN, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING,
                                                RoundMode::CAST_FLOOR};
        __aicore__ void run(LocalTensor<T> dst, LocalTensor<T> src) {
            PRELOAD(2);
            __VEC_SCOPE__ {
                vector_f32 values;
                vector_s32 whole;
                vector_bool all = pset_b32(PAT_ALL), eight = pset_b32(PAT_VL8);
                Reg::LoadAlign(values, (__ubuf__ T*)src.GetPhyAddr());
                Reg::Cast<int32_t, float, DOWN>(whole, values, all);
                vmuls(whole, whole, -1, eight, MODE_MERGING), vdup(whole, 7, pset_b32(PAT_VL1), MODE_MERGING);
                Reg::StoreAlign((__ubuf__ int32_t*)dst.GetPhyAddr(), whole, all), mem_bar(VST_VLD);
            }
        }
    };
#endif
};

__global__ __vector__ void basic_api(GM_ADDR x, GM_ADDR out) {
    Bench bench(x, out);
    if ASCEND_IS_AIC {
        Mmad(bench.r, bench.ha, bench.hb, MmadParams{});
    }
    SetFlag<HardEvent::M_MTE1>(0);
    bench.compound(), bench.across_lanes(), bench.copies(), bench.pools(), bench.own_calls();
}
