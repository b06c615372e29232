// Each CASE is a vector function that stores to the next row of `out`. test_register_api.py has NumPy's answers.
#include "kernel_operator.h"
#include "c_api/asc_simd.h"
using namespace AscendC;
using namespace AscendC::Reg;

constexpr int ROW = 512, INPUTS = 5, ROWS = 80;
enum Input { FLOATS, HALVES, BYTES, MORE_BYTES, INDICES };
using Longs = RegTensor<int64_t, RegTraitNumTwo>;

template <RegLayout layout, RoundMode mode = RoundMode::UNKNOWN, SatMode saturation = SatMode::SAT>
constexpr CastTrait HOW = {layout, saturation, MaskMergeMode::ZEROING, mode};
constexpr DivSpecificMode KEEPS_SUBNORMALS = {MaskMergeMode::ZEROING, true, DivAlgo::PRECISION_0ULP_FTZ_FALSE};

#define CASE(name) printf("%s\n", name), row += ROW; __VEC_SCOPE__

struct Bench {
    __ubuf__ uint8_t *inputs, *row;

    template <typename T>
    __aicore__ __ubuf__ T* in(Input input) { return (__ubuf__ T*)(inputs + ROW * input); }
    template <typename T>
    __aicore__ __ubuf__ T* out() { return (__ubuf__ T*)row; }
    template <typename T, const RegTrait& trait = RegTraitNumOne>
    __aicore__ RegTensor<T, trait> read(Input input, int first = 0) {
        RegTensor<T, trait> loaded;
        LoadAlign(loaded, in<T>(input) + first);
        return loaded;
    }
    template <typename R>
    __aicore__ void keep(R& result, int place = 0) {
        MaskReg all = CreateMask<uint8_t>();
        StoreAlign((__ubuf__ typename R::ActualT*)(row + 256 * place), result, all);
    }
    template <typename T>
    __aicore__ MaskReg first(uint32_t count) { return UpdateMask<T>(count); }
    __aicore__ MaskReg scattered() {
        MaskReg mask;
        LoadAlign(mask, in<uint8_t>(MORE_BYTES));
        return mask;
    }
    template <typename T, LoadDist dist>
    __aicore__ void distributed() {
        RegTensor<T> a;
        LoadAlign<T, dist>(a, in<T>(BYTES)), keep(a);
    }

    __aicore__ void memory() {
        CASE("US") distributed<uint16_t, LoadDist::DIST_US_B16>();
        CASE("DS") distributed<uint8_t, LoadDist::DIST_DS_B8>();
        CASE("BLK") distributed<uint32_t, LoadDist::DIST_BLK>();
        CASE("E2B") distributed<uint16_t, LoadDist::DIST_E2B_B16>();
        CASE("UNPACK4") distributed<uint8_t, LoadDist::DIST_UNPACK4_B8>();
        CASE("PACK4") {
            auto a = read<uint8_t>(BYTES);
            DataCopy<uint8_t, StoreDist::DIST_PACK4_B32>(out<uint8_t>(), a, first<float>(50));
        }
        CASE("DINTLV, INTLV") {
            RegTensor<float> a, b;
            LoadAlign<float, LoadDist::DIST_DINTLV_B32>(a, b, in<float>(FLOATS));
            StoreAlign<float, StoreDist::DIST_INTLV_B32>(out<float>(), b, a, first<float>(1));
        }
        CASE("AddrReg") {
            RegTensor<float> a;
            MaskReg eight = first<float>(8);
            for (uint16_t i = 0; i < 2; ++i)
                for (uint16_t j = 0; j < 3; ++j) {
                    LoadAlign(a, in<float>(FLOATS), CreateAddrReg<float>(i, 8, j, 16));
                    StoreAlign(out<float>(), a, CreateAddrReg<float>(i, 24, j, 8), eight);
                }
        }
        CASE("blocks") {
            RegTensor<float> a;
            auto *src = in<float>(FLOATS), *dst = out<float>();
            MaskReg four_blocks = first<float>(32);
            for (uint16_t i = 0; i < 2; ++i) {
                LoadAlign<float, DataCopyMode::DATA_BLOCK_COPY, PostLiteral::POST_MODE_UPDATE>(a, src, 2, 1, four_blocks);
                StoreAlign<float, DataCopyMode::DATA_BLOCK_COPY, PostLiteral::POST_MODE_UPDATE>(dst, a, 1, 4, four_blocks);
            }
        }
        CASE("short unaligned steps") {
            RegTensor<half> a;
            UnalignReg loading, storing;
            auto *src = in<half>(HALVES) + 3, *dst = out<half>();
            LoadUnAlignPre(loading, src);
            for (uint16_t i = 0; i < 3; ++i) LoadUnAlign(a, loading, src, 21), StoreUnAlign(dst, a, storing, 21);
            StoreUnAlignPost(dst, storing, 0);
        }
        CASE("Load, Store") {
            RegTensor<float> a;
            Load(a, in<float>(FLOATS) + 5), Store(out<float>() + 1, a, 9);
        }
        CASE("Gather") {
            RegTensor<float> a;
            auto index = read<uint32_t>(INDICES);
            Gather(a, in<float>(FLOATS), index, first<float>(60)), keep(a);
        }
        CASE("Gather bytes") {
            RegTensor<int16_t> a;
            auto index = read<uint16_t>(INDICES, 128);
            DataCopyGather(a, in<int8_t>(BYTES), index, first<half>(128)), keep(a);
        }
        CASE("GatherB") {
            RegTensor<float> a;
            auto index = read<uint32_t>(INDICES);
            MaskReg all = CreateMask<float>();
            ShiftRights(index, index, 3, all), Muls(index, index, 32, all);
            GatherB(a, in<float>(FLOATS), index, all), keep(a);
        }
        CASE("Scatter") {
            auto a = read<float>(FLOATS);
            auto index = read<uint32_t>(INDICES);
            Scatter(out<float>(), a, index, first<float>(60));
        }
        CASE("Scatter bytes") {
            auto a = read<uint8_t>(BYTES);
            auto index = read<uint16_t>(INDICES, 128);
            Scatter(out<uint8_t>(), a, index, first<half>(128));
        }
    }

