// c = a @ b.T on one Cube core, by each of the ways that the API has.
#include "c_api/asc_simd.h"
#include "kernel_operator.h"
using namespace AscendC;

constexpr int M = 32, K = 64, N = 288;
enum Way { PLAIN, BIAS, RELU_TO_HALF, SCALED_COLUMNS, BY_3D, SHARED_L1, INTRINSICS };

template <typename T>
__aicore__ inline GlobalTensor<T> at(GM_ADDR pointer) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)pointer);
    return tensor;
}

template <typename T, typename Queue>
__aicore__ inline LocalTensor<T> in_l1(Queue& queue, GM_ADDR matrix, uint16_t rows) {
    auto tensor = queue.template AllocTensor<T>();
    DataCopy(tensor, at<T>(matrix), Nd2NzParams(1, rows, K, 0, K, rows, 1, 0));
    queue.EnQue(tensor);
    return queue.template DeQue<T>();
}

template <typename T>
__aicore__ inline void to_l0(const LocalTensor<T>& dst, const LocalTensor<T>& src, int rows, bool is_left) {
    constexpr int strips = K * sizeof(T) / 32, fractal = 512 / sizeof(T);
#if __NPU_ARCH__ == 2201
    if (!is_left) return LoadData(dst, src, LoadData2DParams(0, rows / 16 * strips, 1, 0, 0, false, 0));
    for (int row = 0; row < rows / 16; ++row)
        LoadData(dst[row * strips * fractal], src, LoadData2DParams(row, strips, rows / 16, 0, 0, false, 0));
#else
    LoadData(dst, src, LoadData2DParamsV2(0, 0, rows / 16, strips, rows / 16, rows / 16, false, 0));
#endif
}

template <typename T, typename Sum>
__aicore__ inline void product(GM_ADDR a, GM_ADDR b, GM_ADDR extra, GM_ADDR c, int way) {
    TPipe pipe;
    TQue<TPosition::A1, 1> a1;
    TQue<TPosition::B1, 1> b1;
    TQue<TPosition::C1, 1> c1;
    TQue<TPosition::A2, 1> a2;
    TQue<TPosition::B2, 1> b2;
    TQue<TPosition::C2, 1> c2;
    TQue<TPosition::CO1, 1> co1;
    uint32_t lengths[] = {64 << 10, 64 << 10, 0};
    if (way == SHARED_L1) {
        TBuf<TPosition::A1> earlier;
        InitShareBufStart(&pipe, 0, lengths, 3, 0), pipe.InitBuffer(earlier, 500 << 10),
            InitShareBufEnd(&pipe);
        InitShareBufStart(&pipe, 0, lengths, 3, 0);
    }
    pipe.InitBuffer(a1, 1, M * K * sizeof(T)), pipe.InitBuffer(b1, 1, N * K * sizeof(T)),
        pipe.InitBuffer(c1, 1, N * 8);
    pipe.InitBuffer(a2, 1, M * K * sizeof(T)), pipe.InitBuffer(b2, 1, N * K * sizeof(T)),
        pipe.InitBuffer(c2, 1, 1024);
    pipe.InitBuffer(co1, 1, M * N * 4);

    auto a_in_l1 = in_l1<T>(a1, a, M), b_in_l1 = in_l1<T>(b1, b, N);
    auto left = a2.AllocTensor<T>(), right = b2.AllocTensor<T>();
    if (way == BY_3D) {
        LoadData3DParamsV2<T> image;
        image.l1H = 1, image.l1W = M, image.channelSize = K, image.kExtension = K, image.mExtension = M;
        SetLoadDataRepeat({0, 1, 0});
        LoadData(left, a_in_l1, image);
    } else to_l0(left, a_in_l1, M, true);
    to_l0(right, b_in_l1, N, false);
    a2.EnQue(left), b2.EnQue(right), left = a2.DeQue<T>(), right = b2.DeQue<T>();

    auto sum = co1.AllocTensor<Sum>();
    uint16_t n = way == BIAS ? 256 : N;
    if (way == BIAS) {
        auto staged = c1.AllocTensor<Sum>(), bias = c2.AllocTensor<Sum>();
        DataCopy(staged, at<Sum>(extra), n), c1.EnQue(staged), staged = c1.DeQue<Sum>();
        DataCopy(bias, staged, n), c2.EnQue(bias), bias = c2.DeQue<Sum>();
        // B lies in L0B as if it had n columns only while k is one strip.
        Mmad(sum, left, right, bias, MmadParams(M, n, 32 / sizeof(T), 0, true, false));
        c1.FreeTensor(staged), c2.FreeTensor(bias);
    } else Mmad(sum, left, right, MmadParams(M, N, K, 0, false, true));
    co1.EnQue(sum), sum = co1.DeQue<Sum>();

    FixpipeParamsV220 out(n, M, M, N, way == RELU_TO_HALF);
    if constexpr (std::is_same_v<Sum, int32_t>) {
        auto scales = c1.AllocTensor<uint64_t>();
        DataCopy(scales, at<uint64_t>(extra), N);
        SetFlag<HardEvent::MTE2_FIX>(0), WaitFlag<HardEvent::MTE2_FIX>(0);
        out.quantPre = QuantMode_t::VDEQF16;
        Fixpipe(at<half>(c), sum, scales, out), c1.FreeTensor(scales);
    } else if (way == RELU_TO_HALF) {
        out.quantPre = QuantMode_t::F322F16;
        Fixpipe(at<half>(c), sum, out);
    } else Fixpipe(at<float>(c), sum, out);
    a1.FreeTensor(a_in_l1), b1.FreeTensor(b_in_l1), a2.FreeTensor(left), b2.FreeTensor(right),
        co1.FreeTensor(sum);
}

