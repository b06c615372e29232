// Each `keep` stores one result to the next row of `out`. test_c_api.py has NumPy's answer for each name.
#include "c_api/asc_simd.h"

constexpr uint32_t N = 256, ROW = 1024;

__global__ __aicore__ void c_api(__gm__ float* x, __gm__ float* out) {
    asc_init();
    auto a = (__ubuf__ float*)asc_get_phy_buf_addr(0), b = a + N, r = b + N, zeros = r + N;
    auto keep = [&](const char* name) {
        AscendC::printf("%s\n", name);
        asc_sync(), asc_copy_ub2gm_sync(out, r, ROW), asc_copy_ub2ub_sync(r, zeros, ROW), out += N;
    };
    asc_copy_gm2ub(a, x, 2 * ROW), asc_copy_gm2ub_sync(r, x + 2 * N, 2 * ROW);
    asc_set_copy_pad_val(9.0f);
#if __NPU_ARCH__ == 2201
    asc_copy_gm2ub_align(r, x, 3, 20, 1, 2, 12, 1), keep("padded");
    asc_copy_gm2ub(r, x, 3, 1, 1, 0), keep("bursts");
    asc_add(r, a, b, 200), keep("add");
    asc_set_vector_mask(0, 0xFF), asc_sub(r, a, b, 2, 1, 1, 1, 1, 8, 8), keep("masked");
    asc_sub_scalar(r, a, 3, N), keep("sub_scalar");
    asc_abs_sync(r, a, N), asc_sqrt(r, r, N), keep("sqrt");
    asc_float2half_rn((__ubuf__ half*)r, a, N), keep("narrower");
    asc_float2half_sync((__ubuf__ half*)(zeros + N), a, N), asc_half2float(r, (__ubuf__ half*)(zeros + N), N), keep("wider");
    asc_float2int32_rd((__ubuf__ int32_t*)r, a, N), keep("floor");
    asc_add_relu((__ubuf__ half*)r, a, b, N), keep("add_relu");
    asc_repeat_reduce_max_only_value(r, a, N), keep("maxima");
    asc_datablock_reduce_sum(r, a, N), keep("sums");
    asc_set_vector_mask(0, -1), asc_gt_sync(a, b, 1, 1, 1, 1, 8, 8, 8), asc_select(r, a, b, 64), keep("select");
    asc_duplicate(r, 5, 3), keep("duplicate");
#else
    asc_copy_gm2ub_align(r, x, 3, 20, 1, 2, true, asc_load_l2_cache_mode::NOTALLOC_DROP, 32, 64), keep("padded");
    asc_copy_gm2ub(r, x, 3, 32, 64, 32), keep("bursts");
    asc_copy_gm2ub_align(r, x, 1, 20, 0, 0, true, 0, 0, 0), keep("tail");
    asc_copy_gm2ub_align(r, x, 8, 12, 0, 0, true, 0, 32, 12), keep("compact");
    AscendC::printf("spread\n");
    asc_copy_ub2gm_align(out, a, 4, 12, asc_store_l2_cache_mode::NORMAL_FIRST_VICTIM, 16, 64);
#endif
}