    __aicore__ void masks() {
        CASE("mask distributions") {
            MaskReg a, b, c = scattered();
            LoadAlign<uint8_t, MaskDist::DIST_US>(a, in<uint8_t>(BYTES));
            LoadAlign<uint8_t, MaskDist::DIST_DS>(b, in<uint8_t>(BYTES));
            StoreAlign(row, a), StoreAlign(row + 32, b), StoreAlign<uint8_t, MaskDist::DIST_PACK>(row + 64, c);
        }
        CASE("mask, unaligned") {
            MaskReg a = scattered();
            UnalignReg carry;
            auto* dst = out<float>();
            StoreUnAlign(dst, a, carry), StoreUnAlign(dst, a, carry), StoreUnAlignPost(dst, carry, 0);
        }
        CASE("mask shuffles") {
            MaskReg a = scattered(), b = first<uint8_t>(99), c;
            Select(c, a, b, first<uint8_t>(40)), StoreAlign(row, c);
            Interleave<half>(a, b, a, b), StoreAlign(row + 32, a), StoreAlign(row + 64, b);
            MaskDeInterleave<half>(a, b, a, b), StoreAlign(row + 96, a);
        }
        CASE("MaskGenWithRegTensor") {
            MaskReg mask;
            auto a = read<uint32_t>(BYTES);
            MaskGenWithRegTensor<uint32_t, 3>(mask, a), StoreAlign(row, mask);
        }
        SetVectorMask<float>(0, 0x8000000000000005);
        CASE("MoveMask") {
            MaskReg mask = MoveMask<float>();
            StoreAlign(row, mask);
        }
        ResetMask();
    }

    __aicore__ void shuffles() {
        CASE("Interleave in place") {
            auto a = read<half>(HALVES), b = read<half>(HALVES, 128);
            Interleave(a, b, a, b), keep(a), keep(b, 1);
        }
        CASE("DeInterleave") {
            RegTensor<uint8_t> even, odd, a = read<uint8_t>(BYTES), b = read<uint8_t>(BYTES, 256);
            DeInterleave(even, odd, a, b), keep(even), keep(odd, 1);
        }
        CASE("Pack, UnPack") {
            RegTensor<uint16_t> packed;
            RegTensor<int32_t> unpacked, a = read<int32_t>(BYTES);
            Pack<uint16_t, int32_t, HighLowPart::HIGHEST>(packed, a), keep(packed);
            UnPack<int32_t, int16_t, HighLowPart::HIGHEST>(unpacked, (RegTensor<int16_t>&)a), keep(unpacked, 1);
        }
        CASE("Gather lanes, Duplicate") {
            auto a = read<float>(FLOATS), b = a;
            auto index = read<uint32_t>(INDICES);
            Gather(a, a, index), keep(a);
            Duplicate<float, HighLowPart::LOWEST, MaskMergeMode::MERGING>(b, a, first<float>(9)), keep(b, 1);
        }
        CASE("Squeeze") {
            RegTensor<float> kept;
            UnalignReg carry;
            ClearSpr<SpecialPurposeReg::AR>();
            for (uint16_t i = 0; i < 2; ++i) {
                auto a = read<float>(FLOATS, 64 * i);
                Squeeze<float, Reg::GatherMaskMode::STORE_REG>(kept, a, scattered()), StoreUnAlign(out<float>(), kept, carry);
            }
            StoreUnAlignPost(out<float>(), carry);
        }
        printf("%d\n", int(GetSpr<SpecialPurposeReg::AR>()));
        CASE("Unsqueeze, Arange") {
            RegTensor<int16_t> a;
            Unsqueeze(a, scattered()), keep(a);
            Arange<int16_t, IndexOrder::DECREASE_ORDER>(a, 7), keep(a, 1);
        }
    }

