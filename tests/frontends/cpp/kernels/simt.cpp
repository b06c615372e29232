// SIMT functions for test_simt.py. `x` has 4096 floats, and `y` and `z` have 4096 elements.
#include "kernel_operator.h"
#include "simt_api/asc_simt.h"
#include "simt_api/cooperative_groups.h"
using namespace AscendC;

constexpr int COUNT = 4096, THREADS = 256;
using Floats = __gm__ float*;
using Ints = __gm__ int32_t*;

__simt_vf__ __aicore__ LAUNCH_BOUND(THREADS) inline void Pick(Floats x, Floats y, Ints z, int step) {
    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < COUNT; i += gridDim.x * blockDim.x) {
        float picked = x[i * step % COUNT];  // gathers
        y[i] = 2 * picked, z[i] = Simt::GetBlockIdx();
    }
}

// Reverses a tile that a copy brought, by way of a variable in UB.
__simt_vf__ inline void Mirror(LocalTensor<float> in, __ubuf__ float* out) {
    __ubuf__ float shared[16][16];
    shared[threadIdx.y][threadIdx.x] = in.GetValue(16 * threadIdx.y + threadIdx.x);  // reads
    asc_syncthreads();
    out[16 * threadIdx.y + threadIdx.x] = shared[15 - threadIdx.y][15 - threadIdx.x];
}

__simt_vf__ inline void Warps(Floats x, Floats y, Ints z) {
    int thread = threadIdx.x, lane = laneid(), votes = 0;
    Ints own = z + 16 * thread;
    own[0] = asc_shfl(thread, 5, 8), own[1] = asc_shfl_up(thread, 2, 16);
    own[2] = asc_shfl_down(thread, 3), own[3] = asc_shfl_xor(thread, 8, 8);
    if (lane % 2) own[4] = asc_activemask();
    else own[4] = asc_reduce_add(lane);
    // Lanes that skip the branch must wait for the rest before they vote again.
    for (int pass = 0; pass < 3; ++pass) {
        votes += __popc(asc_ballot(1));
        if (lane < 4) votes += asc_reduce_max(lane);
    }
    own[5] = votes, own[6] = asc_all(lane < 31) + 2 * asc_any(lane == 31);
    y[thread] = asc_reduce_add(x[thread]);
}

__simt_vf__ inline void Count(Floats x, Ints z) {
    __ubuf__ int32_t bins[8];
    __ubuf__ volatile int32_t ready;
    // The first warp spins until the last has cleared the bins.
    if (threadIdx.x == 0) ready = 0;
    asc_syncthreads();
    if (threadIdx.x == THREADS - 1) {
        for (int bin = 0; bin < 8; ++bin) bins[bin] = 0;
        ready = 1;
    }
    while (threadIdx.x < 32 && !ready) {}
    asc_syncthreads();
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < COUNT; i += gridDim.x * THREADS)
        asc_atomic_add(&bins[int(x[i] * 8)], 1);
    asc_syncthreads();
    if (threadIdx.x < 8) Simt::AtomicAdd(z + threadIdx.x, bins[threadIdx.x]);
    asc_atomic_max(z + 8, int(blockIdx.x * THREADS + threadIdx.x));
    asc_atomic_inc((__gm__ uint32_t*)z + 9, 99);
    asc_atomic_cas(z + 10, 0, 7);
}

__simt_vf__ inline void Maths(Floats x, Floats y, Ints z) {
    float a = x[threadIdx.x], large = (a - 0.5f) * 2e5f;
    Floats own = y + 16 * threadIdx.x;
    own[0] = __expf(a), own[1] = Simt::Tanh(a), own[2] = erff(erfinvf(a)), own[3] = normcdff(normcdfinvf(a));
    own[4] = sinpif(9 * a), own[5] = cyl_bessel_i0f(9 * a);
    sincosf(a, own + 6, own + 7);
    own[8] = __float2half_rd(large), own[9] = __float2half_ru(large), own[10] = __float2half_rz(large);
    half2 pair = __hmulx2(__floats2half2_rn(a, 1), make_half2(2, 3));
    own[11] = __low2float(pair) + __high2float(pair);
    *(__gm__ float4*)(own + 12) = make_float4(rsqrtf(a), fmaxf(a, ASCRT_NAN_F), j0f(0), Simt::Abs(-a));
    uint32_t magic = 613566757, shift = 3, number = threadIdx.x * 1000003u;
    Ints whole = z + 16 * threadIdx.x;
    whole[0] = Simt::UintDiv(number, magic, shift), whole[1] = __float2int_rd(large), whole[2] = __float2int_rn(large * 1e9f);
    whole[3] = __clz(int(number)), whole[4] = __byte_perm(0x03020100, 0x07060504, 0x1470);
}

extern __ubuf__ int32_t everyones[];