__aicore__ inline void pass(pipe_t from, pipe_t to) {
    asc_sync_notify(from, to, EVENT_ID0), asc_sync_wait(from, to, EVENT_ID0);
}

__aicore__ inline void by_pointers(__gm__ half* a, __gm__ half* b, __gm__ float* c) {
    __cbuf__ half a1[M * K];
    __cbuf__ half b1[N * K];
    __ca__ half a2[M * K];
    __cb__ half b2[N * K];
    __cc__ float sum[M * N];
#if __NPU_ARCH__ == 2201
    asc_copy_gm2l1_nd2nz(a1, a, 1, M, K, 0, K, M, 1, 0), asc_copy_gm2l1_nd2nz(b1, b, 1, N, K, 0, K, N, 1, 0);
    pass(PIPE_MTE2, PIPE_MTE1);
    for (int row = 0; row < M / 16; ++row) asc_copy_l12l0a(a2 + row * 16 * K, a1, row, K / 16, M / 16, 0);
    asc_copy_l12l0b(b2, b1, 0, N * K / 256, 1, 0);
    pass(PIPE_MTE1, PIPE_M), asc_mmad(sum, a2, b2, M, K, N, 0, false, false, true), pass(PIPE_M, PIPE_FIX);
    asc_set_l0c_copy_params(1, 0, 0);
    asc_copy_l0c2gm(c, sum, N, M, N, M, 0, QuantMode_t::NoQuant, 0, false, true);
#else
    asc_set_gm2l1_nz_para(1 | 1 << 16 | uint64_t(M) << 32),
        asc_copy_gm2l1_nd2nz(a1, a, 2 * K, 0, M, K, 0, false);
    asc_set_gm2l1_nz_para(1 | 1 << 16 | uint64_t(N) << 32),
        asc_copy_gm2l1_nd2nz(b1, b, 2 * K, 0, N, K, 0, false);
    pass(PIPE_MTE2, PIPE_MTE1);
    asc_copy_l12l0a(a2, a1, 0, 0, M / 16, K / 16, M / 16, M / 16),
        asc_copy_l12l0b(b2, b1, 0, 0, N / 16, K / 16, N / 16, N / 16);
    pass(PIPE_MTE1, PIPE_M), asc_mmad(sum, a2, b2, M, K, N, 0, false, false, true), pass(PIPE_M, PIPE_FIX);
    asc_set_l0c2gm_nz2nd(1, 0, 0);
    asc_copy_l0c2gm(c, sum, N, M, N, M, 0, 0, 0, QuantMode_t::NoQuant, 0, false, true, 0, 0, false, 0, false,
                    false, false, false);
#endif
}

__global__ __cube__ void multiply(GM_ADDR a, GM_ADDR b, GM_ADDR extra, GM_ADDR c, int way) {
    if (way == INTRINSICS) by_pointers((__gm__ half*)a, (__gm__ half*)b, (__gm__ float*)c);
    else if (way == SCALED_COLUMNS) product<int8_t, int32_t>(a, b, extra, c, way);
    else product<half, float>(a, b, extra, c, way);
}
