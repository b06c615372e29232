// On a 950 whose cores talk through SSBUF, each TSCM buffer that is filled from the UB has a flag of its own.
// The vector core sets it at EnQue, and the Matmul library's server when it has read the buffer.
#pragma once

#include "npuscope/tensors.h"

namespace npuscope {

#if __NPU_ARCH__ != 2201 && ENABLE_CV_COMM_VIA_SSBUF != 0 && __MIX_CORE_AIC_RATION__ != 1
constexpr bool HANDS_OVER = !ON_CUBE;
#else
constexpr bool HANDS_OVER = false;
#endif

inline void set_cross_core(int mode, pipe_t pipe, int flag);
inline void wait_cross_core(int mode, pipe_t pipe, int flag);

// What the library reads of a buffer: see cann/tree.py. Flags are given out from the last down.
struct Handover {
    static constexpr int WITHIN_BLOCK = 4;
    int enQueEvtID = TSCM_FLAGS - 1;

    explicit Handover(AscendC::TBufHandle buffer) {
        int64_t first = AscendC::TBuffAddr(buffer).bufferAddr;
        while (enQueEvtID && npuscope_core()->tops.tscm_starts[enQueEvtID] != first) --enQueEvtID;
    }
    const Handover* operator->() const { return this; }

    static void give_flag(int64_t first) {
        Tops& tops = npuscope_core()->tops;
        if (tops.tscm_buffers == TSCM_FLAGS)
            npuscope_trap("misuse", NPUSCOPE_TR("TSCM has more buffers than there are flags for. Use fewer."));
        tops.tscm_starts[TSCM_FLAGS - ++tops.tscm_buffers] = first;
    }
    void give() const {
        npuscope_core()->tops.tscm_given |= 1 << enQueEvtID;
        set_cross_core(WITHIN_BLOCK, PIPE_MTE3, enQueEvtID);
    }
    void take_back() const {
        if (npuscope_core()->tops.tscm_given >> enQueEvtID & 1) wait_cross_core(WITHIN_BLOCK, PIPE_MTE3, enQueEvtID);
    }
};

}  // namespace npuscope
