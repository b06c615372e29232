// Just enough JSON to answer Python.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>
#include <type_traits>

namespace npuscope_host {

inline std::string json(const std::string& text) {
    std::string quoted = "\"";
    for (unsigned char letter : text) {
        char escaped[8];
        snprintf(escaped, sizeof escaped, letter < ' ' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c", letter);
        quoted += escaped;
    }
    return quoted + '"';
}

inline std::string json(bool value) { return value ? "true" : "false"; }

inline std::string json(float value) {
    if (!std::isfinite(value)) return value > 0 ? "Infinity" : value < 0 ? "-Infinity" : "NaN";
    char digits[32];
    snprintf(digits, sizeof digits, "%.9g", value);
    return digits;
}

template <typename T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
std::string json(T value) {
    return std::to_string(value);
}

template <typename Items, typename Write>
std::string json_list(const Items& items, Write write) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ",") + write(item);
    return "[" + text + "]";
}

template <typename T>
std::string json(const std::vector<T>& items) {
    return json_list(items, [](const T& item) { return json(item); });
}

inline std::string json_object(std::initializer_list<std::pair<std::string, std::string>> members) {
    std::string text = json_list(members, [](auto& member) { return json(member.first) + ":" + member.second; });
    text.front() = '{', text.back() = '}';
    return text;
}

}  // namespace npuscope_host