    __aicore__ void sums() {
        CASE("Histograms") {
            auto a = read<uint8_t>(BYTES);
            RegTensor<uint16_t> counts, running;
            MaskReg some = first<uint8_t>(200);
            Duplicate(counts, 1), Duplicate(running, 0);
            Histograms<uint8_t, uint16_t, HistogramsBinType::BIN0, HistogramsType::FREQUENCY>(counts, a, some);
            Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, HistogramsType::ACCUMULATE>(running, a, some);
            keep(counts), keep(running, 1);
        }
        CASE("blocks and pairs") {
            RegTensor<float> b, a = read<float>(FLOATS);
            ReduceMaxWithDataBlock(b, a, first<float>(50)), keep(b);
            PairReduceElem(b, a, first<float>(51)), keep(b, 1);
        }
        CASE("wider sums") {
            auto a = read<int16_t>(BYTES);
            RegTensor<int32_t> b;
            Reduce(b, a, first<half>(100)), keep(b);
            ReduceDataBlock(b, a, first<half>(128)), keep(b, 1);
        }
        CASE("Mull") {
            auto a = read<int32_t>(BYTES), b = read<int32_t>(MORE_BYTES);
            Mull(a, b, a, b, first<float>(64)), keep(a), keep(b, 1);
        }
        CASE("carries") {
            Longs a = read<int64_t, RegTraitNumTwo>(BYTES), b = read<int64_t, RegTraitNumTwo>(MORE_BYTES);
            auto *x = (RegTensor<uint32_t>*)&a, *y = (RegTensor<uint32_t>*)&b;
            MaskReg carry, all = CreateMask<float>();
            Sub(carry, x[0], x[0], y[0], all), SubC(carry, x[1], x[1], y[1], carry, all);
            for (int twice = 0; twice < 2; ++twice) Add(carry, x[0], x[0], y[0], all), AddC(carry, x[1], x[1], y[1], carry, all);
            keep(a);
        }
        CASE("fused") {
            RegTensor<float> a, x = read<float>(FLOATS);
            RegTensor<half> b, h = read<half>(HALVES), zeros;
            Duplicate(zeros, 0), ExpSub<float, half, RegLayout::ONE>(a, zeros, h, first<half>(128)), keep(a);
            MulsCast<half, float, float, RegLayout::ONE>(b, x, 0.5f, first<float>(64)), keep(b, 1);
        }
        CASE("the C API") {
            vector_float a, b;
            uint32_t count = 60;
            vector_bool positive, some = asc_update_mask_b32(count);
            asc_loadalign(a, in<float>(FLOATS)), asc_gt_scalar(positive, a, 0.0f, some), asc_mul(b, a, a, some);
            asc_select(b, b, a, positive), asc_storealign(out<float>(), b, some);
        }
        CASE("Log2, subnormals") {
            RegTensor<half> a;
            RegTensor<float> tiny, two;
            Duplicate(a, 8), Log2(a, a, first<half>(99)), keep(a);
            Duplicate(tiny, 0x1p-130f), Duplicate(two, 2);
            Div<float, &KEEPS_SUBNORMALS>(tiny, tiny, two, first<float>(64)), keep(tiny, 1);
        }
    }

