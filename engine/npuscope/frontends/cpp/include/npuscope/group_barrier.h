// GroupBarrier: one group of cores waits for another, by counters in GM that the kernel has zeroed.
#pragma once

#include "npuscope/cores.h"

namespace AscendC {

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

// Each core has a line of GM, with its own copy of two counters: of arrivals, and of waits that have ended.
template <PipeMode mode>
class GroupBarrier {
    static_assert(mode == PipeMode::MTE3_MODE, NPUSCOPE_TR("GroupBarrier has only PipeMode::MTE3_MODE."));
    static constexpr int64_t LINE = 512, ARRIVALS = 0, WAITS = 64, MOST_CORES = 50;

public:
    GroupBarrier(uint8_t* workspace, uint32_t arriving, uint32_t waiting)
        : workspace_(workspace), arriving_(arriving), waiting_(waiting), lines_(::max(arriving, waiting)) {
        if (!arriving || !waiting || lines_ > GetBlockNum())
            npuscope_trap("misuse", NPUSCOPE_TR("Each group of a GroupBarrier has from one to all of the launch's cores."));
        ones_ = {TPosition::VECCALC, TOTAL_UB_SIZE - MOST_CORES * npuscope::BLOCK, 8 * lines_};
        for (int64_t line = 0; line < lines_; ++line) ones_.SetValue(8 * line, 1);
    }
    void Arrive(uint32_t index) {
        if (round_ > 1) await(WAITS, index, (round_ - 1) * waiting_);
        // The reference has Arrive say that the core's task is done, and so its copies out are.
        PipeBarrier<PIPE_MTE3>(), count(ARRIVALS), ++round_, has_arrived_ = true;
    }
    void Wait(uint32_t index) {
        await(ARRIVALS, index, (round_ - has_arrived_) * arriving_);
        count(WAITS), round_ += !has_arrived_, has_arrived_ = false;
    }
    uint64_t GetWorkspaceLen() const { return lines_ * LINE; }

private:
    void await(int64_t counter, uint32_t index, int32_t total) const {
        GlobalTensor<int32_t> own{(int32_t*)(workspace_ + index * LINE + counter)};
        do DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(own);
        while (own.GetValue(0) < total);
    }
    void count(int64_t counter) const {
        npuscope::flag_pair<HardEvent::S_MTE3>(), SetAtomicAdd<int32_t>();
        DataCopyPad(GlobalTensor<int32_t>{(int32_t*)(workspace_ + counter)}, ones_,
                    DataCopyExtParams(lines_, sizeof(int32_t), 0, LINE - sizeof(int32_t), 0));
        SetAtomicNone();
    }

    uint8_t* workspace_;
    LocalTensor<int32_t> ones_;
    int64_t arriving_, waiting_, lines_, round_ = 1;
    bool has_arrived_ = false;
};

}  // namespace AscendC
