// In place of CANN's bank of tilings that were tuned for single shapes. Ours is empty.
#include "op_host/register/tuning_bank_key_registry.h"
#include "op_host/register/tuning_tiling_registry.h"

namespace tuningtiling {

OpBankKeyFuncRegistryV2::OpBankKeyFuncRegistryV2(const ge::AscendString&, const OpBankKeyConvertFunV2&) {}
OpBankKeyFuncRegistryV2::OpBankKeyFuncRegistryV2(const ge::AscendString&, const OpBankParseFunV2&,
                                                 const OpBankLoadFunV2&) {}
void TuningTilingClassFactory::RegisterTilingData(const ge::AscendString&, const TuningTilingDefConstructor) {}

}  // namespace tuningtiling

namespace RuntimeKb {

uint32_t QueryBank(const void*, size_t, const std::string&, const std::string&, uint32_t,
                   tuningtiling::TuningTilingDefPtr&) {
    constexpr uint32_t NO_SUCH_KEY = 1;
    return NO_SUCH_KEY;
}

}  // namespace RuntimeKb
