// The bounded C functions of securec.h.
#pragma once

#include <cstdio>

using errno_t = int;
#define EOK 0
errno_t memset_s(void* target, size_t capacity, int value, size_t count);
errno_t memcpy_s(void* target, size_t capacity, const void* source, size_t count);
inline errno_t memmove_s(void* target, size_t capacity, const void* source, size_t count) {
    return memcpy_s(target, capacity, source, count);
}
errno_t strcpy_s(char* target, size_t capacity, const char* source);
errno_t strcat_s(char* target, size_t capacity, const char* source);
#define sprintf_s snprintf
#define vsprintf_s vsnprintf
#define vsnprintf_s(target, capacity, count, ...) vsnprintf(target, capacity, __VA_ARGS__)
#define snprintf_s(target, capacity, count, ...) snprintf(target, capacity, __VA_ARGS__)
