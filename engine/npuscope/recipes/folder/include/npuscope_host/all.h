// Comes before every host file. Huawei's headers bring much of the standard library along, and code relies on it.
#ifndef NPUSCOPE_HOST_ALL
#define NPUSCOPE_HOST_ALL

#include <algorithm>
#include <array>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <complex>
#include <functional>
#include <iomanip>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <stack>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include <sys/syscall.h>
#include <unistd.h>

#include "npuscope_host/definition.h"
#include "npuscope_host/log.h"
#include "npuscope_host/tiling_data.h"
#include "npuscope_host/tiling_key.h"
#include "npuscope_host/secure.h"

// With a checkout, these are Huawei's own.
#ifndef NPUSCOPE_DEVKIT
#include "npuscope_host/library.h"
#endif
#ifndef NPUSCOPE_OPBASE
#include "npuscope_host/utilities.h"
#endif

// Huawei's headers leave these in the global namespace.
using std::map, std::pair, std::shared_ptr, std::string, std::vector;

namespace AscendC {}
namespace optiling {}

#endif
