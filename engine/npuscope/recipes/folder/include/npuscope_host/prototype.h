// A graph prototype repeats what the definition says, so it only has to compile.
// Only code that asks for this gets it, because its macros take common words.
#pragma once

#include "npuscope_host/all.h"

namespace npuscope_host {
struct Prototype {
    NPUSCOPE_IGNORED(ignored)
};
}  // namespace npuscope_host

#define REG_OP(op) static auto NPUSCOPE_UNIQUE = ::npuscope_host::Prototype()
#define INPUT(...) ignored()
#define OPTIONAL_INPUT(...) ignored()
#define DYNAMIC_INPUT(...) ignored()
#define OUTPUT(...) ignored()
#define DYNAMIC_OUTPUT(...) ignored()
#define ATTR(...) ignored()
#define REQUIRED_ATTR(...) ignored()
#define DATATYPE(...) ignored()
#define OP_END_FACTORY_REG(op) ignored();
