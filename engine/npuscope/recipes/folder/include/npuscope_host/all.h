// Comes before every host file. Huawei's headers bring much of the standard library along, and code relies on it.
#ifndef NPUSCOPE_HOST_ALL
#define NPUSCOPE_HOST_ALL

#include <algorithm>
#include <array>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "npuscope_host/definition.h"
#include "npuscope_host/library.h"
#include "npuscope_host/log.h"
#include "npuscope_host/tiling_data.h"
#include "npuscope_host/utilities.h"

namespace optiling {}

#endif
