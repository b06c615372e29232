// What Huawei's repositories keep under common/, for a folder that was copied out of one.
#pragma once

#include "npuscope_host/classes.h"

namespace npuscope_host::repository {

using Ops::Base::EnsureNotScalar;
using Ops::Base::IsRegbaseSocVersion;
using Ops::Base::TilingBaseClass;

class TilingRegistry {
public:
    static TilingRegistry& GetInstance() {
        static TilingRegistry registry;
        return registry;
    }

    template <typename Tiling>
    bool add(const std::string& op, int32_t priority) {
        return classes_[op][priority] = [](gert::TilingContext* context) { return Tiling(context).DoTiling(); };
    }

    ge::graphStatus DoTilingImpl(gert::TilingContext* context, const std::vector<int32_t>& allowed = {}) {
        for (auto [priority, tiling] : classes_[context->GetNodeType()]) {
            if (!allowed.empty() && !std::count(allowed.begin(), allowed.end(), priority)) continue;
            if (ge::graphStatus status = tiling(context); status != ge::GRAPH_PARAM_INVALID) return status;
        }
        return ge::GRAPH_FAILED;
    }

private:
    std::map<std::string, std::map<int32_t, Step<gert::TilingContext>>> classes_;
};

}  // namespace npuscope_host::repository

namespace Ops {
namespace Math::OpTiling { using namespace npuscope_host::repository; }
namespace NN::OpTiling { using namespace npuscope_host::repository; }
namespace NN::Optiling { using namespace npuscope_host::repository; }
namespace Cv::OpTiling { using namespace npuscope_host::repository; }
namespace Transformer::OpTiling { using namespace npuscope_host::repository; }
}  // namespace Ops

#define REGISTER_TILING_TEMPLATE(op, Tiling, priority) \
    static bool NPUSCOPE_UNIQUE = ::npuscope_host::repository::TilingRegistry::GetInstance().add<Tiling>(op, priority)
#define REGISTER_OPS_TILING_TEMPLATE(op, Tiling, priority) REGISTER_TILING_TEMPLATE(#op, Tiling, priority)
