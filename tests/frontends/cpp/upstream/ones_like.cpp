#include "ones_like.h"

template <uint32_t schMode = 0>
__global__ __aicore__ void ones_like(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(OnesLikeTilingData);
    GET_TILING_DATA(data, tiling);
    AscendC::TPipe pipe;
    NsOnesLike::OnesLike<std::conditional_t<std::is_same_v<DTYPE_Y, bool>, int8_t, DTYPE_Y>> op;
    op.Init(x, y, &data, &pipe);
    op.Process();
}