    __aicore__ void pairs() {
        CASE("64 bits") {
            Longs c, a = read<int64_t, RegTraitNumTwo>(BYTES), b = read<int64_t, RegTraitNumTwo>(MORE_BYTES);
            uint32_t count = 50;
            MaskReg less, some = UpdateMask<int64_t, RegTraitNumTwo>(count);
            Compare<int64_t, CMPMODE::LT>(less, a, b, some), Mul(c, a, b, some), Select(c, c, b, less);
            Adds(c, c, -3, some), StoreAlign(out<int64_t>(), c, some);
        }
        CASE("64-bit casts and indices") {
            Longs a, b;
            auto narrow = read<int32_t>(BYTES);
            MaskReg all = CreateMask<float>();
            Cast<int64_t, int32_t, HOW<RegLayout::ZERO>>(a, narrow, all);
            Arange<int64_t, IndexOrder::DECREASE_ORDER>(b, 0);
            Gather(b, in<int64_t>(MORE_BYTES), (RegTensor<uint64_t, RegTraitNumTwo>&)b, all), Xor(a, a, b, all), keep(a);
        }
        CASE("64-bit reductions") {
            Longs b, a = read<int64_t, RegTraitNumTwo>(BYTES);
            MaskReg all = CreateMask<float>(), two = first<float>(2);
            Reduce<ReduceType::MAX>(b, a, all), StoreAlign(out<int64_t>(), b, two);
            Reduce<ReduceType::MIN>(b, a, all), StoreAlign(out<int64_t>() + 4, b, two);
            ReduceSum(b, a, all), StoreAlign(out<int64_t>() + 8, b, two);
        }
        CASE("complex") {
            auto a = read<complex64>(FLOATS), b = read<complex64>(FLOATS, 32), c = a;
            MaskReg all = CreateMask<complex64>();
            Mul(c, a, b, all), Adds(c, c, complex64(1, 2), all), keep(c);
            Div(c, a, b, all), keep(c, 1);
        }
    }

    template <typename Small, typename Wide, RoundMode mode>
    __aicore__ void there_and_back(RegTensor<Wide> a) {
        RegTensor<Small> small;
        MaskReg all = CreateMask<uint8_t>();
        Cast<Small, Wide, HOW<RegLayout::THREE, mode>>(small, a, all), keep(small);
        Cast<Wide, Small, HOW<RegLayout::THREE>>(a, small, all), keep(a, 1);
    }
    __aicore__ void casts() {
        CASE("e4m3") there_and_back<fp8_e4m3fn_t, float, RoundMode::CAST_RINT>(read<float>(FLOATS));
        CASE("int4") there_and_back<int4x2_t, half, RoundMode::CAST_FLOOR>(read<half>(HALVES));
        CASE("e2m1") {
            RegTensor<bfloat16_t> a;
            auto h = read<half>(HALVES);
            Cast<bfloat16_t, half, HOW<RegLayout::UNKNOWN, RoundMode::CAST_RINT>>(a, h, first<half>(128));
            there_and_back<fp4x2_e2m1_t, bfloat16_t, RoundMode::CAST_RINT>(a);
        }
        SetCtrlSpr<60, 60>(0);
        CASE("SatMode") {
            RegTensor<int16_t> b;
            auto a = read<int32_t>(BYTES);
            MaskReg all = CreateMask<float>();
            Cast<int16_t, int32_t, HOW<RegLayout::ZERO, RoundMode::UNKNOWN, SatMode::NO_SAT>>(b, a, all), keep(b);
            Cast<int16_t, int32_t, HOW<RegLayout::ZERO>>(b, a, all), keep(b, 1);
        }
        SetCtrlSpr<60, 60>(1);
    }

    __aicore__ void junk(__ubuf__ float* unset) {
        CASE("junk dropped") {
            RegTensor<float> b, a = read<float>(FLOATS);
            LoadAlign(b, unset), Interleave(a, b, a, b), DeInterleave(a, b, a, b), keep(a);
        }
        CASE("junk gathered") {
            RegTensor<float> a;
            auto index = read<uint32_t>(INDICES);
            Gather(a, unset, index, first<float>(1)), keep(a);
        }
    }
};

__global__ __aicore__ void register_api(GM_ADDR x, GM_ADDR out, int32_t rows, int32_t with_junk) {
    TPipe pipe;
    TBuf<> inputs, results, unset;
    pipe.InitBuffer(inputs, INPUTS * ROW), pipe.InitBuffer(results, ROWS * ROW), pipe.InitBuffer(unset, ROW);
    GlobalTensor<uint8_t> from, to;
    from.SetGlobalBuffer(x), to.SetGlobalBuffer(out);
    DataCopy(inputs.Get<uint8_t>(), from, INPUTS * ROW), Duplicate(results.Get<float>(), 0.0f, ROWS * ROW / 4);
    PipeBarrier<PIPE_ALL>();
    Bench bench{(__ubuf__ uint8_t*)inputs.Get<uint8_t>().GetPhyAddr(),
                (__ubuf__ uint8_t*)results.Get<uint8_t>().GetPhyAddr() - ROW};
    if (with_junk) bench.junk((__ubuf__ float*)unset.Get<float>().GetPhyAddr());
    else bench.memory(), bench.masks(), bench.shuffles(), bench.sums(), bench.pairs(), bench.casts();
    PipeBarrier<PIPE_ALL>();
    DataCopy(to, results.Get<uint8_t>(), rows * ROW);
}
