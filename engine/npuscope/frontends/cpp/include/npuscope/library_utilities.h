// Our own AscendC::Std and op_kernel/*_util.h, for a kernel that is given no checkout of Huawei's.
#pragma once

#include "npuscope/scalars.h"

// The device compiler's, with which Huawei's CeilDivision rounds up.
constexpr int32_t get_repeat_ceiling(int32_t count, int32_t each) { return (count + each - 1) / each; }

#ifndef NPUSCOPE_DEVKIT
#include <tuple>
#include <utility>

namespace AscendC::Std {

using ::abs, ::max, ::min, ::sqrt;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::declval, std::forward, std::move, std::index_sequence, std::make_index_sequence;
using std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size, std::tuple_size_v;

#define NPUSCOPE_DEFINE(name) using std::is_##name, std::is_##name##_v;
NPUSCOPE_DEFINE(array) NPUSCOPE_DEFINE(base_of) NPUSCOPE_DEFINE(class) NPUSCOPE_DEFINE(const)
NPUSCOPE_DEFINE(convertible) NPUSCOPE_DEFINE(floating_point) NPUSCOPE_DEFINE(function) NPUSCOPE_DEFINE(integral)
NPUSCOPE_DEFINE(pointer) NPUSCOPE_DEFINE(reference) NPUSCOPE_DEFINE(same) NPUSCOPE_DEFINE(union)
NPUSCOPE_DEFINE(void)
#undef NPUSCOPE_DEFINE
#define NPUSCOPE_DEFINE(name) using std::name, std::name##_t;
NPUSCOPE_DEFINE(add_const) NPUSCOPE_DEFINE(add_cv) NPUSCOPE_DEFINE(add_volatile) NPUSCOPE_DEFINE(add_pointer)
NPUSCOPE_DEFINE(add_lvalue_reference) NPUSCOPE_DEFINE(add_rvalue_reference) NPUSCOPE_DEFINE(decay)
NPUSCOPE_DEFINE(remove_const) NPUSCOPE_DEFINE(remove_cv) NPUSCOPE_DEFINE(remove_extent)
NPUSCOPE_DEFINE(remove_pointer) NPUSCOPE_DEFINE(remove_reference) NPUSCOPE_DEFINE(remove_volatile)
#undef NPUSCOPE_DEFINE

template <typename T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <typename T, typename... Choices>
constexpr bool is_one_of_v = (is_same_v<T, Choices> || ...);
template <typename T, typename... Choices>
struct is_one_of : bool_constant<is_one_of_v<T, Choices...>> {};
template <typename T>
struct is_tuple : false_type {};
template <typename... Parts>
struct is_tuple<tuple<Parts...>> : true_type {};
template <typename T>
constexpr bool is_tuple_v = is_tuple<T>::value;
template <size_t number>
using Int = integral_constant<size_t, number>;

template <typename A, typename B> constexpr auto divide(const A& a, const B& b) { return a / b; }
template <typename A, typename B> constexpr auto ceil_division(const A& a, const B& b) { return (a + b - 1) / b; }
template <typename A, typename B> constexpr auto ceil_align(const A& a, const B& b) { return ceil_division(a, b) * b; }

}  // namespace AscendC::Std
#endif

#ifndef NPUSCOPE_OPBASE
namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return npuscope::BLOCK; }
constexpr uint32_t GetVRegSize() { return npuscope::REPEAT; }
template <typename T> constexpr T FloorDiv(T a, T b) { return b ? a / b : a; }
template <typename T> constexpr T CeilDiv(T a, T b) { return b ? (a + b - 1) / b : a; }
template <typename T> constexpr T FloorAlign(T a, T b) { return b ? a / b * b : 0; }
template <typename T> constexpr T CeilAlign(T a, T b) { return CeilDiv(a, b) * b; }

}  // namespace Ops::Base
#endif
