#include "kernel_operator.h"

struct HansEncodeTilingData {
    int64_t processCoreDim, processLoopPerCore, processLoopLastCore;
    int64_t fixedLengthPerCore, fixedLengthLastCore, varLength;
    bool statistic, reshuff;
};

namespace HansCommonNs {
constexpr int64_t BLOCK_SIZE = 64, EACH_LOOOP_PROCESS_NUM = 4096, PDF_LENGTH = 256;
constexpr int64_t EACH_REPEAT_BYTES = 256, BYTE_BIT_NUM = 8, REPEAT_STRIDE = 8;
}

#include "hans_pdf_statistic_base.h"

extern "C" __global__ __aicore__ void hans_pdf(GM_ADDR x, GM_ADDR pdf, GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(HansEncodeTilingData, data, tiling);
    AscendC::TPipe pipe;
    HansEncodeNS::AnsPdfStatistic<std::conditional_t<sizeof(DTYPE_X) == 4, float, half>> op;
    op.Init(&pipe, {x, pdf, nullptr, nullptr, nullptr, nullptr, &data});
    op.Process();
}
