#include "npuscope/tiling_keys.h"
