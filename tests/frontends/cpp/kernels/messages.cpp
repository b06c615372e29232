// A server of our own, under the names by which Huawei's build and basic API know theirs.
#include "kernel_operator.h"

namespace AscendC {

struct Message {
    uint64_t dst, src, blocks, is_ready;
};

__aicore__ inline __gm__ Message* mailbox(int sender) {
    return (__gm__ Message*)(GetSysWorkSpacePtr() + 64 * sender);
}

__aicore__ inline void clearWorkspace(GM_ADDR workspace) {
    create_cbuf_matrix((__cbuf__ uint32_t*)0, 4 << 16 | 1, 0), PipeBarrier<PIPE_ALL>();
    copy_cbuf_to_gm(workspace, (__cbuf__ void*)0, 0, 1, 4, 0, 0), NotifyEvent<PIPE_MTE3>(15);
    PipeBarrier<PIPE_ALL>();
}

__aicore__ inline void ScmDataCopyMsg(__cbuf__ void* dst, __gm__ void* src, const DataCopyParams& params,
                                      int32_t) {
    LocalTensor<uint64_t> draft(TPosition::VECCALC, 64 << 10, 4);
    draft.SetValue(0, uint64_t(dst)), draft.SetValue(1, uint64_t(src)), draft.SetValue(2, params.blockLen);
    draft.SetValue(3, 1), PipeBarrier<PIPE_ALL>();
    copy_ubuf_to_gm(mailbox(GetSubBlockIdx()), (__ubuf__ void*)draft.GetPhyAddr(), 0, 1, 1, 0, 0);
}
__aicore__ inline void ScmDataCopyND2NZMsg(__cbuf__ void*, __gm__ void*, uint8_t, const Nd2NzParams&,
                                           int32_t) {}

struct Client {
    __aicore__ GM_ADDR AllocUB(uint32_t, int32_t&) {
        return GetSysWorkSpacePtr() + 4096 * (1 + GetSubBlockIdx());
    }
};
__aicore__ inline Client* GetKfcClient() {
    static Client client;
    return &client;
}

struct KfcServer {
    __aicore__ void Run(GM_ADDR y) {
        for (int sender = 0; sender < 2; ++sender) {
            __gm__ Message* message = mailbox(sender);
            do dcci(message, SINGLE_CACHE_LINE);
            while (!message->is_ready);
            auto* l1 = (__cbuf__ void*)message->dst;
            copy_gm_to_cbuf(l1, (__gm__ void*)message->src, 0, 1, message->blocks, 0, 0, PAD_NONE);
            PipeBarrier<PIPE_ALL>(), copy_cbuf_to_gm(y + 256 * sender, l1, 0, 1, message->blocks, 0, 0);
        }
    }
};

}  // namespace AscendC

// Each vector core doubles its part of x and puts it in L1, from where the Cube core stores it.
__global__ __aicore__ void through_l1(GM_ADDR x, GM_ADDR y, GM_ADDR workspace) {
    using namespace AscendC;
    if ASCEND_IS_AIC
        return KfcServer().Run(y);
    TPipe pipe;
    TSCM<TPosition::VECIN> l1;
    TBuf<> buffer;
    pipe.InitBuffer(l1, 1, 256), pipe.InitBuffer(buffer, 256);
    GlobalTensor<float> in;
    in.SetGlobalBuffer((__gm__ float*)x);
    auto ub = buffer.Get<float>();
    DataCopy(ub, in[64 * GetBlockIdx()], 64), PipeBarrier<PIPE_ALL>();
    Muls(ub, ub, 2.0f, 64), WaitEvent(15);
    auto there = l1.AllocTensor<float>();
    DataCopy(there, ub, 64), l1.FreeTensor(there);
}
