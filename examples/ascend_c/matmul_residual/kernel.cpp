// y = x @ weight.T + residual. The Cube core multiplies a tile while its two vector cores finish the one before.
#include "kernel_operator.h"
using namespace AscendC;

constexpr uint16_t SIDE = 128, HALF = SIDE / 2, SLOTS = 2;
constexpr uint32_t TILE = SIDE * SIDE;
constexpr uint16_t READY = 0, FREE = 1;  // flags about the block's slots in the workspace

struct Shape {
    uint32_t m, n, k;
};

class Product {
public:
    __aicore__ Product(TPipe& pipe, GM_ADDR x, GM_ADDR weight, uint16_t k) : k(k) {
        left.SetGlobalBuffer((__gm__ half*)x), right.SetGlobalBuffer((__gm__ half*)weight);
        pipe.InitBuffer(a1, 2, TILE * sizeof(half));
        pipe.InitBuffer(b1, 2, TILE * sizeof(half));
        pipe.InitBuffer(a2, 2, TILE * sizeof(half));
        pipe.InitBuffer(b2, 2, TILE * sizeof(half));
        pipe.InitBuffer(sums, 2, TILE * sizeof(float));
        SetLoadDataRepeat({0, 1, 0});
    }

    __aicore__ void Multiply(uint64_t row, uint64_t column) {
        auto sum = sums.AllocTensor<float>();
        for (uint32_t done = 0; done < k; done += SIDE) {
            Load(a1, left[row * k + done]), Load(b1, right[column * k + done]);
            Split();
            auto a = a2.DeQue<half>(), b = b2.DeQue<half>();
            Mmad(sum, a, b, MmadParams(SIDE, SIDE, SIDE, 0, false, done == 0));
            a2.FreeTensor(a), b2.FreeTensor(b);
        }
        sums.EnQue(sum);
    }

    __aicore__ void Store(const GlobalTensor<float>& slot) {
        auto sum = sums.DeQue<float>();
        Fixpipe(slot, sum, FixpipeParamsV220(SIDE, SIDE, SIDE, SIDE, false));
        sums.FreeTensor(sum);
    }

private:
    template <typename Queue>
    __aicore__ void Load(Queue& queue, const GlobalTensor<half>& rows) {
        auto tile = queue.template AllocTensor<half>();
        DataCopy(tile, rows, Nd2NzParams(1, SIDE, SIDE, 0, k, SIDE, 1, 0));
        queue.EnQue(tile);
    }

    // The 3D load lays A out as either chip wants it. The weight's rows in NZ are already B's columns in ZN.
    __aicore__ void Split() {
        auto a = a1.DeQue<half>(), b = b1.DeQue<half>();
        auto a_in_l0 = a2.AllocTensor<half>(), b_in_l0 = b2.AllocTensor<half>();
        LoadData3DParamsV2<half> image;
        image.l1H = 1, image.l1W = image.channelSize = image.mExtension = image.kExtension = SIDE;
        LoadData(a_in_l0, a, image);
        LoadData(b_in_l0, b, LoadData2DParams(0, TILE / 256, 1, 0, 0, false, 0));
        a2.EnQue(a_in_l0), b2.EnQue(b_in_l0);
        a1.FreeTensor(a), b1.FreeTensor(b);
    }

    uint16_t k;
    GlobalTensor<half> left, right;
    TQue<TPosition::A1, 1> a1;
    TQue<TPosition::B1, 1> b1;
    TQue<TPosition::A2, 1> a2;
    TQue<TPosition::B2, 1> b2;
    TQue<TPosition::CO1, 1> sums;
};

class Residual {
public:
    __aicore__ Residual(TPipe& pipe, GM_ADDR residual, GM_ADDR y, uint32_t n) : gap((n - SIDE) * sizeof(half)) {
        in.SetGlobalBuffer((__gm__ half*)residual), out.SetGlobalBuffer((__gm__ half*)y);
        pipe.InitBuffer(sums, 1, COUNT * sizeof(float));
        pipe.InitBuffer(residuals, 1, COUNT * sizeof(half));
        pipe.InitBuffer(results, 1, COUNT * sizeof(half));
        pipe.InitBuffer(widened, COUNT * sizeof(float));
    }

    __aicore__ void Load(const GlobalTensor<float>& rows, uint64_t first) {
        auto sum = sums.AllocTensor<float>();
        auto residual = residuals.AllocTensor<half>();
        DataCopy(sum, rows, COUNT);
        DataCopyPad(residual, in[first], DataCopyExtParams(HALF, SIDE * sizeof(half), gap, 0, 0), {});
        sums.EnQue(sum), residuals.EnQue(residual);
    }

    __aicore__ void AddAndStore(uint64_t first) {
        auto sum = sums.DeQue<float>(), wide = widened.Get<float>();
        auto residual = residuals.DeQue<half>(), result = results.AllocTensor<half>();
        Cast(wide, residual, RoundMode::CAST_NONE, COUNT);
        Add(wide, wide, sum, COUNT);
        Cast(result, wide, RoundMode::CAST_RINT, COUNT);
        results.EnQue(result), sums.FreeTensor(sum), residuals.FreeTensor(residual);
        result = results.DeQue<half>();
        DataCopyPad(out[first], result, DataCopyExtParams(HALF, SIDE * sizeof(half), 0, gap, 0));
        results.FreeTensor(result);
    }

private:
    static constexpr uint32_t COUNT = HALF * SIDE;
    uint32_t gap;
    GlobalTensor<half> in, out;
    TQue<TPosition::VECIN, 1> sums, residuals;
    TQue<TPosition::VECOUT, 1> results;
    TBuf<> widened;
};

__global__ __mix__(1, 2) void matmul_residual(GM_ADDR x, GM_ADDR weight, GM_ADDR residual, GM_ADDR y,
                                              GM_ADDR workspace, Shape shape) {
    TPipe pipe;
    uint32_t block = GetBlockIdx() / GetTaskRation(), blocks = GetBlockNum();
    uint32_t across = shape.n / SIDE, tiles = shape.m / SIDE * across;
    GlobalTensor<float> slots;
    slots.SetGlobalBuffer((__gm__ float*)workspace + block * SLOTS * TILE);
    if ASCEND_IS_AIC {
        Product product(pipe, x, weight, shape.k);
        for (uint32_t tile = block, turn = 0; tile < tiles; tile += blocks, ++turn) {
            product.Multiply(tile / across * SIDE, tile % across * SIDE);
            if (turn >= SLOTS) CrossCoreWaitFlag(FREE);
            product.Store(slots[turn % SLOTS * TILE]);
            CrossCoreSetFlag<2, PIPE_FIX>(READY);
        }
    } else {
        Residual sum(pipe, residual, y, shape.n);
        uint32_t own = GetSubBlockIdx() * HALF;
        for (uint32_t tile = block, turn = 0; tile < tiles; tile += blocks, ++turn) {
            uint64_t first = uint64_t(tile / across * SIDE + own) * shape.n + tile % across * SIDE;
            CrossCoreWaitFlag(READY);
            sum.Load(slots[turn % SLOTS * TILE + own * SIDE], first);
            if (tile + SLOTS * blocks < tiles) CrossCoreSetFlag<2, PIPE_MTE2>(FREE);
            sum.AddAndStore(first);
        }
    }
}