__simt_vf__ inline void Groups(Ints z) {
    namespace cg = cooperative_groups;
    cg::thread_block block = cg::this_thread_block();
    int thread = block.thread_rank();
    Ints own = z + 16 * thread;
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
    auto pair = cg::tiled_partition<2>(tile);
    own[0] = tile.shfl(thread, 11), own[1] = tile.shfl_up(thread, 2), own[2] = tile.shfl_xor(thread, 1);
    own[3] = tile.ballot(thread % 4 == 1), own[4] = 100 * tile.meta_group_rank() + pair.meta_group_rank();
    cg::coalesced_group side = cg::binary_partition(tile, thread % 8 < 3);
    own[5] = 10 * side.size() + side.meta_group_rank(), own[6] = side.shfl_down(thread, 1);
    if (thread % 2) {
        cg::coalesced_group odd = cg::tiled_partition(cg::coalesced_threads(), 4);
        own[7] = odd.shfl(thread, 0), own[8] = odd.all(thread < 6) + 2 * odd.any(thread < 6);
    }
    everyones[thread] = thread;
    cg::tiled_partition(block, 4).sync();
    own[9] = *(int32_t*)__cvta_ubuf_to_generic(__cvta_generic_to_ubuf(everyones) + 4 * (thread ^ 3));
    // A warp needs no barrier.
    for (int step = 1; step < 32; step *= 2)
        if (laneid() >= step) everyones[thread] += everyones[thread - step];
    own[11] = everyones[thread | 31];
    uint64_t before = clock();
    own[10] = clock() > before;
}

__simt_vf__ inline void Float8(Floats x, Floats y, Ints z) {
    for (int i = threadIdx.x; i < COUNT; i += THREADS) {
        float2 given = {x[i], -x[i]};
        auto* own = (__gm__ uint16_t*)(z + i);
        own[0] = __asc_cvt_float2_to_fp8x2(given, __ASC_NOSAT, __ASC_E4M3);
        own[1] = __asc_cvt_float2_to_fp8x2(given, __ASC_NOSAT, __ASC_E5M2);
        y[i] = __hif822float2(__float22hif82_rna(given)).y;
    }
}

__simt_vf__ inline void Patient(Ints z, int passes) {
    int sum = 0;
    for (int pass = 0; pass < passes; ++pass) sum += z[1] + 1;
    z[0] = sum;
}

__simt_vf__ inline void Wrong(Floats y, __ubuf__ float* tile, int which) {
    if (which == 10) y[COUNT + threadIdx.x] = 1;  // outside
    if (which == 11) y[threadIdx.x] = blockIdx.x;  // race
    if (which == 12) tile[THREADS + threadIdx.x] = 1;  // stray
    if (which == 13) PipeBarrier<PIPE_V>();  // refused
    if (which == 14) y[threadIdx.x] = 1;  // partly
    while (which == 15) {}  // endless
    while (which == 16 && threadIdx.x < 2 && asc_atomic_cas((Ints)y, 1, 2) != 1) {}  // spins
}

extern "C" __global__ __aicore__ void simt(GM_ADDR x, GM_ADDR y, GM_ADDR z, int which, int step) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    pipe.InitBuffer(outQueue, 1, 4 * THREADS);
    pipe.InitBuffer(inQueue, 1, 4 * THREADS);
    LocalTensor<float> out = outQueue.AllocTensor<float>();
    auto* tile = (__ubuf__ float*)out.GetPhyAddr();
    if (which == 0) asc_vf_call<Pick>(dim3(THREADS), (Floats)x, (Floats)y, (Ints)z, step);
    if (which == 1) {
        GlobalTensor<float> xGm, yGm;
        xGm.SetGlobalBuffer((Floats)x + THREADS * GetBlockIdx());
        yGm.SetGlobalBuffer((Floats)y + THREADS * GetBlockIdx());
        LocalTensor<float> in = inQueue.AllocTensor<float>();
        DataCopy(in, xGm, THREADS);
        if (step) inQueue.EnQue(in), in = inQueue.DeQue<float>();
        Simt::VF_CALL<Mirror>(Simt::Dim3{16, 16}, in, tile);
        Adds(out, out, 1.0f, THREADS);
        outQueue.EnQue(out), out = outQueue.DeQue<float>();
        DataCopy(yGm, out, THREADS);
        inQueue.FreeTensor(in);
    }
    if (which == 2) asc_vf_call<Warps>(dim3(THREADS), (Floats)x, (Floats)y, (Ints)z);
    if (which == 3) asc_vf_call<Count>(dim3(THREADS), (Floats)x, (Ints)z);
    if (which == 4) asc_vf_call<Maths>(dim3(THREADS), (Floats)x, (Floats)y, (Ints)z);
    if (which == 5) asc_vf_call<Groups>(dim3(THREADS), (Ints)z);
    if (which == 6) asc_vf_call<Float8>(dim3(THREADS), (Floats)x, (Floats)y, (Ints)z);
    if (which == 7) asc_vf_call<Patient>(dim3(1), (Ints)z, step);
    if (which >= 10) asc_vf_call<Wrong>(dim3(THREADS * step), (Floats)y, tile, which);  // launch
    outQueue.FreeTensor(out);
}
