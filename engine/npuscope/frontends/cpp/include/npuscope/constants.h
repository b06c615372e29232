// Constants of the API, and of Huawei's own headers as far as operators use them.
#pragma once

#include "npuscope/record.h"

constexpr uint64_t ASC_UB_SIZE = npuscope::ON_A2 ? 192 * 1024 - 256 : 248 * 1024;

namespace AscendC {

constexpr uint16_t ONE_BLK_SIZE = npuscope::BLOCK;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = npuscope::REPEAT, ONE_BYTE_BIT_SIZE = 8, MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint64_t FULL_MASK = ~0ull;
constexpr uint32_t TOTAL_UB_SIZE = (__NPU_ARCH__ == 2201 ? 192 : 248) * 1024;
constexpr uint32_t VECTOR_REG_WIDTH = npuscope::REPEAT;

constexpr int16_t GetDataBlockSizeInBytes() { return npuscope::BLOCK; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetVecLen() { return npuscope::REPEAT; }

constexpr uint32_t GetRuntimeUBSize() { return TOTAL_UB_SIZE; }

constexpr uint32_t TMP_UB_SIZE = 8 * 1024, TMP_UB_OFFSET = (npuscope::ON_A2 ? 184 : 248) * 1024;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;
constexpr size_t RESERVED_WORKSPACE = 16 << 20;
constexpr int32_t DEFAULT_C0_SIZE = npuscope::BLOCK, DEFAULT_BLOCK_SIZE = npuscope::REPEAT, BLOCK_CUBE = 16;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, BRCB_BROADCAST_NUMBER = 8;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t F32_INF = 0x7F800000, F32_NEG_INF = 0xFF800000, F32_NAN = 0x7FC00000;
#if __NPU_ARCH__ != 2201
constexpr uint32_t ONE_BLOCK_SIZE = npuscope::BLOCK, VECTOR_REG_WIDTH_2XVL = 2 * npuscope::REPEAT;
#endif

}  // namespace AscendC
