// Each `keep` stores one result to the next row of `out`. test_c_api.py has NumPy's answer for each name.
#include "c_api/asc_simd.h"

constexpr uint32_t N = 256, ROW = 1024;

#if __NPU_ARCH__ != 2201
__simd_vf__ void by_address_registers(__ubuf__ float* dst, __ubuf__ float* src) {
    vector_float values;
    vector_bool eight = asc_create_mask_b32(PAT_VL8);
    for (uint16_t i = 0; i < 2; ++i)
        for (uint16_t j = 0; j < 3; ++j) {
            addr_reg from = asc_update_addr_reg_b32(8, 16);
            asc_loadalign(values, src, from), asc_storealign(dst, values, asc_update_addr_reg_b32(24, 8), eight);
        }
}

__simd_vf__ void narrowed(__ubuf__ int16_t* dst, __ubuf__ float* src) {
    vector_float even, odd;
    vector_int16_t low, high;
    vector_bool all = asc_create_mask_b8(PAT_ALL);
    for (uint16_t i = 0; i < 2; ++i) {
        asc_loadalign_deintlv_postupdate(even, odd, src, 128), asc_mul_scalar(odd, odd, 4096.0f, all);
        asc_float2int16_rd(low, even, all), asc_float2int16_rz_sat_v2(high, odd, all);
        asc_or(low, low, high, all), asc_storealign_postupdate(dst, low, 128, all);
    }
}

__simd_vf__ void positives(__ubuf__ float* dst, __ubuf__ float* src) {
    vector_float values, kept;
    vector_bool all = asc_create_mask_b32(PAT_ALL), positive;
    vector_store_unalign carry;
    asc_clear_ar_spr();
    for (uint16_t i = 0; i < 4; ++i) {
        asc_loadalign(values, src, 64 * i), asc_gt_scalar(positive, values, 0.0f, all);
        asc_squeeze_with_status(kept, values, positive), asc_storeunalign_postupdate(dst, carry, kept);
    }
    asc_storeunalign_post(dst, carry);
}

__simd_vf__ void distributed(__ubuf__ float* dst, __ubuf__ float* src) {
    vector_float one, block, gathered;
    vector_uint32_t backwards;
    vector_bool all = asc_create_mask_b32(PAT_ALL);
    asc_loadalign_brc_elem(one, src, 5), asc_loadalign_brc_datablock(block, src + 8);
    asc_storealign_intlv(dst, one, block);
    asc_arange_descend((vector_int32_t&)backwards, 0), asc_gather(gathered, src, backwards, all);
    asc_floor(gathered, gathered, all), asc_storealign(dst, gathered, 128, all);
    asc_reduce_max(one, gathered, all), asc_storealign_1st(dst, one, 192);
}
#endif

__global__ __aicore__ void c_api(__gm__ float* x, __gm__ float* out) {
    asc_init();
    auto a = (__ubuf__ float*)asc_get_phy_buf_addr(0), b = a + N, r = b + N, zeros = r + N;
    auto keep = [&](const char* name) {
        AscendC::printf("%s\n", name);
        asc_sync(), asc_copy_ub2gm_sync(out, r, ROW), asc_copy_ub2ub_sync(r, zeros, ROW), out += N;
    };
    asc_copy_gm2ub(a, x, 2 * ROW), asc_copy_gm2ub_sync(r, x + 2 * N, 2 * ROW);
    asc_set_copy_pad_val(9.0f);
    auto offsets = (__ubuf__ uint32_t*)(zeros + 2 * N);
    __ubuf__ float* lists[] = {zeros + 3 * N, zeros + 3 * N + 64, r, r};
    for (uint32_t lane = 0; lane < 64; ++lane) offsets[lane] = lane;
    asc_sync(), asc_bitsort_sync(lists[0], a, offsets, 2), asc_mrgsort4(r, lists, 1, 32, 32, 0, 0, false, 3), keep("sorted");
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
    for (uint32_t lane = 0; lane < 100; ++lane) offsets[lane] = 8 * lane;
    asc_sync(), asc_gather(r, a, offsets, 100), keep("gather");
    asc_set_mask_count(), asc_set_vector_mask(0, 10), asc_reduce(r, a, a, 1, 1, 2, 8, 0), asc_set_mask_norm(), keep("reduce");
    asc_float2int16_rn_sync((__ubuf__ int16_t*)offsets, a, 16), asc_set_deq_scale(2.0f, 100, false);
    asc_deq_int162b8_l((__ubuf__ uint8_t*)r, (__ubuf__ int16_t*)offsets, 16), keep("deq");
#else
    asc_copy_gm2ub_align(r, x, 3, 20, 1, 2, true, asc_load_l2_cache_mode::NOTALLOC_DROP, 32, 64), keep("padded");
    asc_copy_gm2ub(r, x, 3, 32, 64, 32), keep("bursts");
    asc_copy_gm2ub_align(r, x, 1, 20, 0, 0, true, 0, 0, 0), keep("tail");
    asc_copy_gm2ub_align(r, x, 8, 12, 0, 0, true, 0, 32, 12), keep("compact");
    asc_copy_gm2ub(r, x, 3, 64, 64, 32), keep("overlapping");
    asc_set_gm2ub_loop_size(3, 2), asc_set_gm2ub_loop1_stride(64, 32), asc_set_gm2ub_loop2_stride(512, 96);
    asc_copy_gm2ub(r, x, 32), asc_set_gm2ub_loop_size(1, 1), keep("loops");
    asc_ndim_pad_count_config above;
    above.loop1_lp_count = 1;
    asc_set_ndim_loop0_stride(1, 16), asc_set_ndim_loop1_stride(4, 1), asc_set_ndim_pad_count(above), asc_set_ndim_pad_value(9.0f);
    asc_ndim_copy_gm2ub(r, x, 3, 5, 1, 1, 1, 0, 1, true, asc_load_l2_cache_mode::NORMAL_FIRST_VICTIM), keep("ndim");
    asc_vf_call<by_address_registers>(r, a), keep("address registers");
    asc_vf_call<narrowed>((__ubuf__ int16_t*)r, a), keep("narrowed");
    asc_vf_call<positives>(r, a), keep("positives");
    asc_vf_call<distributed>(r, a), keep("distributed");
    AscendC::printf("spread\n");
    asc_copy_ub2gm_align(out, a, 4, 12, asc_store_l2_cache_mode::NORMAL_FIRST_VICTIM, 16, 64);
#endif
}
